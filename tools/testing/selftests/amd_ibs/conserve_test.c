// SPDX-License-Identifier: GPL-2.0
/*
 * Every sample that the hardware took is delivered, filtered or reported lost,
 * and counts agree with what the hardware counted.
 */
#include <fcntl.h>
#include <sys/stat.h>

#include "audited.h"

#define SWITCHES	600
#define CGROUP		"/sys/fs/cgroup/amd_ibs_conserve"

static void expect_conserved(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
			     const struct event *ev)
{
	EXPECT_GT(self->truth->taken, 50);
	EXPECT_EQ(accounted(ev), self->truth->taken - self->truth->erased);
	EXPECT_EQ(self->stats->filtered, 0);
	EXPECT_EQ(self->stats->lost, ev->lost_samples);
	EXPECT_LT(self->truth->erased * 50, self->truth->taken);
	EXPECT_TRUE(within(event_count(ev).value, self->truth->counted, 1));
}

/* We spin and the partner runs other code, in slices shorter than the period. */
static void expect_own_samples(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self,
			       struct event *ev, const struct partner *partner, bool cgroup)
{
	for (int i = 0; i < SWITCHES; i++) {
		work_spin(5000 + i * 7);
		partner_switch(partner);
	}
	ASSERT_TRUE(settle(self, ev, 1));
	expect_conserved(_metadata, self, ev);
	for_each_sample(ev) {
		/* The kernel switches a cgroup's events in before it switches tasks. */
		if (!cgroup || !is_kernel_address(s->ip))
			ASSERT_EQ(s->pid, getpid());
		ASSERT_FALSE(in_range(share_code[0], s->ip));
	}
	partner_stop(partner);
}

TEST_F(sampler, switches)
{
	struct partner partner = partner_start(work_shares, 1600);
	struct event ev = event_start(&self->attr, 0, -1);

	expect_own_samples(_metadata, self, &ev, &partner, false);
}

TEST_F(sampler, switches_with_late_nmis)
{
	struct partner partner = partner_start(work_shares, 1600);
	struct event ev = event_start(&self->attr, 0, -1);

	model_set_skid(0, MODEL_MAX_SKID);
	expect_own_samples(_metadata, self, &ev, &partner, false);
	EXPECT_GT(self->stats->late, 20);
}

/* An op that was tagged before a stop can retire after it. */
TEST_F(sampler, switches_with_slow_retirement)
{
	struct partner partner = partner_start(work_shares, 1600);
	struct event ev;

	model_set(MODEL_KNOB_RETIRE_DELAY, 100);
	ev = event_start(&self->attr, 0, -1);
	for (int i = 0; i < SWITCHES; i++) {
		struct model_fire fire = { .what = 1 << variant->id, .nth = i * 4 };

		model_fire(&fire);
		partner_switch(&partner);
	}
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GT(ev.nr, SWITCHES / 4);
	EXPECT_EQ(accounted(&ev), audit_samples(&self->audit, variant->id));
	partner_stop(&partner);
}

/* Move to a cgroup of our own, and open an event for it. */
static struct event enter_cgroup(struct __test_metadata *_metadata, FIXTURE_DATA(sampler) * self)
{
	mkdir(CGROUP, 0700);
	REQUIRE(file_write(CGROUP "/cgroup.procs", "0"), "cgroups");
	return event_adopt(event_try(&self->attr, open(CGROUP, O_RDONLY), self->cpu, -1,
				     PERF_FLAG_PID_CGROUP), &self->attr, RING_PAGES);
}

static void leave_cgroup(void)
{
	file_write(CGROUP "/../cgroup.procs", "0");
	rmdir(CGROUP);
}

TEST_F(sampler, cgroup_switches_with_late_nmis)
{
	struct partner partner = partner_start(work_shares, 1600);
	struct event ev = enter_cgroup(_metadata, self);

	model_set_skid(0, MODEL_MAX_SKID);
	event_enable(&ev);
	expect_own_samples(_metadata, self, &ev, &partner, true);
	leave_cgroup();
}

