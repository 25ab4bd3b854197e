#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# In a guest: repeat the load tests and the fuzzer, with a new seed each round,
# until both MINUTES of the host's time and ATTRS attributes have passed.

set -eu
minutes=${1:-20} attrs=${2:-100000}
export IBS_SEED=0 IBS_FUZZ_ATTRS=5000

# Under -icount only the real-time clock follows the host's.
now() {
	cat /sys/class/rtc/rtc0/since_epoch
}

round() {
	"$@" >round.log 2>&1 && return
	cat round.log
	echo "not ok IBS_SEED=$IBS_SEED $*"
	exit 1
}

start=$(now)
while (($(now) - start < minutes * 60 || IBS_SEED * 2 * IBS_FUZZ_ATTRS < attrs)); do
	IBS_SEED=$((IBS_SEED + 1))
	round fuzz_test
	round load_test -T suspend
	round throttle_test
	echo "ok $IBS_SEED $((IBS_SEED * 2 * IBS_FUZZ_ATTRS)) attributes, $(($(now) - start)) s"
done
echo "1..$IBS_SEED"
