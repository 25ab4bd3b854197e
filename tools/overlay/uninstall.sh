#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# uninstall.sh TREE: give a kernel tree back the files it had before install.sh.

# shellcheck source=tools/overlay/lib.sh
. "$(dirname "$0")/lib.sh"

tree=${1:-}
[[ -n $tree ]] || die "Name the kernel source tree: LINUX=dir"
[[ -f $tree/$STATE/manifest ]] || die "The overlay is not installed in $tree"
make_scratch
commit_stage "$SCRATCH" "$tree"
echo "Removed from $tree."
