// SPDX-License-Identifier: GPL-2.0
/*
 * Lost, late, merged and foreign NMIs. The NMI watchdog has to be off: it would
 * claim stray NMIs and restart a stalled sampler. Time here is the model's, so
 * a millisecond is a million instructions.
 */
#include <sys/param.h>

#include "audited.h"

#define MS		1000000ULL
#define PROMISE		(100 * MS)
/* Long enough that no sample comes unless we force it. */
#define RARE		0xffff0

#define REQUIRE_QUIET() \
	REQUIRE(model_info().icount && !sysctl_get("nmi_watchdog"), "-icount and no NMI watchdog")

/* Lose an NMI, keep the CPU busy, and return how long the sampler stalled. */
static __u64 stall(enum model_sampler id)
{
	__u64 waited = 0;

	model_set(MODEL_KNOB_DROP_NMIS, 1);
	while (model_get(MODEL_KNOB_DROP_NMIS))
		work_spin(1000);
	for (; truth_now(id).stalled && waited <= PROMISE; waited += MS / 4)
		work_spin(MS / 4);
	return waited;
}

TEST_F(sampler, lost_nmi_is_recovered)
{
	struct event ev;
	__u64 before;

	REQUIRE_QUIET();
	ev = event_start(&self->attr, 0, -1);
	ASSERT_LE(stall(variant->id), PROMISE);
	before = event_drain(&ev);
	work_spin(MS);
	ASSERT_TRUE(settle(self, &ev, 1));

	EXPECT_GT(ev.nr, before + 20);
	/* A switch to a kernel thread may get there before the timer. */
	EXPECT_GE(self->stats->recovered + self->stats->late, 1);
	EXPECT_EQ(accounted(&ev), audit_samples(&self->audit, variant->id));
}

/* As for a consumer in the kernel: no ring, no reader, no task to switch. */
TEST_F(sampler, lost_nmi_is_recovered_without_a_reader)
{
	struct event ev;

	REQUIRE_QUIET();
	ev = event_adopt(event_try(&self->attr, -1, self->cpu, -1, 0), &self->attr, 0);
	event_enable(&ev);
	/* The watch must outlive both an idle spell and its own first catch. */
	usleep(500000);
	ASSERT_LE(stall(variant->id), PROMISE);
	ASSERT_LE(stall(variant->id), PROMISE);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_EQ(self->stats->recovered, 2);
}

/*
 * On all CPUs, since other timers move between them. The least of a few spells,
 * since what earlier tests left to do can only add to it.
 */
static __u64 wakeups_in_sleep(void)
{
	__u64 least = -1;

	for (int spell = 0; spell < 3; spell++) {
		struct model_counters before = model_counters(MODEL_ALL_CPUS);

		sleep(4);
		least = MIN(least, model_counters_since(MODEL_ALL_CPUS, &before).wakeups);
	}
	return least;
}

TEST_F(sampler, idle_cpu_is_left_asleep)
{
	__u64 without, with;
	struct event ev;

	REQUIRE_QUIET();
	without = wakeups_in_sleep();
	self->attr.sample_period = RARE;
	ev = event_start(&self->attr, -1, self->cpu);
	with = wakeups_in_sleep();
	ASSERT_TRUE(settle(self, &ev, 1));
	/* A timer that kept its promise by waking the CPU would add 40 or more. */
	EXPECT_LT(with, without + 20);
}

TEST_F(sampler, nothing_runs_without_an_event)
{
	struct range driver = driver_code();
	struct event ev;

	REQUIRE_QUIET();
	ev = event_start(&self->attr, -1, self->cpu);
	work_spin(MS);
	event_close(&ev);

	/* The timer may expire one last time, in the first round. */
	for (int round = 0; round < 2; round++) {
		model_watch(0, (__u64)driver.start, (__u64)driver.end);
		for (int i = 0; i < 4; i++) {
			usleep(PROMISE / 1000);
			work_spin(5 * MS);
		}
	}
	EXPECT_EQ(model_totals(0).insns, 0);
}

TEST_F(sampler, late_nmi_after_a_stop_is_claimed)
{
	const int stops = 50;
	struct event ev;

	REQUIRE_QUIET();
	self->attr.sample_period = RARE;
	ev = event_open(&self->attr, 0, -1);
	for (int i = 0; i < stops; i++) {
		event_enable(&ev);
		force_sample(variant->id, MODEL_MAX_SKID);
		event_disable(&ev);
		/* Every other one lands after the next start. */
		work_spin(i % 2 ? 2 * MODEL_MAX_SKID : 0);
	}
	ASSERT_TRUE(settle(self, &ev, 1));

	EXPECT_EQ(accounted(&ev), stops);
	/*
	 * On a debug kernel a tick can use up the delay. That NMI is then on time, or
	 * lands in the stop and still sees its record.
	 */
	EXPECT_GE(self->stats->empty, stops * 4 / 5);
	EXPECT_LE(self->stats->empty, self->stats->late);
}

