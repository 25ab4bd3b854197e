#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Bring the cache up to date with the checkout. BUILD names the parts to build,
# or is "none"; the others stay as they were last built.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/cache.sh
. "$RIG/build/cache.sh"
for recipes in qemu kernel perf programs; do
	# shellcheck source=/dev/null
	. "$RIG/build/$recipes.sh"
done

all=(qemu kernel perf initramfs selftests tools bench workloads)
read -ra parts <<<"${BUILD:-${all[*]}}"
[[ ${parts[*]} != none ]] || exit 0
for part in "${parts[@]}"; do
	one_of BUILD "$part" "${all[@]}" none
done
kernel_name >/dev/null

need_packages rig
for part in "${parts[@]}"; do
	REPEAT="make build BUILD=$part$(kernel_options)"
	"build_$part"
done
