// SPDX-License-Identifier: GPL-2.0
/*
 * The driver writes common sample types itself, and nobody may be able to tell.
 * Two events of one period own the same records, so each test runs a pair: one
 * as it is, and one that PERF_SAMPLE_TRANSACTION sends through the perf core.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>

#include "common.h"
#include "lib/audit.h"

#define FAST_FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
		     PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | \
		     PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | \
		     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_WEIGHT_TYPE | \
		     PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)

#define USUAL_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
		      PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

enum { FAST, CORE };

static void open_pair_on(struct event *evs, struct perf_event_attr attr, pid_t pid, int cpu,
			 size_t pages)
{
	evs[FAST] = event_adopt(event_try(&attr, pid, cpu, -1, 0), &attr, pages);
	attr.sample_type |= PERF_SAMPLE_TRANSACTION;
	attr.disabled = 0;
	evs[CORE] = event_adopt(event_try(&attr, pid, cpu, evs[FAST].fd, 0), &attr, pages);
}

static void open_pair(struct event *evs, struct perf_event_attr attr, size_t pages)
{
	open_pair_on(evs, attr, 0, -1, pages);
}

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

static __u64 event_id(const struct event *ev)
{
	__u64 id;

	event_ioctl(ev, PERF_EVENT_IOC_ID, (unsigned long)&id);
	return id;
}

/* Copy sample @i as it would be without PERF_SAMPLE_TRANSACTION; returns its words. */
static size_t without_transaction(__u64 *words, const struct event *ev, size_t i)
{
	const struct perf_event_header *record = ev->samples[i].record;
	size_t nr = record->size / 8;

	memcpy(words, record, record->size);
	if (ev->attr.sample_type & PERF_SAMPLE_TRANSACTION) {
		nr--;
		if (ev->attr.sample_type & PERF_SAMPLE_PHYS_ADDR)
			words[nr - 1] = words[nr];
		/* The header's size */
		words[0] -= 8ULL << 48;
	}
	return nr;
}

/* Each event has its own id, and reads the time for itself. */
static void blank_own_fields(__u64 *words, __u64 type)
{
	static const __u64 order[] = {
		PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_TIME,
		PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID,
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		words += !!(type & order[i]);
		if (type & order[i] & ~(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_ADDR))
			*words = 0;
	}
}

static void expect_own_fields(struct __test_metadata *_metadata, const struct event *evs)
{
	__u64 type = evs[FAST].attr.sample_type, id = event_id(&evs[FAST]);
	__u64 core_id = event_id(&evs[CORE]);

	for_each_sample(&evs[FAST]) {
		const struct sample *core = &evs[CORE].samples[s - evs[FAST].samples];

		ASSERT_EQ(type & PERF_SAMPLE_IDENTIFIER ? id : 0, s->identifier);
		ASSERT_EQ(type & PERF_SAMPLE_ID ? id : 0, s->id);
		/* An inherited event is a stream of its own. */
		ASSERT_EQ(core->stream_id == core_id, s->stream_id == id);
		/* Each sample is stamped between its neighbours in the other ring. */
		if (core > evs[CORE].samples)
			ASSERT_GE(s->time, core[-1].time);
		if (core + 1 < evs[CORE].samples + evs[CORE].nr)
			ASSERT_LE(s->time, core[1].time);
	}
}

static void expect_same_bytes(struct __test_metadata *_metadata, const struct event *evs)
{
	static __u64 words[2][8192];
	__u64 type = evs[FAST].attr.sample_type;

	ASSERT_GT(evs[FAST].nr, 0);
	ASSERT_EQ(evs[CORE].nr, evs[FAST].nr);
	for (size_t i = 0; i < evs[FAST].nr; i++) {
		size_t nr = 0;

		for (int path = FAST; path <= CORE; path++) {
			nr = without_transaction(words[path], &evs[path], i);
			blank_own_fields(words[path], type);
		}
		for (size_t w = 0; w < nr; w++) {
			ASSERT_EQ(words[CORE][w], words[FAST][w])
				TH_LOG("word %zu of sample %zu, type %#llx", w, i, type);
		}
	}
	expect_own_fields(_metadata, evs);
}

