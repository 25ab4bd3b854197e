// SPDX-License-Identifier: GPL-2.0
/* An event that is too fast is stopped, and it always starts again. */
#include <linux/amd_ibs.h>
#include <sys/ioctl.h>

#include "audited.h"

/* A tick is at most 10 ms. */
#define PAST_A_TICK	11000000
/* As a limit on the rate: any sample throttles. */
#define ONE_A_TICK	100

/* Work until @condition holds, for a few ticks at most. Did it? */
#define SOON(condition) ({					\
	int __left = 400;					\
								\
	while (!(condition) && --__left)			\
		work_spin(PAST_A_TICK / 100);			\
	__left > 0;						\
})

/* Samples seldom come by themselves, but each that is forced is the event's. */
static __u64 longest_period(enum model_sampler id)
{
	return id == MODEL_OP && (model_info().caps & AMD_IBS_CAP_OP_CNT_EXT) ? 0x7fffff0 : 0xffff0;
}

/* A CPU-wide group, which no context switch restarts. */
static void start_group(FIXTURE_DATA(sampler) * self, struct perf_event_attr member,
			struct event *evs)
{
	member.disabled = 0;
	evs[0] = event_open(&self->attr, -1, self->cpu);
	evs[1] = event_adopt(event_try(&member, -1, self->cpu, evs[0].fd, 0), &member, RING_PAGES);
	event_enable(evs);
}

static bool resumes(const struct event *ev)
{
	__u64 count = event_count(ev).value;

	return SOON(event_count(ev).value != count);
}

static __u64 count_throttles(struct event *ev)
{
	event_drain(ev);
	return ev->throttles;
}

/* Put a sample and its NMI on the @nth instruction that the driver runs from now on. */
static void aim(enum model_sampler id, struct range driver, __u64 nth)
{
	struct model_fire fire = fire_at(driver, 1 << id | MODEL_FIRE_IN_RANGE, nth);

	model_fire(&fire);
}

TEST_F(sampler, minimum_period_throttles)
{
	struct event ev;

	/* The kernel's default. */
	limit_rate(100000);
	self->attr.sample_period = variant->min_period;
	ev = event_start(&self->attr, -1, self->cpu);
	work_spin(20000000);
	ASSERT_TRUE(settle(self, &ev, 1));

	EXPECT_GE(ev.throttles, 3);
	EXPECT_EQ(accounted(&ev), audit_samples(&self->audit, variant->id));
	/* Most of the machine is left for its work, unless this is a debug kernel. */
	REQUIRE(nmis_were_quick(&self->audit), "a quick NMI path");
	EXPECT_LT(self->audit.hw.nmi_insns, self->audit.hw.user_insns);
}

/* Run a group in which only @member is too fast. @watched must go on sampling. */
static void expect_resumed(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
			   struct perf_event_attr member, const struct event *watched,
			   struct event *evs)
{
	start_group(self, member, evs);
	for (int i = 0; i < 4; i++) {
		size_t before = watched->nr;

		work_spin(PAST_A_TICK);
		event_drain(&evs[0]);
		event_drain(&evs[1]);
		EXPECT_GT(watched->nr, before);
	}
	ASSERT_TRUE(settle(self, evs, 2));
	EXPECT_GE(evs[0].throttles + evs[1].throttles, 3);
}

TEST_F(sampler, a_throttled_member_resumes)
{
	struct perf_event_attr member = self->attr;
	struct event evs[2];

	limit_rate(2000);
	self->attr.sample_period = 0x10000000;
	expect_resumed(_metadata, self, member, &evs[1], evs);
}

/* The tick starts the member first, and that can throttle again before the leader starts. */
TEST_F(sampler, a_member_resumes_under_a_leader_in_frequency_mode)
{
	struct perf_event_attr member = self->attr;
	struct event evs[2];

	limit_rate(4000);
	member.sample_period = variant->min_period;
	self->attr.freq = 1;
	self->attr.sample_freq = 1000;
	expect_resumed(_metadata, self, member, &evs[1], evs);
}

