# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Components in the cache. Any number of checkouts and processes may share it:
# a component is known by the content of its inputs, is built under a lock in
# its own hard-linked copy of the upstream tree, and is published by rename.

# shellcheck source=tools/testing/ibs-rig/build/debian.sh
. "$RIG/build/debian.sh"

# fingerprint PATH...: of the content of files in the checkout.
fingerprint() {
	(cd "$TOP" && { find -L "${@#"$TOP"/}" -type f -print0 2>/dev/null || true; } |
		sort -z | xargs -0r sha256sum | sha256sum)
}

# use_directories NAME WORK
use_directories() {
	DEST=$PUB/$1 SRC=$CACHE/$2/src OBJ=$CACHE/$2/build
}

# component NAME WORK RECIPE INPUT...: unless NAME was last built from these
# inputs, run RECIPE with $SRC and $OBJ in $CACHE/WORK, an empty $SCRATCH in
# which to stage its sources, and $DEST for what it publishes.
component() (
	name=$1 work=$2 recipe=$3
	shift 3
	use_directories "$name" "$work"
	is_current() {
		stamp=$(fingerprint "$@")
		[[ -f $DEST.stamp && $(<"$DEST.stamp") == "$stamp" ]]
	}

	! is_current "$@" || return 0
	lock "$work"
	! is_current "$@" || return 0
	make_scratch
	mkdir -p "$OBJ" "$DEST"
	rm -f "$DEST.stamp"
	step "$name" "$CACHE/logs/$name.log" "$recipe"
	echo "$stamp" >"$DEST.stamp"
)

# link_tree UPSTREAM: make sure of $SRC.
link_tree() {
	[[ ! -d $SRC ]] || return 0
	upstream "$1"
	rm -rf "$SRC.tmp"
	cp -al "$CACHE/upstream/$1" "$SRC.tmp"
	mv "$SRC.tmp" "$SRC"
}

# sync_tree UPSTREAM [PATCH...]: $SRC becomes UPSTREAM plus $SCRATCH plus patches.
sync_tree() {
	link_tree "$1"
	shift
	(($# == 0)) || printf '%s\n' "$@" | stage_patches "$SCRATCH" "$SRC"
	commit_stage "$SCRATCH" "$SRC"
}

# publish SOURCE... DESTINATION: rsync replaces each changed file by rename.
publish() {
	rsync -rLpc --mkpath --delete "$@"
}

# kmake ARGUMENT...: Kbuild on $SRC and $OBJ.
kmake() {
	clean_env make -j"$JOBS" -C "$SRC" O="$OBJ" "$@"
}
