# SPDX-License-Identifier: GPL-2.0
#
# awk -f pebs.awk System.map OUTPUT: turn the output of pebs-cost into lines of
# "ROW EVENTS DRAIN TOTAL OWN". DRAIN is the drain function that ran; TOTAL and
# OWN are instructions per record, in the whole NMI and in the drain loop.

function symbol(address,    low, high, middle) {
	low = 1
	for (high = symbols; low < high;) {
		middle = int((low + high + 1) / 2)
		if (starts[middle] <= "x" address)
			low = middle
		else
			high = middle - 1
	}
	return names[low]
}

function report() {
	if (records)
		printf "%s %s %.1f %.1f\n", row, drain, total / records, own / records
}

NR == FNR {
	# The prefix keeps addresses strings, since they are too long for numbers.
	starts[++symbols] = "x" $1
	names[symbols] = $3
	next
}

$1 == "row" {
	report()
	row = $2 " " $3; records = $4; total = $5; own = 0; drain = "none"
	next
}

{
	name = symbol($1)
	if (name ~ /^(pebs_drain|intel_pmu_drain_pebs)_/)
		drain = name
	# Stock's loop calls these, unless the compiler has inlined them.
	else if (name !~ /^(get_next_pebs_record_by_bit|_find_(first|next)_bit)/)
		next
	own += $2
}

END { report() }
