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

/* The kernel's log, from its start or from now on. */
int kmsg_open(bool from_start);
/* Read it to its end and count the lines with @text. */
unsigned int kmsg_count(int kmsg, const char *text);

/* From the first to the last kernel function whose name starts with @prefix. */
struct range kernel_code(const char *prefix);

/* $IBS_SEED, or 1. */
__u64 test_seed(void);

/* Have @sampler, which must be counting, take a sample now. */
void force_sample(enum model_sampler sampler, __u64 skid);

/* Pass a byte to and fro with a child on this CPU, which runs @work each turn. */
struct partner {
	pid_t pid;
	int to, from;
};

struct partner partner_start(void (*work)(__u64 ops), __u64 ops);
void partner_switch(const struct partner *partner);
void partner_stop(const struct partner *partner);

#endif
