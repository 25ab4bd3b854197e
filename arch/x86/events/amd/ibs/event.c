// SPDX-License-Identifier: GPL-2.0
/* One event: its creation, its period and its count. */

#include <linux/hash.h>
#include <linux/slab.h>

#include "output.h"
#include "sampler.h"

/* Make hw.sample_period the period in force. */
void ibs_event_latch_period(struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;
	u64 period;

	hwc->sample_period = max_t(u64, hwc->sample_period, ibs_min_period(ev->unit));
	period = round_down(hwc->sample_period, IBS_PERIOD_STEP);
	hwc->last_period = period;
	ev->credit = min(ev->credit, period - 1);

	/* A period that the counter cannot hold is several equal intervals. */
	if (unlikely(period > ev->max_interval)) {
		period = div64_u64(period, DIV64_U64_ROUND_UP(period, ev->max_interval));
		period = round_up(period, IBS_PERIOD_STEP);
	}
	ev->interval = period;
}

/* Choose the next period of an %IBS_EVENT_OWN_RATE event, which has been shown a record. */
void ibs_event_pace(struct ibs_event *ev)
{
	struct hw_perf_event *hwc = &ev->event->hw;

	/* The core has just read the clock, to account for the interrupt. */
	ibs_rate_elapse(&ev->rate, ev->event->attr.sample_freq, hwc->freq_time_stamp);
	hwc->sample_period = ibs_rate_period(&ev->rate, hwc->last_period);
}

/*
 * The count of @ev, once it has run for @ops.
 *
 * The ops that match a filter can only be estimated, from the samples. Where
 * nearly all should match, the ops since the last sample are taken on trust, up
 * to one period, so that a read between samples is as exact as it is unfiltered.
 */
u64 ibs_event_value(const struct ibs_event *ev, u64 ops)
{
	if (!(ev->flags & IBS_EVENT_FILTERED))
		return ops;
	if (!(ev->flags & IBS_EVENT_RUNS_AHEAD))
		return ev->matched;
	return ev->matched + min(ops - ev->matched_at, ev->event->hw.last_period);
}

/* Move event->count up to @value. An NMI may do the same at any point. */
void ibs_event_publish(struct ibs_event *ev, u64 value)
{
	struct perf_event *event = ev->event;
	s64 prev = local64_read(&event->hw.prev_count);

	do {
		if ((s64)(value - prev) <= 0)
			return;
	} while (!local64_try_cmpxchg(&event->hw.prev_count, &prev, value));

	local64_add(value - prev, &event->count);
}

/* A group must fit on the sampler at once. */
static int ibs_check_group(const struct ibs_event *ev)
{
	struct perf_event *event = ev->event, *leader = event->group_leader, *other;
	const struct ibs_event *peer = NULL;
	unsigned int members = 1;

	if (leader == event)
		return 0;

	if (leader->pmu == event->pmu) {
		peer = leader->pmu_private;
		members++;
	}
	for_each_sibling_event(other, leader) {
		if (other->pmu == event->pmu) {
			peer = other->pmu_private;
			members++;
		}
	}

	return members > IBS_NR_SLOTS || (peer && !ibs_same_mode(ev, peer)) ? -EINVAL : 0;
}

static void ibs_init_privacy(struct ibs_event *ev)
{
	struct perf_event *event = ev->event;
	struct perf_event_attr *attr = &event->attr;
	const struct ibs_event *parent = event->parent ? event->parent->pmu_private : NULL;

	/*
	 * The rights are the opener's, whoever forks. The core itself refuses
	 * PERF_SAMPLE_PHYS_ADDR to an opener without them.
	 */
	if (parent)
		ev->hide = parent->hide;
	else if ((attr->sample_type & PERF_SAMPLE_RAW) && perf_allow_kernel())
		ev->hide = IBS_HIDE_PRIVILEGED;

	if (!attr->exclude_kernel)
		return;

	/* The NMI of a user op may land in the kernel. */
	attr->exclude_callchain_kernel = 1;

	/* Whatever uses OpData3 needs the address, for ibs_names_kernel_data(). */
	if ((ev->sample_regs | ev->filter.regs) & IBS_REG(AMD_IBS_OP_DATA3))
		ev->sample_regs |= IBS_REG(AMD_IBS_OP_DATA3) | IBS_REG(AMD_IBS_OP_LINADDR);
	if (ev->unit == IBS_OP && ev->sample_regs)
		ev->hide |= IBS_HIDE_KERNEL;
}

