#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# make install, uninstall and patches, on a cut-down copy of the real tree.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/testing/ibs-rig/tests/tap.sh
. "$RIG/tests/tap.sh"

SERIES=${KERNEL:-7.3}
HOOKED=arch/x86/events/amd/Makefile
TREE="a tree's \$name"

new_tree() {
	mkdir "$TREE"
	{ printf '%s\n' Makefile Kbuild MAINTAINERS README; hooks "$SERIES" | patched_paths; } |
		rsync -a --ignore-missing-args --files-from=- "$CACHE/upstream/linux-$SERIES" "$TREE"
}

# Names, modes and contents.
snapshot() {
	(cd "$TREE" && find . -printf '%p %y %m\n' | sort && find . -type f -exec sha256sum {} + | sort)
}

overlay() {
	make -sC "${FROM:-$TOP}" "$1" LINUX="$PWD/$TREE" "${@:2}"
}

# A checkout with one more file and one more hook, which replaces the line given.
other_overlay() {
	stage_overlay other "$SERIES"
	stage_files other Makefile tools/overlay
	mkdir other/arch/x86/gone
	echo old >other/arch/x86/gone/old.c
	printf -- '--- a/README\n+++ b/README\n@@ -1 +1 @@\n-%s\n+changed\n' "$1" \
		>other/tools/overlay/hooks/common/0999-readme.patch
}

test_install_then_uninstall_restores_the_tree() {
	new_tree
	snapshot >before
	overlay install
	diff -r -x compat.h -x Kbuild "$TOP/arch/x86/events/amd/ibs" "$TREE/arch/x86/events/amd/ibs"
	grep -q CONFIG_PERF_EVENTS_AMD_IBS "$TREE/$HOOKED"
	overlay uninstall
	snapshot | diff before -
}

test_a_second_install_writes_nothing() {
	new_tree
	overlay install
	find "$TREE" -type f -exec touch -d 2001-01-01 {} +
	overlay install
	[[ -z $(find "$TREE" -name "$STATE" -prune -o -type f -newermt 2002-01-01 -print) ]]
}

test_install_replaces_an_older_overlay() {
	new_tree
	snapshot >before
	overlay install
	snapshot | grep -vF "$STATE" >fresh
	other_overlay "$(head -n1 "$TREE/README")"
	FROM=other overlay install
	grep -qx changed "$TREE/README"
	overlay install
	snapshot | grep -vF "$STATE" | diff fresh -
	overlay uninstall
	snapshot | diff before -
}

test_a_failing_patch_changes_nothing() {
	new_tree
	other_overlay "no such line"
	snapshot >before
	FROM=other fails 2 "0999-readme.patch does not apply" overlay install
	snapshot | diff before -
	overlay install
	snapshot >before
	FROM=other fails 2 "0999-readme.patch does not apply" overlay install
	snapshot | diff before -
}

test_an_interrupted_install_can_be_finished_or_undone() {
	new_tree
	snapshot >before
	mkdir bin
	# An rsync that dies after copying arch/ into the tree.
	cat >bin/rsync <<-'EOF'
	#!/bin/bash
	[[ $3 == . ]] || exec /usr/bin/rsync "$@"
	/usr/bin/rsync "$1" "$2arch" .
	exit 20
	EOF
	chmod +x bin/rsync
	for next in uninstall install; do
		PATH=$PWD/bin:$PATH fails 2 "Error 20" overlay install
		grep -q CONFIG_PERF_EVENTS_AMD_IBS "$TREE/$HOOKED"
		overlay $next
	done
	diff -r "$TOP/tools/ibs/Makefile" "$TREE/tools/ibs/Makefile"
	overlay uninstall
	snapshot | diff before -
}

test_edits_in_the_tree_are_not_lost() {
	new_tree
	overlay install
	echo "# mine" >>"$TREE/$HOOKED"
	snapshot >before
	fails 2 "$HOOKED was edited" overlay install
	fails 2 "$HOOKED was edited" overlay uninstall
	snapshot | diff before -
}

test_other_trees_are_refused_by_name() {
	new_tree
	sed -i 's/^VERSION = .*/VERSION = 5/; s/^PATCHLEVEL = .*/PATCHLEVEL = 15/' "$TREE/Makefile"
	snapshot >before
	fails 2 "is Linux 5.15" overlay install
	fails 2 "is not installed" overlay uninstall
	snapshot | diff before -
	rm "$TREE/Kbuild"
	fails 2 "is not a Linux source tree" overlay install
	fails 2 "LINUX=dir" make -sC "$TOP" install LINUX=
}

test_the_series_gives_the_same_tree_as_install() {
	export GIT_{AUTHOR,COMMITTER}_NAME=Submitter GIT_{AUTHOR,COMMITTER}_EMAIL=submitter@example.org
	new_tree
	cp -a "$TREE" applied
	overlay install
	overlay patches O="$PWD/series"
	fails 2 "is not empty" overlay patches O="$PWD/series"
	git -C applied init -q
	git -C applied add -Af
	git -C applied commit -qm base
	git -C applied am "$PWD"/series/*.patch
	diff -r -x .git -x "$STATE" -x MAINTAINERS applied "$TREE"
	grep -qP '^F:\tarch/x86/events/amd/ibs/$' applied/MAINTAINERS
}

run_tests