/* The switch disables the only cgroup event. It must still enable the PMU again. */
TEST_F(sampler, cgroup_event_that_ends_in_a_switch)
{
	struct partner partner = partner_start(work_spin, 0);
	struct event ev = enter_cgroup(_metadata, self);
	size_t before;

	model_set(MODEL_KNOB_DROP_NMIS, 1);
	event_ioctl(&ev, PERF_EVENT_IOC_REFRESH, 1);
	work_spin(100000);
	partner_switch(&partner);
	EXPECT_EQ(event_drain(&ev), 1);
	leave_cgroup();
	partner_stop(&partner);

	ev = event_start(&self->attr, -1, self->cpu);
	event_ioctl(&ev, PERF_EVENT_IOC_PERIOD, (unsigned long)&variant->period);
	before = event_drain(&ev);
	work_spin(1000000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GT(ev.nr - before, 30);
}

TEST_F(sampler, cpu_wide_event_ignores_switches)
{
	struct partner partner = partner_start(work_shares, 1600);
	struct range driver = driver_code();
	struct event ev;

	self->attr.sample_period = 0xffff0;
	ev = event_start(&self->attr, -1, self->cpu);
	model_watch(0, (__u64)driver.start, (__u64)driver.end);
	for (int i = 0; i < 50; i++)
		partner_switch(&partner);
	/* Any hook at all would return twice a round trip. */
	EXPECT_LT(model_totals(0).returns, 50);
	ASSERT_TRUE(settle(self, &ev, 1));
	partner_stop(&partner);
}

TEST_F(sampler, period_changes)
{
	struct event ev = event_start(&self->attr, 0, -1);
	__u64 seed = 1;

	model_set_skid(0, 3000);
	for (int i = 0; i < 300; i++) {
		__u64 period = variant->min_period + (random_next(&seed) % variant->period & ~15);

		event_ioctl(&ev, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
		work_spin(random_next(&seed) % 40000);
	}
	ASSERT_TRUE(settle(self, &ev, 1));
	expect_conserved(_metadata, self, &ev);
}

TEST_F(sampler, full_ring)
{
	struct event ev = event_adopt(event_try(&self->attr, 0, -1, -1, 0), &self->attr, 1);

	event_enable(&ev);
	work_spin(6000000);
	/* The kernel tells of a loss with the next record that fits. */
	event_drain(&ev);
	work_spin(100000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GT(ev.lost, 50);
	expect_conserved(_metadata, self, &ev);
}

TEST_F(sampler, throttling)
{
	struct event ev = event_start(&self->attr, 0, -1);

	limit_rate(10000);
	model_set_skid(0, 3000);
	work_spin(20000000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GE(ev.throttles, 2);
	EXPECT_GE(ev.unthrottles, 1);
	expect_conserved(_metadata, self, &ev);
}

/* The spin loop misses no TLB, so this filter turns everything down. */
static struct perf_event_attr picky(const FIXTURE_VARIANT(sampler) * variant)
{
	return event_attr(variant->id == MODEL_OP ? "ibs_op/tlb_miss_filter/" :
			  "ibs_fetch/tlb_miss_filter/", variant->period, PERF_SAMPLE_IP);
}

TEST_F(sampler, filtered_samples_throttle)
{
	struct perf_event_attr attr = picky(variant);
	__u64 start = clock_ns(CLOCK_MONOTONIC);
	struct event ev;

	limit_rate(10000);
	ev = event_start(&attr, 0, -1);
	work_spin(20000000);
	ASSERT_TRUE(settle(self, &ev, 1));
	EXPECT_GE(ev.throttles, 2);
	/* By the clock, which another CPU's work also moves; and a part of a tick at each end. */
	EXPECT_LT(self->truth->taken, (clock_ns(CLOCK_MONOTONIC) - start) / 90000 + 200);
	EXPECT_EQ(accounted(&ev) + self->stats->filtered, self->stats->taken);
}

TEST_F(sampler, filtered_count_estimates_the_matches)
{
	bool op = variant->id == MODEL_OP;
	void (*work)(__u64 ops) = op ? work_mixed : work_cold_code;
	struct perf_event_attr attr = picky(variant);
	struct model_totals user;
	struct event ev;

	attr.sample_period = op ? 0x1000 : 0x400;
	attr.exclude_kernel = true;
	ev = event_open(&attr, 0, -1);
	work(0);
	model_watch(0, 0, 1ULL << 63);
	event_enable(&ev);
	work(4000000);
	user = model_totals(0);
	ASSERT_TRUE(settle(self, &ev, 1));

	EXPECT_GT(self->stats->filtered, 100);
	EXPECT_EQ(accounted(&ev) + self->stats->filtered, self->stats->taken);
	/* The way out of a debug kernel's NMI takes up most of such a period. */
	REQUIRE(nmis_were_quick(&self->audit), "a quick NMI path");
	/* An op takes a cycle and a half on average, whatever it is. */
	EXPECT_TRUE(count_within(1.0 * event_count(&ev).value / attr.sample_period,
				 (op ? 1.5 * user.l1_tlb_misses : user.itlb_misses) /
				 attr.sample_period, 5));
}

/* Each CPU's row tells of that CPU, and only root may read it. */
TEST_F(sampler, debugfs_counts_by_cpu)
{
	const char *name = variant->id == MODEL_OP ? "op" : "fetch";
	struct event ev = event_open(&self->attr, 0, -1);
	int cpus = model_info().cpus;

	for (int cpu = 0; cpu < cpus; cpu++) {
		struct model_counters hw = model_counters(cpu);
		__u64 before = driver_stats(name, cpu).taken;

		pin_to_cpu(cpu);
		events_run(&ev, 1, work_spin, 200000 * (cpu + 1));
		hw = model_counters_since(cpu, &hw);
		EXPECT_GT(hw.sampler[variant->id].taken, 5);
		EXPECT_EQ(driver_stats(name, cpu).taken - before,
			  hw.sampler[variant->id].taken - hw.sampler[variant->id].erased);
	}
	become_user();
	EXPECT_NE(access(DRIVER_STATS, R_OK), 0);
}

TEST_HARNESS_MAIN
