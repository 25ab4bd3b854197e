#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# first-contact.sh [TEST...]: find out how IBS behaves on this machine, and write
# it to amd-ibs-report.txt. TEST, such as "abi", runs only that test program.

here=$(dirname "$0")
report=amd-ibs-report.txt

section() {
	printf '\n== %s\n' "$1"
}

# One line for each test. What the failed ones printed is kept for the end.
run_tests() {
	for program; do
		timeout 120 "$here/${program}_test" >"$scratch/output" 2>&1 </dev/null
		status=$?
		sed -nE -e "s/^ok [0-9]+ (.*) # SKIP (.*)/skip $program.\\1: \\2/p" \
			-e "s/^ok [0-9]+ /pass $program./p" \
			-e "s/^not ok [0-9]+ /FAIL $program./p" "$scratch/output"
		grep -q '^# Totals' "$scratch/output" || echo "FAIL $program: ended with $status"
		[ $status = 0 ] || grep -vE '^(ok|TAP|1\.\.|# +(RUN|OK|SKIP))' "$scratch/output" |
			head -n 200 >>"$scratch/failures"
	done | tee "$scratch/verdicts"

	printf '%s passed, %s failed, %s skipped\n' "$(grep -c ^pass "$scratch/verdicts")" \
		"$(grep -c ^FAIL "$scratch/verdicts")" "$(grep -c ^skip "$scratch/verdicts")"
}

write_report() {
	section Machine
	"$here/ibs-identify"
	section 'What the hardware does'
	"$here/ibs-facts"
	section Overhead
	"$here/ibs-overhead"
	section Tests
	[ -d /sys/bus/event_source/devices/ibs_op/events ] ||
		echo 'This is the stock driver, so tests of what it lacks fail or skip.'
	run_tests "$@"
	section 'Driver statistics'
	awk 'NR == 1 || $3' /sys/kernel/debug/x86/amd_ibs 2>/dev/null || echo 'Not available.'
	section 'Kernel log'
	# The tests' own changes to the rate limit would crowd out the rest.
	dmesg | grep -E 'IBS|NMI|perf:|LVT' | grep -v 'throttling disabled' | tail -n 50
	section 'Output of failed tests'
	cat "$scratch/failures"
}

if [ $# = 0 ]; then
	for program in "$here"/*_test; do
		set -- "$@" "$(basename "$program" _test)"
	done
fi
for program; do
	[ -x "$here/${program}_test" ] || { echo "There is no test '$program'." >&2; exit 2; }
done

"$here/ibs-identify" >/dev/null || exec "$here/ibs-identify"
[ "$(id -u)" = 0 ] || { echo 'Run this as root.' >&2; exit 2; }
: >"$report" || exit
scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
: >"$scratch/failures"

write_report "$@" 2>&1 | tee "$report" | sed '/^== Output of failed/,$d; /^pass /d; /^skip /d'
echo "The whole report is in $report. Please read it and send it to us."
