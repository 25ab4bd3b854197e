// SPDX-License-Identifier: GPL-2.0
/* One event at a time: rates, counts, and the scopes that an event can have. */
#include <fcntl.h>
#include <sys/stat.h>

#include "common.h"

FIXTURE(sampler) {
	struct perf_event_attr attr;
	long max_rate, max_percent;
};

FIXTURE_VARIANT(sampler) {
	const char *spec;
	enum model_sampler sampler;
};

FIXTURE_VARIANT_ADD(sampler, cycles) { "ibs_op//", MODEL_OP };
FIXTURE_VARIANT_ADD(sampler, ops) { "ibs_op/cnt_ctl/", MODEL_OP };
FIXTURE_VARIANT_ADD(sampler, fetch) { "ibs_fetch//", MODEL_FETCH };
FIXTURE_VARIANT_ADD(sampler, random_fetch) { "ibs_fetch/rand_en/", MODEL_FETCH };

FIXTURE_SETUP(sampler)
{
	model_reset();
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD);
}

FIXTURE_TEARDOWN(sampler)
{
	if (self->max_rate) {
		limit_rate(self->max_rate);
		sysctl_set("perf_cpu_time_max_percent", self->max_percent);
	}
}

TEST_F(sampler, samples_are_of_the_workload)
{
	struct event ev = open_self(self->attr);

	run(&ev, work_spin, 400);
	EXPECT_GT(ev.nr, 20);
	EXPECT_GT(samples_in(&ev, spin_code), ev.nr * 3 / 4);
	for_each_sample(&ev) {
		ASSERT_EQ(getpid(), s->tid);
		ASSERT_EQ(self->attr.sample_period, s->period);
	}
	EXPECT_TRUE(within(event_count(&ev).value, ev.nr * self->attr.sample_period, 5));
}

/* What the hardware has counted since @then. */
static __u64 counted(enum model_sampler sampler, const struct model_counters *then)
{
	return model_counters_since(MODEL_ALL_CPUS, then).sampler[sampler].counted;
}

TEST_F(sampler, count_and_rate_are_true)
{
	struct model_counters then = model_counters(MODEL_ALL_CPUS);
	struct event ev = open_self(self->attr);
	double tolerance = self->attr.exclude_kernel ? 3 : 1;
	__u64 truth;

	REQUIRE_MODEL();
	run(&ev, work_spin, 1000);
	truth = counted(variant->sampler, &then);
	EXPECT_TRUE(within(event_count(&ev).value, truth, tolerance));
	EXPECT_TRUE(within(ev.nr * ev.attr.sample_period, truth, tolerance));
}

TEST_F(sampler, read_gives_the_count_as_of_now)
{
	struct model_counters then = model_counters(MODEL_ALL_CPUS);
	struct event ev;
	__u64 last = 0;

	self->attr.sample_period = 0xf0000;
	ev = open_self(self->attr);
	event_enable(&ev);
	for (int i = 0; i < 5; i++) {
		__u64 now;

		work_spin(80000);
		now = event_count(&ev).value;
		EXPECT_GT(now, last + 5000);
		last = now;
	}
	if (model_present())
		EXPECT_TRUE(within(last, counted(variant->sampler, &then), 5));
}

/* This one is beyond the fetch counter, and beyond the op counter of Family 10h. */
TEST_F(sampler, a_period_may_be_longer_than_the_counter)
{
	struct event ev;

	self->attr.sample_period = 0x120000;
	ev = open_self(self->attr);
	event_enable(&ev);
	while (event_count(&ev).value < ev.attr.sample_period * 5 / 2)
		work_spin(400000);
	event_disable(&ev);
	/* An excluded sample takes its period out of the count. */
	EXPECT_GE(event_drain(&ev), 2);
	EXPECT_LE(ev.nr, 3);
	for_each_sample(&ev) {
		EXPECT_EQ(ev.attr.sample_period, s->period);
	}
}

TEST_F(sampler, the_period_can_change_while_it_runs)
{
	struct event ev = open_self(self->attr);
	__u64 longer = 4 * ev.attr.sample_period;
	size_t before;

	event_enable(&ev);
	work_spin(300 * longer);
	event_ioctl(&ev, PERF_EVENT_IOC_PERIOD, (unsigned long)&longer);
	event_drain(&ev);
	before = samples_in(&ev, spin_code);
	work_spin(300 * longer);
	event_disable(&ev);
	event_drain(&ev);
	EXPECT_TRUE(count_within(samples_in(&ev, spin_code) - before, before / 4, 10));
	EXPECT_EQ(longer, ev.samples[ev.nr - 1].period);
}

TEST_F(sampler, frequency_mode_finds_the_rate)
{
	struct event ev;
	size_t before;
	__u64 sum = 0;
	double due;

	set_frequency(&self->attr);
	ev = open_self(self->attr);
	run_for(&ev, work_spin, 300);
	before = ev.nr;
	due = run_for(&ev, work_spin, 300);
	EXPECT_TRUE(within(ev.nr - before, due, 10));
	for_each_sample(&ev) {
		ASSERT_GE(s->period, variant->sampler == MODEL_OP ? 0x90 : 0x10);
		sum += s->period;
	}
	EXPECT_TRUE(within(sum, event_count(&ev).value, 3));
}

