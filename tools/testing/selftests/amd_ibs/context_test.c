// SPDX-License-Identifier: GPL-2.0
/*
 * The sampled IP is exact, but the NMI comes later. An unwinder needs the call
 * chain, the registers and the stack all to be from the time of the NMI.
 */
#include "common.h"
#include "lib/loops.h"

/* In the order in which a sample holds them. */
enum { SI, DI, SP, IP };
#define REGS (BIT_ULL(PERF_REG_X86_SI) | BIT_ULL(PERF_REG_X86_DI) | \
	      BIT_ULL(PERF_REG_X86_SP) | BIT_ULL(PERF_REG_X86_IP))

static const struct range push_code = { push_loop, push_loop_end };
static __u64 caller;

static void work_pushes(__u64 ops)
{
	push_loop_entry(ops / PUSHES + 1);
	/* After the call, so that it is no tail call. */
	caller = (__u64)__builtin_return_address(0);
}

FIXTURE(context) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(context) {
	const char *spec;
};

FIXTURE_VARIANT_ADD(context, op) { "ibs_op//" };
FIXTURE_VARIANT_ADD(context, user_op) { "ibs_op//u" };
FIXTURE_VARIANT_ADD(context, fetch) { "ibs_fetch//" };

FIXTURE_SETUP(context)
{
	model_reset();
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN);
	/* A fetch covers the whole loop. */
	if (strstr(variant->spec, "fetch"))
		self->attr.sample_period /= 8;
}

FIXTURE_TEARDOWN(context)
{
}

/* The frames that follow the marker @context, or NULL. */
static const __u64 *frames_of(const struct sample *s, __u64 context)
{
	for (__u64 i = 0; i + 1 < s->nr_frames; i++)
		if (s->frames[i] == context)
			return &s->frames[i + 1];
	return NULL;
}

/* Any PMU's NMI can land in the entry code while it is saving the user's registers. */
static size_t most_torn(size_t samples)
{
	return samples / 100 + 1;
}

static bool regs_agree(const __u64 *regs)
{
	__u64 pushed = regs[IP] - (__u64)push_loop;

	return regs[SI] - regs[SP] == (pushed <= PUSHES ? 8 * pushed : 0);
}

TEST_F(context, chain_registers_and_stack_agree)
{
	size_t checked = 0, skidded = 0, torn = 0;
	struct event ev;

	self->attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	self->attr.sample_regs_user = REGS;
	self->attr.sample_stack_user = 64;
	ev = open_self(self->attr);
	run(&ev, work_pushes, 1000);

	for_each_sample(&ev) {
		const __u64 *regs = s->user.regs;

		if (!regs || !in_range(push_code, regs[IP]))
			continue;
		ASSERT_NE(NULL, frames_of(s, PERF_CONTEXT_USER));
		ASSERT_EQ(regs[IP], *frames_of(s, PERF_CONTEXT_USER));
		ASSERT_EQ(64, s->stack_size);
		torn += !regs_agree(regs) ||
			(regs[SP] != regs[SI] && regs[DI] != *(const __u64 *)s->stack);
		checked++;
		skidded += regs[IP] != s->ip;
	}
	EXPECT_GT(checked, 20);
	EXPECT_GT(skidded, 0);
	EXPECT_LE(torn, most_torn(checked));
}

TEST_F(context, interrupt_registers_agree_with_each_other)
{
	size_t checked = 0;
	struct event ev;

	/* They may be the kernel's, whatever was sampled. */
	REQUIRE(may_see_kernel(), "the right to sample the kernel");
	self->attr.sample_type |= PERF_SAMPLE_REGS_INTR;
	self->attr.sample_regs_intr = REGS;
	ev = open_self(self->attr);
	run(&ev, work_pushes, 1000);

	for_each_sample(&ev) {
		if (!s->intr.regs || !in_range(push_code, s->intr.regs[IP]))
			continue;
		ASSERT_TRUE(regs_agree(s->intr.regs));
		checked++;
	}
	EXPECT_GT(checked, 20);
}

TEST_F(context, the_chain_leads_to_the_caller)
{
	struct event ev = open_self(self->attr);
	size_t checked = 0, torn = 0;

	run(&ev, work_pushes, 1000);
	for_each_sample(&ev) {
		const __u64 *user = frames_of(s, PERF_CONTEXT_USER);

		if (!user || !in_range(push_code, user[0]))
			continue;
		/* The loop has no frame of its own, which hides work_pushes(). */
		torn += user + 1 == s->frames + s->nr_frames || user[1] != caller;
		checked++;
	}
	EXPECT_GT(checked, 20);
	EXPECT_LE(torn, most_torn(checked));
}

TEST(kernel_samples_have_both_halves_of_the_chain)
{
	struct event ev = open_self(ATTR("ibs_op//k", PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN));
	size_t both = 0;

	run(&ev, work_syscalls, 300);
	for_each_sample(&ev) {
		const __u64 *kernel = frames_of(s, PERF_CONTEXT_KERNEL);

		if (kernel && frames_of(s, PERF_CONTEXT_USER)) {
			ASSERT_TRUE(is_kernel_address(*kernel));
			both++;
		}
	}
	EXPECT_GT(both, ev.nr / 4);
}

TEST_HARNESS_MAIN