static void close_pair(struct event *evs)
{
	event_close(&evs[CORE]);
	event_close(&evs[FAST]);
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
	model_set_skid(0, 400);
	model_set(MODEL_KNOB_STALE_MARKER, 1);
	model_set(MODEL_KNOB_RIP_INVALID_RATE, MODEL_ALWAYS / 16);
	model_set(MODEL_KNOB_ADDR_INVALID_RATE, MODEL_ALWAYS / 8);
	for (int round = 0; round < 60; round++) {
		struct event evs[2];

		/* Small rings, drained as they fill, so that records wrap at every offset. */
		open_pair(evs, random_attr(_metadata, &seed), 4);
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

FIXTURE(pair) {
	struct perf_event_attr attr;
	struct event evs[2];
};

FIXTURE_SETUP(pair)
{
	model_reset();
	self->attr = ATTR("ibs_op//u", USUAL_FIELDS);
}

FIXTURE_TEARDOWN(pair)
{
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

TEST_F(pair, a_full_ring_reports_what_it_lost)
{
	struct event *evs = self->evs, all;

	self->attr.sample_id_all = 1;
	open_pair(evs, self->attr, 1);
	all = open_member(self->attr, evs);
	run_group(evs, 2, work_spin, 500);
	/* The report comes with the next sample that fits. */
	run_group(evs, 2, work_spin, 10);
	event_drain(&all);

	for (int path = FAST; path <= CORE; path++) {
		EXPECT_GT(evs[path].lost, 0);
		EXPECT_EQ(all.nr, evs[path].nr + evs[path].lost);
	}
}

TEST_F(pair, a_paused_ring_loses_samples_and_says_so)
{
	struct event *evs = self->evs;

	open_pair(evs, self->attr, RING_PAGES);
	for (int paused = 1; paused >= 0; paused--) {
		event_ioctl(&evs[FAST], PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
		event_ioctl(&evs[CORE], PERF_EVENT_IOC_PAUSE_OUTPUT, paused);
		run_group(evs, 2, work_spin, 50);
		EXPECT_EQ(paused, !evs[FAST].nr);
	}
	expect_same_bytes(_metadata, evs);
	EXPECT_GT(evs[FAST].lost, 0);
	EXPECT_EQ(evs[CORE].lost, evs[FAST].lost);
}

TEST_F(pair, an_overwrite_ring_keeps_the_newest)
{
	struct event all, ring;
	size_t size, kept = 0;
	const char *data;
	__u64 head;

	self->attr.write_backward = 1;
	self->attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
				 PERF_SAMPLE_WEIGHT;
	ring = event_adopt(event_try(&self->attr, 0, -1, -1, 0), &self->attr, 1);
	self->attr.write_backward = 0;
	self->attr.sample_type |= PERF_SAMPLE_TRANSACTION;
	all = open_member(self->attr, &ring);
	work_mixed(0);
	event_enable(&ring);
	work_mixed(500 * self->attr.sample_period);
	event_disable(&ring);
	event_drain(&all);

	size = all.samples[0].record->size - 8;
	data = (const char *)ring.page + ring.page->data_offset;
	head = ring.page->data_head;
	ASSERT_EQ(all.nr * size, -head);
	ASSERT_GT(-head, ring.page->data_size);
	for (; (kept + 1) * size <= ring.page->data_size; kept++) {
		__u64 due[8];

		without_transaction(due, &all, all.nr - 1 - kept);
		for (size_t w = 0; w < size / 8; w++, head += 8) {
			ASSERT_EQ(due[w], *(const __u64 *)(data + head % ring.page->data_size))
				TH_LOG("word %zu, %zu samples back", w, kept);
		}
	}
}

TEST_F(pair, redirected_output)
{
	struct event *evs = self->evs, owner;
	struct perf_event_header *record;
	size_t nr[2] = {};
	__u64 id;

	self->attr.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
	owner = open_self(self->attr);
	open_pair(evs, self->attr, 0);
	event_ioctl(&evs[FAST], PERF_EVENT_IOC_SET_OUTPUT, owner.fd);
	event_ioctl(&evs[CORE], PERF_EVENT_IOC_SET_OUTPUT, owner.fd);
	run(evs, work_spin, 100);
	event_ioctl(&evs[FAST], PERF_EVENT_IOC_SET_OUTPUT, -1);
	run(evs, work_spin, 100);

	id = event_id(&evs[FAST]);
	while ((record = event_next(&owner))) {
		int path = *(__u64 *)(record + 1) == id ? FAST : CORE;
		struct sample s;

		sample_parse(&s, &evs[path].attr, record);
		nr[path] += in_range(spin_code, s.ip);
	}
	EXPECT_GT(nr[FAST], 20);
	EXPECT_TRUE(within(nr[CORE], 2 * nr[FAST], 20));
}

static bool readable(const struct event *ev)
{
	struct pollfd pfd = { .fd = ev->fd, .events = POLLIN };

	return poll(&pfd, 1, 0) > 0;
}

/* Sample in steps of under a period. Returns how many there were at the first wakeup. */
static size_t samples_to_wake(struct perf_event_attr attr, size_t pages)
{
	struct event ev = event_adopt(event_try(&attr, 0, -1, -1, 0), &attr, pages);
	size_t nr;

	event_enable(&ev);
	for (int i = 0; i < 10000 && !readable(&ev); i++)
		work_spin(attr.sample_period / 8);
	event_disable(&ev);
	nr = event_drain(&ev);
	event_close(&ev);
	return nr;
}

TEST_F(pair, wakeups)
{
	struct perf_event_attr attr = self->attr;

	/* Both come to 32 bytes. */
	attr.sample_period *= 8;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	for (int path = FAST; path <= CORE; path++) {
		attr.watermark = 0;
		attr.wakeup_events = 0;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 4096 / 2 / 32 + 1, 2));
		attr.wakeup_events = 20;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 20, 5));
		attr.watermark = 1;
		attr.wakeup_watermark = 30 * 32;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 31, 4));
		attr.sample_type ^= PERF_SAMPLE_TIME | PERF_SAMPLE_TRANSACTION;
	}
}

