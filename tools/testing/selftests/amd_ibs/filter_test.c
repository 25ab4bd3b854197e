// SPDX-License-Identifier: GPL-2.0
/* Filters and thresholds keep exactly the samples that match. */
#include "common.h"

static struct model_info cpu;

static bool any_of(const struct model_sample *m, __u64 flags)
{
	return m->flags & flags;
}

static bool missed(const struct model_sample *m, __u64 levels)
{
	if (m->level <= levels || m->level == MODEL_LEVEL_IO)
		return false;
	if (levels == 1 || m->sampler == MODEL_FETCH)
		return true;
	if ((cpu.traits & MODEL_ERRATUM_1293) && any_of(m, MODEL_PREFETCH | MODEL_NO_MAB))
		return false;
	/* Only a load says where beyond the L2 it ended. */
	return levels == 2 || any_of(m, MODEL_LOAD);
}

static bool load_missed(const struct model_sample *m, __u64 levels)
{
	return any_of(m, MODEL_LOAD) && missed(m, levels);
}

static bool waited(const struct model_sample *m, __u64 cycles)
{
	return m->latency >= cycles && m->level != MODEL_LEVEL_IO;
}

static bool retired_after(const struct model_sample *m, __u64 cycles)
{
	return m->tag_to_retire >= cycles;
}

static bool has_register(const struct model_sample *m, __u64 reg)
{
	return m->defined & BIT_ULL(reg);
}

static bool tlb_missed(const struct model_sample *m, __u64 unused)
{
	bool known = m->sampler == MODEL_FETCH ? has_register(m, MODEL_FETCH_PHYS) :
		     has_register(m, cpu.caps & AMD_IBS_CAP_DTLB_PGSIZE ? MODEL_OP_PHYS :
									  MODEL_OP_LIN);

	return known && any_of(m, MODEL_L1_TLB_MISS);
}

struct filter {
	const char *spec;
	truth_test wanted;
	__u64 arg;
};

static const struct filter op_filters[] = {
	{ "ibs_op/load_filter/", any_of, MODEL_LOAD },
	{ "ibs_op/store_filter/", any_of, MODEL_STORE },
	{ "ibs_op/branch_filter/", any_of, MODEL_BRANCH },
	{ "ibs_op/mem-ops/", any_of, MEMORY_OP },
	{ "ibs_op/store_filter,branch_filter/", any_of, MODEL_STORE | MODEL_BRANCH },
	{ "ibs_op/mispredict_filter/", any_of, MODEL_MISPREDICTED },
	{ "ibs_op/strmst/", any_of, MODEL_STREAMING },
	{ "ibs_op/miss_filter=1/", missed, 1 },
	{ "ibs_op/miss_filter=2/", missed, 2 },
	{ "ibs_op/load_filter,miss_filter=3/", load_missed, 3 },
	{ "ibs_op/load_filter,l3missonly/", load_missed, 3 },
	{ "ibs_op/tlb_miss_filter/", tlb_missed },
	{ "ibs_op/load_filter,miss_filter=1/", load_missed, 1 },
	{ "ibs_op/phys_addr_filter/", has_register, MODEL_OP_PHYS },
	{ "ibs_op/ldlat=1/", waited, 1 },
	{ "ibs_op/ldlat=17/", waited, 17 },
	{ "ibs_op/ldlat=128/", waited, 128 },
	{ "ibs_op/ldlat=257/", waited, 257 },
	{ "ibs_op/min_latency=12/", retired_after, 12 },
	{ "ibs_op/min_latency=200/", retired_after, 200 },
	{}
};

static const struct filter fetch_filters[] = {
	{ "ibs_fetch/miss_filter=1/", missed, 1 },
	{ "ibs_fetch/miss_filter=2/", missed, 2 },
	{ "ibs_fetch/miss_filter=3/", missed, 3 },
	{ "ibs_fetch/l3missonly/", missed, 3 },
	{ "ibs_fetch/tlb_miss_filter/", tlb_missed },
	{ "ibs_fetch/phys_addr_filter/", has_register, MODEL_FETCH_PHYS },
	{ "ibs_fetch/fetchlat=20/", waited, 20 },
	{ "ibs_fetch/fetchlat=256/", waited, 256 },
	{}
};

/* Does the CPU's record have the data that @spec filters on? */
static bool can_tell(const char *spec)
{
	bool fetch = strstr(spec, "fetch");

	if (strstr(spec, "miss_filter=1"))
		return !fetch || !(cpu.traits & MODEL_ERRATUM_1238);
	if (strstr(spec, "miss_filter=2"))
		return cpu.traits & (fetch ? MODEL_FETCH_L2_MISS : MODEL_RICH_OP_DATA);
	if (strstr(spec, "miss_filter=3"))
		return !fetch || (cpu.caps & AMD_IBS_CAP_ZEN4);
	return event_supported(spec);
}

