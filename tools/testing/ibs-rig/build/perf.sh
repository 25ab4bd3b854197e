# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# perf 7.3, as it is and with our hook patches, from one build directory.

# perf_make DIR: perf from $SRC into DIR, without the parts that we have no use for.
perf_make() {
	mkdir -p "$1"
	clean_env make -j"$JOBS" -C "$SRC/tools/perf" -f Makefile.perf O="$1" WERROR=0 \
		NO_{JEVENTS,LIBPYTHON,LIBPERL,LIBLLVM,SLANG,CAPSTONE,LIBNUMA,LIBPFM4,JVMTI}=1 \
		NO_{BABELTRACE2,LIBDEBUGINFOD,SDT,SHELLCHECK,DEMANGLE,LZMA,RUST}=1 \
		NO_PERF_READ_VDSO{32,X32}=1 BUILD_BPF_SKEL=0 EXTRA_CFLAGS=-O2 "$1/perf"
}

# perf_build NAME [PATCH...]
perf_build() {
	local name=$1

	shift
	sync_tree linux-7.3 "$@"
	perf_make "$OBJ"
	# perf test looks for its scripts beside the binary.
	publish "$SRC/tools/perf/tests/shell" "$DEST/tests/"
	publish "$OBJ/perf" "$DEST/$name"
}

perf_recipe() {
	perf_build perf
}

perf_patched_recipe() {
	local patches

	mapfile -t patches < <(hooks 7.3 02)
	perf_build perf "${patches[@]}"
}

build_perf() {
	local patches

	mapfile -t patches < <(hooks 7.3 02)
	component perf perf perf_recipe "$RIG/build/perf.sh"
	component perf-patched perf perf_patched_recipe "$RIG/build/perf.sh" "${patches[@]}"
}
