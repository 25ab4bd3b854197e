#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf-commands.sh 6.1|7.3: what must work with that version of perf, unmodified.
# It records in a guest, and reads the results on the host, which is far quicker.

# shellcheck source=tools/testing/ibs-rig/tests/perf-lib.sh
. "$(dirname "$0")/perf-lib.sh"

DATA=$PWD/out

# record NAME COMMAND...: COMMAND samples the planted workload.
record() {
	"${@:2}" -o "$1" -q -B -N --no-bpf-event -c $((2 * PERIOD)) planted
}

record_in_guest() {
	local perf=$1

	prepare_guest
	record ops as-user "$perf" record -e ibs_op// -e ibs_fetch// -e cycles:upp -d
	record memory as-user "$perf" mem record --data-page-size
	record plain as-user "$perf" record
	record crowded perf record -a -q -B -N -o /dev/null -e ibs_op/cnt_ctl/ -c 1000000 -- \
		as-user "$perf" record
	record stores "$perf" record -e mem-stores:u -d
	record branches "$perf" record -b -e ibs_op/period=4096/u
	"$perf" list pmu >aliases
	install -m644 ops memory plain crowded stores branches aliases /out
}

# on NAME SUBCOMMAND ARGUMENT...
on() {
	"$PERF" "${@:2}" -i "$DATA/$1"
}

# user_samples_only NAME [EVENT]: enough in the busiest function, and none of the kernel.
user_samples_only() {
	on "$1" script -f -F event,ip,sym | grep -F "${2:-:}" >samples
	(($(grep -c tight_loop samples) >= 10))
	(($(grep -c ' ffff' samples) == 0))
}

test_user_records_ops_and_fetches() {
	user_samples_only ops ibs_op
	user_samples_only ops ibs_fetch
}

# Only IBS can give a cycles event addresses.
test_user_gets_ibs_for_precise_cycles() {
	user_samples_only ops cycles
	on ops script -f -F event,addr | grep -E 'cycles.* [0-9a-f]{12}' >addresses
}

test_user_records_memory() {
	user_samples_only memory
	on memory report -f --mem-mode --stdio --sort symbol,mem,data_page_size |
		grep -E 'pointer_chase.*RAM hit.*4K'
}

test_plain_record_moves_to_ibs() {
	on plain evlist -f -v | grep 'precise_ip: 2'
	user_samples_only plain
}

test_plain_record_does_not_starve() {
	on crowded evlist -f -v >events
	(($(grep -c precise_ip events) == 0))
	# Not user_samples_only: a core counter's samples can skid into the kernel.
	(($(on crowded script -f -F ip,sym | grep -c tight_loop) >= 10))
}

test_aliases_are_listed_and_work() {
	grep ibs_op/mem-loads/ "$DATA/aliases"
	grep ibs_op/mem-stores/ "$DATA/aliases"
	on stores script -f -F data_src >samples
	all_are_stores samples
}

test_branch_report_shows_mispredicts() {
	on branches report -f -b --stdio -q --fields overhead,symbol_from,mispredict >rows
	grep -wm1 Y rows | grep hard_branch
	grep -E 'tight_loop +N' rows
}

set -e
case $1 in
--guest) record_in_guest "$2"; exit ;;
6.1) PERF=/usr/bin/perf guest_perf=perf-6.1 ;;
7.3) PERF=perf guest_perf=perf ;;
esac
CPU=zen2 OUT=$DATA "$RIG_RUN" "$0 --guest $guest_perf" >&2
run_tests