/* The timer stops the group while the leader's sample waits for its NMI. */
TEST_F(sampler, a_leader_that_a_timer_throttled_resumes)
{
	struct event evs[2];

	limit_rate(25000);
	delay_nmis(MODEL_MAX_SKID);
	self->attr.sample_period *= 2;
	expect_resumed(_metadata, self, event_attr("software//", 10000, PERF_SAMPLE_IP), evs, evs);
}

/* The timer marks the leader as throttled and then stops it. An NMI comes in between. */
TEST_F(sampler, a_sample_before_the_stop_strands_nobody)
{
	struct range driver = driver_code();
	struct event evs[2];

	limit_rate(25000);
	self->attr.sample_period = longest_period(variant->id);
	start_group(self, event_attr("software//", 10000, PERF_SAMPLE_IP), evs);
	for (int nth = 0; nth < 4; nth++) {
		aim(variant->id, driver, nth);
		work_spin(PAST_A_TICK);
		ASSERT_TRUE(resumes(evs));
	}
	ASSERT_TRUE(settle(self, evs, 2));
	EXPECT_GE(evs[0].throttles + evs[1].throttles, 3);
}

/* Strike all through a period change of a group's leader. Both members must go on. */
static void sweep_period_change(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
				enum model_sampler id, bool throttled)
{
	struct range driver = driver_code();
	bool reached = true;
	struct event evs[2];
	__u64 nth;

	limit_rate(ONE_A_TICK);
	self->attr.sample_period = longest_period(id);
	start_group(self, self->attr, evs);
	for (nth = 0; reached; nth += 16) {
		if (throttled && truth_now(id).enabled)
			force_sample(id, 0);
		aim(id, driver, nth);
		event_ioctl(evs, PERF_EVENT_IOC_PERIOD, (unsigned long)&self->attr.sample_period);
		reached = model_fire_result().reached;
		ASSERT_TRUE(resumes(&evs[0]) && resumes(&evs[1]))
			TH_LOG("after a sample at instruction %llu", nth);
	}
	ASSERT_TRUE(settle(self, evs, 2));
	EXPECT_GT(nth, 100);
	EXPECT_GE(evs[0].throttles, 3);
}

TEST_F(sampler, throttling_during_a_period_change_ends)
{
	sweep_period_change(_metadata, self, variant->id, false);
}

TEST_F(sampler, a_period_change_restarts_the_whole_group)
{
	sweep_period_change(_metadata, self, variant->id, true);
}

/* For a moment the member is in no group, and throttling its group does not mark it. */
TEST_F(sampler, a_member_outlives_its_leader)
{
	struct model_fire fire = fire_at(driver_code(), 1 << variant->id, 0);
	struct perf_event_attr member = self->attr;
	__u64 throttles = 0;
	struct event evs[2];

	limit_rate(ONE_A_TICK);
	member.sample_period = longest_period(variant->id);
	self->attr.sample_period = 0x10000000;
	/* The member logs throttling only once it leads itself, and then that moment is past. */
	for (; throttles < 3; fire.nth += 8) {
		ASSERT_LT(fire.nth, 50000);
		start_group(self, member, evs);
		model_fire(&fire);
		event_close(&evs[0]);
		ASSERT_TRUE(resumes(&evs[1]))
			TH_LOG("after a sample at instruction %llu", fire.nth);
		throttles += count_throttles(&evs[1]);
		event_close(&evs[1]);
	}
	ASSERT_TRUE(settle(self, NULL, 0));
}

/* The tick stops and starts it. That stop finds the sample that throttles it. */
TEST_F(sampler, frequency_mode_does_not_undo_a_throttle)
{
	struct event ev;

	limit_rate(ONE_A_TICK);
	self->attr.freq = 1;
	self->attr.sample_freq = ONE_A_TICK;
	ev = event_start(&self->attr, -1, self->cpu);
	for (int i = 0; i < 3; i++) {
		__u64 throttles;

		model_set(MODEL_KNOB_DROP_NMIS, 1);
		ASSERT_TRUE(SOON(truth_now(variant->id).stalled));
		throttles = count_throttles(&ev);
		ASSERT_TRUE(SOON(count_throttles(&ev) > throttles));
		EXPECT_FALSE(truth_now(variant->id).enabled);
	}
	ASSERT_TRUE(settle(self, &ev, 1));
}

TEST_HARNESS_MAIN
