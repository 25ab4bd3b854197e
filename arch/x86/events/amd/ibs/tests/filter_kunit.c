// SPDX-License-Identifier: GPL-2.0
/* From an attribute to a filter, its verdict on a record, and the hardware that it implies. */

#include "fixtures.h"

#define PERIOD		.sample_period = 0x1000

static const struct attr_case {
	const char		*name;
	struct ibs_test_cpu	cpu;
	enum ibs_unit		unit;
	struct perf_event_attr	attr;
	/* The period afterwards, or 0 for -EINVAL. */
	u64			period;
} attr_cases[] = {
	{ "least op period", ZEN2, IBS_OP, { .sample_period = 0x90 }, 0x90 },
	{ "op period too short", ZEN2, IBS_OP, { .sample_period = 0x8f } },
	{ "least fetch period", ZEN2, IBS_FETCH, { .sample_period = 0x10 }, 0x10 },
	{ "no period", ZEN2, IBS_FETCH, {} },
	{ "no frequency", ZEN2, IBS_OP, { .freq = 1 } },
	{ "MaxCnt as period", ZEN2, IBS_OP, { .config = 0x7f0ffff }, 0x7fffff0 },
	{ "MaxCnt too short", ZEN2, IBS_OP, { .config = 8 } },
	{ "MaxCnt too wide", FAM10H, IBS_OP, { .config = 0x100010 } },
	{ "MaxCnt and period", ZEN2, IBS_OP, { PERIOD, .config = 0x100 } },
	{ "MaxCnt and frequency", ZEN2, IBS_OP, { .freq = 1, .config = 0x100 } },
	{ "En", ZEN2, IBS_OP, { PERIOD, .config = AMD_IBS_OP_EN } },
	{ "cnt_ctl", FAM10H, IBS_OP, { PERIOD, .config = BIT(19) }, 0x1000 },
	{ "cnt_ctl without it", FAM10H_B, IBS_OP, { PERIOD, .config = BIT(19) } },
	{ "l3missonly before Zen 4", MILAN, IBS_OP, { PERIOD, .config = BIT(16) } },
	{ "largest ldlat", FAM10H_B, IBS_OP, { PERIOD, .config1 = 4095 }, 0x1000 },
	{ "fetchlat too wide", ZEN6, IBS_FETCH, { PERIOD, .config1 = 2048 } },
	{ "strmst before Zen 6", ZEN5, IBS_OP, { PERIOD, .config1 = STRMST } },
	{ "unknown config2 bit", ZEN6, IBS_OP, { PERIOD, .config2 = 2 } },
	{ "config3", ZEN6, IBS_OP, { PERIOD, .config3 = 1 } },
	{ "load_filter on fetch", ZEN6, IBS_FETCH, { PERIOD, .config2 = LOADS } },
	{ "L2 misses without the bit", FAM10H, IBS_OP, { PERIOD, .config2 = MISSES(2) } },
	{ "IcMiss with erratum 1238", MILAN, IBS_FETCH, { PERIOD, .config2 = MISSES(1) } },
	{ "fetch L3 misses before Zen 4", ZEN2, IBS_FETCH, { PERIOD, .config2 = MISSES(3) } },
};

KUNIT_ARRAY_PARAM_DESC(attr, attr_cases, name);

static void filter_test_attr(struct kunit *test)
{
	const struct attr_case *c = test->param_value;
	struct ibs_cpu cpu = ibs_test_cpu(c->cpu);
	struct perf_event_attr attr = c->attr;
	struct ibs_filter filter;

	KUNIT_ASSERT_EQ(test, ibs_attr_parse(&cpu, c->unit, &attr, &filter),
			c->period ? 0 : -EINVAL);
	if (!c->period)
		return;

	/* A child parses the attribute as its parent left it. */
	KUNIT_EXPECT_EQ(test, ibs_attr_parse(&cpu, c->unit, &attr, &filter), 0);
	KUNIT_EXPECT_EQ(test, attr.sample_period, c->period);
}

