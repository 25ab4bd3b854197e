/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drain a PEBS buffer through perf_drain(), as AMD IBS drains its records.
 *
 * This is a part of ds.c, which still decodes the records and reloads the
 * counters. A slot is a counter's index. Format 0, whose records name no
 * owner, and architectural PEBS keep their own drains.
 */
#ifndef _INTEL_DS_DRAIN_H
#define _INTEL_DS_DRAIN_H

#ifdef CONFIG_PERF_EVENTS_AMD_IBS

#include <linux/bitfield.h>
#include <linux/perf_drain.h>

#define PEBS_DRAIN_SLOTS	(INTEL_PMC_IDX_FIXED + MAX_FIXED_PEBS_EVENTS)

/* In the first word of an adaptive record. */
#define PEBS_ADAPTIVE_SIZE	GENMASK_ULL(63, 48)

enum pebs_layout {
	/* Formats 1 and 2, whose status is only a copy of GLOBAL_STATUS. */
	PEBS_LAYOUT_COLLIDING,
	/* Format 3. */
	PEBS_LAYOUT_FIXED,
	/* Formats 4 to 6. */
	PEBS_LAYOUT_ADAPTIVE,
};

/**
 * struct pebs_drain - one drain of one buffer
 * @layout: a constant, so each test of it compiles away
 * @cpuc: this CPU's events
 * @iregs: the PMI's registers, or &dummy_iregs outside a PMI
 * @regs: space for a sample's registers
 * @data: space for a sample
 * @top: the end of the last record
 * @size: the size of a record
 * @enabled: the counters that have PEBS on
 * @throttled: the event that its collisions have just stopped
 */
struct pebs_drain {
	enum pebs_layout	layout;
	struct cpu_hw_events	*cpuc;
	struct pt_regs		*iregs;
	struct pt_regs		*regs;
	struct perf_sample_data	*data;
	void			*top;
	size_t			size;
	u64			enabled;
	struct perf_event	*throttled;
};

static __always_inline size_t pebs_drain_size(const struct pebs_drain *d, const u64 *rec)
{
	return d->layout == PEBS_LAYOUT_ADAPTIVE ? FIELD_GET(PEBS_ADAPTIVE_SIZE, *rec) : d->size;
}

static __always_inline void *pebs_drain_next(void *ctx, void *rec)
{
	const struct pebs_drain *d = ctx;
	size_t size = pebs_drain_size(d, rec);

	/* A record of no size would hold us in the NMI for ever. */
	if (d->layout == PEBS_LAYOUT_ADAPTIVE && !size)
		return NULL;

	return rec + size < d->top ? rec + size : NULL;
}

static __always_inline u64 pebs_drain_owners(void *ctx, void *rec)
{
	const struct pebs_record_nhm *fixed = rec;
	const struct pebs_basic *adaptive = rec;
	const struct pebs_drain *d = ctx;

	/* A record from before the groups changed cannot be decoded. */
	if (d->layout == PEBS_LAYOUT_ADAPTIVE)
		return pebs_drain_size(d, rec) == d->size ? adaptive->applicable_counters : 0;

	if (d->layout == PEBS_LAYOUT_FIXED || likely(fixed->status & d->enabled))
		return fixed->status;

	/*
	 * The record was written while GLOBAL_STATUS was being cleared. Its
	 * owner is still known if only one counter could have written it.
	 */
	return hweight64(d->cpuc->pebs_enabled) == 1 ? d->enabled : 0;
}

static __always_inline setup_fn pebs_drain_decoder(const struct pebs_drain *d)
{
	return d->layout == PEBS_LAYOUT_ADAPTIVE ? setup_pebs_adaptive_sample_data :
						   setup_pebs_fixed_sample_data;
}

static __always_inline void pebs_drain_emit(void *ctx, unsigned int slot, void *rec)
{
	const struct pebs_drain *d = ctx;
	struct perf_event *event = d->cpuc->events[slot];

	/* pebs_drain_finish() will warn. */
	if (unlikely(!event))
		return;

	pebs_drain_decoder(d)(event, d->iregs, rec, d->data, d->regs);
	perf_event_output(event, d->data, d->regs);
}

static __always_inline void pebs_drain_lost(void *ctx, unsigned int slot, unsigned int count)
{
	struct pebs_drain *d = ctx;
	struct perf_event *event = d->cpuc->events[slot];

	if (WARN_ON_ONCE(!event))
		return;

	perf_log_lost_samples(event, count);

	/* PMIs that bring nothing but collisions must throttle too. */
	if (d->iregs != &dummy_iregs && perf_event_account_interrupt(event)) {
		x86_pmu_stop(event, 0);
		d->throttled = event;
	}
}

