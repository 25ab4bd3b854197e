// SPDX-License-Identifier: GPL-2.0
/* The struct pmu callbacks of ibs_fetch and ibs_op. */

#include "sampler.h"

struct ibs_pmu ibs_pmus[IBS_NR_UNITS] = {
	[IBS_FETCH]	= { .name = "ibs_fetch", .unit = IBS_FETCH },
	[IBS_OP]	= { .name = "ibs_op", .unit = IBS_OP },
};

static int ibs_pmu_event_init(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	enum ibs_unit unit = ibs_pmu_unit(event->pmu);

	/* Without a core PMU to forward them, its events are offered to every other. */
	if (unit == IBS_OP && attr->precise_ip &&
	    (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW)) {
		int err = forward_event_to_ibs(event);

		if (err != -ENOENT)
			return err;
	}

	return attr->type == event->pmu->type ? ibs_event_init(event, unit) : -ENOENT;
}

/* Keep samples back for as long as the core has the PMU disabled. */
static void ibs_release_on_enable(struct ibs_sampler *s)
{
	if (s->disabled && s->held == 1)
		s->held_to_enable = true;
	else
		ibs_release(s);
}

static void ibs_pmu_start(struct perf_event *event, int flags)
{
	struct ibs_event *ev = event->pmu_private;
	struct ibs_sampler *s = ibs_this_sampler(ev->unit);

	/* The stop before this start may have delivered the last sample it was allowed. */
	if (event->pending_disable)
		return;

	ibs_hold(s);
	ibs_start(s, ev);

	/* The core may be unthrottling the group, and a sample could stop a member for good. */
	ibs_release_on_enable(s);
}

static void ibs_pmu_stop(struct perf_event *event, int flags)
{
	struct ibs_event *ev = event->pmu_private;
	struct ibs_sampler *s = ibs_this_sampler(ev->unit);

	if (flags)
		ibs_stop(s, ev);
	else
		ibs_stop_at_limit(s, ev);
}

static int ibs_pmu_add(struct perf_event *event, int flags)
{
	struct ibs_event *ev = event->pmu_private;
	struct ibs_sampler *s = ibs_this_sampler(ev->unit);
	bool reads = event->attr.sample_type & PERF_SAMPLE_READ;
	unsigned int slot = ffz(s->used);

	if (slot >= IBS_NR_SLOTS || (s->used && !ibs_same_mode(ev, s->slots[__ffs(s->used)])))
		return -ENOSPC;

	/* The NMI looks only at active slots. */
	s->slots[slot] = ev;
	s->used |= BIT(slot);
	__assign_bit(slot, &s->inherited, event->attr.inherit);
	__assign_bit(slot, &s->readers, reads);
	event->hw.idx = slot;

	ibs_watchdog_start();
	if (!(flags & PERF_EF_START))
		return 0;

	ibs_hold(s);
	ibs_start(s, ev);

	/* The members that follow are active before they have a count to read. */
	if (reads)
		ibs_release_on_enable(s);
	else
		ibs_release(s);

	return 0;
}

static void ibs_pmu_del(struct perf_event *event, int flags)
{
	struct ibs_event *ev = event->pmu_private;
	struct ibs_sampler *s = ibs_this_sampler(ev->unit);

	ibs_stop(s, ev);
	s->used &= ~BIT(event->hw.idx);

	/*
	 * There is no RDPMC for IBS, so the user page is only a snapshot. It is
	 * not worth taking on a context switch; the watchdog keeps it fresh.
	 */
	if (event->ctx->is_active || (current->flags & PF_EXITING))
		perf_event_update_userpage(event);
}

/*
 * This can be called from any context, even in the middle of writing another
 * sample, so it takes no hold: a release might have a record to deliver.
 */
static void ibs_pmu_read(struct perf_event *event)
{
	struct ibs_event *ev = event->pmu_private;
	struct ibs_sampler *s = ibs_this_sampler(ev->unit);
	unsigned long changes;
	u64 value;

	do {
		u32 progress;

		changes = READ_ONCE(s->stats.taken) + READ_ONCE(s->releases);
		barrier();
		if (s->held || s->state != IBS_ARMED || (event->hw.state & PERF_HES_STOPPED))
			return;

		progress = ibs_sampler_progress(s, ibs_read_reg(ev->unit, IBS_POS_CTL));
		value = ibs_event_value(ev, ibs_event_ops(s, ev, progress));
		barrier();
	} while (changes != READ_ONCE(s->stats.taken) + READ_ONCE(s->releases));

	ibs_event_publish(ev, value);
}

/* Sampling goes on if it safely can: under a hold, each context switch would replan. */
static void ibs_pmu_disable(struct pmu *pmu)
{
	struct ibs_sampler *s = ibs_this_sampler(ibs_pmu_unit(pmu));

	s->disabled = true;

	if (s->active & s->readers) {
		/* The core may be about to change the group that their samples walk. */
		ibs_hold(s);
		ibs_poll(s, 0);
		ibs_release_on_enable(s);
	} else if (s->active & s->inherited) {
		/*
		 * Between tasks that inherited the same events, the core swaps
		 * the contexts and deletes nothing. This is the only call that
		 * the outgoing task then makes, so hand it the waiting record.
		 */
		ibs_flush(s);
	}
}

static noinline void ibs_release_kept(struct ibs_sampler *s)
{
	unsigned int slot;

	/* The tick restarts an event in frequency mode even if it has just been throttled. */
	for_each_set_bit(slot, &s->active, IBS_NR_SLOTS) {
		if (s->slots[slot]->event->hw.interrupts == IBS_THROTTLED)
			ibs_stop(s, s->slots[slot]);
	}

	s->held_to_enable = false;
	ibs_release(s);
}

static void ibs_pmu_enable(struct pmu *pmu)
{
	struct ibs_sampler *s = ibs_this_sampler(ibs_pmu_unit(pmu));

	s->disabled = false;
	if (s->held_to_enable)
		ibs_release_kept(s);
}

static int ibs_pmu_check_period(struct perf_event *event, u64 period)
{
	if (event->attr.freq)
		return 0;

	return period < ibs_min_period(ibs_pmu_unit(event->pmu)) ||
	       !IS_ALIGNED(period, IBS_PERIOD_STEP) ? -EINVAL : 0;
}

int __init ibs_pmu_register(struct ibs_pmu *ibs)
{
	ibs->pmu = (struct pmu) {
		.task_ctx_nr	= perf_hw_context,
		.attr_groups	= ibs_sysfs_groups(ibs->unit),
		.event_init	= ibs_pmu_event_init,
		.add		= ibs_pmu_add,
		.del		= ibs_pmu_del,
		.start		= ibs_pmu_start,
		.stop		= ibs_pmu_stop,
		.read		= ibs_pmu_read,
		.pmu_disable	= ibs_pmu_disable,
		.pmu_enable	= ibs_pmu_enable,
		.check_period	= ibs_pmu_check_period,
	};

	return perf_pmu_register(&ibs->pmu, ibs->name, -1);
}
