#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Time ibs-report against "perf report --stdio" on made-up recordings of each
# size in SAMPLES, spread over the functions of the C library. Prints the best
# of RUNS; CPU time includes perf's, and memory is the larger process's peak.
# Fails if ibs-report takes more CPU time.

# shellcheck source=tools/ibs/tests/lib.sh
. "$(dirname "$0")/lib.sh"
set -e -o pipefail

# measure LABEL COMMAND...: print a line of the table, and set $cpu.
measure() {
	local wall kib

	rm -f runs
	for _ in $(seq "${RUNS:-3}"); do
		command time -a -o runs -f '%U %S %e %M' "${@:2}" >/dev/null 2>errors ||
			{ cat errors >&2; exit 1; }
	done
	read -r cpu wall kib < <(
		awk '{ printf "%.0f %s %s\n", ($1 + $2) * 1000, $3, $4 }' runs | sort -n)
	printf '%10s  %-28s %8s %8s %8s\n' "$samples" "$1" "$cpu" "$wall" $((kib / 1024))
}

libc=$(realpath "$(cc -print-file-name=libc.so.6)")
read -r first size < <(objdump -h "$libc" | awk '$2 == ".text" { print "0x" $6, "0x" $3 }')

"$PERF" version
printf '%10s  %-28s %8s %8s %8s\n' samples command 'CPU ms' 'wall s' MiB
for samples in ${SAMPLES:-1000000 10000000}; do
	ibs-synth perf.data AuthenticAMD,25,17,1 0xbff "$libc" "$samples" "$first" $((first + size))
	measure 'perf report --stdio' "$PERF" report --stdio
	limit=$cpu
	for options in '' '--view memory' '--events all'; do
		# shellcheck disable=SC2086
		measure "ibs-report $options" ibs-report --perf "$PERF" $options
		((cpu <= limit)) || failures=$((failures + 1))
	done
done
((failures == 0)) || { echo "ibs-report was slower in $failures rows" >&2; exit 1; }
