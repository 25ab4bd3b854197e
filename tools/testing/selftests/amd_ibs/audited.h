/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture that runs each test on both samplers, under an audit. */
#ifndef AUDITED_H
#define AUDITED_H

#include "require.h"
#include "lib/audit.h"

FIXTURE(sampler)
{
	struct audit audit;
	/* For the variant's event, which samples about every 20,000 instructions. */
	struct perf_event_attr attr;
	/* The variant's part of @audit. */
	struct model_truth *truth;
	struct driver_stats *stats;
	int cpu;
};

FIXTURE_VARIANT(sampler)
{
	enum model_sampler id;
	const char *spec;
	__u64 period, min_period;
};

FIXTURE_VARIANT_ADD(sampler, op)
{
	MODEL_OP, "ibs_op//", 0x8000, 0x90,
};

FIXTURE_VARIANT_ADD(sampler, fetch)
{
	MODEL_FETCH, "ibs_fetch//", 0x1000, 0x10,
};

FIXTURE_SETUP(sampler)
{
	REQUIRE_ROOT();
	REQUIRE_MODEL();
	REQUIRE_EVENT(variant->spec);
	/* Lifts the limit on the sample rate. */
	quick_period();
	self->cpu = pin_to_cpu(-1);
	self->attr = event_attr(variant->spec, variant->period,
				PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD);
	self->audit = audit_begin();
	self->truth = &self->audit.hw.sampler[variant->id];
	self->stats = &self->audit.driver[variant->id];
}

FIXTURE_TEARDOWN(sampler)
{
	model_reset();
}

/* Stop and drain the events, and close the books. */
static inline bool settle(FIXTURE_DATA(sampler) * self, struct event *evs, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		event_disable(&evs[i]);
	audit_end(&self->audit);
	for (size_t i = 0; i < nr; i++)
		event_drain(&evs[i]);
	return audit_clean(&self->audit);
}

/* After settle(). A debug kernel's are not. */
static inline bool nmis_were_quick(const struct audit *audit)
{
	return audit->hw.nmi_insns < 2000 * audit->hw.nmis;
}

/* The samples that an event was given or told about. */
static inline __u64 accounted(const struct event *ev)
{
	return ev->nr + ev->lost + ev->lost_samples;
}

static inline struct event event_start(const struct perf_event_attr *attr, pid_t pid, int cpu)
{
	struct event ev = event_open(attr, pid, cpu);

	event_enable(&ev);
	return ev;
}

static inline struct model_truth truth_now(enum model_sampler id)
{
	return model_counters(MODEL_THIS_CPU).sampler[id];
}

/* A strike at the @nth instruction from the first that runs in @code. */
static inline struct model_fire fire_at(struct range code, __u64 what, __u64 nth)
{
	return (struct model_fire) {
		.what = what,
		.start = (__u64)code.start,
		.end = (__u64)code.end,
		.nth = nth,
	};
}

/* In real time, the host could stretch a delay of any length past what is promised. */
static inline void delay_nmis(__u64 max)
{
	model_set_skid(0, model_info().icount ? max : 0);
}

#endif
