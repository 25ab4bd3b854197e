#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The rig must not call a failure a pass: try it on things that go wrong.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/testing/ibs-rig/tests/tap.sh
. "$RIG/tests/tap.sh"

# counts 'PASSED FAILED SKIPPED' STATUS OUTPUT
counts() {
	[[ $(printf '%b' "$3" | awk -v status="$2" -f "$RIG/tap.awk") == "$1" ]]
}

test_tap_is_counted() {
	counts '1 0 0' 0 'no TAP here\n'
	counts '0 1 0' 1 ''
	counts '0 0 1' 4 ''
	counts '0 0 1' 0 '1..0 # SKIP nothing\n'
	counts '1 1 1' 0 '1..3\nok 1 a\nnot ok 2 b\nok 3 c # SKIP why\n'
	counts '1 1 0' 0 '1..2\nok 1 a\n'
	counts '0 1 0' 0 '1..2\n'
	counts '1 1 0' 9 '1..1\nok 1 a\n'
	counts '1 1 0' 0 'ok 1 a\nBail out!\n'
	counts '2 0 0' 0 'TAP version 13\n1..1\nok 1 a\nTAP version 13\nok 1 b\n1..1\n'
	counts '2 0 0' 0 'KTAP version 1\n1..1\n    KTAP version 1\n    1..2\n    ok 1 a\n    ok 2 b\nok 1 s\n'
	counts '1 1 0' 0 '1..1\n    1..2\n    ok 1 a\n    not ok 2 b\nnot ok 1 s\n'
}

# with_row COMMAND ARGUMENT...: make test on a matrix of one row.
with_row() {
	printf 'row\thost\t-\t-\t%s\n' "$1" >row.tsv
	MATRIX=$PWD make -sC "$TOP" test "${@:2}"
}

test_the_matrix_fails_when_it_should() {
	with_row true | tail -n1 | grep -x '1 passed, 0 failed'
	fails 2 'Repeat: make test T=row' with_row 'echo not ok 1'
	fails 2 '0 passed, 1 failed' with_row 'echo "ok 1 # SKIP"'
	fails 2 'No test matches' with_row true T=other
	fails 2 'five columns' with_row $'true\textra'
}

test_bad_options_are_refused() {
	fails 2 'choose one of' make -sC "$TOP" run CMD=true CPU=z80
	fails 2 'choose one of' make -sC "$TOP" run CMD=true KERNEL=2.6
	fails 2 'number of CPUs' make -sC "$TOP" run CMD=true SMP=many
	fails 2 'is not a file' make -sC "$TOP" run CMD=true DEB=missing.deb
	fails 2 'is not a file' make -sC "$TOP" deb TRIM=missing
	fails 2 'Give the guest a command' make -sC "$TOP" run CMD=
}

test_a_command_arrives_as_typed_and_its_status_returns() {
	# shellcheck disable=SC2016
	local text='$(shell false) "$HOME" `id`, \n'

	fails 2 'Error 7' make -sC "$TOP" run OUT="$PWD/a b,c" CMD="printf %s '$text' | tee /out/f; exit 7"
	grep -F "$text" output
	[[ $(<"a b,c/f") == "$text" ]]
}

test_a_kernel_complaint_fails_the_run() {
	OUT=out fails 125 'NMI received for unknown reason' "$RIG/run.sh" 'rig-monitor nmi; sleep 1'
	OUT=out fails 125 'WARNING: mock' "$RIG/run.sh" 'echo "<4>WARNING: mock" >/dev/kmsg'
}

test_a_dead_guest_fails_the_run() {
	OUT=out fails 125 'The guest died' "$RIG/run.sh" 'echo b >/proc/sysrq-trigger'
	OUT=out TIMEOUT=1 fails 124 'did not finish' "$RIG/run.sh" 'while :; do :; done'
}

run_tests
