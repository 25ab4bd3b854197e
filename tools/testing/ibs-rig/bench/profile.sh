#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# profile.sh [ibs-cost options] ROW: where a benchmark row's kernel instructions
# go, by function. Takes the options of "make run" from the environment.
set -euo pipefail
# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"

result=$("$RIG/run.sh" "ibs-cost -p ${*@Q}")
grep -v '^@' <<<"$result"
{
	awk '{ print $1, "0", $3 }' "$PUB/$(kernel_name)/System.map"
	awk '/^@/ { print $2, "1", $3 }' <<<"$result"
} | LC_ALL=C sort | awk '
	$2 == 0 { name = $3 }
	$2 == 1 { sum[name] += $3 }
	END { for (name in sum) if (sum[name] >= 1) printf "%7.1f  %s\n", sum[name], name }' |
	sort -rn
