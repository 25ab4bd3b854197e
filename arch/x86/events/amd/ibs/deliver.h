/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a record to the events that own it: thin, filter, redact, output. The
 * order matters. A record that the filter rejects has still spent its owner's
 * credit, or the next match would be charged for it.
 *
 * Inline, so that the NMI handler has a copy for each unit's lone event.
 */
#ifndef _AMD_IBS_DELIVER_H
#define _AMD_IBS_DELIVER_H

#include <linux/perf_drain.h>

#include "output.h"
#include "sampler.h"

/* The records between two estimates of a period that holds still */
#define IBS_FREQ_REST		3
#define IBS_REJECT_BATCH	4

/**
 * struct ibs_delivery - one record on its way
 * @s: its sampler
 * @regs: the interrupted registers
 * @unit: the sampler's unit
 * @origin: &enum ibs_origin bits that are known before the record is read
 * @seen: the positions of the record that have been read
 * @kept: some event has taken it
 */
struct ibs_delivery {
	struct ibs_sampler	*s;
	struct pt_regs		*regs;
	enum ibs_unit		unit;
	u32			origin;
	u32			seen;
	bool			kept;
};

u32 ibs_unusual_origin(const struct ibs_sampler *s);

/* A change of under 1% is not worth the work, and frequency mode makes one with each sample. */
static __always_inline bool ibs_period_moved(const struct hw_perf_event *hwc)
{
	u64 slack = hwc->last_period / 128;

	return hwc->sample_period - hwc->last_period + slack > 2 * slack;
}

/* The core's frequency estimator passes over a gap as long as this makes it. */
static __always_inline void ibs_hide_from_estimator(struct ibs_event *ev)
{
	ev->event->hw.freq_time_stamp = 0;
}

/* A busy CPU's period hardly moves. Once it holds still, estimate it less often. */
static __always_inline void ibs_follow_freq(struct ibs_sampler *s, struct ibs_event *ev, bool kept)
{
	struct hw_perf_event *hwc;

	if (!(ev->flags & IBS_EVENT_FREQ))
		return;

	hwc = &ev->event->hw;
	if (ev->flags & IBS_EVENT_FILTERED)
		ibs_rate_record(&ev->rate, hwc->last_period, kept);

	if (ev->resting) {
		if (--ev->resting)
			ibs_hide_from_estimator(ev);
		return;
	}

	if (ev->flags & IBS_EVENT_FILTERED)
		ibs_event_pace(ev);

	if (ibs_period_moved(hwc)) {
		ibs_retune(s, ev);
	} else if (hwc->last_period > ibs_min_period(ev->unit)) {
		ev->resting = IBS_FREQ_REST;
		ibs_hide_from_estimator(ev);
	}
}

/*
 * The record cost an NMI, so it counts towards throttling. Three in four are
 * only added to the core's count, which moves the limit by as many NMIs.
 */
static __always_inline void ibs_reject(struct ibs_sampler *s, struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;

	if (!(ev->flags & IBS_EVENT_FREQ) && hwc->interrupts % IBS_REJECT_BATCH) {
		hwc->interrupts++;
		return;
	}

	ibs_hide_from_estimator(ev);
	ibs_account(s, ev);
	ibs_follow_freq(s, ev, false);
}

static __always_inline void ibs_keep(struct ibs_delivery *d, struct ibs_event *ev, u32 origin)
{
	struct ibs_sampler *s = d->s;

	if (ev->flags & IBS_EVENT_FILTERED) {
		ibs_hide_from_estimator(ev);
		ev->matched += ev->event->hw.last_period;
		ev->matched_at = ibs_event_ops(s, ev, 0);
	}

	ibs_output(s, d->unit, ev, origin | d->origin, d->regs);
	ibs_follow_freq(s, ev, true);
	d->kept = true;
}

/* Read no more registers than each step needs. */
static __always_inline void ibs_deliver(void *ctx, unsigned int slot, void *rec,
					unsigned int count)
{
	struct ibs_delivery *d = ctx;
	struct ibs_sampler *s = d->s;
	struct ibs_event *ev = s->slots[slot];
	u32 origin;

	/* An earlier owner has throttled the whole group. */
	if (slot && unlikely(ev->event->hw.state & PERF_HES_STOPPED))
		return ibs_lose(s, ev);

	if (ev->filter.regs) {
		ibs_capture(s, d->unit, &d->seen, ev->filter.regs);
		if (!ibs_filter_match(&ev->filter, &ibs_cpu, d->unit, s->regs))
			return ibs_reject(s, ev);
	}

	ibs_capture_ip(s, d->unit, &d->seen);
	if (unlikely(!s->regs[IBS_POS_IP] || (current->flags & (PF_VCPU | PF_IDLE))))
		origin = ibs_unusual_origin(s);
	else
		origin = IBS_FROM_HOST | ibs_mode(s->regs);

	if (origin & ev->filter.exclude)
		return ibs_reject(s, ev);

	if (ev->sample_regs) {
		ibs_capture(s, d->unit, &d->seen, ev->sample_regs);
		if (d->unit == IBS_OP && unlikely(ibs_names_kernel_data(s->regs, ev->hide)))
			return ibs_reject(s, ev);
	}

	ibs_keep(d, ev, origin);
}

/*
 * Deliver the record that @ctl announces to the slots in @active that own it,
 * leaving the sampler FULL. The caller holds it.
 */
static __always_inline void ibs_consume(const struct perf_drain_ops *ops, struct ibs_sampler *s,
					enum ibs_unit unit, unsigned long active, u64 ctl,
					struct pt_regs *regs, u32 origin)
{
	struct ibs_delivery d = {
		.s = s, .regs = regs, .unit = unit, .origin = origin, .seen = IBS_REG(IBS_POS_CTL),
	};

	ibs_sampler_take(s, unit, ctl);
	perf_drain(ops, &d, NULL, s->regs, active, false);
	if (!d.kept)
		s->stats.filtered++;
}

#endif /* _AMD_IBS_DELIVER_H */
