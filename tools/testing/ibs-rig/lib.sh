# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the rig's scripts share: the cache, the common options and logged steps.

# shellcheck source=tools/overlay/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../overlay/lib.sh"

RIG_PATH=tools/testing/ibs-rig
RIG=$TOP/$RIG_PATH
CACHE=$(realpath -m "${IBS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/amd-ibs}")
# Finished binaries, one directory for each component.
PUB=$(realpath -m "${IBS_OUT:-$CACHE/out}")
PROGRAMS=$PUB/perf:$PUB/selftests:$PUB/tools/bin:$PUB/bench:$PUB/workloads
JOBS=${JOBS:-$(nproc)}

# Tests on the host change directory before they start a guest.
DEB=${DEB:+$(realpath -m "$DEB")}

# The guest's ordinary user must be able to read what we build.
umask 022

[[ $CACHE != *[^[:alnum:]/._+@-]* ]] ||
	die "Kbuild cannot work in '$CACHE': set IBS_CACHE to a path without spaces or punctuation"

# one_of NAME VALUE CHOICE...
one_of() {
	local name=$1 value=$2 choice

	shift 2
	for choice; do
		[[ $value != "$choice" ]] || return 0
	done
	die "$name=$value: choose one of: $*"
}

# The component that holds the kernel which KERNEL, DEBUG and DRIVER select.
kernel_name() {
	local name=linux-${KERNEL:-7.3}

	one_of KERNEL "${KERNEL:-7.3}" 7.3 6.12
	one_of DEBUG "${DEBUG:-0}" 0 1
	one_of DRIVER "${DRIVER:-ours}" ours stock
	[[ ${DEBUG:-0} == 0 ]] || name+=-debug
	[[ ${DRIVER:-ours} == ours ]] || name+=-stock
	echo "$name"
}

# The same choice, as arguments for make.
kernel_options() {
	echo "${KERNEL:+ KERNEL=$KERNEL}${DEBUG:+ DEBUG=$DEBUG}${DRIVER:+ DRIVER=$DRIVER}${DEB:+ DEB=${DEB@Q}}"
}

say() {
	printf '  %-7s %s\n' "$1" "$2" >&2
}

# step LABEL LOG COMMAND...: run a long command into a log, with signs of life.
step() {
	local label=$1 log=$2 ticker status=0

	shift 2
	mkdir -p "$(dirname "$log")"
	say BUILD "$label"
	# The ticker reads a pipe that closes when this function or its shell ends.
	exec {ticker}> >(
		SECONDS=0
		until read -rt 30 || (($? <= 128)); do
			say ... "$label, ${SECONDS}s: $(tail -n1 "$log" | cut -c-70)"
		done
	)
	# Not in a condition, where the shell would ignore errors inside COMMAND.
	set +e
	(set -e; "$@") >"$log" 2>&1 </dev/null
	status=$?
	set -e
	exec {ticker}>&-
	if ((status)); then
		grep -E -m20 -A3 'error|Error|ERROR|undefined' "$log" >&2 || tail -n20 "$log" >&2
		die "$label failed. Log: $log" "Repeat: ${REPEAT:-$0}"
	fi
}

# lock NAME: hold a cache-wide lock until the calling (sub)shell ends.
lock() {
	local fd

	mkdir -p "$CACHE/locks"
	exec {fd}>"$CACHE/locks/$1"
	flock -n "$fd" || { say WAIT "$1 is busy in another process"; flock "$fd"; }
}

# Run a build tool without our options, which Kbuild would take for its own,
# and with the distribution's tools in front of any private Python.
clean_env() {
	env -i PATH=/usr/bin:/bin:/usr/sbin:/sbin HOME="$HOME" LC_ALL=C \
		KBUILD_BUILD_TIMESTAMP=1970-01-01 KBUILD_BUILD_VERSION=1 \
		KBUILD_BUILD_USER=rig KBUILD_BUILD_HOST=rig "$@"
}

# The -cpu argument for NAME[,PROPERTY...].
cpu_argument() {
	local name=${1%%,*} names

	mapfile -t names < <(awk '/^[^#]/ { print $1 }' "$RIG"/model/cpus*.tsv)
	one_of CPU "$name" "${names[@]}"
	echo "$(awk -F'\t+' -v n="$name" '$1 == n { print $2 }' "$RIG"/model/cpus*.tsv)${1#"$name"}"
}

# run_checks TARGET 'NAME...' [FUNCTION]: call FUNCTION, or else TARGET_NAME, for
# each name or those in T, and print a verdict for each and the totals.
run_checks() {
	local all names name status passed=0 failed=0

	read -ra all <<<"$2"
	read -ra names <<<"${T:-$2}"
	for name in "${names[@]}"; do
		one_of T "$name" "${all[@]}"
		REPEAT="make $1 T=$name$(kernel_options)"
		set +e
		(set -e; "${3:-$1_$name}" "$name")
		status=$?
		set -e
		if ((status)); then
			echo "FAIL  $name. Repeat: $REPEAT"
			failed=$((failed + 1))
		else
			echo "PASS  $name"
			passed=$((passed + 1))
		fi
	done
	echo "$passed passed, $failed failed"
	((!failed))
}
