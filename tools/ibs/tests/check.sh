#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ibs-report on made-up recordings. Registers are spelled as numbers, from the
# hardware manuals, so that a wrong mask in our header cannot cancel out.
# op() and fetch() evaluate the names of bits, which shellcheck cannot see.
# shellcheck disable=SC2034

# shellcheck source=tools/ibs/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# Leave the user's ~/.perfconfig out of it.
HOME=$SCRATCH

declare -A CPUS=(
	[fam10h]='16,4 0x1f' [fam12h]='18,1 0xff' [fam14h]='20,1 0xff' [fam15h]='21,1 0xff'
	[fam15h-60]='21,96 0x7ff' [zen2]='23,49 0x3ff' [zen3]='25,1 0x3ff' [zen4]='25,17 0xbff'
	[zen5]='26,2 0x81bff' [zen6]='26,80 0xffbff'
)
BRANCH=$((1 << 37)) MISP=$((1 << 36)) TAKEN=$((1 << 35)) RETURN=$((1 << 34))
# With both addresses valid
LOAD=0x60001 STORE=0x60002 MISS=0x80 L2_MISS=0x100080
COMPLETE=$((0x14 << 48))

# synth CPU [COUNT FIRST END]: write perf.data from standard input.
synth() {
	ibs-synth perf.data "AuthenticAMD,${CPUS[$1]% *},0" "${CPUS[$1]#* }" "$PWD/app.so" "${@:2}"
}

# op DATA DATA2 DATA3 and fetch CTL: N samples of PERIOD by TASK at AT.
op() {
	echo "${EVENT:-ibs_op//} ${N:-1} ${PERIOD:-1000} ${TASK:-0} ${AT:-$ALPHA}" \
		"0x60000 1 $(($1)) $(($2)) $(($3)) 1 1 1"
}

fetch() {
	echo "ibs_fetch// ${N:-1} ${PERIOD:-1000} 0 ${AT:-$ALPHA}" \
		"$(($1 | 3 << 48)) ${LINEAR:-1} 1 9"
}

# derives NAME CPU EVENTS SAMPLE...: the sample counts for just these events, beyond the usual.
derives() {
	"${@:4}" | synth "$2"
	is "$1" "$3" "$(query '.events[].tables[] | select(.total.samples > 0) | .table |
		select(test("_ALL|_TO_RET") | not) | sub("IBS_(OP|FETCH)_"; "")' -e all)"
}

test_branches() {
	derives "a mispredicted return" zen4 "BRANCH_RETIRED MISPREDICTED_BRANCH TAKEN_BRANCH \
MISPREDICTED_BRANCH_TAKEN RETURNS MISPREDICTED_RETURNS" op "BRANCH | MISP | TAKEN | RETURN" 0 0
	derives "stale bits of an op that does nothing" zen4 "" op "MISP | TAKEN | RETURN" -1 -4
	derives "a resync" fam10h RESYNC op "1 << 32" 0 0
}