TEST_F(sampler, too_fast_an_event_is_throttled_and_resumes)
{
	struct model_counters then = model_counters(MODEL_ALL_CPUS);
	struct event ev = open_self(self->attr);

	REQUIRE_ROOT();
	self->max_rate = sysctl_get("perf_event_max_sample_rate");
	self->max_percent = sysctl_get("perf_cpu_time_max_percent");
	limit_rate(2000);

	event_enable(&ev);
	for (int i = 0; i < 1000 && ev.unthrottles < 3; i++) {
		work_spin(500000);
		event_drain(&ev);
	}
	event_disable(&ev);
	event_drain(&ev);
	EXPECT_GE(ev.unthrottles, 3);
	/* A tick is at most 10 ms. */
	EXPECT_LE(ev.nr, (ev.throttles + 1) * (2000 / 100 + 1));
	if (model_present())
		EXPECT_TRUE(within(event_count(&ev).value, counted(variant->sampler, &then), 2));
}

static void work_mixed_in_a_child(__u64 ops)
{
	reap(spawn(work_mixed, ops));
	work_spin(ops);
}

static void expect_child(struct __test_metadata *_metadata, struct event *ev, bool sampled)
{
	work_mixed(0);
	run(ev, work_mixed_in_a_child, 200);
	EXPECT_GT(samples_in(ev, spin_code), 10);
	EXPECT_EQ(sampled, samples_in(ev, mixed_code) > 10);
	for_each_sample(ev) {
		if (in_range(spin_code, s->ip))
			ASSERT_EQ(getpid(), s->pid);
	}
}

TEST_F(sampler, a_task_event_leaves_children_out)
{
	struct event ev = event_open(&self->attr, 0, pin_to_cpu(-1));

	expect_child(_metadata, &ev, false);
}

TEST_F(sampler, an_inherited_event_follows_children)
{
	struct event ev;

	self->attr.inherit = 1;
	ev = event_open(&self->attr, 0, pin_to_cpu(-1));
	expect_child(_metadata, &ev, true);
	for_each_sample(&ev) {
		if (in_range(mixed_code, s->ip))
			ASSERT_NE(getpid(), s->pid);
	}
	EXPECT_TRUE(within(event_count(&ev).value, ev.nr * ev.attr.sample_period, 5));
}

TEST_F(sampler, a_cpu_event_sees_every_task)
{
	int cpu = pin_to_cpu(-1);
	struct event ev;

	REQUIRE_ROOT();
	self->attr.sample_type |= PERF_SAMPLE_CPU;
	ev = event_open(&self->attr, -1, cpu);
	expect_child(_metadata, &ev, true);
	for_each_sample(&ev) {
		ASSERT_EQ(cpu, s->cpu);
	}
}

#define CGROUP "/sys/fs/cgroup/amd_ibs_test"

static void work_spin_in_the_cgroup(__u64 ops)
{
	if (!file_write(CGROUP "/cgroup.procs", "0"))
		_exit(1);
	work_spin(ops);
}

static void work_in_and_out_of_the_cgroup(__u64 ops)
{
	pid_t child = spawn(work_spin_in_the_cgroup, ops);

	work_mixed(ops);
	reap(child);
}

TEST_F(sampler, a_cgroup_event_sees_only_its_tasks)
{
	struct event ev;
	struct stat dir;
	int fd;

	REQUIRE_ROOT();
	REQUIRE(!mkdir(CGROUP, 0700) || errno == EEXIST, "cgroup v2");
	fd = open(CGROUP, O_RDONLY);
	ASSERT_EQ(0, fstat(fd, &dir));
	self->attr.sample_type |= PERF_SAMPLE_CGROUP;
	ev = event_adopt(event_try(&self->attr, fd, pin_to_cpu(-1), -1, PERF_FLAG_PID_CGROUP),
			 &self->attr, RING_PAGES);
	run(&ev, work_in_and_out_of_the_cgroup, 200);
	EXPECT_EQ(0, rmdir(CGROUP));

	EXPECT_GT(samples_in(&ev, spin_code), 10);
	EXPECT_EQ(0, samples_in(&ev, mixed_code));
	for_each_sample(&ev) {
		/* The kernel switches cgroup events a moment before it switches tasks. */
		if (sample_mode(s) == PERF_RECORD_MISC_USER)
			ASSERT_NE(getpid(), s->pid);
		if (in_range(spin_code, s->ip))
			ASSERT_EQ(dir.st_ino, s->cgroup);
	}
}

/* Needs no model: the workload touches only memory that the test knows. */
TEST(memory_samples_describe_the_workload)
{
	struct event ev = open_self(ATTR("ibs_op//", SAMPLE_MEM | PERF_SAMPLE_DATA_PAGE_SIZE));
	size_t in_data = 0, slow = 0;
	__u64 kinds = 0;

	run(&ev, work_mixed, 1000);
	for_each_sample(&ev) {
		if (!in_range(mixed_code, s->ip) || !s->addr)
			continue;
		if (!in_range(mixed_data, s->addr)) {
			ASSERT_LT(llabs((__s64)(s->addr - (__u64)&ev)), 4096)
				TH_LOG("%#llx is neither data nor stack", s->addr);
			continue;
		}
		ASSERT_EQ(4096, s->data_page_size);
		in_data++;
		slow += s->weight.var1_dw > 0;
		kinds |= s->data_src.mem_op;
	}
	EXPECT_GT(in_data, 100);
	EXPECT_GT(slow, 10);
	EXPECT_EQ(PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE, kinds & ~PERF_MEM_OP_PFETCH);
}

TEST_HARNESS_MAIN
