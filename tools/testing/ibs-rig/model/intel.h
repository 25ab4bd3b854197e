/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's architectural counters and PEBS. */
#ifndef PMU_MODEL_INTEL_H
#define PMU_MODEL_INTEL_H

#include "pmu.h"

/* A counter's number is its bit in the global registers. */
#define INTEL_FIXED		32
#define INTEL_FIXED_COUNTERS	3
#define INTEL_COUNTERS		(INTEL_FIXED + INTEL_FIXED_COUNTERS)
#define INTEL_COUNT_BITS	MAKE_64BIT_MASK(0, 48)

#define INTEL_SELECT_ADAPTIVE	BIT_ULL(34)
#define INTEL_STATUS_BUFFER	BIT_ULL(62)

/* The first PEBS format with adaptive records, and with PEBS on fixed counters. */
#define INTEL_PEBS_ADAPTIVE	4

struct intel_generation {
	const char *name;
	uint8_t version, counters, pebs_format;
	/* The rest of IA32_PERF_CAPABILITIES. */
	uint32_t capabilities;
};

struct intel_cpu {
	const struct intel_generation *generation;
	/* A fixed counter's select is made up from fixed_control. */
	uint64_t select[INTEL_COUNTERS], count[INTEL_COUNTERS];
	uint64_t fixed_control, global_control, global_status;
	uint64_t ds_area, pebs_enable, pebs_groups, latency_threshold;
	/* Counters that are on, both by themselves and globally. */
	uint64_t counting;
	/* The bits of global_status that asked for a PMI. */
	uint64_t interrupting;
};

static inline struct intel_cpu *intel_of(struct pmu_cpu *c)
{
	return c->priv;
}

/* Write a record for the counters in @owners; true if it reached the threshold. */
bool intel_pebs_assist(struct pmu_cpu *c, const struct pmu_event *insn, uint64_t owners);

#endif
