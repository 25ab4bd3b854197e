// SPDX-License-Identifier: GPL-2.0
/* Every op has the same chance of being sampled, whatever else is going on. */
#include <signal.h>
#include <sys/prctl.h>

#include "common.h"

#define SAMPLES 2000

FIXTURE(bias) {
};

FIXTURE_VARIANT(bias) {
	const char *spec;
	/* The period of another event on the sampler, in eighths of this one's. */
	int other;
	/* Give up the CPU several times in each period. */
	bool slices;
};

FIXTURE_VARIANT_ADD(bias, cycles) { "ibs_op//" };
FIXTURE_VARIANT_ADD(bias, ops) { "ibs_op/cnt_ctl/" };
FIXTURE_VARIANT_ADD(bias, fetch) { "ibs_fetch/rand_en/" };
FIXTURE_VARIANT_ADD(bias, loads) { "ibs_op/cnt_ctl,load_filter/" };
FIXTURE_VARIANT_ADD(bias, pacer) { "ibs_op/cnt_ctl/", 19 };
FIXTURE_VARIANT_ADD(bias, follower) { "ibs_op/cnt_ctl/", 5 };
FIXTURE_VARIANT_ADD(bias, follower_loads) { "ibs_op/cnt_ctl,load_filter/", 5 };
FIXTURE_VARIANT_ADD(bias, sliced_cycles) { "ibs_op//", 0, true };
FIXTURE_VARIANT_ADD(bias, sliced_ops) { "ibs_op/cnt_ctl/", 0, true };
FIXTURE_VARIANT_ADD(bias, sliced_fetch) { "ibs_fetch/rand_en/", 0, true };
FIXTURE_VARIANT_ADD(bias, sliced_follower_loads) { "ibs_op/cnt_ctl,load_filter/", 5, true };

FIXTURE_SETUP(bias)
{
	model_reset();
	pin_to_cpu(-1);
}

FIXTURE_TEARDOWN(bias)
{
	model_reset();
}

/* One round a slice. Slices that were all of one length could alias with the period. */
static void work_in_slices(__u64 ops)
{
	__u64 seed = 1;

	for (__u64 round = 0; round < ops / ROUND_OPS; round++) {
		work_shares(ROUND_OPS);
		work_spin(random_next(&seed) % ROUND_OPS);
		sched_yield();
	}
}

static void work_yields(__u64 ops)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;)
		sched_yield();
}

/* How many samples of @ev each loop deserves. Without the model, only in proportion. */
static void deserved(const struct event *ev, const char *spec, double *samples)
{
	enum model_sampler sampler = strstr(spec, "fetch") ? MODEL_FETCH : MODEL_OP;
	bool loads = strstr(spec, "load_filter");

	for (int i = 0; i < SHARES; i++) {
		struct model_totals totals = model_totals(i);

		if (model_present())
			samples[i] = (double)(loads ? totals.loads : totals.counted[sampler]) /
				     ev->attr.sample_period;
		else
			samples[i] = loads ? share_of_loads[i] : share_of_ops[i];
	}
}

TEST_F(bias, samples_fall_as_the_ops_do)
{
	struct perf_event_attr attr = ATTR(variant->spec, PERF_SAMPLE_IP);
	struct event evs[2];
	__u64 seen[SHARES], ops;
	double due[SHARES];
	size_t nr = 0;

	REQUIRE(model_present() || strstr(variant->spec, "cnt_ctl"), "the model to know shares");
	attr.sample_period *= variant->slices ? 4 : 2;
	evs[nr++] = open_self(attr);
	if (variant->other) {
		attr = ATTR("ibs_op/cnt_ctl/", 0);
		attr.sample_period = evs[0].attr.sample_period * variant->other / 8;
		evs[nr++] = open_self(attr);
	}
	if (variant->slices)
		spawn(work_yields, 0);

	for (int i = 0; i < SHARES; i++)
		model_watch(i, (__u64)share_code[i].start, (__u64)share_code[i].end);
	ops = SAMPLES * evs[0].attr.sample_period / (variant->slices ? 2 : 1);
	events_run(evs, nr, variant->slices ? work_in_slices : work_shares, ops);

	deserved(evs, variant->spec, due);
	for (int i = 0; i < SHARES; i++) {
		seen[i] = samples_in(evs, share_code[i]);
		/* The return from the NMI can take up a tenth of so short a period. */
		if (model_present())
			EXPECT_TRUE(count_within(seen[i], due[i], 10));
	}
	TH_LOG("%llu %llu %llu samples for %.0f %.0f %.0f: chi-square %.1f", seen[0], seen[1],
	       seen[2], due[0], due[1], due[2], chi_square(seen, due, SHARES));
	EXPECT_GT(seen[0] + seen[1] + seen[2], SAMPLES / 20);
	EXPECT_TRUE(chi_square(seen, due, SHARES) < chi_square_limit(SHARES));
}

