// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's core counters, in the legacy layout and in Family 15h's. Their driver
 * is the kernel's; ours are the way it computes their addresses, and IBS.
 */
#include "require.h"

#define MSR_LEGACY_CONTROL	0xc0010000
#define MSR_LEGACY_COUNT	0xc0010004
#define MSR_CORE		0xc0010200

#define MAX_COUNTERS		6
#define CONTROL_ENABLE		0x400000

/* Several rotations of a multiplexed PMU. */
#define LONG_RUN_NS		60000000

/* Events that can all run together; Family 15h has the last on its first three counters only. */
static const struct {
	unsigned int code;
	size_t truth;
} kinds[MAX_COUNTERS] = {
	{ 0xc0, offsetof(struct model_totals, insns) },
	{ 0xc2, offsetof(struct model_totals, branches) },
	{ 0xc3, offsetof(struct model_totals, mispredicts) },
	{ 0xc4, offsetof(struct model_totals, taken) },
	{ 0x40, offsetof(struct model_totals, mem_ops) },
	{ 0x76, offsetof(struct model_totals, cycles) },
};

static int require_counters(struct __test_metadata *_metadata)
{
	REQUIRE_MODEL();
	REQUIRE(model_info().family >= 0x10, "an AMD CPU");
	pin_to_cpu(-1);
	return model_info().core_counters;
}

static void require_family_15h(struct __test_metadata *_metadata)
{
	require_counters(_metadata);
	REQUIRE(model_info().family == 0x15, "Family 15h");
}

static struct perf_event_attr counter_attr(unsigned int code)
{
	char spec[32];

	snprintf(spec, sizeof(spec), "cpu/event=%#x/u", code);
	return event_attr(spec, 0, 0);
}

static struct event open_counter(unsigned int code, int leader)
{
	struct perf_event_attr attr = counter_attr(code);

	attr.disabled = leader < 0;
	return event_adopt(event_try(&attr, 0, -1, leader, 0), &attr, 0);
}

/* Fill every counter with one group, which is led by evs[0]. */
static void open_group(struct event *evs, int nr)
{
	for (int i = 0; i < nr; i++)
		evs[i] = open_counter(kinds[i].code, i ? evs[0].fd : -1);
}

/* The core rotates events by the clock, however fast the CPU is. */
static void work_long(__u64 ns)
{
	for (__u64 end = clock_ns(CLOCK_MONOTONIC) + ns; clock_ns(CLOCK_MONOTONIC) < end;)
		work_spin(100000);
}

static double share_running(const struct event *ev)
{
	struct count count = event_count(ev);

	return (double)count.running / count.enabled;
}

TEST(all_counters_at_once_match_the_truth)
{
	int nr = require_counters(_metadata);
	struct event evs[MAX_COUNTERS];
	struct model_totals truth;

	open_group(evs, nr);
	work_mixed(0);
	model_watch(0, (__u64)mixed_code.start, (__u64)mixed_code.end);
	event_enable(&evs[0]);
	work_mixed(1000000);
	event_disable(&evs[0]);
	truth = model_totals(0);

	for (int i = 0; i < nr; i++) {
		__u64 in_loop = *(__u64 *)((char *)&truth + kinds[i].truth);

		/* The rest is the way into the loop and out of it. */
		EXPECT_GT(in_loop, 10000);
		EXPECT_GE(event_count(&evs[i]).value, in_loop);
		EXPECT_LT(event_count(&evs[i]).value, in_loop + 200);
		EXPECT_EQ(share_running(&evs[i]), 1);
	}
}

/* The model's registers show each event in a counter of its own, and its count beside it. */
TEST(counters_are_at_their_addresses)
{
	int nr = require_counters(_metadata);
	bool legacy = nr < MAX_COUNTERS;
	struct event evs[MAX_COUNTERS];
	__u64 control, before, after;
	unsigned int found = 0;

	open_group(evs, nr);
	event_enable(&evs[0]);
	for (int i = 0; i < nr; i++) {
		__u32 count = legacy ? MSR_LEGACY_COUNT + i : MSR_CORE + 2 * i + 1;

		ASSERT_TRUE(model_rdmsr(legacy ? MSR_LEGACY_CONTROL + i : count - 1, &control));
		EXPECT_TRUE(control & CONTROL_ENABLE);
		for (int kind = 0; kind < nr; kind++)
			found |= ((control & 0xff) == kinds[kind].code) << kind;

		/* The kernel starts a counter at half of its range. */
		model_rdmsr(count, &before);
		work_mixed(10000);
		model_rdmsr(count, &after);
		EXPECT_EQ(before >> 32, 0x8000);
		EXPECT_GT(after, before);
	}
	EXPECT_EQ(found, (1 << nr) - 1);
}

TEST(one_event_too_many_is_multiplexed)
{
	int nr = require_counters(_metadata);
	struct perf_event_attr attr = counter_attr(0xc0);
	struct event evs[MAX_COUNTERS + 1];
	double busy = 0;

	/* The model's CPUs take turns, so another's work would pass for our time. */
	REQUIRE(model_info().cpus == 1, "a single CPU");
	open_group(evs, nr);
	EXPECT_EQ(event_try(&attr, 0, -1, evs[0].fd, 0), -EINVAL);

	for (int i = 0; i <= nr; i++)
		evs[i] = open_counter(0xc0, -1);
	model_watch(0, (__u64)spin_code.start, (__u64)spin_code.end);
	events_run(evs, nr + 1, work_long, LONG_RUN_NS);

	for (int i = 0; i <= nr; i++) {
		double share = share_running(&evs[i]);

		EXPECT_TRUE(share > 0.5 && share < 0.99);
		EXPECT_TRUE(within(event_count(&evs[i]).value / share, model_totals(0).insns, 2));
		busy += share;
	}
	EXPECT_TRUE(within(busy, nr, 2));
}

