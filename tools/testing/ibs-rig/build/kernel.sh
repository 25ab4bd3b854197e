# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The guest kernels. A stock kernel is built in the same directory as ours with
# the option turned off, which costs a few objects and a link.

# kernel_patches SERIES: the hooks to kernel code, and what the rig's config needs.
kernel_patches() {
	hooks "$1" '0[01]'
	find "$RIG/config" -name "linux-$1-*.patch" -o -name 'linux-all-*.patch' | sort
}

# sync_kernel SERIES: the overlay's kernel code and its hooks, into $SRC.
sync_kernel() {
	local patches

	mapfile -t patches < <(kernel_patches "$1")
	stage_files "$SCRATCH" arch include
	sync_tree "linux-$1" "${patches[@]}"
}

# configure_kernel FILE [MAKE ARGUMENT...]: allnoconfig plus FILE, all of which must hold.
configure_kernel() {
	local wanted=$1

	shift
	kmake KCONFIG_ALLCONFIG="$wanted" "$@" allnoconfig
	! grep '^CONFIG_.*=[^n]' "$wanted" | grep -vxFf "$OBJ/.config" ||
		die "error: Kconfig refused the options above"
}

# The options that KERNEL, DEBUG and DRIVER ask for.
kernel_config() {
	local series=${KERNEL:-7.3} fragments=(kernel)

	[[ $series == 7.3 ]] || fragments+=("kernel-$series")
	[[ ${DEBUG:-0} == 0 ]] || fragments+=(kernel-debug)
	[[ ${DRIVER:-ours} == stock ]] || fragments+=(kernel-driver)
	(cd "$RIG/config" && cat "${fragments[@]/%/.config}")
}

kernel_recipe() {
	sync_kernel "${KERNEL:-7.3}"
	kernel_config >"$OBJ/rig.config"
	configure_kernel "$OBJ/rig.config"
	kmake vmlinux
	publish "$OBJ"/{vmlinux,System.map,.config} "$DEST"
}

build_kernel() {
	local name work inputs

	name=$(kernel_name)
	work=${name%-stock}
	mapfile -t inputs < <(kernel_patches "${KERNEL:-7.3}")
	[[ ${DRIVER:-ours} == stock ]] || inputs+=(arch include)
	component "$name" "kernel${work#linux}" kernel_recipe "${inputs[@]}" \
		"$RIG"/config/kernel*.config "$RIG/build/kernel.sh"
}
