# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# QEMU with the PMU models.

MODEL_ABI=tools/testing/selftests/amd_ibs/model_abi.h
ROMS=$CACHE/upstream/qemu-system-data/usr/share/qemu

qemu_env() {
	clean_env PYTHONPATH="$CACHE/upstream/meson/usr/lib/python3/dist-packages" "$@"
}

qemu_recipe() {
	upstream meson
	upstream qemu-system-data
	rsync -rL --mkpath --include='*.[ch]' --include=meson.build --exclude='*' \
		"$RIG/model/" "$TOP/$MODEL_ABI" "$SCRATCH/target/i386/pmu-model/"
	install -Dm644 "$RIG/config/qemu-devices.mak" \
		"$SCRATCH/configs/devices/x86_64-softmmu/rig.mak"
	shopt -s nullglob
	sync_tree qemu "$RIG"/config/qemu-*.patch "$RIG"/model/hooks/*.patch

	cd "$OBJ" || exit
	[[ -f build.ninja ]] || qemu_env "$SRC/configure" --target-list=x86_64-softmmu \
		--without-default-features --without-default-devices --with-devices-x86_64=rig \
		--enable-tcg --enable-virtfs --enable-attr --enable-trace-backends=nop \
		--disable-{fdt,download,docs,tools,debug-info,werror,install-blobs} \
		--disable-{qom-cast-debug,stack-protector}
	qemu_env ninja -j"$JOBS" qemu-system-x86_64
	publish qemu-system-x86_64 /usr/share/seabios/bios-256k.bin \
		"$ROMS"/{pvh.bin,linuxboot_dma.bin,kvmvapic.bin,qboot.rom} "$DEST"
}

build_qemu() {
	component qemu qemu qemu_recipe "$RIG"/model/{*.[ch],meson.build,hooks} \
		"$MODEL_ABI" "$RIG"/config/qemu-* "$RIG/build/qemu.sh"
}
