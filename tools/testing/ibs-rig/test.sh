#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# test.sh [--list]: run the test matrix, JOBS rows at a time.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/matrix.sh
. "$RIG/matrix.sh"

# execute CPU OPTIONS COMMAND DIR
execute() (
	mapfile -t options < <(row_options "$2")
	export TIMEOUT=300 "${options[@]}"
	[[ ${DEBUG:-0} == 0 ]] || TIMEOUT=$((TIMEOUT * 4))
	[[ $1 == host ]] || CPU=$1 OUT=$4 exec "$RIG/run.sh" "$3"

	cd "$4"
	unset CPU T TAG OUT
	PATH=$PROGRAMS:$PATH RIG_TOP=$TOP RIG_PUB=$PUB RIG_RUN=$RIG/run.sh \
		exec timeout -v -k5 "$TIMEOUT" bash -c "$3"
)

# run_job NAME CPU OPTIONS TAGS COMMAND: print the verdict and add to the tally.
run_job() {
	local dir=$logs/$1@${2//\//_} start=$SECONDS status=0 passed failed skipped text

	mkdir -p "$dir"
	execute "$2" "$3" "$5" "$dir" >"$dir.log" 2>&1 </dev/null || status=$?
	read -r passed failed skipped < <(awk -v status=$status -f "$RIG/tap.awk" "$dir.log")
	text="$passed ok"
	((!skipped)) || text+=", $skipped skipped"
	if ((failed)); then
		text+=", $failed not ok, status $status"
	elif ((!passed)); then
		text+=": nothing was tested"
		failed=1
	fi
	echo "$passed $failed $skipped" >>"$logs/tally"

	printf -v text '%-36s %4ds  %s' "$1 [$2]" $((SECONDS - start)) "$text"
	if ((failed)); then
		echo "FAIL  $text"$'\n'"$(explain_failure "$1" "$2" "$dir.log")"
	else
		echo "PASS  $text"
		rm -rf "$dir"
	fi
}

# explain_failure NAME CPU LOG
explain_failure() {
	local repeat="make test T=$1"

	[[ $2 == host ]] || repeat+=" CPU=$2"
	{
		grep -a -m8 '^ *not ok' "$3" || true
		tail -n8 "$3"
		echo "Log: $3"
		echo "Repeat: $repeat$(kernel_options)"
	} | sed 's/^/        /'
}

build() {
	"$RIG/build.sh"
	# A row on the host may boot either kernel.
	if [[ " ${BUILD:-kernel} " == *" kernel "* ]] &&
	   grep -qP '^[^\t]*\t(host\t|[^\t]*\t[^\t]*DRIVER=stock)' <<<"$jobs"; then
		BUILD=kernel DRIVER=stock "$RIG/build.sh"
	fi
}

run_jobs() {
	local job running=0

	while IFS=$'\t' read -ra job; do
		((running++ < JOBS)) || wait -n || true
		run_job "${job[@]}" &
	done <<<"$jobs"
	wait
}

kernel=$(kernel_name)
jobs=$(matrix_jobs)
[[ -n $jobs ]] || die "No test matches; 'make list' shows them all"
if [[ ${1:-} == --list ]]; then
	awk -F'\t' '{ printf "%-28s %-12s %-6s %s\n", $1, $2, $4, $5 }' <<<"$jobs"
	exit
fi

build
export BUILD=none
mkdir -p "$CACHE/runs"
find "$CACHE/runs" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +
logs=$(mktemp -d "$CACHE/runs/test-XXXXXX")
echo "Testing $kernel on QEMU's TCG with modelled hardware. Logs: $logs"
run_jobs
awk -v jobs="$(wc -l <<<"$jobs")" '
	{ passed += $1; failed += $2; skipped += $3 }
	END {
		failed += jobs - NR
		if (skipped)
			print skipped " skipped"
		print passed " passed, " failed " failed"
		exit failed > 0
	}' "$logs/tally"
