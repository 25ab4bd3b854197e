// SPDX-License-Identifier: GPL-2.0
/*
 * Several events on one sampler.
 *
 * The hardware runs at the shortest period among the active events. Those that
 * have that period own every record. The others, the followers, gain one
 * interval of credit from each record and own it when the credit reaches their
 * period P, so each of them gets any op with probability 1/P. A follower comes
 * and goes without disturbing the counter.
 */

#include <linux/sched/clock.h>

#include "sampler.h"

void ibs_hold(struct ibs_sampler *s)
{
	WRITE_ONCE(s->held, s->held + 1);
	barrier();
}

void ibs_release(struct ibs_sampler *s)
{
	if (s->held > 1) {
		s->held--;
		return;
	}

	for (;;) {
		if (READ_ONCE(s->missed)) {
			WRITE_ONCE(s->missed, false);
			ibs_poll(s, 0);
		}
		ibs_settle(s);
		s->releases++;

		barrier();
		WRITE_ONCE(s->held, 0);
		/* An NMI from here on does its own work. One just before left it to us. */
		if (likely(!READ_ONCE(s->missed) && !READ_ONCE(s->replan)))
			return;
		ibs_hold(s);
	}
}

/* Only the outermost holder may touch hardware that is running. */
static bool ibs_can_look(const struct ibs_sampler *s)
{
	return s->state == IBS_ARMED && s->held == 1;
}

/* Catch up with the hardware, and deliver any record to the events that were there for it. */
void ibs_poll(struct ibs_sampler *s, u32 origin)
{
	u64 ctl;

	if (!ibs_can_look(s))
		return;

	ctl = ibs_read_reg(s->unit, IBS_POS_CTL);
	if (ibs_ctl_valid(s->unit, ctl)) {
		ibs_owe_nmi(s);
		ibs_consume_late(s, ctl, origin);
	} else {
		ibs_sampler_note(s, ctl);
	}
}

/* As ibs_poll(), but leave the sampler OFF. */
void ibs_halt(struct ibs_sampler *s)
{
	u64 ctl;

	if (!ibs_can_look(s))
		return;

	ibs_owe_nmi(s);
	ctl = ibs_sampler_freeze(s);
	if (ibs_ctl_valid(s->unit, ctl)) {
		ibs_consume_late(s, ctl, 0);
		ibs_sampler_off(s, ctl);
		s->phase = (struct ibs_phase){ s->interval, s->interval };
		return;
	}

	ibs_sampler_off(s, ctl);
	ibs_sampler_note(s, ctl);
	s->clock += s->progress;
	s->progress = 0;
}

/* Work out how the hardware must run for the active events, and halt it if it runs otherwise. */
static void ibs_plan(struct ibs_sampler *s, unsigned long active)
{
	struct ibs_setup setup = { .ctl = U64_MAX, .ctl2 = U8_MAX, .latency = U8_MAX };
	u32 interval = U32_MAX;
	unsigned int slot;
	u64 mode;
	u8 ctl2;

	for_each_set_bit(slot, &active, IBS_NR_SLOTS) {
		ibs_setup_merge(&setup, &s->slots[slot]->setup);
		interval = min(interval, s->slots[slot]->interval);
	}
	ibs_sampler_encode(&setup, s->unit, &mode, &ctl2);

	if (mode != s->mode || ctl2 != s->ctl2 || interval != s->interval) {
		ibs_halt(s);
		ibs_sampler_configure(s, mode, ctl2, interval);
	}

	s->followers = 0;
	for_each_set_bit(slot, &active, IBS_NR_SLOTS) {
		if (s->slots[slot]->event->hw.last_period != interval)
			s->followers |= BIT(slot);
	}
}

