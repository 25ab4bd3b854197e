#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf-stock.sh CPU: the same perf commands give the same answers on our kernel
# and on the stock one. Runs on the host, and runs itself in each guest.

# shellcheck source=tools/testing/ibs-rig/tests/perf-lib.sh
. "$(dirname "$0")/perf-lib.sh"

TOP_DIR=$PWD

record_in_guest() {
	local options=(-q -B -N --no-bpf-event -c "$PERIOD")

	prepare_guest
	cd /sys/bus/event_source/devices
	grep -r . ibs_*/{type,format,caps} | sort >/out/sysfs
	cd /out
	perf record -o op "${options[@]}" -R -e ibs_op// planted
	perf record -o fetch -B -N -c $((PERIOD / 4)) -R -e ibs_fetch// planted
	perf record -o cycles "${options[@]}" -g -e cycles:pp planted
	perf mem record -o mem "${options[@]}" planted
}

# both FILE FIELDS PATTERN: the matching samples of each kernel, into ./stock and ./ours.
both() {
	local driver

	for driver in stock ours; do
		perf script -f -G -i "$TOP_DIR/out-$driver/$1" -F "$2" |
			sed -nE "s/$3/\\1/p" >$driver
	done
}

# Each distinct line is as frequent in one as in the other, to 4.5 standard deviations and 5%.
same_shares() {
	awk '{ seen[$0]; n[FILENAME, $0]++ }
	     END {
		for (line in seen) {
			a = n["stock", line]; b = n["ours", line]
			print a + 0, b + 0, line
			differ += (a > b ? a - b : b - a) > 4.5 * sqrt(a + b) + 0.05 * a
			lines++
		}
		exit differ || NR < 200 || lines < 2
	     }' stock ours
}

PLANTED='.* (tight_loop|hard_branch|pointer_chase|tlb_stride|cold_code)$'

test_sysfs_has_all_of_stocks() {
	grep -q type "$TOP_DIR/out-stock/sysfs"
	[[ -z $(comm -23 "$TOP_DIR"/out-{stock,ours}/sysfs) ]]
}

test_op_profile() {
	both op ip,sym "$PLANTED"
	same_shares
}

test_fetch_profile() {
	both fetch ip,sym "$PLANTED"
	same_shares
}

test_precise_cycles_profile() {
	both cycles ip,sym "$PLANTED"
	same_shares
}

test_data_sources() {
	both mem data_src,ip,sym '^ *(.*OP (LOAD|STORE).*BLK +N.A) .* [a-z]+_[a-z]+$'
	same_shares
}

test_raw_records_decode_alike() {
	local driver

	for driver in stock ours; do
		perf report -f -D -i "$TOP_DIR/out-$driver/op" |
			sed -nE 's/^ibs_op_data3:.*(LdOp . StOp .).*/\1/p' >$driver
	done
	same_shares
}

set -e
if [[ $1 == --guest ]]; then
	record_in_guest
	exit
fi
for driver in stock ours; do
	CPU=$1 DRIVER=$driver OUT=out-$driver "$RIG_RUN" "$0 --guest" >&2
done
run_tests