/* Event 0x003 runs on counter 3 only, and 0x076 on counters 0 to 2. */
TEST(constrained_events_take_turns)
{
	struct event evs[2];
	__u64 control;

	require_family_15h(_metadata);
	evs[0] = open_counter(0x003, -1);
	evs[1] = open_counter(0x003, -1);
	event_enable(&evs[0]);
	model_rdmsr(MSR_CORE + 2 * 3, &control);
	EXPECT_EQ(control & (CONTROL_ENABLE | 0xff), CONTROL_ENABLE | 0x003);

	events_run(evs, 2, work_long, LONG_RUN_NS / 2);
	EXPECT_TRUE(within(share_running(&evs[0]), 0.5, 30));
	EXPECT_TRUE(within(share_running(&evs[0]) + share_running(&evs[1]), 1, 2));
}

TEST(groups_that_break_a_constraint_are_refused)
{
	static const struct { unsigned int code, counters; } limits[] = {
		{ 0x003, 1 }, { 0x08f, 1 }, { 0x02e, 2 }, { 0x076, 3 }, { 0x001, 3 }, { 0x0c0, 6 },
	};

	require_family_15h(_metadata);
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct perf_event_attr attr = counter_attr(limits[i].code);
		int leader = open_counter(limits[i].code, -1).fd;

		for (unsigned int nr = 1; nr < limits[i].counters; nr++)
			open_counter(limits[i].code, leader);
		EXPECT_EQ(event_try(&attr, 0, -1, leader, 0), -EINVAL);
	}
}

TEST(northbridge_event_is_refused_on_the_core)
{
	struct perf_event_attr attr;

	require_family_15h(_metadata);
	attr = counter_attr(0x0e0);
	EXPECT_EQ(event_errno(&attr), EINVAL);
}

/* Every counter's PMIs and both samplers' NMIs, none of them taken for another. */
TEST(overflows_beside_ibs)
{
	int nr = require_counters(_metadata);
	const __u64 period = 8 * quick_period(), ops = 200 * period;
	struct event evs[MAX_COUNTERS + MODEL_SAMPLERS];
	struct model_counters truth;

	REQUIRE_ROOT();
	for (int i = 0; i < nr + MODEL_SAMPLERS; i++) {
		const char *spec = i < nr ? "cpu/event=0xc0/u" :
				   i == nr + MODEL_OP ? "ibs_op//" : "ibs_fetch//";
		struct perf_event_attr attr = event_attr(spec, period + 16 * i, PERF_SAMPLE_IP);

		evs[i] = event_open(&attr, 0, -1);
	}
	truth = model_counters(MODEL_THIS_CPU);
	events_run(evs, nr + MODEL_SAMPLERS, work_spin, ops);
	truth = model_counters_since(MODEL_THIS_CPU, &truth);

	/* The kernel drops a sample for user mode if its PMI arrives in another NMI's wake. */
	for (int i = 0; i < nr; i++) {
		EXPECT_TRUE(within(evs[i].nr, ops / evs[i].attr.sample_period, 3));
		EXPECT_TRUE(within(event_count(&evs[i]).value, ops, 0.1));
	}
	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		EXPECT_GT(truth.sampler[i].taken, 40);
		EXPECT_TRUE(within(evs[nr + i].nr, truth.sampler[i].taken, 3));
	}
}

FIXTURE(precise) {};

FIXTURE_VARIANT(precise) {
	__u32 type;
	__u64 config;
	bool counts_ops;
};

FIXTURE_VARIANT_ADD(precise, cycles) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES };
FIXTURE_VARIANT_ADD(precise, r076) { PERF_TYPE_RAW, 0x076 };
FIXTURE_VARIANT_ADD(precise, r0C1) { PERF_TYPE_RAW, 0x0c1, true };

FIXTURE_SETUP(precise) {}
FIXTURE_TEARDOWN(precise) {}

/* Only our driver keeps the statistics, so they show whose samples these are. */
TEST_F(precise, reaches_our_driver)
{
	struct perf_event_attr attr;
	struct model_totals truth;
	struct event ev;
	__u64 taken;

	require_counters(_metadata);
	REQUIRE(!access(DRIVER_STATS, R_OK), DRIVER_STATS);
	attr = event_attr("cpu//p", 4 * quick_period(), PERF_SAMPLE_IP);
	attr.type = variant->type;
	attr.config = variant->config;
	ev = event_open(&attr, 0, -1);

	model_watch(0, (__u64)spin_code.start, (__u64)spin_code.end);
	taken = driver_stats("op", -1).taken;
	events_run(&ev, 1, work_spin, 200 * attr.sample_period);
	truth = model_totals(0);

	EXPECT_GT(ev.nr, 150);
	EXPECT_EQ(driver_stats("op", -1).taken - taken, ev.nr);
	EXPECT_TRUE(within(truth.counted[MODEL_OP],
			   variant->counts_ops ? truth.insns : truth.cycles, 3));
	for_each_sample(&ev)
		ASSERT_TRUE(s->record->misc & PERF_RECORD_MISC_EXACT_IP);
}

TEST_HARNESS_MAIN
