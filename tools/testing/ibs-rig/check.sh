#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check.sh: the linters, on our files only. T names the ones to run.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/lint.sh
. "$RIG/build/lint.sh"

LINUX=$CACHE/upstream/linux-7.3

check_checkpatch() {
	find arch include tools -name '*.[ch]' -print0 | xargs -0 -n8 -P"$JOBS" \
		"$LINUX/scripts/checkpatch.pl" --strict --no-tree --terse --show-types -f
}

check_shellcheck() {
	grep -rlZE '^(#!.*/(env )?(ba)?sh|# shellcheck shell=)' .ci tools |
		xargs -0 -n12 -P"$JOBS" shellcheck -x -f gcc
}

check_kernel-doc() {
	find arch include -name '*.[ch]' -print0 |
		xargs -0 /usr/bin/python3 -B "$LINUX/tools/docs/kernel-doc" -none -Wall -Werror
}

sparse_recipe() {
	link_tree sparse
	clean_env make -j"$JOBS" -C "$SRC" CC=gcc sparse
	publish "$SRC/sparse" "$DEST"
}

compile_with_sparse() {
	kernel_config >"$OBJ/rig.config"
	configure_kernel "$OBJ/rig.config"
	kmake W=1 prepare
	compile_events W=1 C=1 CHECK="$PUB/sparse/sparse"
}

# W=1 and sparse. Debian 12's own sparse is too old, and Kbuild skips such a
# checker with only a warning, so look for its trace on each file.
check_sparse() {
	local log=$CACHE/logs/sparse-${KERNEL:-7.3}.log file

	component sparse sparse sparse_recipe "$RIG/check.sh"
	open_lint_tree
	step "the driver with W=1 and sparse" "$log" compile_with_sparse
	for file in arch/x86/events/amd/ibs/{,tests/}*.c; do
		grep -q "CHECK .*$file" "$log" || die "sparse did not see $file. Log: $log"
	done
	! our_warnings "$log"
}

need_packages rig
need_packages check
upstream linux-7.3
cd "$TOP"
run_checks check 'checkpatch shellcheck kernel-doc sparse'