static void ibs_init_period(struct ibs_event *ev)
{
	struct perf_event *event = ev->event;
	struct hw_perf_event *hwc = &event->hw;

	ev->max_interval = ibs_max_period(&ibs_cpu, ev->unit);
	if (ev->setup.mode & AMD_IBS_OP_CNT_CTL)
		ev->max_interval -= ibs_mean_jitter(IBS_OP_JITTER);

	ev->rate.least = ev->unit == IBS_OP ? IBS_RATE_LEAST_OPS : IBS_RATE_LEAST_FETCHES;
	ev->rate.tickless = event->group_leader != event;

	if (!event->attr.freq)
		hwc->sample_period = round_down(event->attr.sample_period, IBS_PERIOD_STEP);
	else if (event->parent)
		hwc->sample_period = event->parent->hw.sample_period;
	ibs_event_latch_period(ev);
	/* Unused here, and the core restarts an event that has much of it. */
	local64_set(&hwc->period_left, 0);

	/*
	 * A new event's first sample is one period away. Children start at
	 * scattered points, or those that live less than a period would never
	 * be sampled.
	 */
	ev->phase = (struct ibs_phase){ U32_MAX, U32_MAX };
	if (event->parent) {
		ev->phase.left = hash_64(event->id, 32);
		ev->credit = mul_u64_u32_shr(hwc->last_period, __hash_32(ev->phase.left), 32);
	}
}

static void ibs_init_flags(struct ibs_event *ev)
{
	const struct ibs_filter *filter = &ev->filter;

	if (ev->event->attr.freq)
		ev->flags |= IBS_EVENT_FREQ;

	if (!filter->regs && filter->exclude == IBS_FROM_ERRATUM)
		return;
	ev->flags |= IBS_EVENT_FILTERED;

	/* A child's first sample comes early, which makes up for its uncounted end. */
	if (!filter->regs && !(filter->exclude & (IBS_FROM_USER | IBS_FROM_HOST)) &&
	    !ev->event->parent)
		ev->flags |= IBS_EVENT_RUNS_AHEAD;
}

static void ibs_event_destroy(struct perf_event *event)
{
	ibs_count_cpu_wide(event->pmu_private, -1);
	kfree(event->pmu_private);
}

int ibs_event_init(struct perf_event *event, enum ibs_unit unit)
{
	struct ibs_event *ev __free(kfree) =
		kzalloc_node(sizeof(*ev), GFP_KERNEL,
			     event->cpu < 0 ? NUMA_NO_NODE : cpu_to_node(event->cpu));
	int err;

	if (!ev)
		return -ENOMEM;
	ev->event = event;
	ev->primary = event->parent ?: event;
	ev->unit = unit;

	err = ibs_attr_parse(&ibs_cpu, unit, &event->attr, &ev->filter) ?: ibs_branch_init(ev);
	if (err)
		return err;

	ev->setup = ibs_filter_setup(&ev->filter, &ibs_cpu, unit);
	err = ibs_check_group(ev);
	if (err)
		return err;

	ev->sample_regs = ibs_sample_regs(&ibs_cpu, unit, event->attr.sample_type);
	ibs_init_flags(ev);
	ibs_init_privacy(ev);
	ibs_init_period(ev);
	ibs_output_init(ev);
	ibs_count_cpu_wide(ev, 1);

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	event->pmu_private = no_free_ptr(ev);
	event->destroy = ibs_event_destroy;
	return 0;
}
