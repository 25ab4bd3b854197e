#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make bench": our kernel and the stock kernel side by side, against targets.tsv.
set -euo pipefail
# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"

BENCH=$RIG/bench
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT

measure() {
	DRIVER=$1 "$RIG/run.sh" "${BENCH@Q}/guest.sh"
	DRIVER=$1 SMP=8 "$RIG/run.sh" 'ibs-cost all-cpus'
} >"$results/$1"

bench_ibs() {
	local stock

	export CPU=$1
	say BENCH "$CPU"
	measure stock &
	stock=$!
	measure ours
	wait "$stock"

	printf '\nLinux %s on the QEMU model of %s (not silicon)\n\n' "${KERNEL:-7.3}" "$CPU"
	awk -v ctl2="$([[ $CPU == zen6 ]] && echo 1 || echo 0)" -f "$BENCH/table.awk" \
		"$results"/{ours,stock} "$BENCH/targets.tsv"
}

bench_part() {
	if [[ $1 == pebs ]]; then
		"$BENCH/pebs.sh"
	else
		bench_ibs "$1"
	fi
}

run_checks bench 'zen3 zen6 pebs' bench_part
