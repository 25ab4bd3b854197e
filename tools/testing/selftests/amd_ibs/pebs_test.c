// SPDX-License-Identifier: GPL-2.0
/*
 * Intel PEBS, which shares its drain with IBS: one to four events get exactly
 * the instructions that their periods name. Only the model samples that
 * exactly. The "result" lines are for comparing one drain with another.
 */
#include "common.h"
#include "pebs_loop.h"

#define MAX_EVENTS	4
#define ROUNDS		160
#define INSNS		(ROUNDS * PEBS_ROUND)

/*
 * Their common multiples give records several owners. As multiples of 64 they
 * are never so near their end at a switch that the kernel would lengthen them.
 */
static const __u64 periods[MAX_EVENTS] = { 3 * 64, 5 * 64, 7 * 64, 11 * 64 };

/* Format 1: no eventing IP and no time stamp, and records collide. */
static bool nehalem;

static void require_pebs(struct __test_metadata *_metadata)
{
	REQUIRE_MODEL();
	REQUIRE_ROOT();
	REQUIRE(model_info().family == 6, "an Intel CPU");
	pebs_run_alone();
	nehalem = !strcmp(model_info().name, "nehalem");
	pin_to_cpu(-1);
	/* Let the harness get to its wait(), or a CPU-wide event would count it. */
	usleep(10000);
	quick_period();
	/* What a throttled event has counted depends on the skid. */
	model_set_skid(16, 16);
}

struct run {
	struct event evs[MAX_EVENTS];
	struct count reads[ROUNDS];
	int nr;
	__u64 start, nmis;
	bool saw_tick;
};

static struct mode {
	/* A PMI for each record, not each buffer; then the kernel reloads the counter too. */
	bool single, manual;
	/* No registers, which leaves an adaptive record its basic group alone. */
	bool basic;
	bool sleeps, reads, cpu_wide, group, throttled;
} mode;

FIXTURE(drain) {};

FIXTURE_VARIANT(drain) {
	struct mode mode;
};

FIXTURE_VARIANT_ADD(drain, buffered) {};
FIXTURE_VARIANT_ADD(drain, basic) { { .basic = true } };
FIXTURE_VARIANT_ADD(drain, single) { { .single = true } };
FIXTURE_VARIANT_ADD(drain, manual) { { .single = true, .manual = true } };
FIXTURE_VARIANT_ADD(drain, switched) { { .sleeps = true } };
FIXTURE_VARIANT_ADD(drain, switched_cpu_wide) { { .sleeps = true, .cpu_wide = true } };
FIXTURE_VARIANT_ADD(drain, read) { { .reads = true } };
FIXTURE_VARIANT_ADD(drain, throttled) { { .throttled = true, .single = true } };
FIXTURE_VARIANT_ADD(drain, throttled_group) {
	{ .throttled = true, .single = true, .group = true }
};

FIXTURE_VARIANT_ADD(drain, throttled_buffered) { { .throttled = true } };

FIXTURE_SETUP(drain)
{
	require_pebs(_metadata);
	mode = variant->mode;
}

FIXTURE_TEARDOWN(drain)
{
	quick_period();
}

static struct event open_event(int nth, int leader)
{
	/* Every other event is :pp, where the CPU has it. */
	bool exact = !nehalem && (mode.basic || !(nth & 1));
	struct perf_event_attr attr = event_attr(exact ? "cpu/instructions/upp" :
							 "cpu/instructions/up",
						 periods[nth], PERF_SAMPLE_IP | PERF_SAMPLE_TID);

	if (!mode.basic) {
		attr.sample_type |= PERF_SAMPLE_REGS_INTR;
		attr.sample_regs_intr = 1 << PERF_REG_X86_R8;
	}
	/* A record can tell the time only from format 3 on, and only on perf's own clock. */
	if (mode.single || !nehalem)
		attr.sample_type |= PERF_SAMPLE_TIME;
	attr.use_clockid = mode.single;
	attr.clockid = mode.single ? CLOCK_MONOTONIC : 0;
	attr.wakeup_events = mode.manual ? INSNS : 0;

	return event_adopt(event_try(&attr, mode.cpu_wide ? -1 : 0,
				     mode.cpu_wide ? sched_getcpu() : -1, leader, 0),
			   &attr, 32);
}

static void allow_pmis_per_tick(int pmis)
{
	struct timespec tick;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	sysctl_set("perf_cpu_time_max_percent", 99);
	sysctl_set("perf_event_max_sample_rate", pmis * (1000000000 / tick.tv_nsec));
	sysctl_set("perf_cpu_time_max_percent", 0);
}