/* Bring the hardware into line with the active events. For the outermost holder. */
void ibs_settle(struct ibs_sampler *s)
{
	/* A halt can deliver a record, and that can change the events again. */
	while (READ_ONCE(s->replan)) {
		unsigned long active;

		WRITE_ONCE(s->replan, false);
		active = READ_ONCE(s->active);
		if (active)
			ibs_plan(s, active);
		else
			ibs_halt(s);
	}

	if (s->state == IBS_ARMED)
		return;

	if (s->active) {
		ibs_sampler_arm(s);
	} else if (s->state == IBS_FULL) {
		ibs_sampler_freeze(s);
		ibs_sampler_off(s, s->regs[IBS_POS_CTL]);
	}
}

/* Credit the followers with the interval that just ended. Return those that own its record. */
unsigned long ibs_thin(struct ibs_sampler *s)
{
	unsigned long followers = s->followers & s->active, owners = 0;
	unsigned int slot;

	for_each_set_bit(slot, &followers, IBS_NR_SLOTS) {
		struct ibs_event *ev = s->slots[slot];
		u64 period = ev->event->hw.last_period;

		ev->credit += s->interval;
		if (ev->credit >= period) {
			ev->credit = min(ev->credit - period, period - 1);
			owners |= BIT(slot);
		}
	}

	return owners;
}

static bool ibs_own_rate(const struct ibs_event *ev)
{
	return (ev->flags & IBS_EVENT_OWN_RATE) == IBS_EVENT_OWN_RATE;
}

/* The perf core may start an event that is started, and stop one that is stopped. */
void ibs_start(struct ibs_sampler *s, struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;

	if (test_bit(hwc->idx, &s->active))
		return;

	ibs_hold(s);
	ibs_poll(s, 0);
	if (s->state == IBS_OFF && !s->active)
		s->phase = ev->phase;

	if (ibs_own_rate(ev)) {
		ev->rate.stamp = local_clock();
		hwc->sample_period = ibs_rate_period(&ev->rate, hwc->sample_period);
	}
	ibs_event_latch_period(ev);
	ev->ops -= s->clock + s->progress;
	hwc->state = 0;

	/* Until the plan is made, a record must be earned like a follower's. */
	s->followers |= BIT(hwc->idx);
	barrier();
	__set_bit(hwc->idx, &s->active);
	WRITE_ONCE(s->replan, true);
	ibs_release(s);
}

void ibs_stop(struct ibs_sampler *s, struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;

	if (!test_bit(hwc->idx, &s->active))
		return;

	ibs_hold(s);
	if (s->active == BIT(hwc->idx))
		ibs_halt(s);
	else
		ibs_poll(s, 0);

	/* A record delivered just now may have stopped it. */
	if (__test_and_clear_bit(hwc->idx, &s->active)) {
		ev->ops = ibs_event_ops(s, ev, s->progress);
		ibs_event_publish(ev, ibs_event_value(ev, ev->ops));
		ev->phase = s->state == IBS_FULL ? (struct ibs_phase){ 1, 1 } : s->phase;
		if (ibs_own_rate(ev))
			ibs_rate_elapse(&ev->rate, ev->event->attr.sample_freq, local_clock());

		hwc->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
		WRITE_ONCE(s->replan, true);
	}
	ibs_release(s);
}

/* Follow the period of @ev, which is in frequency mode and has just been shown a record. */
void ibs_retune(struct ibs_sampler *s, struct ibs_event *ev, bool kept)
{
	struct perf_event *event = ev->event;
	struct hw_perf_event *hwc = &event->hw;
	u64 before = hwc->last_period;

	if (ibs_own_rate(ev)) {
		ibs_rate_record(&ev->rate, before, kept);
		/* The core has just read the clock, to account for the interrupt. */
		ibs_rate_elapse(&ev->rate, event->attr.sample_freq,
				hwc->freq_time_stamp ?: local_clock());
		hwc->sample_period = ibs_rate_period(&ev->rate, before);
	}

	ibs_event_latch_period(ev);
	if (hwc->last_period == before)
		return;

	/* A lone pacer changes its period with nearly every sample; spare it the plan. */
	if (s->active == BIT(hwc->idx) && !s->followers && ev->interval == hwc->last_period)
		ibs_sampler_set_interval(s, ev->interval);
	else
		s->replan = true;
}
