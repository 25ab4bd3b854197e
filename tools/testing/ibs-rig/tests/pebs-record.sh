#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The guest's half of pebs-compare.sh: leave this drain's results in /out.

set -eu

precise=pp
[[ $RIG_CPU != nehalem ]] || precise=p

# events COUNT [MODIFIER]: precise instructions, each event with its own period.
events() {
	local periods=(211 422 307 701) i

	for ((i = 0; i < $1; i++)); do
		echo "-einstructions/period=${periods[i]},name=event$i/u$precise${2:-}"
	done
}

sample_rate() {
	echo 99 >/proc/sys/kernel/perf_cpu_time_max_percent
	echo "$1" >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
}

# record NAME 'OPTION...' [sleep]
record() {
	# shellcheck disable=SC2086
	perf record -o "$1.data" -q -s -B -N --no-bpf-event -D -1 --control fifo:control,ack \
		$2 -- pebs-loop control ack "${@:3}"
}

# Its verdict is for the host to weigh.
pebs_test >/out/selftest 2>&1 || true
pebs-cost 1 >/out/profile

mkfifo control ack
echo 0 >/proc/sys/kernel/randomize_va_space
# Spare perf the reading of /proc/kallsyms, which takes longer than all else.
echo 2 >/proc/sys/kernel/kptr_restrict
sample_rate 1000000
record together "-c 211 $(printf -- " -e instructions/name=event%s/u$precise" 0 1)"
record switched "$(events 3) --no-timestamp" sleep
record buffered "$(events 4) --no-timestamp"
record read "$(events 4 S)"
sample_rate 5000
record throttled "$(events 4) --clockid monotonic"
cp ./*.data /out