static void sample_loop(struct run *run, int nr)
{
	struct pebs_call call = mode.sleeps ? pebs_sleep_call() : pebs_no_call();
	__u64 jiffy;

	run->nr = nr;
	for (int i = 0; i < nr; i++)
		run->evs[i] = open_event(i, mode.group && i ? run->evs[0].fd : -1);
	if (mode.reads)
		call = (struct pebs_call){ SYS_read, run->evs[nr - 1].fd, run->reads,
					   sizeof(*run->reads) };
	if (mode.throttled) {
		allow_pmis_per_tick(mode.single ? 20 : 2);
		pebs_await_tick();
	}
	run->nmis = -model_counters(MODEL_THIS_CPU).nmis;
	jiffy = clock_ns(CLOCK_MONOTONIC_COARSE);
	run->start = pebs_loop(ROUNDS, call);
	run->saw_tick = clock_ns(CLOCK_MONOTONIC_COARSE) != jiffy;
	run->nmis += model_counters(MODEL_THIS_CPU).nmis;
	for (int i = 0; i < nr; i++)
		event_drain(&run->evs[i]);
}

/* Is instruction number @n, counted from 1, lost to its owners? */
static bool is_collision(int nr, __u64 n)
{
	int owners = 0;

	for (int i = 0; i < nr; i++)
		owners += !(n % periods[i]);
	return nehalem && owners > 1;
}

static __u64 collisions(int nr, int nth, __u64 insns)
{
	__u64 sum = 0;

	for (__u64 n = periods[nth]; n <= insns; n += periods[nth])
		sum += is_collision(nr, n);
	return sum;
}

static bool is_sample_of(__u64 n, __u64 start, const struct event *ev, const struct sample *s)
{
	__u64 nth = (n - 1) % PEBS_ROUND;

	/* Without :pp a sample has the next address. The closing branch is twice as long. */
	if (ev->attr.precise_ip == 1)
		nth = n == INSNS ? PEBS_ROUND + 1 : n % PEBS_ROUND;
	return s->ip == start + nth * PEBS_INSN_BYTES &&
	       (mode.basic || s->intr.regs[0] == ROUNDS - n / PEBS_ROUND);
}

static __u64 digest(__u64 sum, __u64 word)
{
	sum ^= word;
	return random_next(&sum);
}

/* No sample is missing, repeated or out of order. Returns their digest. */
static __u64 check_samples(struct __test_metadata *_metadata, struct run *run, int nth)
{
	const struct event *ev = &run->evs[nth];
	__u64 n = 0, time = 0, sum = 0;
	pid_t tid = gettid();

	for_each_sample(ev) {
		n += periods[nth];
		while (is_collision(run->nr, n) && !is_sample_of(n, run->start, ev, s))
			n += periods[nth];
		ASSERT_TRUE(is_sample_of(n, run->start, ev, s))
			TH_LOG("event %d of %d, instruction %llu", nth, run->nr, n);
		ASSERT_EQ(s->tid, tid);
		ASSERT_GE(s->time, time);
		time = s->time;
		sum = digest(sum, n << 16 | s->record->misc);
	}

	/* Each period is one sample or one loss, so only collisions follow the last sample. */
	for (n += periods[nth]; n <= (ev->nr + ev->lost_samples) * periods[nth]; n += periods[nth])
		if (!is_collision(run->nr, n))
			break;
	EXPECT_GT(n, (ev->nr + ev->lost_samples) * periods[nth]);
	return sum;
}

static void check_totals(struct __test_metadata *_metadata, struct run *run, int nth)
{
	__u64 due = INSNS / periods[nth], lost = collisions(run->nr, nth, INSNS);
	const struct event *ev = &run->evs[nth];

	EXPECT_EQ(ev->lost, 0);
	EXPECT_GT(ev->nr, 0);
	if (mode.throttled) {
		/* The first event is the fastest, and so the surest to be stopped. */
		if (!nth) {
			EXPECT_GE(ev->throttles, 1);
			EXPECT_LT(ev->nr + ev->lost_samples, due);
		}
	} else if (mode.manual && lost) {
		/* The kernel does not restart a counter that it has no record for. */
		EXPECT_LE(ev->lost_samples, 1);
		EXPECT_EQ(event_count(ev).value, INSNS + PEBS_TAIL);
	} else {
		EXPECT_EQ(ev->nr, due - lost);
		EXPECT_EQ(ev->lost_samples, lost);
		/* Nor does it count a period that ended in a collision. */
		EXPECT_EQ(event_count(ev).value, INSNS + PEBS_TAIL - lost * periods[nth]);
	}
}

