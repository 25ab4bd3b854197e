#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# install.sh TREE: put the overlay into a kernel tree, over any older one.

# shellcheck source=tools/overlay/lib.sh
. "$(dirname "$0")/lib.sh"

tree=${1:-}
series=$(kernel_series "$tree")
make_scratch
stage_overlay "$SCRATCH" "$series"
hooks "$series" | stage_patches "$SCRATCH" "$tree"
commit_stage "$SCRATCH" "$tree"
echo "Installed into $tree (Linux $series). The option is CONFIG_PERF_EVENTS_AMD_IBS."