static __always_inline void pebs_drain_finish(void *ctx, unsigned int slot, void *rec,
					      unsigned int count)
{
	const struct pebs_drain *d = ctx;
	/* A stopped event may have left its slot, but its records are due. */
	struct perf_event *event = d->cpuc->events[slot] ?: d->throttled;

	if (WARN_ON_ONCE(!event || event->hw.idx != slot))
		return;

	__intel_pmu_pebs_last_event(event, d->iregs, d->regs, d->data, rec, count,
				    pebs_drain_decoder(d));
}

static const struct perf_drain_ops pebs_drain_ops = {
	.nr_slots	= PEBS_DRAIN_SLOTS,
	.next		= pebs_drain_next,
	.owners		= pebs_drain_owners,
	.emit		= pebs_drain_emit,
	.lost		= pebs_drain_lost,
	.finish		= pebs_drain_finish,
};

/* The bits of pebs_enabled that stand for counters; others are options. */
static __always_inline u64 pebs_drain_counters(struct cpu_hw_events *cpuc, enum pebs_layout layout)
{
	if (layout == PEBS_LAYOUT_ADAPTIVE)
		return hybrid(cpuc->pmu, pebs_events_mask) |
		       hybrid(cpuc->pmu, fixed_cntr_mask64) << INTEL_PMC_IDX_FIXED;

	if (x86_pmu.flags & PMU_FL_PEBS_ALL)
		return x86_pmu.pebs_events_mask | x86_pmu.fixed_cntr_mask64 << INTEL_PMC_IDX_FIXED;

	return x86_pmu.pebs_events_mask;
}

static __always_inline void pebs_drain(struct pt_regs *iregs, struct perf_sample_data *data,
				       enum pebs_layout layout)
{
	struct perf_drain_slot slots[PEBS_DRAIN_SLOTS] __uninitialized;
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct debug_store *ds = cpuc->ds;
	struct x86_perf_regs perf_regs __uninitialized;
	struct pebs_drain d = {
		.layout	= layout,
		.cpuc	= cpuc,
		.iregs	= iregs ?: &dummy_iregs,
		.regs	= &perf_regs.regs,
		.data	= data,
		.size	= cpuc->pebs_record_size,
	};
	void *base;

	if (!x86_pmu.pebs_active)
		return;

	/* Take the records away first: stopping an event drains again. */
	base = (void *)(unsigned long)ds->pebs_buffer_base;
	d.top = (void *)(unsigned long)ds->pebs_index;
	ds->pebs_index = ds->pebs_buffer_base;

	d.enabled = cpuc->pebs_enabled & pebs_drain_counters(cpuc, layout);
	if (likely(base < d.top))
		perf_drain(&pebs_drain_ops, &d, slots, base, d.enabled,
			   layout == PEBS_LAYOUT_COLLIDING);
	else
		intel_pmu_pebs_event_update_no_drain(cpuc, d.enabled);
}

static void pebs_drain_colliding(struct pt_regs *iregs, struct perf_sample_data *data)
{
	pebs_drain(iregs, data, PEBS_LAYOUT_COLLIDING);
}

static void pebs_drain_fixed(struct pt_regs *iregs, struct perf_sample_data *data)
{
	pebs_drain(iregs, data, PEBS_LAYOUT_FIXED);
}

static void pebs_drain_adaptive(struct pt_regs *iregs, struct perf_sample_data *data)
{
	pebs_drain(iregs, data, PEBS_LAYOUT_ADAPTIVE);
}

static bool pebs_drain_stock __initdata;

static int __init pebs_drain_setup(char *str)
{
	if (!str)
		return -EINVAL;

	pebs_drain_stock = !strcmp(str, "stock");

	return pebs_drain_stock || !strcmp(str, "shared") ? 0 : -EINVAL;
}
early_param("pebs_drain", pebs_drain_setup);

/* Call this once ds.c has chosen its drain, and before the static call is bound. */
static void __init pebs_drain_init(void)
{
	if (pebs_drain_stock)
		return;

	if (x86_pmu.drain_pebs == intel_pmu_drain_pebs_icl)
		x86_pmu.drain_pebs = pebs_drain_adaptive;
	else if (x86_pmu.drain_pebs == intel_pmu_drain_pebs_nhm)
		x86_pmu.drain_pebs = x86_pmu.intel_cap.pebs_format < 3 ? pebs_drain_colliding :
									 pebs_drain_fixed;
}

#else
static inline void pebs_drain_init(void) { }
#endif /* CONFIG_PERF_EVENTS_AMD_IBS */

#endif /* _INTEL_DS_DRAIN_H */
