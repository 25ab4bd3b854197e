# SPDX-License-Identifier: GPL-2.0
obj-y := drain_kunit.o
