// SPDX-License-Identifier: GPL-2.0
/* Records as perf's data source and weight, and with their secrets removed. */

#include <linux/prandom.h>

#include "../decode.h"
#include "fixtures.h"

#define LVL(name)	PERF_MEM_LVL_##name
#define HIT(name, num)	.mem_lvl = LVL(name) | LVL(HIT), .mem_lvl_num = PERF_MEM_LVLNUM_##num
#define MISS(name)	.mem_lvl = LVL(name) | LVL(MISS), .mem_lvl_num = PERF_MEM_LVLNUM_NA
#define NOWHERE		.mem_lvl = LVL(NA), .mem_lvl_num = PERF_MEM_LVLNUM_NA
#define HOPS(n)		.mem_remote = 1, .mem_hops = PERF_MEM_HOPS_##n
#define IS(op)		.mem_op = PERF_MEM_OP_##op
#define HITM		.mem_snoop = PERF_MEM_SNOOP_HITM
#define TLB(a, b)	.mem_dtlb = PERF_MEM_TLB_##a | PERF_MEM_TLB_##b
#define REMOTE		AMD_IBS_DATA2_RMT_NODE

#define OP(data2, data3)	.unit = IBS_OP, { 0, 0, 0, data2, data3 }
#define FETCH(ctl)		.unit = IBS_FETCH, { ctl }

/* Where @want leaves them out: a load, an L1 TLB hit, and no snoop or lock. */
static const struct source_case {
	const char		*name;
	struct ibs_test_cpu	cpu;
	enum ibs_unit		unit;
	u64			regs[IBS_MAX_REGS];
	union perf_mem_data_src	want;
} source_cases[] = {
	{ "no access", ZEN2, OP(3, PAST_L2), { IS(NA), NOWHERE, TLB(NA, NA) } },
	{ "L1, stale source", ZEN2, OP(2, LOAD | D3(L2_MISS)), { HIT(L1, L1) } },
	{ "L2", ZEN2, OP(3, LOAD | D3(DC_MISS)), { HIT(L2, L2) } },
	{ "no L2 without the bit", FAM10H, OP(0, LOAD | D3(DC_MISS)), { MISS(L1) } },
	{ "DRAM without the bit", FAM10H, OP(3, LOAD | D3(DC_MISS)), { HIT(LOC_RAM, RAM) } },
	{ "remote DRAM", ZEN2, OP(3 | REMOTE, LOAD | PAST_L2), { HIT(REM_RAM1, RAM), HOPS(1) } },
	{ "reserved RmtNode", FAM16H, OP(3 | REMOTE, LOAD | PAST_L2), { HIT(LOC_RAM, RAM) } },
	{ "modified line", ZEN4, OP(1, LOAD | PAST_L2), { HIT(L3, L3), HITM } },
	{ "owned line", ZEN4, OP(1 | BIT(5), LOAD | PAST_L2), { HIT(L3, L3) } },
	{ "far CCX", ZEN4, OP(5, LOAD | PAST_L2), { HIT(REM_CCE2, ANY_CACHE), HOPS(1), HITM } },
	{ "no line state on Zen 3", MILAN, OP(2, LOAD | PAST_L2),
	  { .mem_lvl = LVL(L3) | LVL(REM_CCE1) | LVL(HIT), .mem_hops = PERF_MEM_HOPS_0,
	    .mem_lvl_num = PERF_MEM_LVLNUM_ANY_CACHE } },
	{ "CXL", ZEN4, OP(BIT(6), LOAD | PAST_L2), { .mem_lvl_num = PERF_MEM_LVLNUM_CXL } },
	{ "store has no source", ZEN4, OP(3, STORE | PAST_L2), { IS(STORE), NOWHERE } },
	{ "erratum 1293", MILAN, OP(3, LOAD | D3(DC_MISS) | D3(MAB_HIT)), { HIT(LFB, LFB) } },
	{ "prefetch", MILAN, OP(3, LOAD | PAST_L2 | D3(SW_PREFETCH)), { IS(PFETCH), NOWHERE } },
	{ "uncached", ZEN2, OP(3, LOAD | D3(UC)), { HIT(UNC, UNC) } },
	{ "MMIO", ZEN2, OP(7, LOAD | D3(UC)), { HIT(IO, IO) } },
	{ "locked add", ZEN2, OP(0, LOAD | STORE | D3(LOCKED)),
	  { .mem_op = PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE, HIT(L1, L1),
	    .mem_lock = PERF_MEM_LOCK_LOCKED } },
	{ "page walk", ZEN2, OP(0, LOAD | D3(L1_TLB_MISS) | D3(L2_TLB_MISS)),
	  { HIT(L1, L1), TLB(L2, MISS) } },
	{ "TLB bits undefined", ZEN5, OP(0, D3(LOAD) | D3(LIN_VALID) | D3(L1_TLB_MISS)),
	  { HIT(L1, L1), TLB(NA, NA) } },
	{ "fetch hit", ZEN2, FETCH(FETCHED | F(L1_TLB_MISS)),
	  { IS(EXEC), HIT(L1, L1), TLB(L2, HIT) } },
	{ "fetch killed", ZEN2, FETCH(F(IC_MISS)), { IS(EXEC), NOWHERE, TLB(NA, NA) } },
	{ "erratum 1238", MILAN, FETCH(FETCHED | F(IC_MISS)), { IS(EXEC), NOWHERE } },
	{ "fetch, old CPU", FAM10H, FETCH(FETCHED | F(IC_MISS)), { IS(EXEC), MISS(L1) } },
	{ "fetch from L3", ZEN4, FETCH(FETCHED | F(IC_MISS) | F(L2_MISS)),
	  { IS(EXEC), HIT(L3, L3) } },
};

