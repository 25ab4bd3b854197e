#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# model.sh truth CPU [DRIVER] | model.sh controls
#
# Record in one of the rig's guests, and report on the host.

PERF=$RIG_PUB/perf/perf
# shellcheck source=tools/ibs/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# Run standard input in a guest, and bring back its files.
guest() {
	OUT=$SCRATCH $RIG_RUN "set -e
		echo 1000000 >/proc/sys/kernel/perf_event_max_sample_rate
		echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
		# Listing the kernel symbols would take most of the time.
		mount --bind /dev/null /proc/kallsyms
		record() { perf record -q -R -m 512 --no-bpf-event --no-buildid \"\$@\"; }
		$(cat)
		cp ./*.* /out" </dev/null || exit
}

first() {
	query "table(\"$2\").rows[0].name" --view "$1"
}

# Each row of each event, as "FUNCTION EVENT SAMPLES ESTIMATE"; "* EVENT" if there is none.
event_rows() {
	report --events all --json "$@" | jq -r '.events[].tables[] | .table as $event |
		if .unavailable then "* \($event)"
		else .rows[] |
			"\(.name) \($event) \(.samples) \(.estimate) \(.mean_cycles // 0)" end'
}

truth() {
	CPU=$1 DRIVER=${2:-} guest <<-'END'
		record -c 2000 -e ibs_op/cnt_ctl=1,swfilt=1/u -e ibs_fetch/rand_en=1,swfilt=1/u \
			planted-truth >truth.txt
	END
	is "the hard branch leads the branch view" hard_branch "$(first branch branches)"
	is "the pointer chase leads the memory view" pointer_chase "$(first memory accesses)"
	is "the stride leads the TLB view" tlb_stride "$(first tlb dtlb)"
	is "the cold code leads the fetch view" cold_code "$(first fetch fetches)"

	# Periods may differ a little, so the weighted mean is close to the plain one.
	event_rows >rows.txt
	is "each function's samples and cycles are the model's" "" "$(awk '
		NR == FNR { samples[$1, $2] = $3; mean[$1, $2] = $5; next }
		$1 != "sampled" || ("*", $3) in samples { next }
		{ compared += $4 > 0; cycles = mean[$2, $3] * $4 }
		samples[$2, $3] != $4 || (cycles - $5) ^ 2 > ($5 / 200) ^ 2 {
			print $0, "but we have", samples[$2, $3] + 0, cycles
		}
		END { if (compared < 50) print "only", compared + 0, "totals" }' \
			rows.txt truth.txt)"
	agrees_with_dump "the recording" perf.data
}

# estimates_hold NAME PERIOD: NAME.data is within 4 sigma of all that ran, give or
# take the end of the NMI handler, which the sampler counts after it is re-armed.
estimates_hold() {
	event_rows -i "$1.data" >rows.txt
	is "$1 estimates match what the functions did" "" \
		"$(awk -v unit="IBS_${1^^}_" -v period="$2" '
		NR == FNR { estimate[$1, $2] = $4; next }
		$1 != "ran" || index($3, unit) != 1 || $4 < 25 * period { next }
		{ compared++; slack = 4 * sqrt($4 * period) + $4 * 250 / period }
		(estimate[$2, $3] - $4) ^ 2 > slack ^ 2 {
			print $0, "but we have", estimate[$2, $3] }
		END { if (compared < 5) print "only", compared + 0, "totals" }' rows.txt "$1.txt")"
}

# dumped FILE ERE: the different matches in perf's decoding of the registers.
dumped() {
	"$PERF" report -i "$1" -D 2>/dev/null | grep -oE "$2" | tr -s ' \t' ' ' |
		sort -u | paste -sd' '
}

# The table of OProfile's controls in ibs-report.rst, and other ways to record.
controls() {
	guest <<-'END'
		record -o op.data -c 4000 -b -e ibs_op/cnt_ctl=1/u planted-truth >op.txt
		record -o fetch.data -c 2000 -e ibs_fetch/rand_en=1/u planted-truth >fetch.txt
		record -o plain.data -z -c 1024 -d --phys-data \
			-e ibs_op//u -e ibs_fetch//u ls / >/dev/null
		perf-6.1 record -q -R --no-bpf-event -o - -c 10000 \
			-e cycles:up -e page-faults/period=1/u true >pipe.data
		as-user ibs-report -i - --json <pipe.data >guest.json
	END
	local events='.events[] | "\(.event) \(.unit) \(.estimate / .samples | round)"'

	is "enable, max_count and dispatched_ops=1" "ibs_op/cnt_ctl=1/u ops 4000" \
		"$(query "$events" -i op.data)"
	is "enable and max_count for fetch" "ibs_fetch/rand_en=1/u fetches 2000" \
		"$(query "$events" -i fetch.data)"
	is "dispatched_ops=0, compressed" "ibs_op//u cycles 1024 ibs_fetch//u fetches 1024" \
		"$(query "$events" -i plain.data)"
	is "rand_enable=1" "RandEn 1" "$(dumped fetch.data 'RandEn .')"
	is "rand_enable=0" "RandEn 0" "$(dumped plain.data 'RandEn .')"
	is "branch_target" IbsBrTarget "$(dumped plain.data IbsBrTarget)"
	is "unit mask 0x02 logs each access" yes \
		"$("$PERF" script -i plain.data -F event,addr,phys_addr |
		awk '/ibs_op/ && $2 != "0" && $3 != "0" { n++ }
			END { print (n > 20 ? "yes" : n) }')"
	is "unit mask 0x04 logs each taken branch" \
		"$(query 'table("IBS_OP_TAKEN_BRANCH").total.samples' -i op.data \
			-e IBS_OP_TAKEN_BRANCH)" \
		"$("$PERF" script -i op.data -F brstack | grep -c 0x)"
	estimates_hold op 4000
	estimates_hold fetch 2000

	local forwarded='.events[] | "\(.event) \(.samples)"' expected

	expected="cycles:up $(/usr/bin/perf script -i pipe.data -F event | grep -c cycles:up)"
	is "cycles:p beside another event, from a pipe" "$expected" \
		"$(query "$forwarded" -i - <pipe.data)"
	is "the same with Debian's perf" "$expected" \
		"$(PERF=/usr/bin/perf query "$forwarded" -i pipe.data)"
	is "the same in the guest" "$expected" "$(jq -r "$forwarded" guest.json)"
	PERF=/usr/bin/perf refuses "a pipe cut short" 1 truncated -i <(head -c -100 pipe.data)
	refuses "a pipe cut short, perf 7.3" 1 truncated -i - < <(head -c -100 pipe.data)
}

"$@"
finish
