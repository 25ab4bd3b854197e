/* SPDX-License-Identifier: GPL-2.0 */
/* What sysfs says about a PMU, and events by the names found there. */
#ifndef LIB_PMU_H
#define LIB_PMU_H

#include <linux/perf_event.h>
#include <stdbool.h>

#define PMU_DEVICES "/sys/bus/event_source/devices"

/* One of the PMU's files, as in "format/ldlat", or NULL. See file_read(). */
const char *pmu_file(const char *pmu, const char *file);

/* Returns -1 if there is no such PMU. */
int pmu_type(const char *pmu);

/*
 * @spec is as for perf: "ibs_op/cnt_ctl=1,load_filter/u". Terms are formats,
 * aliases, config, config1 and config2; the modifiers are u, k and p.
 */
bool event_supported(const char *spec);

/* A disabled event whose read() gives a struct count. */
struct perf_event_attr event_attr(const char *spec, __u64 period, __u64 sample_type);

#endif
