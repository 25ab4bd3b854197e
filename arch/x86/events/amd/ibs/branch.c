// SPDX-License-Identifier: GPL-2.0
/* The sampled op, if it is a taken branch, as a branch stack of one entry. */

#include "ibs.h"

#define IBS_BRANCH_UNSUPPORTED	(PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX |	\
				 PERF_SAMPLE_BRANCH_NO_TX | PERF_SAMPLE_BRANCH_CALL_STACK |	\
				 PERF_SAMPLE_BRANCH_COUNTERS)

static const struct ibs_branch_kind {
	u32	sample_type;
	u32	types;
} ibs_branch_kinds[] = {
	{ PERF_SAMPLE_BRANCH_USER,		X86_BR_USER },
	{ PERF_SAMPLE_BRANCH_KERNEL,		X86_BR_KERNEL },
	{ PERF_SAMPLE_BRANCH_ANY,		X86_BR_ANY },
	{ PERF_SAMPLE_BRANCH_ANY_CALL,		X86_BR_ANY_CALL },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN,	X86_BR_RET | X86_BR_IRET | X86_BR_SYSRET },
	{ PERF_SAMPLE_BRANCH_IND_CALL,		X86_BR_IND_CALL },
	{ PERF_SAMPLE_BRANCH_COND,		X86_BR_JCC },
	{ PERF_SAMPLE_BRANCH_IND_JUMP,		X86_BR_IND_JMP },
	{ PERF_SAMPLE_BRANCH_CALL,		X86_BR_CALL | X86_BR_ZERO_CALL },
};

int ibs_branch_init(struct ibs_event *ev)
{
	u64 wanted = ev->event->attr.branch_sample_type;
	unsigned int i;

	if (!has_branch_stack(ev->event))
		return 0;

	if (ev->unit != IBS_OP || !(ibs_cpu.caps & AMD_IBS_CAP_BR_TARGET) ||
	    (ibs_cpu.quirks & IBS_ERRATUM_717) || (wanted & IBS_BRANCH_UNSUPPORTED))
		return -EOPNOTSUPP;

	for (i = 0; i < ARRAY_SIZE(ibs_branch_kinds); i++) {
		if (wanted & ibs_branch_kinds[i].sample_type)
			ev->branch_types |= ibs_branch_kinds[i].types;
	}

	return 0;
}

static u32 ibs_branch_level(u64 addr)
{
	return kernel_ip(addr) ? X86_BR_KERNEL : X86_BR_USER;
}

/* The X86_BR_* kind of the branch at *@from. A fused op starts at the compare; move past it. */
static int ibs_branch_type(const u64 *r, u64 *from, u64 to, bool guest)
{
	int type, offset = 0;

	/* Hardware only tells returns apart, and a guest's code is out of reach. */
	if (guest)
		type = X86_BR_NONE;
	else if (ibs_op_branch(r, AMD_IBS_DATA_BRN_FUSE) && (ibs_cpu.caps & AMD_IBS_CAP_BRN_FUSE))
		type = branch_type_fused(*from, to, 0, &offset);
	else
		type = branch_type(*from, to, 0);

	if (type == X86_BR_NONE)
		return ibs_op_branch(r, AMD_IBS_DATA_RETURN) ? X86_BR_RET : X86_BR_NONE;

	*from += offset;
	return type & ~X86_BR_PLM;
}

/* Fill in @entry and return true, if @r is a branch that @ev wants. */
bool ibs_branch_entry(const struct ibs_event *ev, const u64 *r, bool guest,
		      struct perf_branch_entry *entry)
{
	u64 from = r[AMD_IBS_OP_RIP], to = r[AMD_IBS_OP_BRTARGET];
	u64 wanted = ev->event->attr.branch_sample_type;
	bool missed = ibs_op_branch(r, AMD_IBS_DATA_MISP);
	int type;

	/* A target of zero has been redacted. */
	if (!ibs_op_branch(r, AMD_IBS_DATA_TAKEN) || !to)
		return false;
	if ((ibs_branch_level(from) | ibs_branch_level(to)) & ~ev->branch_types)
		return false;

	type = ibs_branch_type(r, &from, to, guest);
	if (!(type & ev->branch_types) && (ev->branch_types & X86_BR_ANY) != X86_BR_ANY)
		return false;

	*entry = (struct perf_branch_entry) {
		.from		= from,
		.to		= to,
		.mispred	= missed,
		.predicted	= !missed,
		.type		= common_branch_type(type),
	};
	if (wanted & PERF_SAMPLE_BRANCH_PRIV_SAVE)
		entry->priv = kernel_ip(to) ? PERF_BR_PRIV_KERNEL : PERF_BR_PRIV_USER;

	return true;
}
