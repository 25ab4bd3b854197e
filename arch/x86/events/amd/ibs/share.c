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

static bool ibs_behind(const struct ibs_sampler *s)
{
	return READ_ONCE(s->missed) || READ_ONCE(s->replan);
}

/* An NMI from here on does its own work. One just before has left it to us. */
static bool ibs_let_go(struct ibs_sampler *s)
{
	s->releases++;
	barrier();
	WRITE_ONCE(s->held, 0);
	return !ibs_behind(s);
}

static noinline void ibs_catch_up(struct ibs_sampler *s)
{
	do {
		WRITE_ONCE(s->held, 1);
		barrier();
		if (READ_ONCE(s->missed)) {
			WRITE_ONCE(s->missed, false);
			ibs_poll(s, 0);
		}
		ibs_settle(s);
	} while (!ibs_let_go(s));
}

void ibs_release(struct ibs_sampler *s)
{
	if (s->held > 1)
		s->held--;
	else if (s->state == IBS_FULL || ibs_behind(s) || !ibs_let_go(s))
		ibs_catch_up(s);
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

/* Deliver the record that is waiting, if there is one. */
void ibs_flush(struct ibs_sampler *s)
{
	if (!ibs_record_waiting(s))
		return;

	ibs_hold(s);
	ibs_poll(s, 0);
	ibs_release(s);
}

/* As ibs_poll(), but leave the sampler OFF. */
void ibs_halt(struct ibs_sampler *s)
{
	u64 ctl;

	if (!ibs_can_look(s))
		return;

	ibs_owe_nmi(s);
	ctl = ibs_sampler_disarm(s);
	if (ctl) {
		/*
		 * This record owes one too. NMIs that are later than a period
		 * each serve the next record, and leave the last one over.
		 */
		ibs_owe_nmi(s);
		ibs_consume_late(s, ctl, 0);
		ibs_sampler_off(s, ctl);
	}
}

/* Run the hardware as @setup and @interval say, halting it first if it runs otherwise. */
static __always_inline void ibs_adopt(struct ibs_sampler *s, const struct ibs_setup *setup,
				      u32 interval)
{
	if (interval != s->interval || !ibs_setup_equal(setup, &s->setup)) {
		ibs_halt(s);
		ibs_sampler_configure(s, setup, interval);
	}
}

static void ibs_set_followers(struct ibs_sampler *s, unsigned long active, unsigned long followers)
{
	s->followers = followers;
	s->lone = active == BIT(0) && !followers;
}

static bool ibs_follows(const struct ibs_sampler *s, const struct ibs_event *ev)
{
	return ev->event->hw.last_period != s->interval;
}

static void ibs_plan(struct ibs_sampler *s, unsigned long active)
{
	struct ibs_setup setup = s->slots[__ffs(active)]->setup;
	unsigned long followers = 0;
	u32 interval = U32_MAX;
	unsigned int slot;

	for_each_set_bit(slot, &active, IBS_NR_SLOTS) {
		ibs_setup_merge(&setup, &s->slots[slot]->setup);
		interval = min(interval, s->slots[slot]->interval);
	}
	ibs_adopt(s, &setup, interval);

	for_each_set_bit(slot, &active, IBS_NR_SLOTS)
		followers |= ibs_follows(s, s->slots[slot]) ? BIT(slot) : 0;
	ibs_set_followers(s, active, followers);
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

	if (s->state == IBS_OFF && s->active)
		ibs_sampler_resume(s);
	else if (s->state == IBS_FULL && s->active)
		ibs_sampler_rearm(s, s->unit);
	else if (s->state == IBS_FULL)
		ibs_sampler_off(s, s->regs[IBS_POS_CTL]);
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

/* The caller holds the sampler. The perf core may start an event that is started. */
void ibs_start(struct ibs_sampler *s, struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;
	unsigned long bit = BIT(hwc->idx);
	bool first;

	if (!(hwc->state & PERF_HES_STOPPED))
		return;

	first = s->state == IBS_OFF && !s->active && s->held == 1;
	if (!first)
		ibs_poll(s, 0);

	if (ibs_own_rate(ev)) {
		ev->rate.stamp = local_clock();
		hwc->sample_period = ibs_rate_period(&ev->rate, hwc->sample_period);
	}
	if (hwc->sample_period != hwc->last_period || (ev->flags & IBS_EVENT_FREQ))
		ibs_event_latch_period(ev);
	ev->ops -= s->clock + s->progress;
	hwc->state = 0;

	/* Every context switch of a task that is profiled alone comes this way. */
	if (first) {
		s->phase = ev->phase;
		ibs_adopt(s, &ev->setup, ev->interval);
		ibs_set_followers(s, bit, ibs_follows(s, ev) ? bit : 0);
		WRITE_ONCE(s->active, bit);
		ibs_sampler_resume(s);
	} else {
		/* Until the plan is made, it earns a record as a follower does. */
		ibs_set_followers(s, 0, s->followers | bit);
		__set_bit(hwc->idx, &s->active);
		WRITE_ONCE(s->replan, true);
	}
}

void ibs_stop(struct ibs_sampler *s, struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;

	/* Not by its slot: a throttled group stops members that have none yet. */
	if (hwc->state & PERF_HES_STOPPED)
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
		if (s->active || s->state != IBS_OFF || s->held > 1)
			WRITE_ONCE(s->replan, true);
	}
	ibs_release(s);
}

/*
 * @ev has had its last sample, or else is throttled. The tick then restarts it
 * by the core's mark, but accounting for one more record erases that, and the
 * core can miss a member of a group that it is taking apart.
 */
void ibs_stop_at_limit(struct ibs_sampler *s, struct ibs_event *ev)
{
	ibs_stop(s, ev);
	if (!ev->event->pending_disable)
		ev->event->hw.interrupts = IBS_THROTTLED;
}

/* Take up the new period of @ev, which is in frequency mode. The sampler is FULL. */
void ibs_retune(struct ibs_sampler *s, struct ibs_event *ev)
{
	ibs_event_latch_period(ev);

	if (s->lone && ev->interval == ev->event->hw.last_period)
		ibs_sampler_set_interval(s, ev->interval);
	else
		s->replan = true;
}
