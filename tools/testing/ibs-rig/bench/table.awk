# SPDX-License-Identifier: GPL-2.0
#
# Judge each target in targets.tsv, and exit with 1 on a miss. A measurement that
# is absent misses. They come first, in files marked run=ours, run=stock and, if
# this kernel is not 7.3, run=newest for ours there. ctl2 is 1 if the CPU has it.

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
		ours = cycles("ours", name, corner[i])
		stock = cycles("stock", name, corner[i])
		estimates = estimates sprintf(" %6d %4.1fx", ours, ours ? stock / ours : 0)
	}
	estimates = estimates "\n"
}

# A sample must cost the same on every kernel, to within 5%.
function compare(name, label,    newest, change, met) {
	newest = shown("newest", name, 2)
	change = newest + 0 > 0 ? 100 * shown("ours", name, 2) / newest - 100 : 100
	met = change >= -5 && change <= 5
	comparisons = comparisons sprintf("%-40s %6s %6s %+5.1f%%  %s\n", label, newest,
					  shown("ours", name, 2), change, met ? "met" : "MISSED")
	missed += !met
}

BEGIN {
	split("0.3 40 100 300,1 100 200 600,2 300 500 1500,0.3 300 500 1500", corner, ",")
	format = "%-40s %6s %6s %6s %6s %5s %6s %6s  %s\n"
	printf "%-40s %13s %33s\n", "", "instructions", "MSR accesses"
	printf format, "", "stock", "ours", "gain", "must", "aim", "stock", "ours", ""
}

run {
	for (i = 2; i <= NF; i++)
		got[run, $1, i] = $i
	next
}

/^[^#]/ {
	split($0, target, "\t")
	name = target[1]; rule = target[2]; must = target[3]
	ours = shown("ours", name, 2); stock = shown("stock", name, 2); gain = "-"
	msrs_ours = msrs("ours", name); msrs_stock = msrs("stock", name)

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
	if (("newest", "ip", 2) in got && rule == "fewer" && name !~ /^switch/)
		compare(name, target[5])
}

END {
	printf "\n%-40s %12s %12s %12s %12s\n%s", "Estimated cycles, ours and gain", "all low",
	       "middle", "all high", "least gain", estimates
	if (comparisons)
		printf "\n%-40s %6s %6s\n%s", "Ours, within 5% of 7.3", "7.3", "here", comparisons
	exit missed > 0
}
