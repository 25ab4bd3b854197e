// SPDX-License-Identifier: GPL-2.0
/* Several events on one sampler. */
#include "common.h"

FIXTURE(share) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(share) {
	const char *spec;
	enum model_sampler sampler;
};

FIXTURE_VARIANT_ADD(share, cycles) { "ibs_op//", MODEL_OP };
FIXTURE_VARIANT_ADD(share, ops) { "ibs_op/cnt_ctl/", MODEL_OP };
FIXTURE_VARIANT_ADD(share, fetch) { "ibs_fetch//", MODEL_FETCH };

FIXTURE_SETUP(share)
{
	model_reset();
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD);
}

FIXTURE_TEARDOWN(share)
{
}

static bool never_waited(const struct event *ev)
{
	struct count count = event_count(ev);

	return count.running && count.running == count.enabled;
}

TEST_F(share, eight_get_their_full_rates_for_the_nmis_of_one)
{
	static const __u64 extras[] = { 0, PERF_SAMPLE_RAW, SAMPLE_MEM, PERF_SAMPLE_CALLCHAIN };
	__u64 base = self->attr.sample_period, ops;
	struct event evs[MAX_SHARERS];
	struct model_counters cost;

	/* The fastest comes last, so that the pace changes as each one starts. */
	for (int i = 0; i < MAX_SHARERS; i++) {
		struct perf_event_attr attr = self->attr;

		attr.sample_period += (MAX_SHARERS - 1 - i) * base * 3 / 8;
		attr.sample_type |= extras[i % ARRAY_SIZE(extras)];
		attr.exclude_kernel |= i & 1;
		evs[i] = open_self(attr);
	}
	cost = model_counters(MODEL_ALL_CPUS);
	events_run(evs, MAX_SHARERS, work_spin, 1500 * base);
	cost = model_counters_since(MODEL_ALL_CPUS, &cost);

	ops = samples_in(&evs[MAX_SHARERS - 1], spin_code) * base;
	EXPECT_GT(ops, 100 * base);
	for (struct event *ev = evs; ev < evs + MAX_SHARERS; ev++) {
		EXPECT_TRUE(never_waited(ev));
		EXPECT_TRUE(within(samples_in(ev, spin_code) * ev->attr.sample_period, ops, 3));
		for_each_sample(ev) {
			ASSERT_EQ(ev->attr.sample_period, s->period);
		}
	}
	if (model_present())
		EXPECT_TRUE(within(cost.nmis, cost.sampler[variant->sampler].counted / base, 4));
}

TEST_F(share, a_ninth_takes_turns)
{
	struct event evs[MAX_SHARERS + 1];
	__u64 running = 0, enabled = 0;

	self->attr.sample_period *= 16;
	for (size_t i = 0; i < ARRAY_SIZE(evs); i++)
		evs[i] = open_self(self->attr);
	for (size_t i = 0; i < ARRAY_SIZE(evs); i++)
		event_enable(&evs[i]);
	while (event_count(&evs[MAX_SHARERS]).running < 8000000)
		work_spin(500000);

	for (size_t i = 0; i < ARRAY_SIZE(evs); i++) {
		struct count count = event_count(&evs[i]);

		running += count.running;
		enabled += count.enabled;
		EXPECT_GT(event_drain(&evs[i]), 0);
	}
	EXPECT_TRUE(within(running, enabled * MAX_SHARERS / ARRAY_SIZE(evs), 3));
}

TEST_F(share, a_group_may_have_eight)
{
	struct event evs[MAX_SHARERS] = { open_self(self->attr) };

	for (int i = 1; i < MAX_SHARERS; i++)
		evs[i] = open_member(self->attr, evs);
	EXPECT_EQ(-EINVAL, event_try(&self->attr, 0, -1, evs[0].fd, 0));

	run_group(evs, MAX_SHARERS, work_spin, 200);
	EXPECT_GT(evs[0].nr, 10);
	for (int i = 1; i < MAX_SHARERS; i++)
		EXPECT_EQ(samples_in(&evs[0], spin_code), samples_in(&evs[i], spin_code));
}

TEST_F(share, a_user_samples_beside_a_pinned_profiler)
{
	struct perf_event_attr fleet = self->attr;
	struct event wide, ev;

	REQUIRE_ROOT();
	fleet.pinned = 1;
	fleet.sample_period *= 3;
	wide = event_open(&fleet, -1, pin_to_cpu(-1));
	event_enable(&wide);

	become_user();
	self->attr.exclude_kernel = 1;
	ev = open_self(self->attr);
	run(&ev, work_spin, 1500);
	event_drain(&wide);

	EXPECT_TRUE(never_waited(&ev));
	EXPECT_TRUE(never_waited(&wide));
	EXPECT_GT(samples_in(&wide, spin_code), 20);
	EXPECT_TRUE(within(samples_in(&ev, spin_code), 3 * samples_in(&wide, spin_code), 3));
}

