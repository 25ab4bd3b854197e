# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Lay files and patches over a source tree, and take them off again.
#
# TREE/.amd-ibs-overlay/ holds the state: "manifest" has the checksum of each
# file that we wrote, and "orig/" each file that was there before.

set -euo pipefail
export LC_ALL=C

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
STATE=.amd-ibs-overlay

die() {
	printf '%s\n' "$@" >&2
	exit 2
}

# kernel_series TREE: print 7.3 or 6.12, and refuse anything else.
kernel_series() {
	local series

	[[ -n $1 ]] || die "Name the kernel source tree: LINUX=dir"
	[[ -f $1/Kbuild && -f $1/Makefile && -d $1/arch/x86/events ]] ||
		die "$1 is not a Linux source tree"
	series=$(sed -n 's/^\(VERSION\|PATCHLEVEL\) = //p' "$1/Makefile" | paste -sd.)
	[[ -d $TOP/tools/overlay/hooks/$series && -n $series ]] ||
		die "$1 is Linux $series; the overlay supports 7.3 and 6.12"
	echo "$series"
}

# hooks SERIES [GLOB]: the hook patches for a kernel, in the order they apply.
hooks() {
	find "$TOP/tools/overlay/hooks" \( -path "*/hooks/common/*" -o -path "*/hooks/$1/*" \) \
		-name "${2:-}*.patch" -printf '%f\t%p\n' | sort | cut -f2
}

# stage_files STAGE PATH...: copy parts of the checkout, less build products.
stage_files() {
	local stage

	stage=$(realpath "$1")
	shift
	(cd "$TOP" && rsync -rLpR --chmod=go=rX --ignore-missing-args \
		--filter=':- .gitignore' --exclude='*.o' --exclude='*~' "$@" "$stage")
}

# stage_overlay STAGE SERIES: every file of ours that belongs in that kernel's tree.
stage_overlay() {
	stage_files "$1" arch include Documentation tools/ibs tools/testing/selftests/amd_ibs
	[[ $2 == 6.12 ]] || find "$1/arch" -name '*compat.h' -delete
}

# original TREE PATH: where PATH's content from before the overlay is, if any.
original() {
	if cut -c67- "$1/$STATE/manifest" 2>/dev/null | grep -xF "$2" >/dev/null; then
		echo "$1/$STATE/orig/$2"
	else
		echo "$1/$2"
	fi
}

# The files changed by the patches named on stdin.
patched_paths() {
	xargs -rd'\n' sed -n 's|^+++ [^/]*/\([^[:space:]]*\).*|\1|p'
}

# stage_patches STAGE TREE: apply the patches named on stdin to copies of
# TREE's files, so that one which fails has changed nothing.
stage_patches() {
	local stage=$1 tree=$2 patch path from

	while read -r patch; do
		while read -r path; do
			from=$(original "$tree" "$path")
			if [[ -f $from && ! -e $stage/$path ]]; then
				mkdir -p "$(dirname "$stage/$path")"
				cp -p "$from" "$stage/$path"
			fi
		done < <(patched_paths <<<"$patch")
		patch -d "$stage" -p1 -fs --fuzz=1 --no-backup-if-mismatch -r - <"$patch" >&2 ||
			die "${patch#"$TOP"/} does not apply to $tree; nothing was changed"
	done
}

# Refuse to overwrite what someone has edited in the tree. Runs in the tree.
refuse_edits() {
	local path

	while read -r _ path; do
		cmp -s "$path" "$STATE/orig/$path" ||
			die "$PWD/$path was edited after the overlay was installed;" \
			    "save and undo the edit, or remove the file. Nothing was changed."
	done < <(cut -c67- "$STATE/manifest" | xargs -rd'\n' sha256sum 2>/dev/null |
		 grep -vxFf "$STATE/manifest")
}

# Give a file back its content from before the overlay. Runs in the tree.
restore() {
	if [[ -f $STATE/orig/$1 ]]; then
		# A new time stamp, or make would keep the objects built from ours.
		cp --preserve=mode,ownership "$STATE/orig/$1" "$STATE/tmp"
		mv "$STATE/tmp" "$1"
	else
		rm -f "$1"
		rmdir -p "$(dirname "$1")" 2>/dev/null || true
	fi
}

# commit_stage STAGE TREE: make STAGE the tree's overlay, in place of any other.
# Only files whose content differs are written, and always by rename, so make
# rebuilds no more than it must and TREE may be hard-linked to another tree.
commit_stage() (
	stage=$(realpath "$1")
	cd "$2"
	mkdir -p "$STATE/orig"
	touch "$STATE/manifest"
	refuse_edits

	(cd "$stage" && find . -type f -printf '%P\0' | xargs -0r sha256sum) >"$STATE/next"
	old=$(cut -c67- "$STATE/manifest" | sort -u)
	new=$(cut -c67- "$STATE/next" | sort)
	for path in $(comm -13 <(echo "$old") <(echo "$new")); do
		[[ ! -f $path ]] || cp -p --parents "$path" "$STATE/orig"
	done

	# Own both versions while the files change, so that a second run can resume.
	cat "$STATE/next" >>"$STATE/manifest"
	rsync -rcE "$stage/" .
	for path in $(comm -23 <(echo "$old") <(echo "$new")); do
		restore "$path"
	done
	mv "$STATE/next" "$STATE/manifest"
	[[ -n $new ]] || rm -r "$STATE"
)

# A directory that goes when the script exits.
make_scratch() {
	SCRATCH=$(mktemp -d)
	trap 'rm -rf "$SCRATCH"' EXIT
}
