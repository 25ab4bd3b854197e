# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Compile our kernel code for its warnings, in a build directory of its own.

# shellcheck source=tools/testing/ibs-rig/build/cache.sh
. "$RIG/build/cache.sh"
# shellcheck source=tools/testing/ibs-rig/build/kernel.sh
. "$RIG/build/kernel.sh"

# open_lint_tree: take the directory, with the overlay in its sources.
open_lint_tree() {
	local series=${KERNEL:-7.3}

	kernel_name >/dev/null
	lock "lint-$series"
	use_directories lint "lint-$series"
	mkdir -p "$OBJ"
	make_scratch
	sync_kernel "$series"
}

# compile_events MAKE-ARGUMENT...: compile afresh what the overlay adds or hooks.
compile_events() {
	local targets=(arch/x86/events/core.o arch/x86/events/amd/)

	! grep -qx CONFIG_CPU_SUP_INTEL=y "$OBJ/.config" || targets+=(arch/x86/events/intel/ds.o)
	rm -rf "$OBJ/arch/x86/events"
	kmake "$@" "${targets[@]}"
}

# our_warnings LOG: print the diagnostics that name a file of ours; true if any.
our_warnings() {
	grep -iE 'warning|error' "$1" | grep -Ff <(cd "$TOP" && find arch include -type f) | sort -u | grep .
}