test_accesses() {
	local hit="L1_DTLB_HITS DATA_HITS"

	derives "a hit, with a stale source and latency" zen4 "LOAD $hit L1_DTLB_4K" \
		op 0 0x13 "LOAD | 500 << 32"
	derives "an odd store" zen4 \
		"STORE $hit MISALIGNED_DATA_ACC DCWC_MEM_ACC LOCKED L1_DTLB_2M" \
		op 0 0 "STORE | 0xa110"
	derives "forwarding" fam15h "LOAD $hit BANK_CONF_LOAD FORWARD L1_DTLB_1G" \
		op 0 0 "LOAD | 0xa20"
	derives "failed forwarding" fam10h "LOAD STORE $hit BANK_CONF_STORE CANCELLED L1_DTLB_4K" \
		op 0 0 "LOAD | STORE | 0x1400"
	derives "Family 14h's reserved bits" fam14h "LOAD $hit L1_DTLB_4K" op 0 0 "LOAD | 0x81620"
	derives "erratum 717" fam15h "LOAD $hit L1_DTLB_4K" op 0 0 "LOAD | 0x10000"
	derives "a joined miss" zen2 "STORE DATA_CACHE_MISS MAB_HIT" op 0 0 "0x10082"

	hit="LOAD L1_DTLB_MISS_L2_DTLB_HIT DATA_HITS"
	derives "an L2 TLB hit" zen4 "$hit L2_DTLB_4K" op 0 0 "LOAD | 4"
	derives "on a 2M page" zen4 "$hit L2_DTLB_2M" op 0 0 "LOAD | 0x44"
	derives "on a 1G page" zen4 "$hit L2_DTLB_1G" op 0 0 "LOAD | 0x80004"
	derives "Zen 5's page size field" zen5 "$hit L2_DTLB_2M" op 0 0 "LOAD | 0x80014"
	derives "a page walk" zen4 "LOAD L1_L2_DTLB_MISS DATA_HITS" op 0 0 "LOAD | 0xc"
	derives "Zen 5's TLB bits need a physical address" zen5 "LOAD DATA_HITS" op 0 0 0x2000d
}

test_sources() {
	local miss="LOAD DATA_CACHE_MISS DC_LOAD_LAT" load="1 | L2_MISS"
	local near="$miss NB_LOCAL_ONLY" far="$miss NB_REMOTE_ONLY"

	derives "the L3" zen4 "$near NB_LOCAL_L3 NB_CACHE_OWNED NB_LOCAL_CACHE_LAT" \
		op 0 0x21 "$load"
	derives "Family 10h's L3" fam10h "$near NB_LOCAL_L3 NB_LOCAL_CACHE_LAT" op 0 1 "1 | MISS"
	derives "a near cache" zen4 "$near NB_LOCAL_CACHE NB_CACHE_MODIFIED NB_LOCAL_CACHE_LAT" \
		op 0 2 "$load"
	derives "a far cache" zen3 "$far NB_REMOTE_CACHE NB_REMOTE_CACHE_LAT" op 0 4 "$load"
	derives "DRAM" fam10h "$near NB_LOCAL_DRAM NB_LOCAL_CACHE_LAT" op 0 3 "1 | MISS"
	derives "remote DRAM" zen2 "$far NB_REMOTE_DRAM NB_REMOTE_CACHE_LAT" op 0 0x13 "$load"
	derives "remote CXL" zen4 "$far NB_REMOTE_OTHER NB_REMOTE_CACHE_LAT" op 0 0x50 "$load"
	derives "a device" zen4 "LOAD DCUC_MEM_ACC NB_LOCAL_ONLY NB_LOCAL_OTHER" op 0 7 "0x4081"
	derives "an L2 hit has no source" zen4 "$miss" op 0 3 "1 | MISS"
	derives "nor has a store" zen4 "STORE DATA_CACHE_MISS" op 0 3 "2 | L2_MISS"
	derives "nor a prefetch with erratum 1293" zen3 "$miss" op 0 3 "$load | 1 << 21"
}

test_fetches() {
	local done="ATTEMPTED COMPLETED"

	derives "a hit" zen4 "$done ITLB_HITS ICACHE_HITS 4K_PAGE LATENCY" fetch COMPLETE
	derives "a miss" zen2 "$done L1_ITLB_MISSES_L2_ITLB_MISSES ICACHE_MISSES 1G_PAGE LATENCY" \
		fetch "COMPLETE | 0x1c8 << 48"
	derives "errata 1238 and 1347" zen3 "$done L1_ITLB_MISSES_L2_ITLB_HITS 2M_PAGE LATENCY" \
		fetch "COMPLETE | 0xc8 << 48"
	derives "an abort" zen4 "ATTEMPTED ABORTED ITLB_HITS 2M_PAGE LATENCY" fetch "0x30 << 48"
	derives "an abort in a page walk" zen4 \
		"ATTEMPTED ABORTED L1_ITLB_MISSES_L2_ITLB_MISSES LATENCY" fetch "0x180 << 48"
	derives "a kill with erratum 1238" zen3 "KILLED LATENCY" fetch "8 << 48"
	derives "a kill" zen4 "KILLED LATENCY" fetch "0x20 << 48"
	derives "a kill on Zen 6" zen6 KILLED fetch "0x1a8 << 48 | 7 << 32"

	{ fetch COMPLETE; N=2 LINEAR=0 fetch COMPLETE; } | synth zen3
	is "erratum 1197" "1 ibs_fetch//: left out 2 invalid records" \
		"$(query '.events[].samples, .notes[0]')"
}

