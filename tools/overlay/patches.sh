#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# patches.sh TREE DIR: write the overlay as a series for "git am" on TREE, which
# is only read. The file "series" says what goes into each patch.

# shellcheck source=tools/overlay/lib.sh
. "$(dirname "$0")/lib.sh"

SECTION='AMD INSTRUCTION BASED SAMPLING (IBS) PMU DRIVER'

# field NAME STEP: the words of a step's "NAME:" lines, one a line.
field() {
	sed -n "s/^$1: //p" "$2" | tr ' ' '\n'
}

# Write our section of MAINTAINERS for the files that exist so far.
update_maintainers() {
	local upstream

	upstream=$(original "$tree" MAINTAINERS)
	{
		printf '%s\nL:\tlinux-perf-users@vger.kernel.org\nS:\tMaintained\n' "$SECTION"
		sort "$SCRATCH/listed" | awk '
			!dir || index($0, dir) != 1 { print "F:\t" $0; dir = /\/$/ ? $0 : "" }'
	} >"$SCRATCH/section"
	awk -v title="$SECTION" -v section="$SCRATCH/section" '
		!done && /^AMD / && $0 > title {
			while ((getline line <section) > 0)
				print line
			print ""
			done = 1
		}
		{ print }' "$upstream" >MAINTAINERS
}

# add_files STEP: move the step's files from the overlay into the work tree.
add_files() {
	local pattern

	while read -r pattern; do
		compgen -G "$SCRATCH/files/$pattern" >/dev/null || continue
		# shellcheck disable=SC2086
		(cd "$SCRATCH/files" && rsync -aR --remove-source-files $pattern "$SCRATCH/work")
		echo "$pattern" >>"$SCRATCH/listed"
		update_maintainers
	done < <(field Files "$1")
}

# commit FILE: with the subject and changelog that open FILE.
commit() {
	git add -Af .
	sed -E '/^(---|diff |Index: )/,$d; /^(Files|Hooks): /d; 1s/^Subject: (\[PATCH[^]]*\] )?//' "$1" |
		git commit -q --no-verify --no-gpg-sign -F -
}

# A step is one patch with its own changelog, or one for each of its hooks.
apply_step() {
	local prefix hook

	add_files "$1"
	! grep -q '^Subject: ' "$1" || commit "$1"
	prefix=$(field Hooks "$1")
	[[ -n $prefix ]] || return 0
	hooks "$series" "$prefix" | tee -a "$SCRATCH/applied" | while read -r hook; do
		stage_patches . . <<<"$hook"
		commit "$hook"
	done
}

# The upstream files that the series changes, as its first commit.
commit_base() {
	local path from

	git init -q .
	for path in MAINTAINERS $(hooks "$series" | patched_paths); do
		from=$(original "$tree" "$path")
		[[ ! -f $from ]] || install -D -m "$(stat -c%a "$from")" "$from" "$path"
	done
	commit <(echo base)
}

series=$(kernel_series "${1:-}")
tree=$(realpath "$1")
out=$(realpath -m "${2:?give the directory for the patches}")
[[ -z $(ls -A "$out" 2>/dev/null) ]] || die "$out is not empty: remove it, or name another with O=dir"
cd "$TOP"
git var GIT_AUTHOR_IDENT >/dev/null || die "The patches need an author: set user.name and user.email"
name=$(git var GIT_AUTHOR_IDENT | sed 's/ <.*//')
email=$(git var GIT_AUTHOR_IDENT | sed 's/.*<\(.*\)>.*/\1/')
export GIT_{AUTHOR,COMMITTER}_NAME="$name" GIT_{AUTHOR,COMMITTER}_EMAIL="$email"

make_scratch
mkdir "$SCRATCH"/{files,work}
stage_overlay "$SCRATCH/files" "$series"
grep -v '^#' tools/overlay/series | csplit -sz --suppress-matched -f "$SCRATCH/step" - '/^===$/' '{*}'
cd "$SCRATCH/work"
commit_base
base=$(git rev-parse HEAD)
for step in "$SCRATCH"/step*; do
	apply_step "$step"
done

left=$(find "$SCRATCH/files" -type f -printf '%P\n'; hooks "$series" | grep -vxFf "$SCRATCH/applied" || true)
[[ -z $left ]] || die "tools/overlay/series has no place for:" "$left"
git format-patch -q --no-signature -o "$out" "$base"
echo "Wrote $(git rev-list --count "$base"..) patches for Linux $series to $out. Add your sign-off."
