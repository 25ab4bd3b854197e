// SPDX-License-Identifier: GPL-2.0
/* The less common sides of delivery: doubtful origins, shared samplers and late records. */

#include <linux/kernel.h>

#include "deliver.h"

/*
 * A record has no guest flag. It is the guest's if its NMI caused the exit. If
 * some other exit came first, the NMI lands in KVM's exit path, where the only
 * host ops recent enough are the kernel's own.
 */
static u32 ibs_vcpu_origin(u64 ip)
{
	unsigned int state = perf_guest_state();

	if (!state) {
		if (kernel_ip(ip) && kernel_text_address(ip))
			return IBS_FROM_HOST | IBS_FROM_KERNEL;
		return IBS_FROM_GUEST | IBS_FROM_HOST |
		       ((s64)ip < 0 ? IBS_FROM_KERNEL : IBS_FROM_USER);
	}

	/* The guest may be 32-bit, so a low address does not prove user mode. */
	if ((s64)ip < 0 || (ip <= U32_MAX && !(state & PERF_GUEST_USER)))
		return IBS_FROM_GUEST | IBS_FROM_KERNEL;
	return IBS_FROM_GUEST | IBS_FROM_USER;
}

u32 ibs_unusual_origin(const struct ibs_sampler *s)
{
	u32 idle = is_idle_task(current) ? IBS_FROM_IDLE : 0;
	u64 ip = s->regs[IBS_POS_IP];

	if (s->unit == IBS_FETCH && ibs_fetch_erratum_1197(&ibs_cpu, s->regs))
		return IBS_FROM_ERRATUM;

	if (s->unit == IBS_OP && !ibs_op_rip_valid(&ibs_cpu, s->regs))
		return IBS_FROM_UNKNOWN_IP | IBS_FROM_KERNEL | IBS_FROM_USER | idle |
		       (perf_guest_state() ? IBS_FROM_GUEST : IBS_FROM_HOST);

	if (current->flags & PF_VCPU)
		return ibs_vcpu_origin(ip);

	return IBS_FROM_HOST | (kernel_ip(ip) ? IBS_FROM_KERNEL | idle : IBS_FROM_USER);
}

static __always_inline u64 ibs_shared_owners(void *ctx, void *rec)
{
	struct ibs_sampler *s = ((struct ibs_delivery *)ctx)->s;

	return s->followers ? ibs_thin(s) | ~s->followers : ~0UL;
}

static const struct perf_drain_ops ibs_shared_drain = {
	.nr_slots	= IBS_NR_SLOTS,
	.owners		= ibs_shared_owners,
	.finish		= ibs_deliver,
};

void ibs_consume_shared(struct ibs_sampler *s, u64 ctl, struct pt_regs *regs, u32 origin)
{
	if (s->unit == IBS_OP)
		ibs_consume(&ibs_shared_drain, s, IBS_OP, s->active, ctl, regs, origin);
	else
		ibs_consume(&ibs_shared_drain, s, IBS_FETCH, s->active, ctl, regs, origin);
}

/* Deliver a record as though its NMI had landed here. */
noinline void ibs_consume_late(struct ibs_sampler *s, u64 ctl, u32 origin)
{
	struct pt_regs regs = {};

	if (origin & IBS_FROM_LONG_AGO)
		s->stats.recovered++;
	else
		s->stats.late++;

	perf_fetch_caller_regs(&regs);

	guard(rcu)();
	ibs_consume_shared(s, ctl, &regs, origin);
}
