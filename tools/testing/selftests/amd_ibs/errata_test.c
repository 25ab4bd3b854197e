// SPDX-License-Identifier: GPL-2.0
/* Each test fails if the driver's workaround for its erratum is taken out. */
#include <linux/amd_ibs.h>

#include "audited.h"
#include "lib/truth.h"

#define REQUIRE_TRAIT(trait)	REQUIRE(model_info().traits & (trait), "a CPU with " #trait)
#define REQUIRE_SAMPLER(which)	REQUIRE(variant->id == (which), #which)

/* A run's samples, and what really happened in each. */
struct run {
	struct event ev;
	const struct model_sample **truths;
};

static struct model_sample truth_of(const struct run *run, const struct sample *s)
{
	return *run->truths[s - run->ev.samples];
}

static struct run record(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
			 const char *spec, __u64 sample_type, truth_test wanted)
{
	struct perf_event_attr attr = event_attr(spec, 0x400, PERF_SAMPLE_IP | sample_type);
	enum model_sampler id = attr.type == pmu_type("ibs_op") ? MODEL_OP : MODEL_FETCH;
	struct run run = { event_open(&attr, 0, -1) };
	struct truth truth;

	truth_start();
	events_run(&run.ev, 1, id == MODEL_OP ? work_mixed : work_cold_code, 1000000);
	ASSERT_TRUE(settle(self, NULL, 0));
	truth = truth_stop(id);
	run.truths = truth_match(&truth, &run.ev, wanted, 0);
	ASSERT_NE(run.truths, NULL);
	ASSERT_GT(run.ev.nr, 20);
	return run;
}

TEST_F(sampler, erratum_420_endless_interrupt)
{
	struct event ev;

	REQUIRE_TRAIT(MODEL_ERRATUM_420);
	ev = event_open(&self->attr, 0, -1);
	for (int i = 0; i < 50; i++)
		events_run(&ev, 1, work_spin, 1000 * i);
	work_spin(100000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GT(ev.nr, 20);
	EXPECT_LE(self->audit.hw.nmis, self->truth->taken);
}

TEST_F(sampler, erratum_718_sticky_tlb_bits)
{
	unsigned int hits = 0, misses = 0;
	struct run run;

	REQUIRE_TRAIT(MODEL_ERRATUM_718);
	REQUIRE_SAMPLER(MODEL_OP);
	run = record(_metadata, self, variant->spec, PERF_SAMPLE_RAW, NULL);
	for_each_sample(&run.ev) {
		struct model_sample truth = truth_of(&run, s);
		bool miss = truth.flags & MODEL_L2_TLB_MISS;

		if (!truth.level)
			continue;
		ASSERT_EQ(!!(s->raw[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_L2_TLB_MISS), miss);
		misses += miss;
		hits += !miss;
	}
	EXPECT_GT(misses, 10);
	EXPECT_GT(hits, 10);
}

TEST_F(sampler, erratum_719_start_count_ignored)
{
	struct event ev;

	REQUIRE_TRAIT(MODEL_ERRATUM_719);
	REQUIRE_SAMPLER(MODEL_FETCH);
	ev = event_open(&self->attr, 0, -1);
	/* Each run is a third of the period, so a sample needs the count carried over. */
	for (int i = 0; i < 300; i++)
		events_run(&ev, 1, work_spin, variant->period);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_TRUE(count_within(ev.nr, self->truth->counted / variant->period, 5));
}

/* Go idle, with the erratum striking at every other halt. */
static void doze(void)
{
	model_set(MODEL_KNOB_ERRATUM_RATE, MODEL_ALWAYS / 2);
	for (int i = 0; i < 100; i++) {
		usleep(1000);
		work_spin(20000);
	}
}

TEST_F(sampler, erratum_1197_zero_fetch_address)
{
	struct event ev;

	REQUIRE_TRAIT(MODEL_ERRATUM_1197);
	REQUIRE_SAMPLER(MODEL_FETCH);
	ev = event_start(&self->attr, -1, self->cpu);
	doze();
	ASSERT_TRUE(settle(self, &ev, 1));

	EXPECT_GT(self->truth->errata, 20);
	EXPECT_GT(ev.nr, 20);
	EXPECT_EQ(accounted(&ev) + self->truth->errata, self->stats->taken);
	for_each_sample(&ev)
		ASSERT_NE(s->ip, 0);
}

TEST_F(sampler, erratum_1215_nmi_without_a_sample)
{
	struct event ev;

	REQUIRE_TRAIT(MODEL_ERRATUM_1215);
	ev = event_start(&self->attr, -1, self->cpu);
	doze();
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GT(self->truth->errata, 20);
	EXPECT_GT(ev.nr, 20);
}

TEST_F(sampler, erratum_1238_unreliable_icache_miss)
{
	struct run run;

	REQUIRE_TRAIT(MODEL_ERRATUM_1238);
	REQUIRE_SAMPLER(MODEL_FETCH);
	run = record(_metadata, self, variant->spec, PERF_SAMPLE_DATA_SRC, NULL);
	for_each_sample(&run.ev)
		if (s->data_src.mem_lvl_num == PERF_MEM_LVLNUM_L1 &&
		    s->data_src.mem_lvl & PERF_MEM_LVL_HIT)
			ASSERT_EQ(truth_of(&run, s).level, MODEL_LEVEL_L1);
}

TEST_F(sampler, erratum_1293_unreliable_data_source)
{
	unsigned int spoiled = 0;
	struct run run;

	REQUIRE_TRAIT(MODEL_ERRATUM_1293);
	REQUIRE_SAMPLER(MODEL_OP);
	model_set(MODEL_KNOB_NO_MAB_RATE, MODEL_ALWAYS / 2);
	run = record(_metadata, self, variant->spec, PERF_SAMPLE_DATA_SRC, NULL);
	for_each_sample(&run.ev) {
		struct model_sample truth = truth_of(&run, s);

		if (!(truth.flags & MODEL_SPOILED) || truth.level == MODEL_LEVEL_L1)
			continue;
		/* That it missed L1, or joined an earlier miss, is all there is to know. */
		spoiled++;
		if (s->data_src.mem_lvl & PERF_MEM_LVL_HIT)
			ASSERT_TRUE(s->data_src.mem_lvl_num == PERF_MEM_LVLNUM_LFB);
		ASSERT_FALSE(!!s->data_src.mem_remote);
	}
	EXPECT_GT(spoiled, 50);
}

static bool is_slow(const struct model_sample *m, __u64 unused)
{
	return m->latency >= 256 && m->level != MODEL_LEVEL_IO;
}

TEST_F(sampler, erratum_1606_leaky_latency_filter)
{
	REQUIRE_TRAIT(MODEL_ERRATUM_1606);
	REQUIRE_SAMPLER(MODEL_OP);
	record(_metadata, self, "ibs_op/ldlat=256/", 0, is_slow);
}

TEST_F(sampler, fetch_count_loads_on_an_edge)
{
	struct event ev;

	REQUIRE_TRAIT(MODEL_FETCH_REARM);
	REQUIRE_SAMPLER(MODEL_FETCH);
	ev = event_start(&self->attr, 0, -1);
	work_spin(2000000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_TRUE(within(ev.nr, self->truth->counted / variant->period, 5));
}

TEST_HARNESS_MAIN
