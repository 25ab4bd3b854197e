#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# mutants.sh [NAME...]: show that the tests catch each breakage in mutants.tsv.
# mutants.sh --table: only check that the table still fits the driver.
#
# One kernel, built from a copy of the checkout, holds them all, and mutant=N on
# its command line turns on the Nth. Each test must pass without and fail with.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"

mapfile -t rows < <(grep '^[^#]' "$RIG/tests/mutants.tsv")

# plant NUMBER FILE EXPRESSION BROKEN
plant() {
	local text

	text=$(<"$driver/$2")
	[[ $text == *"$3"* && ${text#*"$3"} != *"$3"* ]] ||
		die "mutants.tsv: '$3' does not occur exactly once in $2"
	printf '%s\n' 'extern int ibs_mutant;' "${text/"$3"/"(ibs_mutant == $1 ? ($4) : ($3))"}" \
		>"$driver/$2"
}

plant_all() {
	local n=0 row file expression broken

	cp -a "$TOP"/{arch,include,tools} "$work"
	for row in "${rows[@]}"; do
		IFS=$'\t' read -r _ file expression broken _ <<<"$row"
		plant $((++n)) "$file" "$expression" "$broken"
	done
	printf '%s\n' '#include <linux/moduleparam.h>' 'int ibs_mutant;' \
		'core_param(mutant, ibs_mutant, int, 0);' >>"$driver/init.c"
}

# passes NUMBER CPU TEST
passes() {
	BUILD=none CPU=$2 APPEND=mutant=$1 ALLOW='unknown reason' TIMEOUT=600 OUT=$work/guest \
		"$RIG/run.sh" "$3" >"$work/log" 2>&1
}

# judge NUMBER NAME CPU TEST
judge() {
	if ! passes 0 "$3" "$4"; then
		echo "not ok $2: '$4' fails on the unbroken driver"
	elif passes "$1" "$3" "$4"; then
		echo "not ok $2: '$4' does not notice"
	elif grep -q '^not ok\|^The kernel complained' "$work/log"; then
		echo "ok $2: $4"
		return
	else
		echo "not ok $2: '$4' gave no verdict"
	fi
	tail "$work/log" | sed 's/^/# /'
	status=1
}

# Inside the cache, which is what a guest can see.
mkdir -p "$CACHE"
work=$(mktemp -d "$CACHE/mutants-XXXXXX")
trap 'rm -rf "$work"' EXIT
chmod 755 "$work"
driver=$work/arch/x86/events/amd/ibs
plant_all
[[ $* != --table ]] || exit 0
for name; do
	one_of NAME "$name" "${rows[@]%%$'\t'*}"
done

"$RIG/build.sh"
cp -al "$PUB" "$work/out"
export IBS_OUT=$work/out
BUILD=kernel "$work/$RIG_PATH/build.sh"

n=0 status=0
for row in "${rows[@]}"; do
	IFS=$'\t' read -r name _ _ _ cpu test <<<"$row"
	n=$((n + 1))
	[[ $# != 0 && " $* " != *" $name "* ]] || judge $n "$name" "$cpu" "$test"
done
exit $status
