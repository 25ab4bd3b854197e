// SPDX-License-Identifier: GPL-2.0
/* The driver stays correct and quiet while the machine does its worst. */
#include <sys/ioctl.h>
#include <sys/sysinfo.h>

#include "audited.h"

#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define MAX_CPUS	8

static int nr_cpus(void)
{
	return get_nprocs() < MAX_CPUS ? get_nprocs() : MAX_CPUS;
}

static void poke(struct event *ev, const struct perf_event_attr *attr, __u64 *seed)
{
	__u64 period = attr->sample_period << random_next(seed) % 8;
	int cpu = random_next(seed) % nr_cpus();

	if (ev->fd < 0) {
		bool wide = random_next(seed) & 1;

		*ev = event_adopt(event_try(attr, wide ? -1 : 0, wide ? cpu : -1, -1, 0), attr, 1);
		event_enable(ev);
		return;
	}

	switch (random_next(seed) % 8) {
	case 0:
		return event_close(ev);
	case 1:
		return event_disable(ev);
	case 2:
		return event_enable(ev);
	case 3:
		return event_ioctl(ev, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	case 4:
		return event_ioctl(ev, PERF_EVENT_IOC_REFRESH, 2);
	case 5:
		return event_ioctl(ev, PERF_EVENT_IOC_RESET, 0);
	case 6:
		pin_to_cpu(cpu);
		break;
	}
	event_count(ev);
	event_drain(ev);
}

static void churn(__u64 seed)
{
	const struct perf_event_attr attrs[] = {
		event_attr("ibs_op//", 0x90, PERF_SAMPLE_IP),
		event_attr("ibs_op/load_filter/u", 0x90, PERF_SAMPLE_RAW),
		event_attr("ibs_op/cnt_ctl=1/", 0x90, PERF_SAMPLE_CALLCHAIN),
		event_attr("ibs_fetch//", 0x10, PERF_SAMPLE_RAW),
	};
	struct event evs[ARRAY_SIZE(attrs)];

	for (int i = 0; i < ARRAY_SIZE(evs); i++)
		evs[i].fd = -1;
	for (int round = 0; round < 150; round++) {
		int i = random_next(&seed) % ARRAY_SIZE(evs);

		poke(&evs[i], &attrs[i], &seed);
	}
}

TEST_F(sampler, churn_at_the_minimum_period)
{
	pid_t pids[MAX_CPUS];

	REQUIRE_EVENT("ibs_fetch//");
	limit_rate(10000);
	delay_nmis(variant->id == MODEL_OP ? MODEL_MAX_SKID : 100);
	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		pin_to_cpu(cpu);
		pids[cpu] = spawn(churn, test_seed() + cpu * MODEL_SAMPLERS + variant->id);
	}
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		reap(pids[cpu]);
	ASSERT_TRUE(settle(self, NULL, 0));
	EXPECT_GT(self->truth->taken, 100);
}

static void fork_tree(__u64 depth)
{
	pid_t pids[3];

	pin_to_cpu(getpid() % nr_cpus());
	for (int i = 0; i < ARRAY_SIZE(pids) && depth; i++)
		pids[i] = spawn(fork_tree, depth - 1);
	work_spin(20000);
	for (int i = 0; i < ARRAY_SIZE(pids) && depth; i++)
		reap(pids[i]);
}

TEST_F(sampler, fork_storm_with_inheritance)
{
	__u64 samples = 0, count = 0;
	struct event evs[MAX_CPUS];

	self->attr.inherit = true;
	delay_nmis(10000);
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		evs[cpu] = event_start(&self->attr, 0, cpu);
	fork_tree(3);
	ASSERT_TRUE(settle(self, evs, nr_cpus()));

	for (int cpu = 0; cpu < nr_cpus(); cpu++) {
		samples += accounted(&evs[cpu]);
		count += event_count(&evs[cpu]).value;
	}
	EXPECT_GT(samples, 100);
	EXPECT_EQ(samples, audit_samples(&self->audit, variant->id));
	EXPECT_TRUE(within(count, self->truth->counted, 1));
}

/* Does @ev, which is running, get its share of a million instructions? */
static bool samples_on(struct event *ev, int cpu)
{
	size_t before;

	pin_to_cpu(cpu);
	before = event_drain(ev);
	work_spin(1000000);
	return event_drain(ev) - before > 30;
}

TEST_F(sampler, hotplug)
{
	struct event task = event_start(&self->attr, 0, -1);

	REQUIRE(file_read(CPU1_ONLINE), "a CPU that can go offline");
	delay_nmis(MODEL_MAX_SKID / 10);
	for (int round = 0; round < 2; round++) {
		struct event wide = event_start(&self->attr, -1, 1);

		EXPECT_TRUE(samples_on(&wide, 1));
		pin_to_cpu(0);
		ASSERT_TRUE(file_write(CPU1_ONLINE, "0"));
		EXPECT_EQ(model_counters(1).sampler[variant->id].enabled, 0);
		ASSERT_TRUE(file_write(CPU1_ONLINE, "1"));
		EXPECT_TRUE(samples_on(&task, 1));
		event_close(&wide);
	}
	ASSERT_TRUE(settle(self, &task, 1));
	EXPECT_EQ(self->truth->nmis_lost, 0);
}

TEST_F(sampler, suspend)
{
	struct event evs[2];

	REQUIRE(!system("command -v rig-suspend >/dev/null"), "rig-suspend");
	pin_to_cpu(0);
	self->attr.sample_period *= 16;
	evs[0] = event_start(&self->attr, -1, 0);
	ASSERT_EQ(system("rig-suspend"), 0);

	/* The event that slept, and then a new one on each CPU. */
	event_ioctl(&evs[0], PERF_EVENT_IOC_PERIOD, (unsigned long)&variant->period);
	EXPECT_TRUE(samples_on(&evs[0], 0));
	self->attr.sample_period = variant->period;
	evs[1] = event_start(&self->attr, 0, -1);
	for (int cpu = 0; cpu < nr_cpus(); cpu++)
		EXPECT_TRUE(samples_on(&evs[1], cpu));
	ASSERT_TRUE(settle(self, evs, 2));
	EXPECT_EQ(self->stats->recovered, 0);
}

TEST_F(sampler, beside_core_counters)
{
	struct perf_event_attr core = event_attr("cpu/event=0xc0/", 25000, PERF_SAMPLE_IP);
	struct perf_event_attr other = event_attr(variant->id == MODEL_OP ? "ibs_fetch//" :
						  "ibs_op//", 0x2000, PERF_SAMPLE_IP);
	struct event evs[] = {
		event_start(&self->attr, 0, -1),
		event_start(&other, 0, -1),
		event_start(&core, 0, -1),
	};

	delay_nmis(2000);
	work_syscalls(4000000);
	ASSERT_TRUE(settle(self, evs, ARRAY_SIZE(evs)));
	EXPECT_GT(evs[0].nr, 100);
	EXPECT_EQ(accounted(&evs[0]), audit_samples(&self->audit, variant->id));
	EXPECT_EQ(accounted(&evs[1]), audit_samples(&self->audit, !variant->id));
	EXPECT_TRUE(within(evs[2].nr, event_count(&evs[2]).value / core.sample_period, 5));
}

TEST_HARNESS_MAIN