KUNIT_ARRAY_PARAM_DESC(source, source_cases, name);

static void decode_test_source(struct kunit *test)
{
	const struct source_case *c = test->param_value;
	struct ibs_cpu cpu = ibs_test_cpu(c->cpu);
	union perf_mem_data_src want = c->want;

	if (!want.mem_op)
		want.mem_op = PERF_MEM_OP_LOAD;
	if (!want.mem_dtlb)
		want.mem_dtlb = PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT;
	if (!want.mem_snoop)
		want.mem_snoop = PERF_MEM_SNOOP_NA;
	if (!want.mem_lock)
		want.mem_lock = PERF_MEM_LOCK_NA;

	KUNIT_EXPECT_EQ(test, ibs_data_src(&cpu, c->unit, c->regs), want.val);
}

static void decode_test_weight(struct kunit *test)
{
	struct ibs_cpu cpu = ibs_test_cpu((struct ibs_test_cpu)ZEN2);
	u64 miss[IBS_MAX_REGS] = { 0, 0, 113 << 16, 0, LOAD | D3(DC_MISS) | LATENCY(104) };
	u64 store[IBS_MAX_REGS] = { 0, 0, 39 << 16, 0, STORE | D3(DC_MISS) | LATENCY(1611) };
	u64 fetch[IBS_MAX_REGS] = { FETCHED | LATENCY(199) };

	KUNIT_EXPECT_EQ(test, ibs_weight(&cpu, IBS_OP, miss, PERF_SAMPLE_WEIGHT), 104);
	KUNIT_EXPECT_EQ(test, ibs_weight(&cpu, IBS_OP, miss, PERF_SAMPLE_WEIGHT_STRUCT),
			113ULL << 32 | 104);
	KUNIT_EXPECT_EQ(test, ibs_weight(&cpu, IBS_OP, store, PERF_SAMPLE_WEIGHT), 0);
	KUNIT_EXPECT_EQ(test, ibs_weight(&cpu, IBS_OP, store, PERF_SAMPLE_WEIGHT_STRUCT),
			39ULL << 32);
	KUNIT_EXPECT_EQ(test, ibs_weight(&cpu, IBS_FETCH, fetch, PERF_SAMPLE_WEIGHT), 199);
}

/* Whatever a record holds, no secret survives, and a user's own addresses do. */
static void decode_test_redact(struct kunit *test)
{
	struct ibs_cpu cpu = ibs_test_cpu((struct ibs_test_cpu)ZEN4);
	u64 r[IBS_MAX_REGS], out[IBS_MAX_REGS];
	struct rnd_state seed;

	prandom_seed_state(&seed, 1);
	for (unsigned int i = 0; i < 1000; i++) {
		u64 target, source;

		prandom_bytes_state(&seed, r, sizeof(r));
		target = kernel_ip(r[AMD_IBS_OP_BRTARGET]) ? 0 : r[AMD_IBS_OP_BRTARGET];
		source = ibs_data_src(&cpu, IBS_OP, r);

		ibs_redact(&cpu, IBS_OP, r, IBS_HIDE_KERNEL, out);
		KUNIT_ASSERT_EQ(test, out[AMD_IBS_OP_BRTARGET], target);
		KUNIT_ASSERT_EQ(test, out[AMD_IBS_OP_PHYSADDR], r[AMD_IBS_OP_PHYSADDR]);
		KUNIT_ASSERT_EQ(test, ibs_has_secret(r, IBS_HIDE_KERNEL), !target);

		ibs_redact(&cpu, IBS_OP, r, IBS_HIDE_PRIVILEGED, out);
		KUNIT_ASSERT_EQ(test, out[AMD_IBS_OP_PHYSADDR], 0);
		KUNIT_ASSERT_EQ(test, ibs_data_src(&cpu, IBS_OP, out), source);
		KUNIT_ASSERT_EQ(test, AMD_IBS_FIELD(D3(MISS_LAT), out[AMD_IBS_OP_DATA3]),
				ibs_op_miss_latency(r));

		ibs_redact(&cpu, IBS_FETCH, r, IBS_HIDE_PRIVILEGED, out);
		KUNIT_ASSERT_EQ(test, out[AMD_IBS_FETCH_PHYSADDR], 0);
	}
}

static struct kunit_case decode_tests[] = {
	KUNIT_CASE_PARAM(decode_test_source, source_gen_params),
	KUNIT_CASE(decode_test_weight),
	KUNIT_CASE(decode_test_redact),
	{}
};

static struct kunit_suite decode_suite = {
	.name		= "amd_ibs_decode",
	.test_cases	= decode_tests,
};

kunit_test_suite(decode_suite);
