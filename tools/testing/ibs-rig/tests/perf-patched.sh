#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf with our hook patches, on either driver.

# shellcheck source=tools/testing/ibs-rig/tests/perf-lib.sh
. "$(dirname "$0")/perf-lib.sh"

# mem_record 'OPTION...': leave the samples' data sources and weights in ./samples.
mem_record() {
	# shellcheck disable=SC2086
	perf-patched mem $1 -o data -B -N -c $((4 * PERIOD)) -W planted
	perf-patched script -i data -F data_src,weight >samples
	(($(wc -l <samples) >= 5))
}

count() {
	grep -c "$@" samples || true
}

# perf_test NAME: one of perf's own tests passes.
perf_test() {
	perf-patched test -v "$1" 2>&1 | tee result
	grep -q ': Ok' result
}

if [[ $RIG_DRIVER == stock ]]; then
	test_default_records_every_op() {
		mem_record record
		(($(count 'OP LOAD') && $(count 'OP N/A')))
	}

	test_type_is_still_refused() {
		fails 255 'not supported' perf-patched mem record -t load -o data true
	}
else
	test_default_skips_other_ops() {
		mem_record record
		(($(count 'OP LOAD') && $(count 'OP STORE') && !$(count 'OP N/A')))
	}

	test_loads_only() {
		mem_record 'record -t load'
		((!$(count -v 'OP LOAD\|OP PFETCH')))
	}

	test_stores_only() {
		mem_record 'record -t store'
		all_are_stores samples
	}

	test_ldlat() {
		mem_record 'record -t load --ldlat 30'
		awk '$NF < 30 { exit 1 }' samples
	}

	test_cycles_via_core_pmu() {
		perf test 'AMD IBS via core pmu' 2>&1 | grep ': Ok'
	}
fi

test_swfilt() {
	perf_test 'AMD IBS software filtering'
}

prepare_guest
run_tests
