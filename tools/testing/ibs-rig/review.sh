#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What an upstream reviewer would do with "make patches": apply the series to a
# clean tree, compile each step, run checkpatch, build our documentation, and run
# our tests by the kernel's own commands.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/lint.sh
. "$RIG/build/lint.sh"
# shellcheck source=tools/testing/ibs-rig/build/perf.sh
. "$RIG/build/perf.sh"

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

patched_tree() {
	clean_tree
	git am "$SCRATCH"/*.patch
}

compile_selftests() {
	kmake headers
	clean_env make -j"$JOBS" "${SELFTESTS[@]}"
}

# Compile what the last commit touched.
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
	! grep -q '^tools/perf/.*\.c$' <<<"$touched" || perf_make "$OBJ/perf"
	! grep -q '^tools/testing/selftests/Makefile' <<<"$touched" || compile_selftests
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
	step "each step of the series" "$CACHE/logs/review-$series-series.log" apply_series
}

# checkpatch suggests <linux/nmi.h>, which has register_nmi_handler() only with ACPI.
review_checkpatch() {
	cd "$CACHE/upstream/linux-$series"
	printf '%s\0' "$SCRATCH"/*.patch |
		xargs -0 -n1 -P"$JOBS" scripts/checkpatch.pl --strict --no-signoff --terse --no-summary \
		>"$OBJ/checkpatch" || [[ -s $OBJ/checkpatch ]]
	! grep -vF 'Consider using #include <linux/nmi.h> instead of <asm/nmi.h>' "$OBJ/checkpatch"
}

build_docs() {
	patched_tree
	rm -rf "$OBJ/Documentation"
	kmake SPHINXDIRS='arch/x86 admin-guide/perf' htmldocs
}

review_docs() {
	local log=$CACHE/logs/review-$series-docs.log page

	step "the documentation" "$log" build_docs
	cd "$TOP/Documentation"
	find . -name '*.rst' -printf '%P\n' | while read -r page; do
		[[ -f $OBJ/Documentation/output/${page%.rst}.html ]] || die "Sphinx left out $page"
	done
	! sed "s|$CACHE/||g" "$log" | grep -iE 'warning|error' | grep -iE 'amd[-_]ibs|ibs[-_]'
}

# kunit.py boots the rig's QEMU, so that the case that needs IBS runs too.
run_kunit() {
	patched_tree
	clean_env PATH="$PUB/qemu:/usr/bin:/bin" tools/testing/kunit/kunit.py run --arch=x86_64 \
		--kunitconfig=arch/x86/events/amd/ibs --build_dir="$OBJ/../kunit" --jobs="$JOBS" \
		--qemu_args="-L $PUB/qemu -cpu $(cpu_argument zen3)"
}

review_kunit() {
	BUILD=qemu "$RIG/build.sh"
	step "kunit.py" "$CACHE/logs/review-$series-kunit.log" run_kunit
	grep 'Testing complete.*passed' "$CACHE/logs/review-$series-kunit.log"
}

prepare_selftests() {
	patched_tree
	compile_selftests
}

# run_tests itself succeeds whatever the tests say. The guest has one CPU: a second
# one's turns would pass as time in which nothing is sampled, and upset frequency mode.
review_selftests() {
	local log=$CACHE/logs/review-$series-selftests.log

	step "the selftests" "$log" prepare_selftests
	TIMEOUT=3600 ALLOW='unknown reason' "$RIG/run.sh" "make -s ${SELFTESTS[*]@Q} run_tests" |
		tee "$log" | grep -E '^(not )?ok'
	! grep '^# not ok\|^not ok' "$log" && grep -q '^# ok [^#]*$' "$log"
}

kernel_name >/dev/null
series=${KERNEL:-7.3}
need_packages rig
need_packages docs
upstream "linux-$series"
lock "review-$series"
use_directories review "review-$series"
SELFTESTS=(-C "$SRC/tools/testing/selftests" O="$OBJ" TARGETS=amd_ibs FORCE_TARGETS=1)
mkdir -p "$OBJ"
make_scratch
"$TOP/tools/overlay/patches.sh" "$CACHE/upstream/linux-$series" "$SCRATCH"
run_checks review 'checkpatch series docs kunit selftests'