static struct ibs_filter make_filter(struct kunit *test, const struct ibs_cpu *cpu,
				     enum ibs_unit unit, struct perf_event_attr attr)
{
	struct ibs_filter filter;

	attr.sample_period = 0x1000;
	KUNIT_ASSERT_EQ(test, ibs_attr_parse(cpu, unit, &attr, &filter), 0);
	return filter;
}

#define OP(data, data2, data3)	.unit = IBS_OP, { 0, 0, data, data2, data3 }
#define FETCH(ctl)		.unit = IBS_FETCH, { ctl }

static const struct match_case {
	const char		*name;
	bool			match;
	struct ibs_test_cpu	cpu;
	u64			config1;
	u64			config2;
	enum ibs_unit		unit;
	u64			regs[AMD_IBS_OP_NR_REGS];
} match_cases[] = {
	{ "load", true, ZEN2, 0, LOADS, OP(0, 0, LOAD) },
	{ "store is no load", false, ZEN2, 0, LOADS, OP(0, 0, STORE) },
	{ "kinds widen", true, ZEN2, 0, LOADS | BRANCHES, OP(D(BRANCH), 0, 0) },
	{ "others narrow", false, ZEN2, 0, LOADS | TLB_MISSES, OP(0, 0, STORE | D3(L1_TLB_MISS)) },
	{ "mispredict", true, ZEN2, 0, MISPREDICTS, OP(D(BRANCH) | D(MISP), 0, 0) },
	{ "stale mispredict", false, ZEN2, 0, MISPREDICTS, OP(D(MISP), 0, 0) },
	{ "ldlat at N", true, ZEN2, LDLAT(30), 0, OP(0, 0, LOAD | D3(DC_MISS) | LATENCY(30)) },
	{ "ldlat below N", false, ZEN2, LDLAT(30), 0, OP(0, 0, LOAD | D3(DC_MISS) | LATENCY(29)) },
	{ "stale latency of a hit", false, ZEN2, LDLAT(30), 0, OP(0, 0, LOAD | LATENCY(99)) },
	{ "store latency", false, ZEN2, LDLAT(30), 0, OP(0, 0, STORE | PAST_L2 | LATENCY(99)) },
	{ "min_latency at N", true, ZEN2, MIN_LATENCY(9), 0, OP(9 << 16, 0, 0) },
	{ "min_latency below N", false, ZEN2, MIN_LATENCY(9), 0, OP(8 << 16 | 99, 0, 0) },
	{ "uncached is no miss", false, ZEN2, 0, MISSES(1), OP(0, 7, LOAD | PAST_L2 | D3(UC)) },
	{ "store past L2", true, ZEN2, 0, MISSES(2), OP(0, 0, STORE | PAST_L2) },
	{ "erratum 1293", false, MILAN, 0, MISSES(2), OP(0, 3, LOAD | PAST_L2 | D3(MAB_HIT)) },
	{ "DRAM", true, FAM10H, 0, MISSES(3), OP(0, 3, LOAD | D3(DC_MISS)) },
	{ "may be the L3", false, ZEN2, 0, MISSES(3), OP(0, 2, LOAD | PAST_L2) },
	{ "another CCX", true, ZEN4, 0, MISSES(3), OP(0, 2, LOAD | PAST_L2) },
	{ "stale source of an L2 hit", false, ZEN4, 0, MISSES(3), OP(0, 3, LOAD | D3(DC_MISS)) },
	{ "bogus physical address", false, ZEN4, 0, WITH_PHYS, OP(0, 0, LOAD & ~D3(LIN_VALID)) },
	{ "streaming store", true, ZEN6, STRMST, 0, OP(0, BIT(8), STORE) },
	{ "stale streaming bit", false, ZEN6, STRMST, 0, OP(0, BIT(8), LOAD) },
	{ "fetchlat at N", true, ZEN2, LDLAT(7), 0, FETCH(LATENCY(7)) },
	{ "undefined fetch latency", false, ZEN6, LDLAT(7), 0, FETCH(LATENCY(7)) },
	{ "fetch past L2", true, ZEN2, 0, MISSES(2), FETCH(FETCHED | F(IC_MISS) | F(L2_MISS)) },
	{ "aborted fetch", false, ZEN2, 0, MISSES(2),
	  FETCH(F(PHYS_VALID) | F(IC_MISS) | F(L2_MISS)) },
};

