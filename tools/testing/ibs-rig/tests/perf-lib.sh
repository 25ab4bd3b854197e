# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For tests that run perf in a guest.

# shellcheck source=tools/testing/ibs-rig/tests/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

# The model is slow, so workloads are short and periods with them.
export PERIOD=8192

# Allow such periods, and spare perf /proc/kallsyms, which takes longer than all else.
prepare_guest() {
	echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate
	echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
	mount --bind /dev/null /proc/kallsyms
	# Root and the ordinary user work in the same directories.
	umask 0
	chmod 777 .
	exec </dev/null
}

# all_are_stores FILE: of "perf script -F data_src", which calls a load-and-store op a load.
all_are_stores() {
	(($(grep -c 'OP STORE' "$1") >= 5 && $(grep -vc '^ *[0-9a-f]*[46] ' "$1") == 0))
}
