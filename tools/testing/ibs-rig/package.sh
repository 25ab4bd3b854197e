#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# package.sh patches|deb: export the overlay for Debian's source of KERNEL, into O.

# shellcheck source=tools/testing/ibs-rig/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tools/testing/ibs-rig/build/cache.sh
. "$RIG/build/cache.sh"

trim_config() {
	"$SRC/scripts/config" --file "$OBJ/.config" -e DEBUG_INFO_NONE \
		-d DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT -d DEBUG_INFO_DWARF4 -d DEBUG_INFO_DWARF5
	kmake olddefconfig
	kmake LSMOD="$(realpath "$TRIM")" localmodconfig
}

configure_deb() {
	if [[ -n ${CONFIG:-} ]]; then
		cp "$CONFIG" "$OBJ/.config"
	else
		upstream "linux-config-$series"
		xz -dc "$CACHE/upstream/linux-config-$series"/usr/src/*/config.amd64_none_amd64.xz \
			>"$OBJ/.config"
	fi
	# A distribution's config names signing keys that only it has.
	"$SRC/scripts/config" --file "$OBJ/.config" -e PERF_EVENTS_AMD_IBS \
		-u SYSTEM_TRUSTED_KEYS -u SYSTEM_REVOCATION_KEYS -u MODULE_SIG_KEY
	kmake olddefconfig
	[[ -z ${TRIM:-} ]] || trim_config
	grep -qx CONFIG_PERF_EVENTS_AMD_IBS=y "$OBJ/.config" ||
		die "error: this config lacks what CONFIG_PERF_EVENTS_AMD_IBS depends on"
}

build_deb() {
	link_tree "linux-$series"
	"$TOP/tools/overlay/install.sh" "$SRC"
	configure_deb
	rm -f "$OBJ"/../linux-*
	# Unlike a test kernel, a package needs a real date and builder, and a version that rises.
	clean_env env -uKBUILD_BUILD_{TIMESTAMP,VERSION,USER,HOST} \
		make -j"$JOBS" -C "$SRC" O="$OBJ" LOCALVERSION=-ibs bindeb-pkg
}

package_deb() {
	[[ -z ${CONFIG:-} || -f $CONFIG ]] || die "CONFIG=$CONFIG is not a file"
	[[ -z ${TRIM:-} || -f $TRIM ]] || die "TRIM=$TRIM is not a file"
	need_packages deb
	lock "deb-$series"
	use_directories deb "deb-$series"
	mkdir -p "$OBJ" "$out"
	REPEAT="make deb$(kernel_options)${CONFIG:+ CONFIG=${CONFIG@Q}}${TRIM:+ TRIM=${TRIM@Q}}"
	step "the kernel package" "$CACHE/logs/deb-$series.log" build_deb
	cp "$OBJ"/../linux-*.deb "$out"
	echo "Wrote the packages to $out"
}

package_patches() {
	[[ -n ${LINUX:-} ]] || upstream "linux-$series"
	"$TOP/tools/overlay/patches.sh" "${LINUX:-$CACHE/upstream/linux-$series}" "$out"
}

one_of target "${1:-}" patches deb
kernel_name >/dev/null
series=${KERNEL:-7.3}
out=$(realpath -m "${O:-$TOP/out/$1}")
[[ $1 == patches && -n ${LINUX:-} ]] || need_packages rig
"package_$1"
