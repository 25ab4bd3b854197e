// SPDX-License-Identifier: GPL-2.0
/* The generation table, against the model ranges in AMD's revision guides. */

#include "fixtures.h"

static const struct quirk_case {
	const char	*name;
	u32		quirk;
	/* Inclusive ranges of 0xFFMM: family and model. */
	u16		ranges[4][2];
} quirk_cases[] = {
	{ "erratum 420", IBS_ERRATUM_420, { { 0x1000, 0x10ff } } },
	{ "erratum 717", IBS_ERRATUM_717, { { 0x1500, 0x150f } } },
	{ "erratum 718", IBS_ERRATUM_718, { { 0x1500, 0x151f } } },
	{ "erratum 719", IBS_ERRATUM_719, { { 0x1510, 0x151f } } },
	{ "erratum 1197", IBS_ERRATUM_1197, { { 0x1900, 0x190f } } },
	{ "erratum 1215", IBS_ERRATUM_1215,
	  { { 0x1730, 0x173f }, { 0x1760, 0x177f }, { 0x1790, 0x179f } } },
	{ "erratum 1238", IBS_ERRATUM_1238, { { 0x1900, 0x190f } } },
	{ "erratum 1293", IBS_ERRATUM_1293, { { 0x1900, 0x190f } } },
	{ "erratum 1347", IBS_ERRATUM_1347, { { 0x1900, 0x190f } } },
	{ "fetch reload", IBS_FETCH_LOADS_ON_EDGE, { { 0x1600, 0x18ff } } },
	{ "LVT assignment", IBS_LVT_UNASSIGNED, { { 0x1000, 0x10ff } } },
	{ "no L2Miss", IBS_SHORT_DATA3, { { 0x1000, 0x152f } } },
	{ "no CacheHitSt", IBS_NO_HIT_STATE,
	  { { 0x1100, 0x14ff }, { 0x1600, 0x16ff }, { 0x1900, 0x190f }, { 0x1920, 0x195f } } },
	{ "fetch status needs PhyAddrValid", IBS_FETCH_NEEDS_PHYS,
	  { { 0x1a50, 0x1a5f }, { 0x1a80, 0x1acf }, { 0x1ad8, 0x1bff } } },
};

KUNIT_ARRAY_PARAM_DESC(quirk, quirk_cases, name);

static void cpus_test_quirk(struct kunit *test)
{
	const struct quirk_case *c = test->param_value;

	for (unsigned int id = 0x1000; id <= 0x1bff; id++) {
		bool got = ibs_cpu_describe(id >> 8, id & 0xff, 0x7).quirks & c->quirk;
		bool listed = false;

		for (unsigned int i = 0; i < ARRAY_SIZE(c->ranges); i++)
			listed |= id >= c->ranges[i][0] && id <= c->ranges[i][1];
		KUNIT_ASSERT_EQ_MSG(test, got, listed, "family and model %#x", id);
	}
}

static const struct layout_case {
	const char		*name;
	struct ibs_test_cpu	cpu;
	unsigned int		fetch_regs;
	unsigned int		op_regs;
	u32			max_op_period;
} layout_cases[] = {
	{ "Family 10h", FAM10H, 3, 7, 0xffff0 },
	{ "Family 16h", FAM16H, 3, 8, 0x7fffff0 },
	{ "Carrizo", CARRIZO, 4, 9, 0x7fffff0 },
	{ "Zen 6", ZEN6, 4, 8, 0x7fffff0 },
};

KUNIT_ARRAY_PARAM_DESC(layout, layout_cases, name);

static void cpus_test_layout(struct kunit *test)
{
	const struct layout_case *c = test->param_value;
	struct ibs_cpu cpu = ibs_test_cpu(c->cpu);

	KUNIT_EXPECT_EQ(test, cpu.regs[IBS_FETCH], GENMASK(c->fetch_regs - 1, 0));
	KUNIT_EXPECT_EQ(test, cpu.regs[IBS_OP], GENMASK(c->op_regs - 1, 0));
	KUNIT_EXPECT_EQ(test, ibs_max_period(&cpu, IBS_FETCH), 0xffff0);
	KUNIT_EXPECT_EQ(test, ibs_max_period(&cpu, IBS_OP), c->max_op_period);
}

static struct kunit_case cpus_tests[] = {
	KUNIT_CASE_PARAM(cpus_test_quirk, quirk_gen_params),
	KUNIT_CASE_PARAM(cpus_test_layout, layout_gen_params),
	{}
};

static struct kunit_suite cpus_suite = {
	.name		= "amd_ibs_cpus",
	.test_cases	= cpus_tests,
};

kunit_test_suite(cpus_suite);
