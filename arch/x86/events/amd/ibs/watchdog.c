// SPDX-License-Identifier: GPL-2.0
/*
 * A sampler whose NMI is lost waits for ever with Val set. A timer on each CPU
 * that has an event looks for that. It is deferrable, so it wakes no idle CPU,
 * except on a nohz_full CPU, where it would then not fire when busy either.
 */

#include <linux/tick.h>
#include <linux/timer.h>

#include "sampler.h"

#define IBS_WATCHDOG_MS		50

/**
 * struct ibs_watchdog - one CPU's timer
 * @timer: that timer
 * @suspect: for each unit, the number of the record that was waiting at the last look, or 0
 */
struct ibs_watchdog {
	struct timer_list	timer;
	unsigned long		suspect[IBS_NR_UNITS];
};

static DEFINE_PER_CPU(struct ibs_watchdog, ibs_watchdog);

/* A waiting record's NMI is most likely just late, so act on the second sight of it. */
static void ibs_watch(struct ibs_sampler *s, unsigned long *suspect)
{
	unsigned long record;

	ibs_hold(s);
	record = s->stats.taken + 1;

	if (!ibs_record_waiting(s))
		record = 0;
	else if (record == *suspect)
		ibs_poll(s, IBS_FROM_LONG_AGO);

	*suspect = record;
	ibs_release(s);
}

static void ibs_refresh_user_pages(struct ibs_sampler *s)
{
	unsigned int slot;

	for_each_set_bit(slot, &s->used, IBS_NR_SLOTS) {
		struct perf_event *event = s->slots[slot]->event;

		event->pmu->read(event);
		perf_event_update_userpage(event);
	}
}

static void ibs_watchdog_fn(struct timer_list *timer)
{
	struct ibs_watchdog *dog = container_of(timer, struct ibs_watchdog, timer);
	unsigned long delay = msecs_to_jiffies(IBS_WATCHDOG_MS);
	bool needed = false;
	unsigned int unit;

	for_each_ibs_unit(unit) {
		struct ibs_sampler *s = ibs_this_sampler(unit);

		if (!s->used)
			continue;

		needed = true;
		ibs_watch(s, &dog->suspect[unit]);
		ibs_refresh_user_pages(s);
		if (dog->suspect[unit])
			delay = 1;
	}

	if (needed)
		mod_timer(timer, jiffies + delay);
}

/*
 * The timer lapses by itself, so a context switch seldom has to touch it. When
 * one does, the timer base's lock nests inside the runqueue's, as it does for PSI.
 */
void ibs_watchdog_start(void)
{
	struct timer_list *timer = this_cpu_ptr(&ibs_watchdog.timer);

	if (!timer_pending(timer))
		mod_timer(timer, jiffies + msecs_to_jiffies(IBS_WATCHDOG_MS));
}

/* For a dying CPU, whose timer would otherwise move to another. */
void ibs_watchdog_cancel(void)
{
	timer_delete(this_cpu_ptr(&ibs_watchdog.timer));
}

void __init ibs_watchdog_init(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		timer_setup(per_cpu_ptr(&ibs_watchdog.timer, cpu), ibs_watchdog_fn,
			    TIMER_PINNED | TIMER_IRQSAFE |
			    (tick_nohz_full_cpu(cpu) ? 0 : TIMER_DEFERRABLE));
}
