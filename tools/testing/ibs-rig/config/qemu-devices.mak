# SPDX-License-Identifier: GPL-2.0
# The only devices in the rig's QEMU.
CONFIG_I440FX=y
CONFIG_ISA_DEBUG=y
CONFIG_VIRTIO_PCI=y
CONFIG_VIRTIO_9P=y
