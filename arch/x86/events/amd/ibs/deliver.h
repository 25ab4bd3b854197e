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

/*
 * Privilege comes from the sampled address. The NMI arrives later, and may
 * have interrupted the other mode.
 */
static __always_inline u32 ibs_origin(const struct ibs_sampler *s)
{
	u64 ip = s->regs[IBS_POS_IP];

	if (unlikely(!ip || (current->flags & (PF_VCPU | PF_IDLE))))
		return ibs_unusual_origin(s);

	return IBS_FROM_HOST | (kernel_ip(ip) ? IBS_FROM_KERNEL : IBS_FROM_USER);
}

/* Read no more registers than the verdict needs. Return the origin, or 0 to reject. */
static __always_inline u32 ibs_judge(struct ibs_delivery *d, const struct ibs_filter *filter)
{
	u32 origin;

	if (filter->regs) {
		ibs_capture(d->s, d->unit, &d->seen, filter->regs);
		if (!ibs_filter_match(filter, &ibs_cpu, d->unit, d->s->regs))
			return 0;
	}

	ibs_capture_ip(d->s, d->unit, &d->seen);
	origin = ibs_origin(d->s);
	return origin & filter->exclude ? 0 : origin | d->origin;
}

/* Return whether the event must stop. */
static __always_inline int ibs_keep(struct ibs_delivery *d, struct ibs_event *ev, u32 origin)
{
	struct ibs_sampler *s = d->s;
	const u64 *r = s->regs;

	if (ev->flags & IBS_EVENT_FILTERED) {
		ev->matched += ev->event->hw.last_period;
		ev->matched_at = ibs_event_ops(s, ev, 0);
	}

	if (ev->sample_regs) {
		ibs_capture(s, d->unit, &d->seen, ev->sample_regs);
		if (ev->hide && ibs_has_secret(d->unit, r, ev->hide))
			r = ibs_redact(&ibs_cpu, d->unit, r, ev->hide, s->redacted);
	}

	return ibs_output(s, d->unit, ev, r, origin, d->regs);
}

/* A change of under 1% is not worth the work, and frequency mode makes one with each sample. */
static __always_inline bool ibs_period_moved(const struct hw_perf_event *hwc)
{
	u64 slack = hwc->last_period / 128;

	return hwc->sample_period - hwc->last_period + slack > 2 * slack;
}

static __always_inline void ibs_deliver(void *ctx, unsigned int slot, void *rec,
					unsigned int count)
{
	struct ibs_delivery *d = ctx;
	struct ibs_event *ev = d->s->slots[slot];
	struct perf_event *event = ev->event;
	u32 origin;
	int stop;

	/* An earlier owner has throttled the whole group. */
	if (slot && unlikely(event->hw.state & PERF_HES_STOPPED))
		return;

	/* The core's frequency estimator passes over a gap this long. */
	if (ev->flags & IBS_EVENT_FILTERED)
		event->hw.freq_time_stamp = 0;

	origin = ibs_judge(d, &ev->filter);
	if (origin) {
		d->kept = true;
		stop = ibs_keep(d, ev, origin);
	} else {
		/* It cost an NMI, so it counts towards throttling. */
		stop = perf_event_account_interrupt(event);
	}

	if (ev->flags & IBS_EVENT_FREQ) {
		if (ev->flags & IBS_EVENT_FILTERED)
			ibs_event_pace(ev, origin);
		if (ibs_period_moved(&event->hw))
			ibs_retune(d->s, ev);
	}
	if (unlikely(stop))
		ibs_stop(d->s, ev);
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