TEST_F(sampler, late_nmi_outlives_its_event)
{
	struct event ev;

	REQUIRE_QUIET();
	ev = event_adopt(event_try(&self->attr, 0, -1, -1, 0), &self->attr, 0);
	event_enable(&ev);
	force_sample(variant->id, MODEL_MAX_SKID);
	event_close(&ev);
	ASSERT_TRUE(settle(self, NULL, 0));
	EXPECT_GT(self->audit.hw.nmis, 0);
}

/*
 * A restart with a sample pending puts a second NMI on its way. If NMIs are
 * later than the period, each then serves the next sample, for as long as the
 * sampler runs, and the last stop leaves two with nothing to show.
 */
TEST_F(sampler, nmis_later_than_the_period)
{
	struct model_counters now;
	struct event ev;
	int tries = 0;

	REQUIRE_QUIET();
	model_set_skid(MODEL_MAX_SKID, MODEL_MAX_SKID);
	self->attr.sample_period /= 4;
	/* Not our task's, which a switch would stop. */
	ev = event_adopt(event_try(&self->attr, -1, self->cpu, -1, 0), &self->attr, 0);
	event_enable(&ev);
	force_sample(variant->id, MODEL_MAX_SKID);
	/* Keep the two well apart. */
	work_spin(MODEL_MAX_SKID / 3);
	event_disable(&ev);
	event_enable(&ev);
	/* Until that stop's claim has lapsed. */
	work_spin(PROMISE);

	do {
		REQUIRE(tries++ < 2000, "a handler too quick for the two NMIs to merge");
		now = model_counters(MODEL_THIS_CPU);
	} while (!now.sampler[variant->id].stalled || now.nmis_in_flight < 2);
	event_disable(&ev);
	/* A halt would bring both at once, as one. */
	work_spin(2 * MODEL_MAX_SKID);
	ASSERT_TRUE(settle(self, &ev, 1));
}

/* From one NMI for both, to each NMI finding the other's sample. */
TEST_F(sampler, two_samplers_share_nmis)
{
	static const __u64 skids[] = { 0, 300, 3000, MODEL_MAX_SKID };
	struct perf_event_attr other;
	struct event evs[2];

	REQUIRE_QUIET();
	REQUIRE_EVENT("ibs_fetch//");
	other = event_attr(variant->id == MODEL_OP ? "ibs_fetch//" : "ibs_op//",
			   variant->id == MODEL_OP ? 0x800 : 0x4000, PERF_SAMPLE_IP);
	evs[0] = event_start(&self->attr, 0, -1);
	evs[1] = event_start(&other, 0, -1);
	for (int i = 0; i < ARRAY_SIZE(skids); i++) {
		struct model_fire both = { MODEL_FIRE_FETCH | MODEL_FIRE_OP, .skid = skids[i] };

		model_set_skid(0, skids[i]);
		for (int round = 0; round < 20; round++) {
			model_fire(&both);
			work_syscalls(50000);
		}
	}
	ASSERT_TRUE(settle(self, evs, 2));

	EXPECT_GT(evs[0].nr, 80);
	EXPECT_EQ(accounted(&evs[0]), audit_samples(&self->audit, variant->id));
	EXPECT_EQ(accounted(&evs[1]), audit_samples(&self->audit, !variant->id));
}

/* How many of @nr NMIs that are nobody's the kernel reports. */
static unsigned int reported(int nr)
{
	struct audit audit = audit_begin();

	while (nr--) {
		model_foreign_nmi(0);
		work_spin(1000);
	}
	audit_end(&audit);
	return audit.unknown_nmis;
}

/* Outwait the kernel's limit on such reports. */
static void refill_reports(void)
{
	sleep(6);
}

TEST_F(sampler, foreign_nmi_is_reported_while_sampling)
{
	struct event ev;

	REQUIRE_QUIET();
	refill_reports();
	self->attr.sample_period = RARE;
	ev = event_start(&self->attr, 0, -1);
	force_sample(variant->id, 0);
	EXPECT_EQ(reported(2), 2);
	event_close(&ev);
}

TEST_F(sampler, foreign_nmi_is_reported_after_a_stop)
{
	struct event ev;

	REQUIRE_QUIET();
	refill_reports();
	self->attr.sample_period = RARE;
	ev = event_start(&self->attr, 0, -1);
	/* The stop's own NMI never comes, and its claim lapses. */
	model_set(MODEL_KNOB_DROP_NMIS, 1);
	force_sample(variant->id, 0);
	event_disable(&ev);
	usleep(PROMISE / 1000);
	EXPECT_EQ(reported(2), 2);

	/* Within the window, a stop accounts for one NMI and no more. */
	event_enable(&ev);
	event_disable(&ev);
	EXPECT_GE(reported(3), 2);
}

TEST_HARNESS_MAIN
