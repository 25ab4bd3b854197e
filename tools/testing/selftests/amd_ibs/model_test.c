// SPDX-License-Identifier: GPL-2.0
/*
 * The model is as awkward as it claims to be, or the other tests would prove
 * little. These drive its MSRs directly, with its NMIs dropped, and hold on the
 * stock kernel too.
 */
#include <linux/amd_ibs.h>

#include "require.h"
#include "lib/truth.h"

#define FETCH_CTL	(MODEL_MSR_BASE + 0x0)
#define FETCH_LIN	(MODEL_MSR_BASE + 0x1)
#define OP_CTL		(MODEL_MSR_BASE + 0x3)
#define OP_RIP		(MODEL_MSR_BASE + 0x4)
#define OP_LIN		(MODEL_MSR_BASE + 0x8)
#define OP_TARGET	(MODEL_MSR_BASE + 0xb)
#define OP_DATA4	(MODEL_MSR_BASE + 0xd)
#define OP_CTL2		(MODEL_MSR_BASE + 0xe)

/* Every 0x1000 cycles. */
#define OP_ARMED	(AMD_IBS_OP_EN | 0x100)

FIXTURE(model)
{
	struct model_info info;
	struct model_counters before;
};

FIXTURE_SETUP(model)
{
	REQUIRE_MODEL();
	self->info = model_info();
	REQUIRE(self->info.caps, "IBS");
	pin_to_cpu(-1);
	model_set(MODEL_KNOB_DROP_NMIS, -1);
	model_wrmsr(OP_CTL2, 0);
	self->before = model_counters(MODEL_THIS_CPU);
}

FIXTURE_TEARDOWN(model)
{
	model_wrmsr(OP_CTL, AMD_IBS_OP_EN);
	model_wrmsr(OP_CTL, 0);
	model_wrmsr(FETCH_CTL, AMD_IBS_FETCH_EN);
	model_wrmsr(FETCH_CTL, 0);
	work_spin(1000);
	model_reset();
}

static __u64 msr(__u32 number)
{
	__u64 value;

	model_rdmsr(number, &value);
	return value;
}

#define TRUTH(id) model_counters_since(MODEL_THIS_CPU, &self->before).sampler[id]

TEST_F(model, faults)
{
	__u64 caps = self->info.caps, value;

	EXPECT_EQ(model_rdmsr(OP_TARGET, &value), !!(caps & AMD_IBS_CAP_BR_TARGET));
	EXPECT_EQ(model_rdmsr(OP_DATA4, &value), !!(caps & AMD_IBS_CAP_OP_DATA4));
	EXPECT_EQ(model_rdmsr(OP_CTL2, &value), !!(caps & AMD_IBS_CAP_CTL2_DIS));
	EXPECT_EQ(model_wrmsr(OP_CTL, AMD_IBS_OP_CNT_CTL), !!(caps & AMD_IBS_CAP_OP_CNT_CTL));
	EXPECT_EQ(model_wrmsr(OP_CTL, AMD_IBS_OP_L3_MISS_ONLY), !!(caps & AMD_IBS_CAP_ZEN4));
	EXPECT_FALSE(model_wrmsr(OP_CTL, 1 << 27));
	EXPECT_FALSE(model_wrmsr(FETCH_LIN, 0));
	EXPECT_GE(TRUTH(MODEL_OP).violations[MODEL_BAD_MSR], 2);
}

TEST_F(model, one_shot_and_stale)
{
	model_wrmsr(OP_LIN, 0x1234);
	model_wrmsr(OP_CTL, OP_ARMED);
	work_spin(20000);
	EXPECT_TRUE(msr(OP_CTL) & AMD_IBS_OP_VAL);
	EXPECT_TRUE(in_range(spin_code, msr(OP_RIP)));
	EXPECT_EQ(msr(OP_LIN), 0x1234);
	EXPECT_EQ(TRUTH(MODEL_OP).taken, 1);
	EXPECT_TRUE(within(TRUTH(MODEL_OP).counted, 0x1000, 0.1));
}

TEST_F(model, blind_write_erases_a_sample)
{
	model_wrmsr(OP_CTL, OP_ARMED);
	work_spin(20000);
	model_wrmsr(OP_CTL, AMD_IBS_OP_EN);
	EXPECT_EQ(TRUTH(MODEL_OP).erased, 1);
}

TEST_F(model, bad_starts_are_noted)
{
	REQUIRE(self->info.caps & AMD_IBS_CAP_OP_CUR_CNT, "a writable count");
	model_wrmsr(OP_CTL, OP_ARMED | 0x2000ULL << 32);
	work_spin(20000);
	EXPECT_EQ(TRUTH(MODEL_OP).taken, 0);
	EXPECT_EQ(TRUTH(MODEL_OP).violations[MODEL_BAD_START], 1);
	model_wrmsr(OP_CTL, AMD_IBS_OP_EN | 8);
	EXPECT_EQ(TRUTH(MODEL_OP).violations[MODEL_BAD_PERIOD], 1);
}

TEST_F(model, costs_are_exact)
{
	struct model_totals totals;

	model_watch(0, (__u64)spin_code.start, (__u64)spin_code.end);
	work_spin(4 * 999);
	totals = model_totals(0);
	/* A thousand rounds of four, and the return. */
	EXPECT_EQ(totals.insns, 4001);
	EXPECT_EQ(totals.branches, 1001);
	EXPECT_EQ(totals.taken, 1000);
	EXPECT_EQ(totals.mem_ops, 1);
	EXPECT_LT(totals.mispredicts, 30);
}

/* The control: whichever driver this kernel has can sample on the model. */
TEST(a_driver_gets_the_logged_samples)
{
	static const char *const specs[] = { "ibs_fetch//", "ibs_op//" };

	REQUIRE_ROOT();
	REQUIRE_MODEL();
	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		struct perf_event_attr attr;
		struct truth truth;
		struct event ev;

		REQUIRE_EVENT(specs[i]);
		attr = event_attr(specs[i], quick_period(), PERF_SAMPLE_IP);
		ev = event_open(&attr, 0, -1);
		/* The stock driver drops a sample whose NMI comes after the stop. */
		model_set_skid(0, 0);
		truth_start();
		events_run(&ev, 1, work_mixed, 2000000);
		truth = truth_stop(i);
		EXPECT_GT(ev.nr, 100);
		EXPECT_NE(truth_match(&truth, &ev, NULL, 0), NULL);
		event_close(&ev);
	}
}

TEST_HARNESS_MAIN