FIXTURE(filter) {
};

FIXTURE_VARIANT(filter) {
	const char *unfiltered;
	enum model_sampler sampler;
	const struct filter *filters;
	void (*work)(__u64 ops);
};

FIXTURE_VARIANT_ADD(filter, op) { "ibs_op//u", MODEL_OP, op_filters, work_mixed };
FIXTURE_VARIANT_ADD(filter, fetch) { "ibs_fetch//u", MODEL_FETCH, fetch_filters, work_cold_code };

/* Stale fields would match most filters. */
FIXTURE_SETUP(filter)
{
	REQUIRE_MODEL();
	REQUIRE_EVENT(variant->unfiltered);
	cpu = model_info();
	model_set(MODEL_KNOB_STALE_MARKER, 1);
	if (variant->sampler == MODEL_OP) {
		model_set(MODEL_KNOB_ADDR_INVALID_RATE, MODEL_ALWAYS / 8);
		model_set(MODEL_KNOB_NO_MAB_RATE, MODEL_ALWAYS / 8);
	}
}

FIXTURE_TEARDOWN(filter)
{
	model_reset();
}

static struct perf_event_attr user_attr(struct __test_metadata *_metadata, const char *spec)
{
	struct perf_event_attr attr = ATTR(spec, PERF_SAMPLE_IP);

	attr.exclude_kernel = 1;
	return attr;
}

static void expect_match(struct __test_metadata *_metadata, const struct truth *truth,
			 const struct event *ev, const struct filter *f)
{
	EXPECT_NE(NULL, truth_match(truth, ev, f->wanted, f->arg))
		TH_LOG("for %s", f->spec);
	EXPECT_GT(ev->nr, 0)
		TH_LOG("for %s", f->spec);
	EXPECT_EQ(ev->nr * ev->attr.sample_period, event_count(ev).value)
		TH_LOG("for %s", f->spec);
}

TEST_F(filter, what_the_cpu_cannot_tell_is_refused)
{
	for (const struct filter *f = variant->filters; f->spec; f++) {
		struct perf_event_attr attr;

		if (!event_supported(f->spec))
			continue;
		attr = user_attr(_metadata, f->spec);
		EXPECT_EQ(can_tell(f->spec) ? 0 : EINVAL, event_errno(&attr))
			TH_LOG("for %s", f->spec);
	}
}

/* Alone, an event reads no more registers than it must, and may use hardware filters. */
TEST_F(filter, alone)
{
	for (const struct filter *f = variant->filters; f->spec; f++) {
		struct truth truth;
		struct event ev;

		if (!can_tell(f->spec))
			continue;
		ev = open_self(user_attr(_metadata, f->spec));
		truth_start();
		run(&ev, variant->work, 250);
		truth = truth_stop(variant->sampler);
		expect_match(_metadata, &truth, &ev, f);
		event_close(&ev);
		free(truth.samples);
	}
}

TEST_F(filter, together)
{
	for (const struct filter *f = variant->filters; f->spec;) {
		const struct filter *members[MAX_SHARERS];
		struct event evs[MAX_SHARERS];
		struct truth truth;
		int nr = 0;

		evs[nr++] = open_self(ATTR(variant->unfiltered, PERF_SAMPLE_IP));

		for (; f->spec && nr < MAX_SHARERS; f++) {
			if (!can_tell(f->spec))
				continue;
			members[nr] = f;
			evs[nr++] = open_member(user_attr(_metadata, f->spec), evs);
		}
		truth_start();
		run_group(evs, nr, variant->work, 1000);
		truth = truth_stop(variant->sampler);

		EXPECT_NE(NULL, truth_match(&truth, evs, NULL, 0));
		while (--nr) {
			expect_match(_metadata, &truth, &evs[nr], members[nr]);
			event_close(&evs[nr]);
		}
		event_close(evs);
	}
}

FIXTURE(hardware) {
};

FIXTURE_VARIANT(hardware) {
	__u32 cap;
	enum model_sampler sampler;
	/* The hardware can help with @strict, and also with @loose; not with @other. */
	const char *strict, *loose, *other;
};

FIXTURE_VARIANT_ADD(hardware, l3_miss) {
	AMD_IBS_CAP_ZEN4, MODEL_OP,
	"ibs_op/l3missonly/", "ibs_op/miss_filter=3/", "ibs_op/miss_filter=2/",
};

