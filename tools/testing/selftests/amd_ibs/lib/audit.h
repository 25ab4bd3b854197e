/* SPDX-License-Identifier: GPL-2.0 */
/* The model's books against the driver's, over a stretch of a test. Needs root. */
#ifndef LIB_AUDIT_H
#define LIB_AUDIT_H

#include "ibs.h"

/* After audit_end(), everything is what happened since audit_begin(). */
struct audit {
	struct model_counters hw;
	struct driver_stats driver[MODEL_SAMPLERS];
	/* The kernel logs at most ten in five seconds. */
	unsigned int unknown_nmis;
	int kmsg;
};

struct audit audit_begin(void);
/* Waits for the NMIs that are on their way. */
void audit_end(struct audit *audit);

/*
 * With every event stopped: the samplers are off, the hardware saw nothing
 * illegal, the driver read every sample that the disable race spared, and
 * it claimed every NMI. Prints what is wrong.
 */
bool audit_clean(const struct audit *audit);

/* The samples that the hardware took and that software had a chance to see. */
static inline __u64 audit_samples(const struct audit *audit, enum model_sampler sampler)
{
	return audit->hw.sampler[sampler].taken - audit->hw.sampler[sampler].erased;
}

/* Have @sampler, which must be counting, take a sample now. */
void force_sample(enum model_sampler sampler, __u64 skid);

#endif
