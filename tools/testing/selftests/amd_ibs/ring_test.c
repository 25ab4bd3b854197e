// SPDX-License-Identifier: GPL-2.0
/* Full, paused, backward and redirected rings, on both output paths. */
#include "pair.h"

TEST_F(pair, a_full_ring_reports_what_it_lost)
{
	struct event *evs = self->evs, all;

	self->attr.sample_id_all = 1;
	open_pair(evs, self->attr, 1);
	all = open_member(self->attr, evs);
	run_group(evs, 2, work_spin, 500);
	/* The report comes with the next sample that fits. */
	run_group(evs, 2, work_spin, 10);
	event_drain(&all);

	for (int path = FAST; path <= CORE; path++) {
		EXPECT_GT(evs[path].lost, 0);
		EXPECT_EQ(all.nr, evs[path].nr + evs[path].lost);
	}
}

TEST_F(pair, a_paused_ring_loses_samples_and_says_so)
{
	struct event *evs = self->evs;

	open_pair(evs, self->attr, RING_PAGES);
	for (int paused = 1; paused >= 0; paused--) {
		event_ioctl(&evs[FAST], PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
		event_ioctl(&evs[CORE], PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
		run_group(evs, 2, work_spin, 50);
		EXPECT_EQ(paused, !evs[FAST].nr);
	}
	expect_same_bytes(_metadata, evs);
	EXPECT_GT(evs[FAST].lost, 0);
	EXPECT_EQ(evs[CORE].lost, evs[FAST].lost);
}

TEST_F(pair, an_overwrite_ring_keeps_the_newest)
{
	struct event all, ring;
	size_t size, kept = 0;
	const char *data;
	__u64 head;

	self->attr.write_backward = 1;
	self->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
				 PERF_SAMPLE_WEIGHT;
	ring = event_adopt(event_try(&self->attr, 0, -1, -1, 0), &self->attr, 1);
	self->attr.write_backward = 0;
	self->attr.sample_type |= PERF_SAMPLE_TRANSACTION;
	all = open_member(self->attr, &ring);
	work_mixed(0);
	event_enable(&ring);
	work_mixed(500 * self->attr.sample_period);
	event_disable(&ring);
	event_drain(&all);

	size = all.samples[0].record->size - 8;
	data = (const char *)ring.page + ring.page->data_offset;
	head = ring.page->data_head;
	ASSERT_EQ(all.nr * size, -head);
	ASSERT_GT(-head, ring.page->data_size);
	for (; (kept + 1) * size <= ring.page->data_size; kept++) {
		__u64 due[8];

		without_transaction(due, &all, all.nr - 1 - kept);
		for (size_t w = 0; w < size / 8; w++, head += 8) {
			ASSERT_EQ(due[w], *(const __u64 *)(data + head % ring.page->data_size))
				TH_LOG("word %zu, %zu samples back", w, kept);
		}
	}
}

TEST_F(pair, redirected_output)
{
	struct event *evs = self->evs, owner;
	struct perf_event_header *record;
	size_t nr[2] = {};
	__u64 id;

	self->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	owner = open_self(self->attr);
	open_pair(evs, self->attr, 0);
	event_ioctl(&evs[FAST], PERF_EVENT_IOC_SET_OUTPUT, owner.fd);
	event_ioctl(&evs[CORE], PERF_EVENT_IOC_SET_OUTPUT, owner.fd);
	run(evs, work_spin, 100);
	event_ioctl(&evs[FAST], PERF_EVENT_IOC_SET_OUTPUT, -1);
	run(evs, work_spin, 100);

	id = event_id(&evs[FAST]);
	while ((record = event_next(&owner))) {
		int path = *(__u64 *)(record + 1) == id ? FAST : CORE;
		struct sample s;

		sample_parse(&s, &evs[path].attr, record);
		nr[path] += in_range(spin_code, s.ip);
	}
	EXPECT_GT(nr[FAST], 20);
	EXPECT_TRUE(within(nr[CORE], 2 * nr[FAST], 20));
}

TEST_F(pair, the_control_page_has_the_count)
{
	open_pair(self->evs, self->attr, RING_PAGES);
	run_group(self->evs, 2, work_spin, 50);
	for (int path = FAST; path <= CORE; path++) {
		EXPECT_GT(self->evs[path].page->offset, 0);
		EXPECT_EQ(event_count(&self->evs[path]).value, self->evs[path].page->offset);
	}
}

TEST_HARNESS_MAIN
