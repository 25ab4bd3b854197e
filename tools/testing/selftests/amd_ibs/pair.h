/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver writes common sample types itself, and nobody may be able to tell.
 * Two events of one period own the same records, so a test can run a pair: one
 * as it is, and one that PERF_SAMPLE_TRANSACTION sends through the perf core.
 */
#ifndef PAIR_H
#define PAIR_H

#include "common.h"

#define USUAL_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
		      PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

enum { FAST, CORE };

static inline void open_pair_on(struct event *evs, struct perf_event_attr attr, pid_t pid, int cpu,
				size_t pages)
{
	evs[FAST] = event_adopt(event_try(&attr, pid, cpu, -1, 0), &attr, pages);
	attr.sample_type |= PERF_SAMPLE_TRANSACTION;
	attr.disabled = 0;
	evs[CORE] = event_adopt(event_try(&attr, pid, cpu, evs[FAST].fd, 0), &attr, pages);
}

static inline void open_pair(struct event *evs, struct perf_event_attr attr, size_t pages)
{
	open_pair_on(evs, attr, 0, -1, pages);
}

static inline __u64 event_id(const struct event *ev)
{
	__u64 id;

	event_ioctl(ev, PERF_EVENT_IOC_ID, (unsigned long)&id);
	return id;
}

/* Copy sample @i as it would be without PERF_SAMPLE_TRANSACTION; returns its words. */
static inline size_t without_transaction(__u64 *words, const struct event *ev, size_t i)
{
	const struct perf_event_header *record = ev->samples[i].record;
	size_t nr = record->size / 8;

	memcpy(words, record, record->size);
	if (ev->attr.sample_type & PERF_SAMPLE_TRANSACTION) {
		nr--;
		if (ev->attr.sample_type & PERF_SAMPLE_PHYS_ADDR)
			words[nr - 1] = words[nr];
		/* The header's size */
		words[0] -= 8ULL << 48;
	}
	return nr;
}

/* Each event has its own id, and reads the time for itself. */
static inline void blank_own_fields(__u64 *words, __u64 type)
{
	static const __u64 order[] = {
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_TIME,
		PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID,
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		words += !!(type & order[i]);
		if (type & order[i] & ~(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR))
			*words = 0;
	}
}

static inline void expect_own_fields(struct __test_metadata *_metadata, const struct event *evs)
{
	__u64 type = evs[FAST].attr.sample_type, id = event_id(&evs[FAST]);
	__u64 core_id = event_id(&evs[CORE]);

	for_each_sample(&evs[FAST]) {
		const struct sample *core = &evs[CORE].samples[s - evs[FAST].samples];

		ASSERT_EQ(type & PERF_SAMPLE_IDENTIFIER ? id : 0, s->identifier);
		ASSERT_EQ(type & PERF_SAMPLE_ID ? id : 0, s->id);
		/* An inherited event is a stream of its own. */
		ASSERT_EQ(core->stream_id == core_id, s->stream_id == id);
		/* Each sample is stamped between its neighbours in the other ring. */
		if (core > evs[CORE].samples)
			ASSERT_GE(s->time, core[-1].time);
		if (core + 1 < evs[CORE].samples + evs[CORE].nr)
			ASSERT_LE(s->time, core[1].time);
	}
}

static inline void expect_same_bytes(struct __test_metadata *_metadata, const struct event *evs)
{
	static __u64 words[2][8192];
	__u64 type = evs[FAST].attr.sample_type;

	ASSERT_GT(evs[FAST].nr, 0);
	ASSERT_EQ(evs[CORE].nr, evs[FAST].nr);
	for (size_t i = 0; i < evs[FAST].nr; i++) {
		size_t nr = 0;

		for (int path = FAST; path <= CORE; path++) {
			nr = without_transaction(words[path], &evs[path], i);
			blank_own_fields(words[path], type);
		}
		for (size_t w = 0; w < nr; w++) {
			ASSERT_EQ(words[CORE][w], words[FAST][w])
				TH_LOG("word %zu of sample %zu, type %#llx", w, i, type);
		}
	}
	expect_own_fields(_metadata, evs);
}

static inline void close_pair(struct event *evs)
{
	event_close(&evs[CORE]);
	event_close(&evs[FAST]);
}

FIXTURE(pair) {
	struct perf_event_attr attr;
	struct event evs[2];
};

FIXTURE_SETUP(pair)
{
	model_reset();
	self->attr = ATTR("ibs_op//u", USUAL_FIELDS);
}

FIXTURE_TEARDOWN(pair)
{
}

#endif
