/* SPDX-License-Identifier: GPL-2.0 */
/* What the CPU offers, and the model's log of the samples that it took. */
#ifndef LIB_TRUTH_H
#define LIB_TRUTH_H

#include "event.h"
#include "model.h"

/* AMD_IBS_CAP_* according to CPUID, or 0 without IBS. */
__u32 cpuid_ibs_caps(void);

/* Late NMIs, a marker in stale registers, and many invalid addresses. */
void model_make_hostile(__u64 max_skid);

struct truth {
	struct model_sample *samples;
	size_t nr;
};

void truth_start(void);

/* Stop the log and return the samples of @sampler that software could see. */
struct truth truth_stop(enum model_sampler sampler);

/* May an event with @attr's exclude_user and exclude_kernel have this sample? */
bool truth_visible(const struct perf_event_attr *attr, const struct model_sample *m);

typedef bool (*truth_test)(const struct model_sample *m, __u64 arg);

/*
 * Pair the samples of @ev, which needs PERF_SAMPLE_IP, with the visible ones of
 * @truth that @wanted accepts, or all of them if it is NULL. Unless they are the
 * same samples in the same order, says what differs and returns NULL.
 */
const struct model_sample **truth_match(const struct truth *truth, const struct event *ev,
					truth_test wanted, __u64 arg);

#endif