KUNIT_ARRAY_PARAM_DESC(match, match_cases, name);

static void filter_test_match(struct kunit *test)
{
	const struct match_case *c = test->param_value;
	struct perf_event_attr attr = { .config1 = c->config1, .config2 = c->config2 };
	struct ibs_cpu cpu = ibs_test_cpu(c->cpu);
	struct ibs_filter filter = make_filter(test, &cpu, c->unit, attr);
	u64 regs[AMD_IBS_OP_NR_REGS];

	/* The registers that the filter did not ask for are not read. */
	for (unsigned int pos = 0; pos < ARRAY_SIZE(regs); pos++)
		regs[pos] = filter.regs & BIT(pos) ? c->regs[pos] : ~c->regs[pos];
	regs[0] = c->regs[0];

	KUNIT_EXPECT_EQ(test, ibs_filter_match(&filter, &cpu, c->unit, regs), c->match);
}

static const struct setup_case {
	const char		*name;
	struct ibs_test_cpu	cpu;
	enum ibs_unit		unit;
	struct perf_event_attr	attr;
	struct ibs_setup	setup;
} setup_cases[] = {
	{ "ldlat 128 keeps 128", ZEN5, IBS_OP, { .config1 = 128 } },
	{ "ldlat 129", ZEN5, IBS_OP, { .config1 = 129 }, { .latency = 1 } },
	{ "largest ldlat", ZEN5, IBS_OP, { .config1 = 4095 }, { .latency = 16 } },
	{ "ldlat on Zen 4", ZEN4, IBS_OP, { .config1 = 512 } },
	{ "largest fetchlat", ZEN6, IBS_FETCH, { .config1 = 2047 }, { .latency = 15 } },
	{ "L3 misses", ZEN4, IBS_OP, { .config2 = MISSES(3) }, { .ctl = BIT(16) } },
	{ "L3 misses on Zen 2", ZEN2, IBS_OP, { .config2 = MISSES(3) } },
	{ "a guest's kernel may be low", ZEN6, IBS_OP, { .exclude_user = 1 } },
#ifdef CONFIG_X86_64
	{ "user ops", ZEN6, IBS_OP, { .exclude_kernel = 1 }, { .ctl2 = BIT(2) } },
	{ "user fetches", ZEN6, IBS_FETCH, { .exclude_kernel = 1 }, { .ctl2 = BIT(5) } },
	{ "host kernel ops", ZEN6, IBS_OP, { .exclude_user = 1, .exclude_guest = 1 },
	  { .ctl2 = BIT(1) } },
#endif
};

KUNIT_ARRAY_PARAM_DESC(setup, setup_cases, name);

static void filter_test_setup(struct kunit *test)
{
	const struct setup_case *c = test->param_value;
	struct ibs_cpu cpu = ibs_test_cpu(c->cpu);
	struct ibs_filter filter = make_filter(test, &cpu, c->unit, c->attr);
	struct ibs_setup setup = ibs_filter_setup(&filter, &cpu, c->unit), none = {};

	KUNIT_EXPECT_TRUE(test, ibs_setup_equal(&setup, &c->setup));

	/* Beside an event that wants everything, hardware must drop nothing. */
	ibs_setup_merge(&setup, &none);
	KUNIT_EXPECT_TRUE(test, ibs_setup_equal(&setup, &none));
}

static struct kunit_case filter_tests[] = {
	KUNIT_CASE_PARAM(filter_test_attr, attr_gen_params),
	KUNIT_CASE_PARAM(filter_test_match, match_gen_params),
	KUNIT_CASE_PARAM(filter_test_setup, setup_gen_params),
	{}
};

static struct kunit_suite filter_suite = {
	.name		= "amd_ibs_filter",
	.test_cases	= filter_tests,
};

kunit_test_suite(filter_suite);
