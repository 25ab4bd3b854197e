// SPDX-License-Identifier: GPL-2.0
/* The sampled op, when it is a taken branch, as a branch stack of one entry. */
#include <cpuid.h>

#include "common.h"

#define USER	PERF_SAMPLE_BRANCH_USER
#define KERNEL	PERF_SAMPLE_BRANCH_KERNEL
#define ANY	PERF_SAMPLE_BRANCH_ANY

static struct perf_event_attr branch_attr(struct __test_metadata *_metadata, const char *spec,
					  __u64 branches)
{
	struct perf_event_attr attr = ATTR(spec, PERF_SAMPLE_IP | PERF_SAMPLE_BRANCH_STACK);

	attr.branch_sample_type = branches | PERF_SAMPLE_BRANCH_TYPE_SAVE;
	return attr;
}

/* Erratum 717, of Family 15h models 00h-0Fh, spoils the target. */
static bool has_good_targets(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return has_cap(AMD_IBS_CAP_BR_TARGET) && (eax & 0xfff0f00) != 0x600f00;
}

TEST(refused_where_it_cannot_be_right)
{
	struct perf_event_attr attr = branch_attr(_metadata, "ibs_op//", ANY | USER);

	EXPECT_EQ(has_good_targets() ? 0 : EOPNOTSUPP, event_errno(&attr));
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_CALL_STACK | USER;
	EXPECT_EQ(EOPNOTSUPP, event_errno(&attr));

	if (has_cap(AMD_IBS_CAP_FETCH)) {
		attr = branch_attr(_metadata, "ibs_fetch//", ANY | USER);
		EXPECT_EQ(EOPNOTSUPP, event_errno(&attr));
	}
}

/* Plain "perf record -b" must fall back to a deep stack if the CPU has one. */
TEST(a_forwarded_event_leaves_lbr_and_brs_to_the_core)
{
	struct perf_event_attr attr = branch_attr(_metadata, "ibs_op//", ANY | USER);
	bool deep = atoi(pmu_file("cpu", "caps/branches") ?: "0");

	attr.type = PERF_TYPE_HARDWARE;
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	attr.precise_ip = 2;
	EXPECT_EQ(has_good_targets() && !deep ? 0 : EOPNOTSUPP, event_errno(&attr));
}

/* Needs no model: the loop has one branch, back to its start. */
TEST(the_branch_of_a_loop)
{
	size_t nr = 0;
	struct event ev;

	REQUIRE(has_good_targets(), "branch targets");
	ev = open_self(branch_attr(_metadata, "ibs_op//", ANY | USER));
	run(&ev, work_spin, 400);
	for_each_sample(&ev) {
		ASSERT_LE(s->nr_branches, 1);
		if (!s->nr_branches || !in_range(spin_code, s->branches->to))
			continue;
		ASSERT_EQ((__u64)spin_code.start, s->branches->to);
		nr += in_range(spin_code, s->branches->from) && s->branches->type == PERF_BR_COND;
	}
	EXPECT_GT(nr, 10);
}

FIXTURE(branch) {
};

FIXTURE_VARIANT(branch) {
	__u64 sample_type;
	/* The model's flags for the branches that this asks for. */
	__u64 flags;
};

FIXTURE_VARIANT_ADD(branch, user) { ANY | USER, MODEL_BRANCH };
FIXTURE_VARIANT_ADD(branch, kernel) { ANY | KERNEL, MODEL_BRANCH };
FIXTURE_VARIANT_ADD(branch, both) { ANY | USER | KERNEL, MODEL_BRANCH };
FIXTURE_VARIANT_ADD(branch, calls) { PERF_SAMPLE_BRANCH_ANY_CALL | USER, MODEL_CALL };
FIXTURE_VARIANT_ADD(branch, returns) { PERF_SAMPLE_BRANCH_ANY_RETURN | USER, MODEL_RETURN };
FIXTURE_VARIANT_ADD(branch, conditional) { PERF_SAMPLE_BRANCH_COND | USER, MODEL_CONDITIONAL };

FIXTURE_SETUP(branch)
{
	REQUIRE_MODEL();
	REQUIRE(has_good_targets(), "branch targets");
	model_set(MODEL_KNOB_STALE_MARKER, 1);
	model_set(MODEL_KNOB_RIP_INVALID_RATE, MODEL_ALWAYS / 16);
}

FIXTURE_TEARDOWN(branch)
{
	model_reset();
}

static void work_branches(__u64 ops)
{
	work_mixed(ops / 2);
	work_syscalls(ops / 2);
}

static bool is_due(const FIXTURE_VARIANT(branch) * variant, const struct model_sample *m)
{
	__u64 levels = (m->cpl ? USER : KERNEL) | (is_kernel_address(m->target) ? KERNEL : USER);

	return (m->flags & MODEL_TAKEN) && (m->flags & variant->flags) &&
	       !(m->flags & MODEL_RIP_INVALID) && !(levels & ~variant->sample_type);
}

static int true_type(const struct model_sample *m)
{
	if (m->flags & MODEL_RETURN)
		return PERF_BR_RET;
	if (m->flags & MODEL_CALL)
		return m->flags & MODEL_INDIRECT ? PERF_BR_IND_CALL : PERF_BR_CALL;
	if (m->flags & MODEL_CONDITIONAL)
		return PERF_BR_COND;
	return m->flags & MODEL_INDIRECT ? PERF_BR_IND : PERF_BR_UNCOND;
}

TEST_F(branch, entries_are_the_true_branches)
{
	struct perf_event_attr attr = branch_attr(_metadata, "ibs_op//", variant->sample_type);
	const struct model_sample **pairs;
	size_t entries = 0, missed = 0;
	struct truth truth;
	struct event ev;

	if ((variant->sample_type & KERNEL) && !may_see_kernel()) {
		EXPECT_EQ(EACCES, event_errno(&attr));
		return;
	}
	ev = open_self(attr);
	truth_start();
	run(&ev, work_branches, 1000);
	truth = truth_stop(MODEL_OP);
	pairs = truth_match(&truth, &ev, NULL, 0);
	ASSERT_NE(NULL, pairs);

	for_each_sample(&ev) {
		const struct model_sample *m = pairs[s - ev.samples];
		const struct perf_branch_entry *b = s->branches;

		ASSERT_EQ(is_due(variant, m), s->nr_branches)
			TH_LOG("at %#llx, flags %#llx", m->rip, m->flags);
		if (!s->nr_branches)
			continue;
		ASSERT_EQ(m->rip, b->from);
		ASSERT_EQ(m->target, b->to);
		ASSERT_EQ(!!(m->flags & MODEL_MISPREDICTED), (int)b->mispred);
		ASSERT_NE((int)b->mispred, (int)b->predicted);
		if (!(m->flags & MODEL_FAR))
			ASSERT_EQ(true_type(m), (int)b->type);
		entries++;
		missed += b->mispred;
	}
	EXPECT_GT(entries, 5);
	if (variant->flags == MODEL_CONDITIONAL)
		EXPECT_GT(missed, 0);
}

TEST_HARNESS_MAIN
