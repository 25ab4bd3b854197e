// SPDX-License-Identifier: GPL-2.0
/* Frequency mode behind a filter. */
#include "common.h"

FIXTURE(frequency) {
	struct event ev;
};

FIXTURE_VARIANT(frequency) {
	const char *spec;
	void (*work)(__u64 ops);
	/* Too rare for the rate asked for. */
	bool rare;
};

FIXTURE_VARIANT_ADD(frequency, user) { "ibs_op//u", work_syscalls };
FIXTURE_VARIANT_ADD(frequency, user_fetch) { "ibs_fetch//u", work_syscalls };
FIXTURE_VARIANT_ADD(frequency, loads) { "ibs_op/load_filter/", work_shares };
FIXTURE_VARIANT_ADD(frequency, rare) { "ibs_op/mispredict_filter/", work_shares, true };
FIXTURE_VARIANT_ADD(frequency, never) { "ibs_op/store_filter/u", work_spin, true };

FIXTURE_SETUP(frequency)
{
	struct perf_event_attr attr = ATTR(variant->spec, PERF_SAMPLE_IP);

	model_reset();
	set_frequency(&attr);
	/* Ten NMIs for each sample must be within reach of the shortest period. */
	if (variant->rare)
		attr.sample_freq /= 4;
	self->ev = open_self(attr);
}

FIXTURE_TEARDOWN(frequency)
{
}

TEST_F(frequency, counts_delivered_samples_up_to_ten_nmis_each)
{
	struct model_counters then;
	size_t before;
	__u64 nmis;
	double due;

	REQUIRE(!variant->rare || model_present(), "the rig's model");
	run_for(&self->ev, variant->work, 200);
	then = model_counters(MODEL_ALL_CPUS);
	before = self->ev.nr;
	due = run_for(&self->ev, variant->work, 400);
	nmis = model_counters_since(MODEL_ALL_CPUS, &then).nmis;

	EXPECT_LE(nmis, (__u64)(10 * due));
	EXPECT_TRUE(variant->rare ? nmis > 5 * due : within(self->ev.nr - before, due, 15));
}

/* The kernel's tick visits only a group's leader. */
TEST(a_member_keeps_a_rate_below_the_ticks)
{
	struct perf_event_attr attr = ATTR("ibs_op//u", PERF_SAMPLE_IP);
	struct event evs[2];
	size_t before;
	double due;

	model_reset();
	attr.freq = 1;
	attr.sample_freq = 50;
	evs[0] = open_self(attr);
	evs[1] = open_member(attr, evs);
	run_for(evs, work_spin, 12);
	before = event_drain(&evs[1]);
	due = run_for(evs, work_spin, 10);
	EXPECT_TRUE(within(event_drain(&evs[1]) - before, due, 35));
}

/* Shorter periods cannot help, and the shortest would end before their own NMI does. */
TEST(a_rate_out_of_reach_still_samples_the_workload)
{
	static const char * const specs[] = {
		"ibs_op//u", "ibs_op/cnt_ctl/u", "ibs_op/load_filter/u", "ibs_fetch//u",
	};

	model_reset();
	for (size_t i = 0; i < ARRAY_SIZE(specs) && event_supported(specs[i]); i++) {
		struct perf_event_attr attr = ATTR(specs[i], PERF_SAMPLE_IP);
		struct event ev;
		double due;

		attr.freq = 1;
		attr.sample_freq = sysctl_get("perf_event_max_sample_rate");
		ev = open_self(attr);
		due = run_for(&ev, work_shares, 10000);
		EXPECT_GT(ev.nr, due / 50)
			TH_LOG("for %s", specs[i]);
		event_close(&ev);
	}
}

TEST_HARNESS_MAIN
