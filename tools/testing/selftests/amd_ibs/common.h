/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shorthand for the feature tests. They run as root and as an ordinary user;
 * like perf, they leave out the kernel when they may not see it.
 */
#ifndef COMMON_H
#define COMMON_H

#include <limits.h>
#include <linux/amd_ibs.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "lib/truth.h"
#include "require.h"

#define BIT_ULL(n)	(1ULL << (n))
#define MAX_SHARERS	8
#define MEMORY_OP	(MODEL_LOAD | MODEL_STORE)

#define SAMPLE_MEM	(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | \
			 PERF_SAMPLE_WEIGHT_STRUCT)

static inline bool may_see_kernel(void)
{
	static long paranoid = LONG_MAX;

	if (paranoid == LONG_MAX)
		paranoid = sysctl_get("perf_event_paranoid");
	return paranoid < 2 || !geteuid();
}

static inline long context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static inline bool has_cap(__u32 cap)
{
	return cpuid_ibs_caps() & cap;
}

static inline struct perf_event_attr
attr_or_skip(struct __test_metadata *_metadata, const char *spec, __u64 sample_type)
{
	struct perf_event_attr attr;
	static __u64 period;

	REQUIRE_EVENT(spec);
	period = period ?: quick_period();
	attr = event_attr(spec, period, sample_type);
	if (!may_see_kernel()) {
		REQUIRE(!attr.exclude_user, "the right to sample the kernel");
		attr.exclude_kernel = 1;
		attr.exclude_callchain_kernel = 1;
	}
	return attr;
}

/* An event at quick_period(). Skips the test if this CPU has no such event. */
#define ATTR(spec, sample_type) attr_or_skip(_metadata, spec, sample_type)

static inline struct event open_self(struct perf_event_attr attr)
{
	return event_open(&attr, 0, -1);
}

/* A member of @leader's group, which runs whenever the leader does. */
static inline struct event open_member(struct perf_event_attr attr, const struct event *leader)
{
	attr.disabled = 0;
	return event_adopt(event_try(&attr, 0, -1, leader->fd, 0), &attr, RING_PAGES);
}

/* Run @work for as many ops as @periods of @ev's. */
static inline void run(struct event *ev, void (*work)(__u64 ops), __u64 periods)
{
	events_run(ev, 1, work, periods * ev->attr.sample_period);
}

/* The same for the leader of a group of @nr. */
static inline void run_group(struct event *evs, size_t nr, void (*work)(__u64 ops), __u64 periods)
{
	run(evs, work, periods);
	for (size_t i = 1; i < nr; i++)
		event_drain(&evs[i]);
}

static inline size_t samples_in(const struct event *ev, struct range code)
{
	size_t nr = 0;

	for_each_sample(ev)
		nr += in_range(code, s->ip);
	return nr;
}

static inline size_t samples_in_mode(const struct event *ev, unsigned int mode)
{
	size_t nr = 0;

	for_each_sample(ev)
		nr += sample_mode(s) == mode;
	return nr;
}

/* A rate that is well below the limit. */
static inline void set_frequency(struct perf_event_attr *attr)
{
	attr->freq = 1;
	attr->sample_freq = sysctl_get("perf_event_max_sample_rate") / 20;
	attr->sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;
}

/* Run @ev, in frequency mode, until at least @samples are due. Returns how many are. */
static inline double run_for(struct event *ev, void (*work)(__u64 ops), __u64 samples)
{
	__u64 start = event_count(ev).running;
	__u64 end = start + samples * 1000000000 / ev->attr.sample_freq;

	work(0);
	event_enable(ev);
	while (event_count(ev).running < end)
		work(200000);
	event_disable(ev);
	event_drain(ev);
	return (event_count(ev).running - start) / 1e9 * ev->attr.sample_freq;
}

#endif
