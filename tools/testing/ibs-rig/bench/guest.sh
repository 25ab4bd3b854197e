#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's measurements on one kernel, in the guest. Each line is a name
# and the instructions, MSR reads, MSR writes and NMIs of one sample.
set -euo pipefail

# through NAME PERF-COMMAND...: a sample's cost under real perf, where each NMI is a sample.
# The ring holds them all, so that writing the file is not counted.
through() {
	local insns nmis

	read -r insns nmis < <("${@:2}" -q -m 4M -o /tmp/perf.data -- ibs-cost job)
	echo "$1 $(((insns - bare) / nmis))"
}

ibs-cost ip raw raw-cpu mem freq fetch callchain loads user switch switch-inherit switch-cpu open
ibs-cost -m -c 77776 ip raw mem | sed 's/^/mixed-/'
[[ $RIG_DRIVER == stock ]] || ibs-cost follower shared-2 shared-8

read -r bare _ < <(ibs-cost job)
through perf-record perf record -e ibs_op//
through perf-raw perf record -R -c 100000 -e ibs_op//
through perf-mem perf mem record
