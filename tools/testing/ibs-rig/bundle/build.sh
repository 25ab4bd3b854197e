#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Build the bundle for owners of real hardware, into O.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/cache.sh
. "$RIG/build/cache.sh"
# shellcheck source=tools/testing/ibs-rig/build/programs.sh
. "$RIG/build/programs.sh"

out=$(realpath -m "${O:-$TOP/out}")
REPEAT='make bundle'
need_packages rig
programs bundle rig_programs_recipe "$RIG_PATH/bundle" "$SELFTESTS" "$RIG_PATH/bench"

mkdir -p "$out"
tar -C "$PUB" -czf "$out/amd-ibs-bundle.tar.gz" --owner=0 --group=0 \
	--transform 's/^/amd-ibs-/' bundle -C "$TOP" --transform 's/COPYING/bundle\/&/' COPYING
echo "Wrote $out/amd-ibs-bundle.tar.gz"
