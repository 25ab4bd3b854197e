# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of ibs-report share. Each prints TAP, and works in a scratch
# directory. PERF names the perf that reads the recordings.

set -u
PERF=${PERF:-perf}
TESTS=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
cd "$SCRATCH" || exit
cases=0 failures=0

# is NAME EXPECTED ACTUAL
is() {
	cases=$((cases + 1))
	if [[ $2 == "$3" ]]; then
		echo "ok $cases - $1"
	else
		echo "not ok $cases - $1"
		diff <(echo "$2") <(echo "$3") | head -20 | sed 's/^/# /'
		failures=$((failures + 1))
	fi
}

# The script's last command, and so its exit status.
finish() {
	echo "1..$cases"
	((failures == 0))
}

report() {
	ibs-report --perf "$PERF" "$@"
}

# query JQ-FILTER OPTION...: the filter's lines, joined. table(ID) finds tables.
query() {
	report --json "${@:2}" |
		jq -r "def table(\$id): .events[].tables[] | select(.table == \$id); $1" |
			paste -sd' '
}

# agrees_with_dump NAME FILE: the totals against perf's own decoding.
agrees_with_dump() {
	local ours

	ours=$(report -i "$2" --events all --json | jq -r '.events[].tables[] |
		select(.unavailable == null) | .total as $t |
		"\(.table) \($t.samples) \($t.estimate)"')
	"$PERF" report -i "$2" -D 2>/dev/null | awk -f "$TESTS/dump.awk" | sort >dump.totals
	is "$1: perf report -D gives 15 totals or more" 1 $(($(wc -l <dump.totals) >= 15))
	is "$1: they equal ours" "" "$(comm -23 dump.totals <(sort <<<"$ours"))"
}

# refuses NAME STATUS TEXT OPTION...: no report, and one line that has TEXT in it.
refuses() {
	local status=0

	report "${@:4}" >out 2>err || status=$?
	is "$1 is refused" "$2 0 1 $3" \
		"$status $(wc -c <out) $(wc -l <err) $(grep -oFe "$3" err || cat err)"
}
