// SPDX-License-Identifier: GPL-2.0
/* What must never reach an opener without privilege. */
#include "exclude.h"

/* All but the data segment registers, which a 64-bit kernel does not save. */
#define ALL_REGS	0xff0fffULL
#define CS		PERF_REG_X86_CS

/* Small negative numbers are errnos and PERF_CONTEXT_* markers. */
static void expect_user_words(struct __test_metadata *_metadata, const char *what,
			      const __u64 *words, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		ASSERT_FALSE(words[i] >> 56 == 0xff && words[i] < -4096ULL)
			TH_LOG("word %zu of the %s is %#llx", i, what, words[i]);
	}
}

static void expect_user_regs(struct __test_metadata *_metadata, const struct sample_regs *r)
{
	if (!r->regs)
		return;
	ASSERT_EQ(3, r->regs[CS] & 3);
	expect_user_words(_metadata, "registers", r->regs, __builtin_popcountll(ALL_REGS));
}

static void expect_no_leak(struct __test_metadata *_metadata, const struct sample *s, bool op)
{
	__u64 addresses[] = {
		s->ip, s->addr, s->raw[1], op ? s->raw[AMD_IBS_OP_LINADDR] : 0,
		s->raw_size / 8 > AMD_IBS_OP_BRTARGET ? s->raw[AMD_IBS_OP_BRTARGET] : 0,
	};

	ASSERT_EQ(PERF_RECORD_MISC_USER, sample_mode(s));
	expect_user_words(_metadata, "addresses", addresses, ARRAY_SIZE(addresses));
	ASSERT_EQ(0, s->raw[op ? AMD_IBS_OP_PHYSADDR : AMD_IBS_FETCH_PHYSADDR]);
	expect_user_words(_metadata, "call chain", s->frames, s->nr_frames);
	for (__u64 i = 0; i < s->nr_frames; i++)
		ASSERT_NE(PERF_CONTEXT_KERNEL, s->frames[i]);
	expect_user_regs(_metadata, &s->user);
	expect_user_regs(_metadata, &s->intr);
}

static void work_calls_and_memory(__u64 ops)
{
	for (__u64 i = 0; i < ops / 400; i++) {
		getppid();
		work_mixed(50);
	}
	work_mixed(0);
}

/* Root's event makes the driver read everything that the user must not get. */
TEST_F(exclude, nothing_of_the_kernel_reaches_a_user)
{
	static const __u64 extras[] = {
		0, PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_USER | PERF_SAMPLE_REGS_INTR
	};
	struct perf_event_attr attr = self->attr;

	attr.sample_type = SAMPLE_MEM | PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
	if (!geteuid()) {
		struct event root = open_self(attr);

		event_enable(&root);
	}
	become_user();
	REQUIRE(!may_see_kernel(), "perf_event_paranoid=2");
	attr.exclude_kernel = 1;
	attr.exclude_callchain_kernel = 1;

	for (size_t i = 0; i < ARRAY_SIZE(extras); i++) {
		struct event ev;

		attr.sample_type |= extras[i];
		attr.sample_regs_user = extras[i] & PERF_SAMPLE_REGS_USER ? ALL_REGS : 0;
		attr.sample_regs_intr = extras[i] & PERF_SAMPLE_REGS_INTR ? ALL_REGS : 0;
		/* Some kernels keep these from ordinary users altogether. */
		if (attr.sample_regs_intr && event_errno(&attr) == EACCES)
			continue;
		ev = open_self(attr);
		run(&ev, work_calls_and_memory, 800);
		EXPECT_GT(ev.nr, 20);
		for_each_sample(&ev)
			expect_no_leak(_metadata, s, variant->sampler == MODEL_OP);
		event_close(&ev);
	}

	attr.sample_type = PERF_SAMPLE_PHYS_ADDR;
	attr.sample_regs_user = 0;
	attr.sample_regs_intr = 0;
	EXPECT_EQ(EACCES, event_errno(&attr));
}

TEST_F(exclude, kernel_frames_go_with_the_kernel)
{
	struct event ev;

	self->attr.exclude_kernel = 1;
	self->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	ev = open_self(self->attr);
	run(&ev, work_syscalls, 1000);
	EXPECT_GT(ev.nr, 10);
	for_each_sample(&ev)
		expect_user_words(_metadata, "call chain", s->frames, s->nr_frames);
}

static void yield_between(void (*work)(__u64 ops), __u64 ops)
{
	for (__u64 i = 0; i < ops / 1000; i++) {
		work(1000);
		sched_yield();
	}
}

static void work_other_task(__u64 ops)
{
	yield_between(work_mixed, ops);
}

static void work_beside_another_task(__u64 ops)
{
	pid_t other = spawn(work_other_task, ops);

	yield_between(work_spin, ops);
	reap(other);
}

