#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run the commands of the admin guide, whose opening comment says how it marks
# them. Needs two CPUs of a generation that reports HITM and is older than Zen 4.

set -u
# shellcheck source=tools/testing/ibs-rig/tests/perf-lib.sh
. "$(dirname "$0")/perf-lib.sh"

GUIDE=$RIG_TOP/Documentation/admin-guide/perf/amd-ibs.rst
number=0 failed=0

# verdict STATUS NAME
verdict() {
	if (($1)); then
		grep -av '^#\|^$' output | head -n20 | sed 's/^/# /'
		printf 'not '
		failed=1
	fi
	echo "ok $((++number)) ${2//#/}"
}

# attempt PROMPT COMMAND: as root for "#", else as the user.
attempt() {
	local as=(as-user)

	[[ $1 != '#' ]] || as=()
	"${as[@]}" sh -c "${2//-c 100000/-c $PERIOD}" >output 2>&1 </dev/null
}

prepare_guest
ln -s "$(command -v planted)" app
ln -s "$(command -v false-sharing)" threaded-app

while IFS= read -r line; do
	if [[ $line =~ ^\ +([#\$])\ (.*) ]]; then
		attempt "${BASH_REMATCH[@]:1}"
		verdict $? "${BASH_REMATCH[2]}"
	elif [[ $line =~ ^\`\`(.*)\`\`$ ]]; then
		error=${BASH_REMATCH[1]}
	elif [[ $line == '.. prints: '* ]]; then
		grep -aqE -- "${line#*: }" output
		verdict $? "${line#.. }"
	elif [[ $line == '.. fails: '* ]]; then
		! attempt '$' "${line#*: }" && grep -aqF -- "$error" output
		verdict $? "${line#.. }"
	fi
done <"$GUIDE"

echo "1..$number"
exit $failed