/* It comes and goes many times in each of the first event's periods. */
TEST_F(share, a_visitor_does_not_starve_the_resident)
{
	struct event resident, visitor;
	__u64 period, seed = 1;

	self->attr.sample_period *= 8;
	period = self->attr.sample_period;
	resident = open_self(self->attr);
	for (int slower = 0; slower < 2; slower++) {
		self->attr.sample_period = slower ? 2 * period : period / 2;
		visitor = open_self(self->attr);
		event_enable(&resident);
		for (int i = 0; i < 400; i++) {
			events_run(&visitor, 1, work_spin, period / 8);
			/* Rounds of one length could alias with the period. */
			work_spin(random_next(&seed) % (period / 4));
		}
		event_disable(&resident);
		event_drain(&resident);
		EXPECT_GT(samples_in(&resident, spin_code), 0);
		EXPECT_TRUE(count_within(resident.nr, event_count(&resident).value / period, 2));
		event_close(&visitor);
	}
}

TEST(fetch_and_op_are_independent)
{
	struct event evs[2 * MAX_SHARERS];

	for (size_t i = 0; i < ARRAY_SIZE(evs); i++) {
		const char *spec = i & 1 ? "ibs_op//" : "ibs_fetch//";
		struct perf_event_attr attr = ATTR(spec, PERF_SAMPLE_IP);

		/* Or each would sample little but the other's NMIs. */
		attr.sample_period *= 8;
		evs[i] = event_adopt(event_try(&attr, 0, -1, -1, 0), &attr, 4);
	}
	events_run(evs, ARRAY_SIZE(evs), work_spin, 200 * evs[0].attr.sample_period);
	for (size_t i = 0; i < ARRAY_SIZE(evs); i++) {
		EXPECT_TRUE(never_waited(&evs[i]));
		/* Wherever they fall: one sampler's period can lock on to the other's NMIs. */
		EXPECT_GT(evs[i].nr, 10);
		EXPECT_TRUE(within(evs[i].nr * evs[i].attr.sample_period,
				   event_count(&evs[i]).value, 10));
	}
}

FIXTURE(modes) {
	/* By cnt_ctl */
	struct perf_event_attr attr[2];
};

FIXTURE_SETUP(modes)
{
	model_reset();
	self->attr[0] = ATTR("ibs_op//", PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	self->attr[1] = ATTR("ibs_op/cnt_ctl/", PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	self->attr[0].sample_period *= 16;
	self->attr[1].sample_period *= 16;
}

FIXTURE_TEARDOWN(modes)
{
}

TEST_F(modes, cycles_and_ops_take_turns)
{
	struct event evs[] = { open_self(self->attr[0]), open_self(self->attr[1]) };

	event_enable(&evs[0]);
	event_enable(&evs[1]);
	while (event_count(&evs[1]).running < 8000000)
		work_spin(500000);
	EXPECT_TRUE(within(event_count(&evs[0]).running + event_count(&evs[1]).running,
			   event_count(&evs[0]).enabled, 3));

	for (int ops = 0; ops < 2; ops++) {
		EXPECT_GT(event_drain(&evs[ops]), 0);
		for_each_sample(&evs[ops]) {
			ASSERT_EQ(ops, !!(s->raw[AMD_IBS_OP_CTL] & AMD_IBS_OP_CNT_CTL));
		}
	}
}

TEST_F(modes, cycles_and_ops_cannot_be_grouped)
{
	struct event leader = open_self(self->attr[0]);

	EXPECT_EQ(-EINVAL, event_try(&self->attr[1], 0, -1, leader.fd, 0));
}

TEST_F(modes, a_cpu_event_shuts_out_the_other_mode)
{
	static const __u64 core_events[] = { 0x76, 0xc1 };
	int cpu = pin_to_cpu(-1);

	REQUIRE_ROOT();
	for (int ops = 0; ops < 2; ops++) {
		struct event wide = event_open(&self->attr[ops], -1, cpu);
		struct event ev = open_self(self->attr[!ops]);
		struct perf_event_attr core = self->attr[0];

		event_enable(&wide);
		run(&ev, work_spin, 300);
		EXPECT_EQ(0, event_count(&ev).running);
		EXPECT_GT(event_count(&ev).enabled, 0);

		/* A forwarded event has a core counter to fall back on, so it is told. */
		core.type = PERF_TYPE_RAW;
		core.precise_ip = 2;
		core.config = core_events[ops];
		EXPECT_EQ(0, event_errno(&core));
		core.config = core_events[!ops];
		EXPECT_EQ(EOPNOTSUPP, event_errno(&core));
		event_close(&wide);
		EXPECT_EQ(0, event_errno(&core));
		event_close(&ev);
	}
}

TEST_HARNESS_MAIN
