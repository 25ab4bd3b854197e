# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The harness for the tests of the rig and the overlay.

# Run each function named test_* in an empty directory; any failing command fails it.
run_tests() {
	local names name status number=0 failed=0

	mapfile -t names < <(compgen -A function test_)
	echo "1..${#names[@]}"
	set +e
	for name in "${names[@]}"; do
		mkdir "$name"
		(set -ex; cd "$name"; "$name") >"$name.log" 2>&1
		status=$?
		if ((status)); then
			tail -n20 "$name.log" | sed 's/^/# /'
			printf 'not '
			failed=1
		fi
		echo "ok $((++number)) ${name#test_}"
	done
	return $failed
}

# fails STATUS TEXT COMMAND...: COMMAND exits with STATUS and says TEXT.
fails() {
	local status=0

	"${@:3}" >output 2>&1 || status=$?
	cat output
	[[ $status == "$1" ]]
	grep -qF -- "$2" output
}
