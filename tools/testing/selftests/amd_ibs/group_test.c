// SPDX-License-Identifier: GPL-2.0
/* Samples that read their group's counts, while the kernel is changing that group. */
#include "common.h"
#include "lib/partner.h"

#define ROUNDS		200

/* The words of a group's counts. */
enum { NR, ENABLED, RUNNING, LEADER, MEMBER };

FIXTURE(group) {
	struct event leader;
	struct perf_event_attr member;
};

FIXTURE_VARIANT(group) {
	const char *spec;
	/* Short, so that samples fall on many of the kernel's instructions. */
	__u64 period;
};

FIXTURE_VARIANT_ADD(group, op) { "ibs_op/cnt_ctl/k", 0x400 };
FIXTURE_VARIANT_ADD(group, fetch) { "ibs_fetch/rand_en/k", 0x80 };

FIXTURE_SETUP(group)
{
	struct perf_event_attr attr = ATTR(variant->spec, PERF_SAMPLE_READ | PERF_SAMPLE_PERIOD);

	model_reset();
	attr.sample_period = variant->period;
	attr.read_format |= PERF_FORMAT_GROUP;
	self->leader = open_self(attr);
	/* cpu-clock, counting */
	self->member = event_attr("software//", 0, 0);
	self->member.disabled = 0;
}

FIXTURE_TEARDOWN(group)
{
}

/* A member is active before it has noted the clock that it will count from. */
TEST_F(group, a_member_does_not_count_its_sleep)
{
	struct event member = open_member(self->member, &self->leader);
	struct count count;

	event_enable(&self->leader);
	for (int i = 0; i < ROUNDS; i++) {
		usleep(5000);
		event_drain(&self->leader);
	}
	event_disable(&self->leader);

	count = event_count(&member);
	EXPECT_GT(self->leader.nr, 50);
	EXPECT_GT(count.value, 0);
	EXPECT_LT(count.value, count.running + 2000000);
	for_each_sample(&self->leader)
		ASSERT_LE(s->read[MEMBER], count.value);
}

/* Draining fails on a sample whose size does not fit its number of members. */
TEST_F(group, samples_stay_whole_while_members_leave)
{
	size_t sizes[3] = {};

	for (int i = 0; i < ROUNDS; i++) {
		/* The core does not tell a running PMU that a member is joining. */
		int fd = event_try(&self->member, 0, -1, self->leader.fd, 0);

		ASSERT_GE(fd, 0);
		event_enable(&self->leader);
		close(fd);
		event_disable(&self->leader);
		event_drain(&self->leader);
	}

	for_each_sample(&self->leader) {
		ASSERT_LT(s->read[NR], ARRAY_SIZE(sizes));
		sizes[s->read[NR]]++;
	}
	EXPECT_GT(sizes[1], 10);
	EXPECT_GT(sizes[2], 10);
}

/* Samples are held back in each switch. Those that the event is due must still come. */
TEST(switches_cost_no_samples)
{
	struct partner partner = partner_start(work_spin, 0);
	struct perf_event_attr attr = ATTR("ibs_op/cnt_ctl/", PERF_SAMPLE_READ);
	struct event ev;

	attr.sample_period *= 4;
	ev = open_self(attr);
	event_enable(&ev);
	while (event_drain(&ev) < 500)
		partner_switch(&partner);
	event_disable(&ev);
	partner_stop(&partner);
	EXPECT_TRUE(within(event_drain(&ev), 1.0 * event_count(&ev).value / attr.sample_period, 5));
}

TEST_HARNESS_MAIN