/* A CPU-wide event keeps the sampler running, and its NMIs cross switches. */
TEST_F(exclude, nothing_of_another_task_reaches_a_user)
{
	int cpu = pin_to_cpu(-1);
	struct event wide, ev;

	REQUIRE_ROOT();
	model_set_skid(0, 5000);
	work_mixed(0);
	self->attr.sample_type = SAMPLE_MEM | PERF_SAMPLE_TID | PERF_SAMPLE_RAW;
	wide = event_open(&self->attr, -1, cpu);
	event_enable(&wide);
	become_user();
	self->attr.exclude_kernel = 1;
	ev = open_self(self->attr);
	run(&ev, work_beside_another_task, 800);

	event_drain(&wide);
	EXPECT_GT(samples_in(&wide, mixed_code), 10);
	EXPECT_GT(samples_in(&ev, spin_code), 10);
	EXPECT_EQ(0, samples_in(&ev, mixed_code));
	for_each_sample(&ev) {
		ASSERT_EQ(getpid(), s->tid);
		for (unsigned int reg = 0; reg < s->raw_size / 8; reg++) {
			ASSERT_FALSE(in_range(mixed_data, s->raw[reg]) ||
				     in_range(mixed_code, s->raw[reg]));
		}
	}
}

/* A system call is a user op that branches into the kernel. */
TEST(a_user_op_loses_its_kernel_target_and_is_kept)
{
	struct event ev = open_self(ATTR("ibs_op//u", PERF_SAMPLE_IP | PERF_SAMPLE_RAW));
	const struct model_sample **pairs;
	size_t into_kernel = 0;
	struct truth truth;

	REQUIRE_MODEL();
	REQUIRE(has_cap(AMD_IBS_CAP_BR_TARGET), "branch targets");
	/* The model's system calls also name kernel data, which would drop them. */
	model_set(MODEL_KNOB_ADDR_INVALID_RATE, MODEL_ALWAYS);
	truth_start();
	run(&ev, work_calls_and_memory, 3500);
	truth = truth_stop(MODEL_OP);
	pairs = truth_match(&truth, &ev, NULL, 0);
	ASSERT_NE(NULL, pairs);
	for (size_t i = 0; i < ev.nr; i++) {
		if (!is_kernel_address(pairs[i]->target))
			continue;
		ASSERT_EQ(0, ev.samples[i].raw[AMD_IBS_OP_BRTARGET]);
		into_kernel++;
	}
	EXPECT_GT(into_kernel, 0);
	model_reset();
}

static __u64 prefetch_ip;

static void work_kernel_prefetches(__u64 ops)
{
	__u64 count = ops / 3 + 1;

	asm volatile("1: prefetcht0 (%2); dec %0; jnz 1b; lea 1b(%%rip), %1"
		     : "+r" (count), "=r" (prefetch_ip) : "r" (0xffffffff81000000));
}

/* Even that it passed a filter would tell where the kernel is mapped. */
TEST(a_user_op_on_kernel_data_is_dropped)
{
	static const struct {
		const char *spec;
		__u64 fields;
	} events[] = {
		{ "ibs_op//u" }, { "ibs_op//u", PERF_SAMPLE_DATA_SRC },
		{ "ibs_op//u", PERF_SAMPLE_RAW }, { "ibs_op/load_filter/u" },
		{ "ibs_op/phys_addr_filter/u" }, { "ibs_op/tlb_miss_filter/u" },
	};

	model_reset();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		__u64 sample_type = PERF_SAMPLE_IP | events[i].fields;
		struct event ev = open_self(ATTR(events[i].spec, sample_type));
		size_t nr = 0;

		run(&ev, work_kernel_prefetches, 100);
		for_each_sample(&ev)
			nr += s->ip == prefetch_ip;
		/* The IP alone says nothing. */
		EXPECT_EQ(i == 0, nr > 0)
			TH_LOG("%zu samples for event %zu", nr, i);
		event_close(&ev);
	}
}

static void work_in_a_users_child(__u64 ops)
{
	become_user();
	reap(spawn(work_mixed, ops));
}

static void work_after_dropping_privilege(__u64 ops)
{
	work_mixed(0);
	reap(spawn(work_in_a_users_child, ops));
}

TEST(rights_are_the_openers_also_when_inherited)
{
	struct perf_event_attr attr = ATTR("ibs_op//", PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	size_t physical = 0;
	struct event ev;

	REQUIRE_ROOT();
	attr.inherit = 1;
	ev = event_open(&attr, 0, pin_to_cpu(-1));
	run(&ev, work_after_dropping_privilege, 200);
	for_each_sample(&ev)
		physical += in_range(mixed_code, s->ip) && s->raw[AMD_IBS_OP_PHYSADDR];
	EXPECT_GT(physical, 10);
}

TEST_HARNESS_MAIN
