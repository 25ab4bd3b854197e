#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# pebs-compare.sh CPU: each PEBS event gets the same samples, count and lost
# total from the shared drain as from the stock kernel's.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/testing/ibs-rig/tests/tap.sh
. "$RIG/tests/tap.sh"

export CPU=$1
results=$PWD

# summary FILE: what perf makes of a recording, an event at a time.
summary() {
	# The two kernels have the instruction after a system call at different addresses.
	perf script -i "$1" -F event,period,ip | sed 's/ffffffff[0-9a-f]*$/kernel/' | sort -sk2,2
	perf report -i "$1" --stats | sed -n '/^[^A].* stats:/,$p'
	perf report -i "$1" -D | sed -nE 's/.*PERF_RECORD_(READ): [0-9]+ [0-9]+/\1/p
		s/.*PERF_RECORD_(THROTTLE).*/\1/p' | sort
}

# same NAME TEXT: both kernels' recordings say the same, and TEXT is part of it.
same() {
	summary "$results/stock/$1.data" >stock
	summary "$results/ours/$1.data" >ours
	diff stock ours
	# 6.12 writes no count at a child's exit; there, only ":S" gives perf one.
	[[ ${KERNEL:-7.3} == 6.12 ]] || grep -q '^READ event0 [1-9]' ours
	grep -q "$2" ours
}

# drains RUN DRIVER: the drain functions that a guest ran.
drains() {
	awk -f "$RIG/bench/pebs.awk" "$PUB/$(DRIVER=$2 kernel_name)/System.map" \
		"$results/$1/profile" | cut -d' ' -f3 | sort -u
}

test_each_kernel_runs_its_own_drain() {
	[[ $(drains ours ours) == pebs_drain_* ]]
	[[ $(drains stock stock) == intel_pmu_drain_pebs_* ]]
}

test_boot_parameter_restores_the_stock_drain() {
	OUT=$results/restored APPEND='pebs_drain=stick pebs_drain=stock' "$RIG_RUN" \
		'dmesg | grep "Malformed early option .pebs_drain" && pebs-cost 1 >/out/profile'
	[[ $(drains restored ours) == intel_pmu_drain_pebs_* ]]
}

# Stock takes collisions for samples once it has throttled their other owner.
# In that one case the totals can be compared, but not the samples.
selftest_results() {
	local excuse=''

	[[ $CPU != nehalem ]] || excuse='/RUN.*throttled_buffered/,/ok /s/samples [0-9a-f]*//'
	sed -n -e "$excuse" -e '/^# result/p' "$results/$1/selftest"
}

test_system_call() {
	grep -q '^# PASSED' "$results/ours/selftest"
	selftest_results stock >theirs
	selftest_results ours >mine
	[[ -s mine ]]
	diff theirs mine
}

test_perf_record_two_events_of_one_period() {
	same together "$([[ $CPU == nehalem ]] && echo LOST_SAMPLES || echo event1:)"
}

test_perf_record_three_events_switched() { same switched event2:; }
test_perf_record_four_events_buffered() { same buffered event3:; }
test_perf_record_four_events_read() { same read event3:; }
test_perf_record_four_events_throttled() { same throttled THROTTLE; }

for driver in stock ours; do
	OUT=$results/$driver DRIVER=$driver "$RIG_RUN" "$RIG/tests/pebs-record.sh"
done
run_tests
