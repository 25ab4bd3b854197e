# SPDX-License-Identifier: GPL-2.0
#
# awk -v ctl2=0|1 -f table.awk OURS STOCK targets.tsv: judge each target, and
# exit with 1 on a miss. A measurement that is absent misses.

function shown(kernel, name, column) {
	return (kernel, name, column) in got ? got[kernel, name, column] : "-"
}

function msrs(kernel, name) {
	return (kernel, name, 3) in got ? got[kernel, name, 3] + got[kernel, name, 4] : "-"
}

# Estimated cycles, from the costs of an instruction, RDMSR, WRMSR and an NMI.
function cycles(kernel, name, costs,    cost, i, sum) {
	split(costs, cost, " ")
	for (i = 1; i <= 4; i++)
		sum += cost[i] * got[kernel, name, i + 1]
	return sum
}

function estimate(name, label,    i, ours, stock) {
	estimates = estimates sprintf("%-40s", label)
	for (i = 1; i <= 4; i++) {
		ours = cycles(1, name, corner[i])
		stock = cycles(2, name, corner[i])
		estimates = estimates sprintf(" %6d %4.1fx", ours, ours ? stock / ours : 0)
	}
	estimates = estimates "\n"
}

BEGIN {
	split("0.3 40 100 300,1 100 200 600,2 300 500 1500,0.3 300 500 1500", corner, ",")
	format = "%-40s %6s %6s %6s %6s %5s %6s %6s  %s\n"
	printf "%-40s %13s %33s\n", "", "instructions", "MSR accesses"
	printf format, "", "stock", "ours", "gain", "must", "aim", "stock", "ours", ""
}

FNR == 1 { file++ }

file < 3 {
	for (i = 2; i <= NF; i++)
		got[file, $1, i] = $i
	next
}

/^[^#]/ {
	split($0, target, "\t")
	name = target[1]; rule = target[2]; must = target[3]
	ours = shown(1, name, 2); stock = shown(2, name, 2); gain = "-"
	msrs_ours = msrs(1, name); msrs_stock = msrs(2, name)

	if (rule == "msrs") {
		split(must, limits, "/")
		must = limits[1 + ctl2]
		ours = msrs_ours; stock = msrs_stock
		msrs_ours = msrs_stock = "-"
	}
	if (ours + 0 > 0 && stock + 0 > 0 && rule != "at-most")
		gain = sprintf("%.2fx", stock / ours)

	if (stock == "cannot")
		met = ours + 0 > 0
	else if (rule == "fewer")
		met = gain != "-" && stock / ours >= must + 0
	else
		met = ours != "-" && (rule == "-" || ours + 0 <= must + 0)

	printf format, target[5], stock, ours, gain, must, target[4], msrs_stock, msrs_ours,
	       !met ? "MISSED" : rule == "-" ? "" : "met"
	missed += !met
	if (msrs_stock != "-" && name !~ /^mixed/)
		estimate(name, target[5])
}

END {
	printf "\n%-40s %12s %12s %12s %12s\n%s", "Estimated cycles, ours and gain", "all low",
	       "middle", "all high", "least gain", estimates
	exit missed > 0
}