FIXTURE_VARIANT_ADD(hardware, fetch_l3_miss) {
	AMD_IBS_CAP_ZEN4, MODEL_FETCH,
	"ibs_fetch/l3missonly/", "ibs_fetch/miss_filter=3/", "ibs_fetch/miss_filter=2/",
};

FIXTURE_VARIANT_ADD(hardware, ldlat) {
	AMD_IBS_CAP_LDLAT, MODEL_OP,
	"ibs_op/ldlat=385/", "ibs_op/ldlat=129/", "ibs_op/ldlat=128/",
};

FIXTURE_VARIANT_ADD(hardware, fetchlat) {
	AMD_IBS_CAP_FETCHLAT, MODEL_FETCH,
	"ibs_fetch/fetchlat=385/", "ibs_fetch/fetchlat=129/", "ibs_fetch/fetchlat=30/",
};

FIXTURE_VARIANT_ADD(hardware, strmst) {
	AMD_IBS_CAP_STRMST, MODEL_OP,
	"ibs_op/strmst/", "ibs_op/strmst,store_filter/", "ibs_op/store_filter/",
};

FIXTURE_SETUP(hardware)
{
	REQUIRE_MODEL();
	REQUIRE(has_cap(variant->cap), "this hardware filter");
}

FIXTURE_TEARDOWN(hardware)
{
}

/* Run @first beside @second. Returns the hardware's rejects, and in *@nr @second's samples. */
static __u64 rejected(struct __test_metadata *_metadata, enum model_sampler sampler,
		      const char *first, const char *second, size_t *nr)
{
	void (*work)(__u64 ops) = sampler == MODEL_OP ? work_mixed : work_cold_code;
	struct event evs[2] = { open_self(ATTR(first, PERF_SAMPLE_IP)) };
	struct model_counters then;
	__u64 rejects;

	evs[1] = open_member(ATTR(second, PERF_SAMPLE_IP), evs);
	work(0);
	event_enable(evs);
	then = model_counters(MODEL_ALL_CPUS);
	work(1000 * evs[0].attr.sample_period);
	rejects = model_counters_since(MODEL_ALL_CPUS, &then).sampler[sampler].rejected;
	event_disable(evs);
	*nr = event_drain(&evs[1]);
	event_close(&evs[1]);
	event_close(&evs[0]);
	return rejects;
}

TEST_F(hardware, filters_only_what_every_event_would)
{
	enum model_sampler sampler = variant->sampler;
	/* The privilege filter rejects the odd op of an interrupt. */
	const __u64 few = 50;
	size_t with, without;
	/* With erratum 1606 the load latency filter lets everything through. */
	bool works = variant->cap != AMD_IBS_CAP_LDLAT ||
		     !(model_info().traits & MODEL_ERRATUM_1606);
	__u64 rejects = rejected(_metadata, sampler, variant->strict, variant->loose, &with);

	EXPECT_EQ(works, rejects > few);
	EXPECT_LT(rejected(_metadata, sampler, variant->other, variant->loose, &without), few);
	EXPECT_GT(without, 10);
	EXPECT_TRUE(count_within(with, without, 20));
}

TEST(thresholds_take_any_value)
{
	static const char * const specs[] = {
		"ibs_op/ldlat=4095/", "ibs_op/min_latency=65535/", "ibs_fetch/fetchlat=2047/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(specs) && event_supported(specs[i]); i++) {
		struct event ev = open_self(ATTR(specs[i], PERF_SAMPLE_IP));

		run(&ev, work_spin, 100);
		EXPECT_EQ(0, samples_in(&ev, spin_code));
	}
}

/* Needs no model: the sample itself shows that it matches. */
TEST(loads_only_are_loads)
{
	struct event ev = open_self(ATTR("ibs_op/mem-loads,ldlat=10/", SAMPLE_MEM));

	run(&ev, work_mixed, 1000);
	EXPECT_GT(ev.nr, 10);
	for_each_sample(&ev) {
		ASSERT_TRUE(s->data_src.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_PFETCH));
		ASSERT_GE(s->weight.var1_dw, 10);
	}
}

TEST(the_count_estimates_the_matching_ops)
{
	struct event ev = open_self(ATTR("ibs_op/cnt_ctl,load_filter/u", PERF_SAMPLE_IP));
	double loads = 0;

	/* Of every 800 instructions. */
	for (int i = 0; i < SHARES; i++)
		loads += share_of_loads[i];
	run(&ev, work_shares, 4000);
	EXPECT_TRUE(count_within(event_count(&ev).value / ev.attr.sample_period,
				 4000 * loads / 800, 3));
}

TEST_HARNESS_MAIN
