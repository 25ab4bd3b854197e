#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What an upstream reviewer would do with "make patches": apply the series to a
# clean tree, compile each step, run checkpatch, and build our documentation.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/lint.sh
. "$RIG/build/lint.sh"

export GIT_{AUTHOR,COMMITTER}_NAME=Submitter GIT_{AUTHOR,COMMITTER}_EMAIL=submitter@example.org

# A clean tree in $SRC, with the files that the series changes under git.
clean_tree() {
	rm -rf "$SRC"
	link_tree "linux-$series"
	cd "$SRC"
	git init -q .
	cat "$SCRATCH"/*.patch | sed -n 's|^--- a/||p' | sort -u | while read -r path; do
		[[ ! -f $path ]] || git add -f "$path"
	done
	git add -f LICENSES
	git commit -qm base
}

# Compile what the last commit touched. perf's own patches are built by the rig.
compile_step() {
	local touched

	touched=$(git diff --name-only HEAD^)
	if grep -q '^arch/\|^include/' <<<"$touched"; then
		{ DRIVER=stock kernel_config; echo CONFIG_WERROR=y; } >"$OBJ/rig.config"
		! grep -qs amd/ibs/Kconfig arch/x86/events/Kconfig ||
			cat "$RIG/config/kernel-driver.config" >>"$OBJ/rig.config"
		configure_kernel "$OBJ/rig.config"
		kmake arch/x86/events/
	fi
	! grep -q '^tools/ibs/' <<<"$touched" || clean_env make -j"$JOBS" -C tools/ibs
	if grep -q '^tools/testing/selftests/Makefile' <<<"$touched"; then
		kmake headers
		clean_env make -j"$JOBS" -C tools/testing/selftests O="$OBJ" TARGETS=amd_ibs FORCE_TARGETS=1
	fi
}

apply_series() {
	local patch

	clean_tree
	for patch in "$SCRATCH"/*.patch; do
		git am "$patch"
		compile_step
	done
}

review_series() {
	step "each step of the series" "$CACHE/logs/review-series.log" apply_series
}

# ARCH_INCLUDE_LINUX wants <linux/nmi.h>, which has register_nmi_handler() only in some configs.
review_checkpatch() {
	cd "$CACHE/upstream/linux-$series"
	printf '%s\0' "$SCRATCH"/*.patch |
		xargs -0 -n1 -P"$JOBS" scripts/checkpatch.pl --strict --no-signoff --terse --show-types \
			--ignore ARCH_INCLUDE_LINUX
}

build_docs() {
	clean_tree
	git am "$SCRATCH"/*.patch
	rm -rf "$OBJ/Documentation"
	kmake SPHINXDIRS='arch/x86 admin-guide/perf' htmldocs
}

review_docs() {
	local log=$CACHE/logs/review-docs.log page

	step "the documentation" "$log" build_docs
	cd "$TOP/Documentation"
	find . -name '*.rst' -printf '%P\n' | while read -r page; do
		[[ -f $OBJ/Documentation/output/${page%.rst}.html ]] || die "Sphinx left out $page"
	done
	! sed "s|$CACHE/||g" "$log" | grep -iE 'warning|error' | grep -iE 'amd[-_]ibs|ibs[-_]'
}

kernel_name >/dev/null
series=${KERNEL:-7.3}
need_packages rig
need_packages docs
upstream "linux-$series"
lock "review-$series"
use_directories review "review-$series"
mkdir -p "$OBJ"
make_scratch
"$TOP/tools/overlay/patches.sh" "$CACHE/upstream/linux-$series" "$SCRATCH"
run_checks review 'checkpatch series docs'
