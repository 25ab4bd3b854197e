#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Compile the driver and the files it hooks, with warnings fatal, in each of the
# configurations in config/variants.tsv, or those in T.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/lint.sh
. "$RIG/build/lint.sh"

TABLE=$RIG/config/variants.tsv

# compile_variant NAME
compile_variant() {
	local driver link arguments changes change

	IFS=$'\t' read -r _ driver link arguments changes < <(grep -P "^$1\t" "$TABLE")
	read -ra arguments <<<"${arguments#-}"
	read -ra changes <<<"${changes#-}"
	DRIVER=stock kernel_config >"$OBJ/.config"
	printf 'CONFIG_%s\n' WERROR=y PROCESSOR_SELECT=y PERF_EVENTS_AMD_IBS_KUNIT_TEST=y \
		"${changes[@]}" >>"$OBJ/.config"
	kmake "${arguments[@]}" olddefconfig
	for change in "${changes[@]}" "PERF_EVENTS_AMD_IBS=$driver"; do
		[[ $(grep -c "^CONFIG_${change%=*}=y" "$OBJ/.config") == "$(grep -c =y <<<"$change")" ]] ||
			die "error: CONFIG_$change does not hold"
	done
	compile_events "${arguments[@]}"
	[[ $link == n ]] || kmake "${arguments[@]}" vmlinux
}

variants_one() {
	step "variant $1" "$CACHE/logs/variant-${KERNEL:-7.3}-$1.log" compile_variant "$1"
}

need_packages rig
need_packages variants
open_lint_tree
run_checks variants "$(awk '/^[^#]/ { print $1 }' "$TABLE" | xargs)" variants_one