# lacks CPU EVENTS [DATA3]
lacks() {
	{ op 0 0 "${3:-0}"; fetch COMPLETE; } | synth "$1"
	is "what $1 cannot provide${3:+ after a stuck bit}" "$2" "$(query '.events[].tables[] |
		select(.unavailable) | .table + (.total.samples // "" | tostring) |
			sub("IBS_(OP_)?"; "")' -e all)"
}

test_availability() {
	local old="RESYNC BANK_CONF_LOAD BANK_CONF_STORE FORWARD CANCELLED"
	local nodes="NB_REMOTE_ONLY NB_LOCAL_L3 NB_REMOTE_CACHE NB_REMOTE_DRAM NB_REMOTE_OTHER"

	nodes+=" NB_CACHE_MODIFIED NB_CACHE_OWNED NB_REMOTE_CACHE_LAT"
	lacks fam12h "$nodes"
	lacks fam14h "${old/ FORWARD/} L1_DTLB_1G L2_DTLB_1G $nodes"
	lacks fam15h "L1_DTLB_MISS_L2_DTLB_HIT L1_L2_DTLB_MISS L2_DTLB_4K L2_DTLB_2M L2_DTLB_1G \
NB_LOCAL_L3" "LOAD | 8"
	lacks fam15h-60 "RESYNC NB_LOCAL_L3"
	lacks zen3 "$old NB_LOCAL_L3 $(echo NB_CACHE_{MODIFIED,OWNED} FETCH_ICACHE_{MISSES,HITS})"
	lacks zen6 "$old"
	is "text says so" "  not available on Zen 6: it does not report resyncs" \
		"$(report -e ibs_op_resync | tail -1)"
	is "CSV says so" '"ibs_op//",IBS_OP_RESYNC,"[total]","",n/a,n/a,n/a,' \
		"$(report -e IBS_OP_RESYNC --csv 2>/dev/null | tail -1)"
	is "--list has every event" \
		"$(query '.events[].tables[].table' -e all | xargs -n1 | sort)" \
		"$(report --list | cut -d' ' -f1 | sort)"
}

test_figures() {
	{
		N=10 PERIOD=9000 op "BRANCH | MISP" 0 0
		N=90 op BRANCH 0 0
		N=29 AT=$BETA op "BRANCH | MISP" 0 0
	} | synth zen4
	is "periods weigh rates and ranks" "alpha 50 180000 100 beta 100 29000 29" \
		"$(query '.events[].tables[].rows[] |
			.name, .mispredict_rate, .estimate, .samples' -v branch)"
	is "few samples are marked" "50.0% 100.0%* rests" \
		"$(report -v branch | awk '/app.so|^\*/ { print $2 }' | xargs)"
	is "also in CSV" "mispredict_rate taken_rate" \
		"$(report -v branch --csv | sed -n 's/.*"beta".*,//p')"
	is "--top" "alpha 129" \
		"$(query 'table("branches") | .rows[].name, .total.samples' -v branch -n 1)"

	{
		N=980 op 0 3 "LOAD | L2_MISS | 100 << 32"
		N=15 op 0 3 "LOAD | L2_MISS | 1000 << 32"
		N=5 op 0 3 "LOAD | L2_MISS | 65535 << 32"
		N=500 op 0 0 "LOAD | MISS | 12 << 32"
		N=500 op 0 0 "LOAD | 777 << 32"
		op "40 << 16" 0 "STORE | 0xc | 70 << 48"
	} | synth zen4
	is "latency by level" "L1 25 - - - L2 25 12 12 12 DRAM 50 440.675 1023 65535" \
		"$(query 'table("load_levels").rows[] | .name, .share,
			(.mean_latency, .p99_latency, .max_latency | . // "-")' -v memory)"
	is "its histogram" "8..15 500 64..127 980 512..1023 15 32768..65535 5" \
		"$(query 'table("load_latency").rows[] | .name, .samples' -v memory)"
	is "stores" "L1 40" \
		"$(query 'table("store_levels").rows[] | .name, .mean_tag_to_retire' -v memory)"
	is "TLB figures" "0.05 70 4K 2000 unknown 1" "$(query '(table("dtlb").total | .walk_rate,
		.mean_refill), (table("data_pages").rows[] | .name, .samples)' -v tlb)"

	# For later CPUs perf wants the PMU's capabilities, which ibs-synth leaves out.
	for cpu in zen2 zen3; do
		synth "$cpu" 2000 "$ALPHA" "$BETA"
		agrees_with_dump "random registers on $cpu" perf.data
	done
	is "the summary fits a screen" 1 \
		"$(report | awk 'length > 80 { wide++ } END { print !wide && NR < 24 }')"
}

test_rows() {
	local rows='table("top").rows[] | .name, .samples' name

	{
		N=4 op 0 0 0
		N=3 AT=$((ALPHA + 1)) TASK=1 op 0 0 0
		N=2 AT=$BETA TASK=1 op 0 0 0
		op "1 << 38" 0 0
	} | synth zen4
	name="[no valid address] 1"
	is "by symbol" "alpha 7 beta 2 $name" "$(query "$rows")"
	is "by dso" "$PWD/app.so 9 $name" "$(query "$rows" -s dso)"
	is "by srcline" "app.c:1 7 app.c:2 2 $name" \
		"$(query "$rows" -s srcline | sed 's|/[^ ]*/||g')"
	is "by ip" "$(printf 'alpha+0 %#x 4 alpha+0x1 %#x 3 beta+0 %#x 2' $((0x400000 + ALPHA)) \
		$((0x400001 + ALPHA)) $((0x400000 + BETA))) $name" "$(query "$rows" -s ip)"
	is "text leaves out the directories" "app.c:1 app.so" \
		"$(report -s srcline | awk '/app.c:1/ { print $7, $8 }')"
	is "by comm" "=second 5 first 5" "$(query "$rows" -s comm)"
	is "by cpu" "CPU 0 5 CPU 1 5" "$(query "$rows" -s cpu)"
	is "perf's own filters" "alpha 3 beta 2" "$(query "$rows" -- --cpu 1)"

	{
		fetch COMPLETE
		echo "cpu-clock 7 1 0 0"
		N=5 EVENT=other// op 0 0 0
		N=4 EVENT=ibs_op/load_filter/ op 0 0 LOAD
		N=3 EVENT=cycles:p op 0 0 0
		N=2 op 0 0 0
	} | synth zen4
	is "events stay apart" "cycles:p 3 ibs_op// 2 ibs_op/load_filter/ 4 ibs_fetch// 1" \
		"$(query '.events[] | .event, .samples')"
	is "CSV is one rectangle" 1 \
		"$(report --csv -v summary -v memory -v fetch -e all 2>/dev/null |
		awk -F, '{ print NF }' | sort -u | wc -l)"
}

