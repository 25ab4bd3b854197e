// SPDX-License-Identifier: GPL-2.0
/* The NMI handler, and the NMIs that come without a record. */

#include <linux/kprobes.h>
#include <linux/sched/clock.h>

#include <asm/hardirq.h>
#include <asm/nmi.h>

#include "deliver.h"

/*
 * An owed NMI may never come, and then its debt swallows someone else's. Debts
 * are kept in two batches, each collected over one epoch, so that a debt lives
 * for at least one epoch and at most four.
 */
#define IBS_DEBT_EPOCH_NS	(25 * NSEC_PER_MSEC)

/*
 * perf_sample_event_took() keeps a mean, so among NMIs that cost about the same
 * it is enough to time one in so many. A prime, to miss a follower's stride.
 */
#define IBS_TIMING_STRIDE	13

static DEFINE_PER_CPU(unsigned int, ibs_untimed);

/* A sample of unknown cost is being made. */
void ibs_time_next_nmi(void)
{
	__this_cpu_write(ibs_untimed, 0);
}

/* An NMI that interrupts this sees every debt, at worst twice. */
void ibs_owe_nmi(struct ibs_sampler *s)
{
	struct ibs_debt *debt = &s->debt;
	u64 now = sched_clock();

	if (now - debt->epoch > IBS_DEBT_EPOCH_NS) {
		WRITE_ONCE(debt->older,
			   now - debt->epoch > 2 * IBS_DEBT_EPOCH_NS ? 0 : debt->recent);
		WRITE_ONCE(debt->recent, 0);
		WRITE_ONCE(debt->epoch, now);
	}
	WRITE_ONCE(debt->recent, debt->recent + 1);
}

static bool ibs_collect_debt(struct ibs_debt *debt)
{
	unsigned int *batch = debt->older ? &debt->older : &debt->recent;

	if (!*batch)
		return false;

	if (sched_clock() - debt->epoch > 2 * IBS_DEBT_EPOCH_NS) {
		debt->older = 0;
		debt->recent = 0;
		return false;
	}

	--*batch;
	return true;
}

static noinline int ibs_claim_empty(struct ibs_sampler *samplers)
{
	bool waking = (ibs_cpu.quirks & IBS_ERRATUM_1215) && is_idle_task(current);
	struct ibs_sampler *s;

	for (s = samplers; s < samplers + IBS_NR_UNITS; s++) {
		if ((waking && s->state == IBS_ARMED) || ibs_collect_debt(&s->debt)) {
			s->stats.empty++;
			inc_perf_irq_stat();
			return NMI_HANDLED;
		}
	}

	return NMI_DONE;
}

/* Return 1 if the sampler had a record. */
static __always_inline int ibs_serve(struct ibs_sampler *s, enum ibs_unit unit,
				     struct pt_regs *regs)
{
	u64 ctl;

	if (s->state == IBS_OFF)
		return 0;

	ctl = ibs_read_reg(unit, IBS_POS_CTL);
	if (!ibs_ctl_valid(unit, ctl))
		return 0;

	if (unlikely(s->held)) {
		s->missed = true;
		return 1;
	}

	/* Nothing interrupts an NMI, so this hold needs none of ibs_release()'s care. */
	s->held = 1;
	ibs_consume(s, unit, ctl, regs, 0);
	if (unlikely(s->replan))
		ibs_settle(s);
	else
		ibs_sampler_rearm(s, unit);
	s->held = 0;

	return 1;
}

static int ibs_nmi_handler(unsigned int type, struct pt_regs *regs)
{
	struct ibs_sampler *samplers = ibs_this_sampler(0);
	u64 start = 0;
	int served;

	if (unlikely(!__this_cpu_read(ibs_untimed))) {
		__this_cpu_write(ibs_untimed, IBS_TIMING_STRIDE);
		start = sched_clock();
	}
	__this_cpu_dec(ibs_untimed);

	served = ibs_serve(&samplers[IBS_FETCH], IBS_FETCH, regs);
	served += ibs_serve(&samplers[IBS_OP], IBS_OP, regs);
	if (unlikely(served != 1)) {
		if (!served)
			return ibs_claim_empty(samplers);
		/* Each record raised an NMI. They may have merged, or one may be on its way. */
		ibs_owe_nmi(&samplers[IBS_OP]);
	}

	inc_perf_irq_stat();
	if (unlikely(start))
		perf_sample_event_took(sched_clock() - start);

	return served;
}
NOKPROBE_SYMBOL(ibs_nmi_handler);

int __init ibs_nmi_init(void)
{
	return register_nmi_handler(NMI_LOCAL, ibs_nmi_handler, 0, "perf_ibs");
}
