#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Instructions per drained PEBS record, ours against stock. Exits with 1 if a
# row misses its target. See Documentation/arch/x86/amd-ibs/drain.rst.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"

# costs CPU DRIVER
costs() {
	CPU=$1 DRIVER=$2 "$RIG/run.sh" pebs-cost >"$SCRATCH/output"
	awk -f "$RIG/bench/pebs.awk" "$PUB/$(DRIVER=$2 kernel_name)/System.map" "$SCRATCH/output"
}

make_scratch
for cpu in nehalem skylake icelake; do
	costs $cpu stock >"$SCRATCH/stock"
	costs $cpu ours | paste -d' ' "$SCRATCH/stock" - | sed "s/^/$cpu /" >>"$SCRATCH/rows"
done

awk -v kernel="${KERNEL:-7.3}" '
BEGIN {
	format = "%-8s %-9s %6s %7s %7s %7s %7s  %-16s %s\n"
	printf "%25s %15s %15s\n", "PEBS, per drained record", "whole NMI", "drain loop"
	printf format, "CPU", "records", "events", "stock", "ours", "stock", "ours", "target", ""
}
{
	# Of the stock drains, only the adaptive one of 7.3 reads the buffer once.
	half = $3 == 4 && ($4 ~ /_nhm$/ || kernel == "6.12")
	met = $4 ~ /^intel_pmu_/ && $9 ~ /^pebs_drain_/ && $10 <= $5 && $11 <= $6 / (1 + half)
	printf format, $1, $2, $3, $5, $10, $6, $11, half ? "loop: half" : "never above",
		met ? "met" : "MISSED"
	missed += !met
}
END { exit missed || NR != 15 }' "$SCRATCH/rows"