test_names() {
	local name=$'=cmd|"a,b"\\\e[2J\n\xff\xc3\xa9\xe2\x80\xae'

	objcopy --redefine-sym "gamma=$name" --redefine-sym delta=1e5 app.so
	{ N=2 AT=$GAMMA op 0 0 0; AT=$DELTA op 0 0 0; } | synth zen4
	is "a hostile name in text" '=cmd|"a,b"\\x1b[2J\x0a\xffé\xe2\x80\xae' \
		"$(report | grep -o '=cmd[^ ]*')"
	is "in CSV" "\"'=cmd|\"\"a,b\"\"\\\\x1b[2J\\x0a\\xffé\\xe2\\x80\\xae\" \"'1e5\"" \
		"$(report --csv 2>/dev/null | sed -n 's|.*,top,\(.*\),"/.*|\1|p' | paste -sd' ')"
	is "in JSON" "${name/$'\xff'/\\xff}" \
		"$(report --json | jq -r '.events[0].tables[1].rows[0].name')"
}

test_files() {
	local size odd="-a \$(b) 'c'.data"

	N=100 op 0 0 0 | synth zen4
	size=$(stat -c %s perf.data)
	cp perf.data "./$odd"
	is "a path with spaces" 100 "$(query '.events[].samples' -i "$odd")"
	for bytes in 50 500 $((size / 2)) $((size - 1600)) $((size - 700)) $((size - 30)); do
		head -c "$bytes" perf.data >cut.data
		refuses "a file cut at $bytes of $size bytes" 1 truncated -i cut.data
	done
	# perf record writes the size of the data last.
	{ head -c 48 perf.data; head -c 8 /dev/zero; tail -c +57 perf.data; } >unfinished.data
	refuses "an unfinished file" 1 "did not finish" -i unfinished.data
	: >empty
	refuses "an empty file" 1 "is empty" -i empty
	refuses "a foreign file" 1 "not a perf recording" -i app.so
	refuses "a foreign pipe" 1 "not what perf record" -i - <app.so
	refuses "a directory" 1 "is a directory" -i .
	refuses "a missing file" 1 "No such file" -i $'new\nline'
	PERF=no-such-perf refuses "a missing perf" 1 "install perf"
	PERF=false refuses "a perf that fails" 1 "perf cannot read"
	refuses "a view without its samples" 1 "perf record -R -e ibs_fetch// --" -v fetch
	is "a full disk is an error" 1 "$(report >/dev/full 2>err; echo $?)"

	echo "ibs_op// 5 1000 0 0" | synth zen4
	refuses "a file without raw samples" 1 "perf record -R -e ibs_op// -e ibs_fetch// --"
	refuses "an unknown view" 2 "unknown view" -v cache
	refuses "an unknown event" 2 --list -e IBS_OP_LOAD,
	refuses "an unknown key" 2 "cannot sort" -s pid
	refuses "a bad --top" 2 "number of rows" -n -1
	refuses "a second format" 2 "choose one" --csv --json
	refuses "a stray argument" 2 "with -i" perf.data
}

test_scale() {
	local small large

	synth zen4 70000 "$ALPHA" "$BETA"
	small=$(command time -f %M ibs-report --perf "$PERF" -v memory 2>&1 >/dev/null)
	is "a terminal shows progress" "Reading: 65536 samples, 93%" \
		"$(script -qec "ibs-report --perf ${PERF@Q}" /dev/null </dev/null |
			grep -o 'Reading[^%]*%')"
	synth zen4 400000 "$ALPHA" "$BETA"
	large=$(command time -f %M ibs-report --perf "$PERF" -v memory 2>&1 >/dev/null)
	is "38 MB more of samples take under 8 MB more memory" 1 $((large - small < 8000))
}

printf 'int %s(int x) { return x * 3; }\n' alpha beta gamma delta >app.c
cc -w -g -shared -fPIC -fvisibility=hidden -o app.so app.c || exit
read -r ALPHA BETA DELTA GAMMA < <(nm app.so |
	awk '/ t (alpha|beta|gamma|delta)/ { print "0x" $1 }' | xargs)

for part in ${1:-branches accesses sources fetches availability figures rows names files scale}; do
	"test_$part"
done
finish
