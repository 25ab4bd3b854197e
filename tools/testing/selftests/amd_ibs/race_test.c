// SPDX-License-Identifier: GPL-2.0
/*
 * A sample or an NMI on every instruction boundary of the driver. Each action
 * is a round trip that leaves the events as it found them, and is repeated
 * until the chosen boundary lies beyond its end.
 */
#include "audited.h"

#define PERIOD		0x10000
#define MAX_EVENTS	3

struct race {
	enum model_sampler id;
	/* The action is an NMI for a second event, on the other sampler. */
	bool in_handler;
	/* The action takes all the events off the sampler, one by one. */
	bool reschedules;
	struct range driver;
	/* Actions are aimed at the first. */
	struct event evs[MAX_EVENTS];
	struct partner partner;
	__u64 count;
};

static const struct strike {
	const char *name;
	/* The sample is there beforehand, and only its NMI is aimed. */
	bool pending;
	__u64 skid;
} strikes[] = {
	{ "a sample and its NMI", false, 0 },
	{ "a sample with its NMI close behind", false, 25 },
	{ "a sample with a late NMI", false, 4000 },
	{ "the NMI of an earlier sample", true, 0 },
};

static void leave_pending(enum model_sampler id)
{
	model_set(MODEL_KNOB_DROP_NMIS, 1);
	force_sample(id, 0);
}

/* Returns false once @nth is past the action's last instruction. */
static bool strike_at(struct race *race, bool (*action)(struct race *), bool *sane,
		      const struct strike *strike, __u64 nth)
{
	__u64 what = (strike->pending ? MODEL_FIRE_FOREIGN : 1 << race->id) |
		     MODEL_FIRE_IN_RANGE | (race->in_handler ? MODEL_FIRE_IN_NMI : 0);
	struct model_fire fire = fire_at(race->driver, what, nth);
	struct model_fire_result result;

	fire.skid = strike->skid;
	if (strike->pending || race->in_handler)
		leave_pending(race->id ^ race->in_handler);
	model_fire(&fire);
	*sane = action(race);
	result = model_fire_result();
	if (strike->pending && !result.reached)
		model_foreign_nmi(0);
	work_spin(strike->skid + 100);

	/* A sample that came by itself just now gets the time to be served. */
	if (truth_now(race->id).stalled)
		work_spin(1000);
	*sane &= truth_now(race->id).enabled && !truth_now(race->id).stalled;
	if (!*sane)
		fprintf(stderr, "# broken by %s at instruction %llu, %#llx\n", strike->name, nth,
			result.rip);
	return result.reached;
}

static void sweep(struct __test_metadata *_metadata, struct race *race, int nr,
		  bool (*action)(struct race *))
{
	/* An NMI aimed at the handler would be one NMI too many. */
	for (int i = 0; i < ARRAY_SIZE(strikes) - race->in_handler; i++) {
		bool sane = true;
		__u64 nth = 0;

		while (strike_at(race, action, &sane, &strikes[i], nth) && sane)
			nth++;
		ASSERT_TRUE(sane);
		ASSERT_GT(nth, 10);
		for (int e = 0; e < nr; e++)
			event_drain(&race->evs[e]);
	}
}

/*
 * A forced sample skips the rest of an interval. That is fair to an event only
 * if it never left the sampler while others stayed.
 */
static void expect_fair_share(struct __test_metadata *_metadata, const struct model_truth *truth,
			      const struct event *ev)
{
	__u64 count = event_count(ev).value;

	EXPECT_LE(count, truth->counted * 1.01);
	/* An erased sample takes its interval with it. */
	EXPECT_GE(count + truth->erased * 2 * PERIOD, truth->counted * 0.99);
	EXPECT_TRUE(within(accounted(ev), 1.0 * count / ev->attr.sample_period, 10));
}

static void run(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
		struct race *race, int nr, bool (*action)(struct race *))
{
	__u64 kept, delivered = 0;

	model_set_skid(0, 0);
	race->driver = driver_code();
	race->partner = partner_start(work_spin, 0);
	/* The first event paces the others for as long as it runs. */
	for (int i = 0; i < nr; i++) {
		self->attr.sample_period = PERIOD + i * PERIOD / 2;
		race->evs[i] = event_open(&self->attr, 0, -1);
	}
	for (int i = 0; i < nr; i++)
		event_enable(&race->evs[i]);
	sweep(_metadata, race, nr, action);
	ASSERT_TRUE(settle(self, race->evs, nr + race->in_handler));
	partner_stop(&race->partner);

	kept = self->stats->taken - self->stats->filtered;
	for (int i = 0; i < nr; i++) {
		EXPECT_LE(accounted(&race->evs[i]), kept);
		EXPECT_GT(accounted(&race->evs[i]), kept / 4);
		delivered += accounted(&race->evs[i]);
	}
	EXPECT_GE(delivered, kept);
	if (nr == 1)
		EXPECT_EQ(self->stats->filtered, 0);
	if (nr == 1 || !race->reschedules)
		expect_fair_share(_metadata, self->truth, &race->evs[nr - 1]);
}

static bool stop_and_start(struct race *race)
{
	event_disable(&race->evs[0]);
	event_enable(&race->evs[0]);
	race->reschedules = true;
	return true;
}

static bool switch_out_and_in(struct race *race)
{
	partner_switch(&race->partner);
	race->reschedules = true;
	return true;
}

static bool read_count(struct race *race)
{
	__u64 before = race->count;

	race->count = event_count(&race->evs[0]).value;
	return race->count >= before;
}

static bool change_period(struct race *race)
{
	__u64 period = PERIOD - race->count++ % 2 * 0x1000;

	event_ioctl(&race->evs[0], PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	return true;
}

TEST_F(sampler, stop_and_start_alone)
{
	run(_metadata, self, &(struct race){ variant->id }, 1, stop_and_start);
}

TEST_F(sampler, stop_and_start_shared)
{
	run(_metadata, self, &(struct race){ variant->id }, 2, stop_and_start);
}

TEST_F(sampler, switch_alone)
{
	run(_metadata, self, &(struct race){ variant->id }, 1, switch_out_and_in);
}

TEST_F(sampler, switch_shared)
{
	run(_metadata, self, &(struct race){ variant->id }, 2, switch_out_and_in);
}

TEST_F(sampler, read_alone)
{
	run(_metadata, self, &(struct race){ variant->id }, 1, read_count);
}

TEST_F(sampler, read_shared)
{
	run(_metadata, self, &(struct race){ variant->id }, MAX_EVENTS, read_count);
}

TEST_F(sampler, period_alone)
{
	run(_metadata, self, &(struct race){ variant->id }, 1, change_period);
}

TEST_F(sampler, period_shared)
{
	run(_metadata, self, &(struct race){ variant->id }, MAX_EVENTS, change_period);
}

/* strike_at() has left a sample in the other sampler; this is its NMI. */
static bool serve_the_other(struct race *race)
{
	model_foreign_nmi(0);
	return true;
}

TEST_F(sampler, handler_of_the_other_sampler)
{
	const char *spec = variant->id == MODEL_OP ? "ibs_fetch//" : "ibs_op//";
	struct race race = { variant->id, .in_handler = true };
	struct perf_event_attr attr;

	REQUIRE_EVENT(spec);
	attr = event_attr(spec, 0xffff0, PERF_SAMPLE_IP);
	race.evs[1] = event_start(&attr, 0, -1);
	run(_metadata, self, &race, 1, serve_the_other);
	EXPECT_EQ(accounted(&race.evs[1]), audit_samples(&self->audit, !variant->id));
}

TEST_HARNESS_MAIN
