# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What runs in the guest: the initramfs, and our programs, which are built in a
# kernel tree as they are after "make install".

SELFTESTS=tools/testing/selftests/amd_ibs

initramfs_recipe() {
	cd "$SCRATCH" || exit
	cp -r "$RIG/guest/." .
	mkdir -p dev proc sys usr tmp out root etc/alternatives rig/busybox
	cp /bin/busybox rig/busybox
	for name in $(rig/busybox/busybox --list | grep -vx busybox); do
		ln -s busybox "rig/busybox/$name"
	done
	ln -s usr/{bin,sbin,lib,lib32,lib64} .
	chmod -R go=rX .
	chmod 1777 tmp
	find . | cpio --quiet -o -H newc -R 0:0 >"$OBJ/initramfs"
	publish "$OBJ/initramfs" "$DEST"
}

sync_programs() {
	stage_files "$SCRATCH" arch include tools/ibs "$SELFTESTS" "$RIG_PATH"
	sync_tree linux-7.3
}

# The kernel's user-space headers with ours among them, in $OBJ/usr/include.
headers_recipe() {
	sync_programs
	kmake headers
}

# program_make DIR ARGUMENT...
program_make() {
	sync_programs
	clean_env KHDR_INCLUDES="-isystem $OBJ/usr/include" make -j"$JOBS" -C "$SRC/$1" "${@:2}"
}

selftests_recipe() {
	mkdir -p "$OBJ/selftests"
	rm -rf "$OBJ/selftests-install"
	program_make "$SELFTESTS" OUTPUT="$OBJ/selftests" INSTALL_PATH="$OBJ/selftests-install" install
	publish "$OBJ/selftests-install/" "$DEST"
}

tools_recipe() {
	rm -rf "$OBJ/tools-install"
	program_make tools/ibs DESTDIR="$OBJ/tools-install" PREFIX="$DEST" install
	publish "$OBJ/tools-install$DEST/" "$DEST"
}

# A directory of the rig whose Makefile takes O=. Its executables are published.
rig_programs_recipe() {
	local name=${DEST##*/}

	mkdir -p "$OBJ/$name"
	program_make "$RIG_PATH/$name" O="$OBJ/$name"
	find "$OBJ/$name" -maxdepth 1 -type f -executable -printf '%P\n' |
		publish --files-from=- "$OBJ/$name" "$DEST"
}

# programs NAME RECIPE DIR [INPUT...]
programs() {
	[[ -f $TOP/$3/Makefile ]] || return 0
	component headers programs headers_recipe include/uapi arch/x86/include/uapi
	component "$1" programs "$2" "${@:3}" include "$RIG/build/programs.sh"
}

build_initramfs() {
	component initramfs initramfs initramfs_recipe "$RIG/guest" "$RIG/build/programs.sh"
}

build_selftests() {
	programs selftests selftests_recipe "$SELFTESTS"
}

build_tools() {
	programs tools tools_recipe tools/ibs "$TOP"/arch/x86/events/amd/ibs/{*.h,cpus.c,decode.c}
}

build_bench() {
	programs bench rig_programs_recipe "$RIG_PATH/bench" "$SELFTESTS"
}

build_workloads() {
	programs workloads rig_programs_recipe "$RIG_PATH/workloads" "$SELFTESTS"
}
