#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo" runs in the guest: profile a program with planted problems.

set -eu

# show COMMAND: print it, then run it.
show() {
	printf '\n$ %s\n' "$1"
	eval "$1"
}

echo "Linux $(uname -r) on QEMU with a model of IBS ($RIG_CPU), not on silicon"

# The model runs an instruction a nanosecond, so a short run needs a high rate.
echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent

show 'perf record -q -R -c 4000 -e ibs_op/cnt_ctl=1/u -e ibs_fetch/rand_en=1/u planted 2'
show "perf report --stdio --sort symbol --percent-limit 2 | grep -E '^ |^# Samples'"
show "perf report -D | grep -m1 -B4 -A4 'LdOp 1.*DcMiss 1'"
show 'perf mem record -q -o mem.data -c 4000 -- planted 1'
show 'perf mem report -i mem.data --stdio -q --sort mem,symbol --percent-limit 2'
show 'ibs-report'
