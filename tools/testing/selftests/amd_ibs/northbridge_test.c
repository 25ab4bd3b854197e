// SPDX-License-Identifier: GPL-2.0
/*
 * Family 15h's four northbridge counters, which the kernel offers as amd_nb.
 * Needs two nodes of two CPUs each: 0 and 1, then 2 and 3.
 */
#include <math.h>

#include "require.h"

#define NB_COUNTERS	4
#define DRAM_ACCESSES	"amd_nb/event=0xe0/"
#define OPS		200000
/* The kernel misses the caches too; in percent of the workload's misses. */
#define STRAY		8

static void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	if (!file_write(path, online ? "1" : "0"))
		ksft_exit_fail_perror(path);
}

static bool has_two_nodes(void)
{
	const char *second = file_read("/sys/devices/system/cpu/cpu2/topology/package_cpus_list");

	return second && !strcmp(second, "2-3");
}

static struct event open_on(int cpu)
{
	struct perf_event_attr attr = event_attr(DRAM_ACCESSES, 0, 0);
	struct event ev = event_adopt(event_try(&attr, -1, cpu, -1, 0), &attr, 0);

	event_enable(&ev);
	return ev;
}

/*
 * Work on @cpu. Returns what @ev counted as a share of the work's DRAM accesses:
 * the least of a few tries, since a tick or a kernel thread can only add to it.
 */
static double share_counted(const struct event *ev, int cpu)
{
	double least = INFINITY;

	pin_to_cpu(cpu);
	for (int i = 0; i < 4; i++) {
		__u64 count = event_count(ev).value;

		model_watch(0, (__u64)mixed_code.start, (__u64)mixed_code.end);
		work_mixed(OPS);
		count = event_count(ev).value - count;
		least = fmin(least, (double)count / model_totals(0).l3_misses);
	}
	return least;
}

FIXTURE(nb) {};

FIXTURE_SETUP(nb)
{
	REQUIRE_MODEL();
	REQUIRE_ROOT();
	REQUIRE(model_info().family == 0x15 && has_two_nodes(), "two Family 15h nodes");
	work_mixed(0);
}

FIXTURE_TEARDOWN(nb)
{
	if (model_present() && !geteuid() && model_info().cpus == 4) {
		set_online(2, true);
		set_online(3, true);
	}
}

TEST_F(nb, is_a_pmu_that_only_counts)
{
	struct perf_event_attr attr = event_attr(DRAM_ACCESSES, 0, 0);

	EXPECT_NE(pmu_type("amd_nb"), pmu_type("cpu"));
	EXPECT_STREQ(pmu_file("amd_nb", "cpumask"), "0,2");
	EXPECT_EQ(event_errno(&attr), EINVAL);
	attr.sample_period = 1000;
	EXPECT_EQ(event_try(&attr, -1, 0, -1, 0), -EOPNOTSUPP);
}

TEST_F(nb, counts_every_cpu_of_its_node_and_no_other)
{
	struct event evs[] = { open_on(1), open_on(2) };

	for (int cpu = 0; cpu < 4; cpu++) {
		EXPECT_TRUE(within(share_counted(&evs[cpu / 2], cpu), 1, STRAY));
		EXPECT_TRUE(share_counted(&evs[!(cpu / 2)], cpu) < STRAY / 100.0);
	}
}

TEST_F(nb, a_node_shares_four_counters)
{
	struct perf_event_attr attr = event_attr(DRAM_ACCESSES, 0, 0);
	struct event evs[NB_COUNTERS], fifth, other;

	for (int i = 0; i < NB_COUNTERS; i++)
		evs[i] = open_on(i % 2);
	for (int i = 0; i < NB_COUNTERS; i++)
		EXPECT_TRUE(within(share_counted(&evs[i], 0), 1, STRAY));

	/* The other node has its own, but a fifth event here has to wait for a turn. */
	other = open_on(3);
	EXPECT_TRUE(within(share_counted(&other, 2), 1, STRAY));
	attr.disabled = 0;
	fifth = event_adopt(event_try(&attr, -1, 1, -1, 0), &attr, 0);
	usleep(50000);
	EXPECT_GT(event_count(&fifth).running, 0);
	EXPECT_LT(event_count(&fifth).running, event_count(&fifth).enabled * 0.95);
}

TEST_F(nb, follows_hotplug)
{
	struct event ev = open_on(2);
	__u64 before;

	EXPECT_TRUE(within(share_counted(&ev, 3), 1, STRAY));
	before = event_count(&ev).value;

	set_online(2, false);
	EXPECT_STREQ(pmu_file("amd_nb", "cpumask"), "0,3");
	EXPECT_GE(event_count(&ev).value, before);
	EXPECT_TRUE(within(share_counted(&ev, 3), 1, STRAY));

	set_online(2, true);
	EXPECT_TRUE(within(share_counted(&ev, 2), 1, STRAY));

	set_online(3, false);
	EXPECT_STREQ(pmu_file("amd_nb", "cpumask"), "0,2");
	EXPECT_TRUE(within(share_counted(&ev, 2), 1, STRAY));
}

TEST_HARNESS_MAIN
