// SPDX-License-Identifier: GPL-2.0
/* The direct output path writes the bytes that the perf core would. */
#include <signal.h>
#include <sys/prctl.h>

#include "pair.h"

#define FAST_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
		     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
		     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
		     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT_TYPE | \
		     PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

/*
 * A group's members start and stop one after the other, so they may differ in
 * the samples of the kernel code that does it. Keep from the first user sample
 * of this run to the last, and nothing of a run that was switched out.
 */
static void run_pair(struct event *evs, void (*work)(__u64 ops), __u64 periods)
{
	size_t before[] = { evs[FAST].nr, evs[CORE].nr };
	long switches = context_switches();

	run_group(evs, 2, work, periods);
	switches = context_switches() - switches;
	for (int path = FAST; path <= CORE; path++) {
		struct sample *start = evs[path].samples + before[path], *first = start;
		struct sample *end = switches ? start : evs[path].samples + evs[path].nr;

		while (first < end && sample_mode(first) != PERF_RECORD_MISC_USER)
			first++;
		while (first < end && sample_mode(end - 1) != PERF_RECORD_MISC_USER)
			end--;
		memmove(start, first, (end - first) * sizeof(*start));
		evs[path].nr = before[path] + (end - first);
	}
}

static void work_varied(__u64 ops)
{
	work_mixed(ops / 2);
	work_syscalls(ops / 2);
}

static struct perf_event_attr random_attr(struct __test_metadata *_metadata, __u64 *seed)
{
	static const char * const specs[] = {
		"ibs_op//", "ibs_op//u", "ibs_op/mem-ops/", "ibs_fetch//",
	};
	const char *spec = specs[random_next(seed) % ARRAY_SIZE(specs)];
	__u64 type = random_next(seed) & FAST_FIELDS, flags = random_next(seed);
	struct perf_event_attr attr;

	if (type & PERF_SAMPLE_WEIGHT)
		type &= ~PERF_SAMPLE_WEIGHT_STRUCT;
	if (!may_see_kernel())
		type &= ~PERF_SAMPLE_PHYS_ADDR;
	attr = ATTR(event_supported(spec) ? spec : specs[0], type);
	attr.sample_id_all = flags;
	attr.use_clockid = flags >> 1;
	attr.clockid = attr.use_clockid ? CLOCK_MONOTONIC_RAW : 0;
	attr.exclude_callchain_user = flags >> 2 & flags >> 3;
	attr.exclude_callchain_kernel |= flags >> 4 & flags >> 5;
	attr.sample_max_stack = flags >> 6 & 3;
	return attr;
}

TEST(random_sample_types_give_the_same_bytes)
{
	__u64 seed = test_seed();

	model_reset();
	model_make_hostile(400);
	for (int round = 0; round < 60; round++) {
		struct event evs[2];

		/* Small rings, drained as they fill, so that records wrap at every offset. */
		open_pair(evs, random_attr(_metadata, &seed), 8);
		for (int i = 0; i < 5; i++)
			run_pair(evs, work_varied, 20);
		expect_same_bytes(_metadata, evs);
		close_pair(evs);
	}
	model_reset();
}

/* If the two paths were one, every test here would pass. */
TEST(the_paths_differ_in_cost)
{
	struct perf_event_attr attr = ATTR("ibs_op//", USUAL_FIELDS);
	__u64 cost[2];

	REQUIRE_MODEL();
	for (int path = FAST; path <= CORE; path++) {
		struct model_counters then = model_counters(MODEL_ALL_CPUS);
		struct event ev = open_self(attr);

		run(&ev, work_spin, 100);
		cost[path] = model_counters_since(MODEL_ALL_CPUS, &then).nmi_insns / ev.nr;
		event_close(&ev);
		attr.sample_type |= PERF_SAMPLE_TRANSACTION;
	}
	EXPECT_LT(cost[FAST] + 100, cost[CORE]);
}

static void work_in_two_generations(__u64 ops)
{
	reap(spawn(work_spin, ops));
	work_spin(ops);
}

TEST_F(pair, inheritance)
{
	size_t of_child = 0;

	self->attr.inherit = 1;
	open_pair_on(self->evs, self->attr, 0, pin_to_cpu(-1), RING_PAGES);
	run_group(self->evs, 2, work_in_two_generations, 100);
	expect_same_bytes(_metadata, self->evs);
	for_each_sample(&self->evs[FAST])
		of_child += s->pid != getpid();
	EXPECT_GT(of_child, 10);
}

static void work_and_nap(__u64 ops)
{
	work_spin(ops);
	usleep(ops / 1000);
}

static void work_until_killed(__u64 ops)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		work_spin(20000);
		sched_yield();
	}
}

/* Pids are those of the opener's namespace, where a task outside has none. */
TEST_F(pair, pid_namespace)
{
	int cpu = pin_to_cpu(-1);
	size_t first = 0, outsiders = 0;
	pid_t outsider, child;

	REQUIRE_ROOT();
	outsider = spawn(work_until_killed, 0);
	REQUIRE(!unshare(CLONE_NEWPID), "pid namespaces");
	child = fork();
	if (child) {
		reap(child);
		kill(outsider, SIGKILL);
		return;
	}

	open_pair_on(self->evs, self->attr, -1, cpu, RING_PAGES);
	run_group(self->evs, 2, work_and_nap, 100);
	expect_same_bytes(_metadata, self->evs);
	for_each_sample(&self->evs[FAST]) {
		first += s->pid == 1;
		outsiders += !s->pid && in_range(spin_code, s->ip);
	}
	EXPECT_GT(first, 10);
	EXPECT_GT(outsiders, 10);
	_exit(!__test_passed(_metadata));
}

TEST_F(pair, use_clockid)
{
	static const clockid_t clocks[] = { CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW };

	self->attr.use_clockid = 1;
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		__u64 start = clock_ns(clocks[i]), end;

		self->attr.clockid = clocks[i];
		open_pair(self->evs, self->attr, RING_PAGES);
		run_group(self->evs, 2, work_spin, 50);
		end = clock_ns(clocks[i]);
		expect_same_bytes(_metadata, self->evs);
		for_each_sample(&self->evs[FAST]) {
			ASSERT_TRUE(s->time > start && s->time < end);
		}
		close_pair(self->evs);
	}
}

TEST_HARNESS_MAIN