static sig_atomic_t signals, hangups;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	signals++;
	hangups += signal != SIGTRAP && info->si_code == POLL_HUP;
}

static void catch_signal(int signal)
{
	struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };

	sigaction(signal, &action, NULL);
}

static void signal_me(const struct event *ev)
{
	catch_signal(SIGRTMIN);
	fcntl(ev->fd, F_SETOWN, getpid());
	fcntl(ev->fd, F_SETSIG, SIGRTMIN);
	fcntl(ev->fd, F_SETFL, O_ASYNC);
}

TEST_F(pair, o_async_signals_each_sample_from_then_on)
{
	struct event ev;
	size_t before;

	self->attr.sample_period *= 16;
	ev = open_self(self->attr);
	run(&ev, work_spin, 20);
	before = ev.nr;
	signal_me(&ev);
	run(&ev, work_spin, 50);
	EXPECT_GT(ev.nr - before, 10);
	EXPECT_TRUE(within(signals, ev.nr - before, 5));
}

TEST_F(pair, sigtrap_signals_each_sample)
{
	struct event ev;

	self->attr.sample_period *= 16;
	self->attr.sigtrap = 1;
	self->attr.remove_on_exec = 1;
	catch_signal(SIGTRAP);
	ev = open_self(self->attr);
	run(&ev, work_spin, 50);
	EXPECT_GT(ev.nr, 10);
	EXPECT_TRUE(within(signals, ev.nr, 5));
}

TEST_F(pair, refresh_allows_so_many_samples)
{
	struct event ev;

	self->attr.sample_period *= 16;
	ev = open_self(self->attr);
	for (int round = 1; round <= 2; round++) {
		event_ioctl(&ev, PERF_EVENT_IOC_REFRESH, 7);
		work_spin(50 * ev.attr.sample_period);
		EXPECT_EQ(7 * round, event_drain(&ev));
		EXPECT_EQ(round - 1, hangups);
		signal_me(&ev);
	}
}

TEST_F(pair, the_control_page_has_the_count)
{
	open_pair(self->evs, self->attr, RING_PAGES);
	run_group(self->evs, 2, work_spin, 50);
	for (int path = FAST; path <= CORE; path++) {
		EXPECT_GT(self->evs[path].page->offset, 0);
		EXPECT_EQ(event_count(&self->evs[path]).value, self->evs[path].page->offset);
	}
}

TEST_HARNESS_MAIN
