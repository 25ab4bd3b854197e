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
#define IBS_TIMING_STRIDE	31

static DEFINE_PER_CPU(int, ibs_untimed);

/* A sample of unknown cost is being made. */
void ibs_time_next_nmi(void)
{
	__this_cpu_write(ibs_untimed, 0);
}

/*
 * An NMI that interrupts this sees every debt, at worst twice. It adds one of
 * its own only if it served both samplers, and then one of the two is held and
 * about to owe for the same record.
 */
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

static noinline int ibs_claim_empty(void)
{
	bool waking = (ibs_cpu.quirks & IBS_ERRATUM_1215) && is_idle_task(current);
	unsigned int unit;

	for_each_ibs_unit(unit) {
		struct ibs_sampler *s = ibs_this_sampler(unit);

		if ((waking && s->state == IBS_ARMED) || ibs_collect_debt(&s->debt)) {
			s->stats.empty++;
			inc_perf_irq_stat();
			return NMI_HANDLED;
		}
	}

	return NMI_DONE;
}

static __always_inline u64 ibs_lone_owner(void *ctx, void *rec)
{
	return BIT(0);
}

/* With one slot, known at compile time, the drain's loops vanish. */
static const struct perf_drain_ops ibs_lone_drain = {
	.nr_slots	= 1,
	.owners		= ibs_lone_owner,
	.finish		= ibs_deliver,
};

/*
 * Return 1 if @unit, which is not OFF, had a record. If it is @alone in running,
 * this is the whole handler.
 */
static __always_inline int ibs_serve(enum ibs_unit unit, bool alone, struct pt_regs *regs)
{
	struct ibs_sampler *s = ibs_this_sampler(unit);
	u64 ctl = ibs_read_reg(unit, IBS_POS_CTL);

	if (unlikely(!ibs_ctl_valid(unit, ctl)))
		return alone ? ibs_claim_empty() : 0;

	inc_perf_irq_stat();
	if (unlikely(s->held)) {
		s->missed = true;
		return 1;
	}

	/* Nothing interrupts an NMI, so this hold needs none of ibs_release()'s care. */
	s->held = 1;
	if (likely(s->lone))
		ibs_consume(&ibs_lone_drain, s, unit, BIT(0), ctl, regs, 0);
	else
		ibs_consume_shared(s, ctl, regs, 0);

	if (unlikely(s->replan))
		ibs_settle(s);
	else
		ibs_sampler_rearm(s, unit);
	s->held = 0;

	return 1;
}

static noinline int ibs_serve_fetch(bool alone, struct pt_regs *regs)
{
	return ibs_serve(IBS_FETCH, alone, regs);
}

static noinline int ibs_serve_op(bool alone, struct pt_regs *regs)
{
	return ibs_serve(IBS_OP, alone, regs);
}

static __always_inline bool ibs_running(enum ibs_unit unit)
{
	return __this_cpu_read(ibs_samplers[unit].state) != IBS_OFF;
}

static __always_inline bool ibs_skip_timing(void)
{
	__this_cpu_dec(ibs_untimed);
	return __this_cpu_read(ibs_untimed) >= 0;
}

static noinline int ibs_serve_all(struct pt_regs *regs)
{
	bool timed = __this_cpu_read(ibs_untimed) < 0;
	int served = 0;
	u64 start = 0;

	if (timed) {
		__this_cpu_write(ibs_untimed, IBS_TIMING_STRIDE - 1);
		start = sched_clock();
	}

	if (ibs_running(IBS_FETCH))
		served += ibs_serve_fetch(false, regs);
	if (ibs_running(IBS_OP))
		served += ibs_serve_op(false, regs);
	if (!served)
		return ibs_claim_empty();

	/* Each record raised an NMI. They may have merged, or one may be on its way. */
	if (served > 1)
		ibs_owe_nmi(ibs_this_sampler(IBS_OP));
	if (timed)
		perf_sample_event_took(sched_clock() - start);

	return served;
}

static int ibs_nmi_handler(unsigned int type, struct pt_regs *regs)
{
	if (!ibs_running(IBS_FETCH)) {
		if (!ibs_running(IBS_OP))
			return ibs_claim_empty();
		if (ibs_skip_timing())
			return ibs_serve_op(true, regs);
	} else if (ibs_skip_timing() && !ibs_running(IBS_OP)) {
		return ibs_serve_fetch(true, regs);
	}

	return ibs_serve_all(regs);
}

NOKPROBE_SYMBOL(ibs_nmi_handler);

int __init ibs_nmi_init(void)
{
	return register_nmi_handler(NMI_LOCAL, ibs_nmi_handler, 0, "perf_ibs");
}