/* A sampler that always counted to the period would hit one instruction for ever. */
TEST(a_loop_that_divides_the_period_is_sampled_evenly)
{
	static const double even[] = { 1, 1, 1, 1 };
	__u64 ips[ARRAY_SIZE(even)] = {}, seen[ARRAY_SIZE(even)] = {};
	struct event ev = open_self(ATTR("ibs_op/cnt_ctl/", PERF_SAMPLE_IP));

	/* Silicon fuses two of the four. */
	REQUIRE_MODEL();
	run(&ev, work_spin, SAMPLES);
	for_each_sample(&ev) {
		for (size_t i = 0; i < ARRAY_SIZE(ips) && in_range(spin_code, s->ip); i++) {
			ips[i] = ips[i] ?: s->ip;
			seen[i] += ips[i] == s->ip;
			if (ips[i] == s->ip)
				break;
		}
	}
	EXPECT_TRUE(chi_square(seen, even, ARRAY_SIZE(even)) < chi_square_limit(ARRAY_SIZE(even)));
}

#define CHILDREN 150

static void work_in_brief_children(__u64 ops)
{
	for (int i = 0; ops && i < CHILDREN; i++)
		reap(spawn(work_shares, ops / CHILDREN));
}

TEST(children_that_live_less_than_a_period_are_sampled)
{
	struct perf_event_attr attr = ATTR("ibs_op/cnt_ctl/u", PERF_SAMPLE_IP);
	struct event ev;

	attr.inherit = 1;
	attr.sample_period *= 64;
	ev = event_open(&attr, 0, pin_to_cpu(-1));
	run(&ev, work_in_brief_children, CHILDREN / 3);
	EXPECT_TRUE(count_within(samples_in(&ev, share_code[0]),
				 CHILDREN / 3 * share_of_ops[0] / 100, 0));
}

/* Its count is an estimate from samples, and few of these children have one. */
TEST(brief_children_are_not_counted_twice)
{
	struct perf_event_attr attr = ATTR("ibs_op/cnt_ctl/", PERF_SAMPLE_IP);
	int cpu = pin_to_cpu(-1);
	struct event evs[2];

	REQUIRE(may_see_kernel(), "the right to sample the kernel");
	attr.inherit = 1;
	attr.sample_period *= 128;
	evs[0] = event_open(&attr, 0, cpu);
	attr.exclude_guest = 1;
	evs[1] = event_open(&attr, 0, cpu);
	events_run(evs, 2, work_in_brief_children, CHILDREN * attr.sample_period / 16);
	EXPECT_TRUE(within(event_count(&evs[1]).value, event_count(&evs[0]).value, 30));
}

TEST(brief_children_in_frequency_mode_are_sampled_behind_a_faster_event)
{
	struct perf_event_attr attr = ATTR("ibs_op//", PERF_SAMPLE_IP);
	int cpu = pin_to_cpu(-1);
	struct event wide, ev;

	REQUIRE_ROOT();
	attr.sample_period *= 4;
	wide = event_adopt(event_try(&attr, -1, cpu, -1, 0), &attr, 0);
	set_frequency(&attr);
	attr.sample_freq /= 10;
	attr.inherit = 1;
	ev = event_open(&attr, 0, cpu);
	run_for(&ev, work_spin, 20);
	event_enable(&wide);
	events_run(&ev, 1, work_in_brief_children, CHILDREN * ev.samples[ev.nr - 1].period / 5);
	EXPECT_GT(samples_in(&ev, share_code[0]), CHILDREN / 20);
}

TEST_HARNESS_MAIN