static __u64 check_reads(struct __test_metadata *_metadata, struct run *run)
{
	__u64 sum = 0;

	for (int i = 0; i < ROUNDS && mode.reads; i++) {
		if (!nehalem || run->nr == 1)
			ASSERT_EQ(run->reads[i].value, i * PEBS_ROUND + PEBS_CALL);
		sum = digest(sum, run->reads[i].value);
	}
	return sum;
}

/* The variant drained where it was meant to. */
static void check_pmis(struct __test_metadata *_metadata, struct run *run)
{
	if (mode.single) {
		EXPECT_GE(run->nmis, run->evs[0].nr);
	} else if (mode.sleeps || mode.reads) {
		EXPECT_EQ(run->nmis, 0);
	} else {
		EXPECT_LT(run->nmis, 10);
		EXPECT_TRUE(run->nmis || mode.basic);
	}
}

TEST_F(drain, one_to_four_events)
{
	for (int nr = 1; nr <= MAX_EVENTS; nr++) {
		struct run run;
		__u64 reads;

		sample_loop(&run, nr);
		REQUIRE(!mode.throttled || !run.saw_tick, "a kernel that is done within a tick");
		check_pmis(_metadata, &run);
		reads = check_reads(_metadata, &run);
		for (int i = 0; i < nr; i++) {
			struct event *ev = &run.evs[i];
			__u64 samples = check_samples(_metadata, &run, i);

			check_totals(_metadata, &run, i);
			printf("# result %d/%d: %zu samples %llx, count %llu %llx, %llu lost\n",
			       i + 1, nr, ev->nr, samples, event_count(ev).value, reads,
			       ev->lost_samples);
		}
		for (int i = 0; i < nr; i++)
			event_close(&run.evs[i]);
	}
}

/* The drain's own instructions are sampled as well, so only the totals are known. */
TEST(kernel_mode_too)
{
	struct event evs[MAX_EVENTS];

	require_pebs(_metadata);
	for (int i = 0; i < MAX_EVENTS; i++) {
		struct perf_event_attr attr = event_attr("cpu/instructions/p", 8 * periods[i] + 1,
							 PERF_SAMPLE_IP);

		evs[i] = event_open(&attr, 0, -1);
	}
	events_run(evs, MAX_EVENTS, work_syscalls, 8 * INSNS);

	for (int i = 0; i < MAX_EVENTS; i++) {
		size_t kernel = 0;

		for_each_sample(&evs[i])
			kernel += is_kernel_address(s->ip);
		EXPECT_TRUE(kernel > 50 && evs[i].nr - kernel > 50);
		EXPECT_TRUE(within(evs[i].nr * evs[i].attr.sample_period,
				   event_count(&evs[i]).value, 1));
	}
}

/* A record that names no owner belongs to the only event, or else to none. */
TEST(blank_status)
{
	struct perf_event_attr attr;
	struct event evs[2];

	require_pebs(_metadata);
	REQUIRE(nehalem, "PEBS format 1");
	model_set(MODEL_KNOB_ERRATUM_RATE, MODEL_ALWAYS);
	attr = event_attr("cpu/instructions/up", periods[0], PERF_SAMPLE_IP);

	for (int i = 0; i < 2; i++) {
		evs[i] = event_open(&attr, 0, -1);
		pebs_loop(ROUNDS, pebs_no_call());
		EXPECT_EQ(event_drain(&evs[0]), INSNS / periods[0]);
	}
	EXPECT_EQ(event_drain(&evs[1]), 0);
	EXPECT_EQ(evs[0].lost_samples + evs[1].lost_samples, 0);
}

/* Load latency sets a bit of PEBS_ENABLE that is no counter, and adds a group to records. */
TEST(load_latency)
{
	const __u64 period = 37;
	struct perf_event_attr attr;
	struct event ev;

	require_pebs(_metadata);
	attr = event_attr("cpu/mem-loads/up", period, PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT);
	attr.config1 = 30;
	ev = event_open(&attr, 0, -1);
	events_run(&ev, 1, work_mixed, INSNS);

	EXPECT_GT(ev.nr, 100);
	EXPECT_EQ(ev.nr, event_count(&ev).value / period);
	for_each_sample(&ev) {
		ASSERT_GT(s->weight.full, attr.config1);
		ASSERT_NE(s->addr, 0);
	}
}

TEST_HARNESS_MAIN
