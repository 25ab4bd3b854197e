#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "make bench": our kernel and the stock kernel side by side, against targets.tsv.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"

BENCH=$RIG/bench

# measure DRIVER FILE
measure() {
	DRIVER=$1 "$RIG/run.sh" "${BENCH@Q}/guest.sh"
	DRIVER=$1 SMP=8 "$RIG/run.sh" 'ibs-cost all-cpus'
} >"$SCRATCH/$2"

bench_ibs() {
	local stock

	export CPU=$1
	say BENCH "$CPU"
	measure stock stock &
	stock=$!
	measure ours ours
	: >"$SCRATCH/newest"
	[[ ${KERNEL:-7.3} == 7.3 ]] || KERNEL=7.3 measure ours newest
	wait "$stock"

	printf '\nLinux %s on the QEMU model of %s (not silicon)\n\n' "${KERNEL:-7.3}" "$CPU"
	awk -v ctl2="$([[ $CPU == zen6 ]] && echo 1 || echo 0)" -f "$BENCH/table.awk" \
		run=ours "$SCRATCH/ours" run=stock "$SCRATCH/stock" run=newest "$SCRATCH/newest" \
		run= "$BENCH/targets.tsv"
}

bench_part() {
	if [[ $1 == pebs ]]; then
		"$BENCH/pebs.sh"
	else
		bench_ibs "$1"
	fi
}

"$RIG/build.sh"
BUILD=kernel DRIVER=stock "$RIG/build.sh"
BUILD=kernel KERNEL=7.3 "$RIG/build.sh"
export BUILD=none
make_scratch
run_checks bench 'zen3 zen6 pebs' bench_part
