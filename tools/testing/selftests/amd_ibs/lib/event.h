/* SPDX-License-Identifier: GPL-2.0 */
/* An open event and its ring buffer. */
#ifndef LIB_EVENT_H
#define LIB_EVENT_H

#include <stddef.h>
#include <sys/types.h>

#include "sample.h"

/* 512 KiB: room for 4000 raw op samples. */
#define RING_PAGES 128

struct event {
	int fd;
	struct perf_event_attr attr;
	struct perf_event_mmap_page *page;

	/* What event_drain() has found so far. */
	struct sample *samples;
	size_t nr, capacity;
	/* The sums of PERF_RECORD_LOST and of PERF_RECORD_LOST_SAMPLES. */
	__u64 lost, lost_samples;
	__u64 throttles, unthrottles;
};

struct count {
	__u64 value, enabled, running;
};

/* Runs its body with `s` pointing at each drained sample. */
#define for_each_sample(ev) for (const struct sample *s = NULL; sample_next(ev, &s);)

static inline bool sample_next(const struct event *ev, const struct sample **s)
{
	*s = *s ? *s + 1 : ev->samples;
	return *s != ev->samples + ev->nr;
}

/* perf_event_open(): a descriptor or -errno. */
int event_try(const struct perf_event_attr *attr, pid_t pid, int cpu, int group,
	      unsigned long flags);

/* The errno of opening @attr on this task, or 0. Leaves nothing open. */
int event_errno(const struct perf_event_attr *attr);

/* Take over event_try()'s result, and map @pages of ring unless that is 0. */
struct event event_adopt(int fd, const struct perf_event_attr *attr, size_t pages);

/* Both of those, with RING_PAGES. */
struct event event_open(const struct perf_event_attr *attr, pid_t pid, int cpu);
void event_close(struct event *ev);

void event_ioctl(const struct event *ev, unsigned long request, unsigned long arg);
void event_enable(const struct event *ev);
void event_disable(const struct event *ev);
struct count event_count(const struct event *ev);

/* Take the oldest record off the ring, or return NULL. The caller frees it. */
struct perf_event_header *event_next(struct event *ev);

/* Empty the ring into @ev's samples and totals; returns ev->nr. */
size_t event_drain(struct event *ev);

/* Enable @nr events, run @work for @ops, disable and drain them. */
void events_run(struct event *evs, size_t nr, void (*work)(__u64 ops), __u64 ops);

#endif
