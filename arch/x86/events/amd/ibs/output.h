/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a record to a sample. When all that perf_event_overflow() would do is
 * account for the interrupt and write fields that the driver has at hand, the
 * driver writes them straight into the ring. All else goes through the core.
 */
#ifndef _AMD_IBS_OUTPUT_H
#define _AMD_IBS_OUTPUT_H

#include <linux/pid_namespace.h>
#include <linux/sched/clock.h>

#include "ibs.h"

/* The fields of one word each that ibs_write_fields() knows */
#define IBS_DIRECT_WORDS	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |	\
				 PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |		\
				 PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |	\
				 PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC |		\
				 PERF_SAMPLE_PHYS_ADDR)
#define IBS_DIRECT_FIELDS	(IBS_DIRECT_WORDS | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW)

/* The origins of samples that only the core can make */
#define IBS_ODD_ORIGINS		(IBS_FROM_GUEST | IBS_FROM_UNKNOWN_IP | IBS_FROM_LONG_AGO)

void ibs_output_init(struct ibs_event *ev);
void ibs_lose(struct ibs_sampler *s, struct ibs_event *ev);
void ibs_output_other(struct ibs_sampler *s, struct ibs_event *ev, u32 origin,
		      struct pt_regs *regs);
void ibs_write_by_core(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r,
		       struct perf_callchain_entry *chain, struct pt_regs *regs);

/* Count an interrupt towards throttling, and towards the frequency estimate. */
static __always_inline void ibs_account(struct ibs_sampler *s, struct ibs_event *ev)
{
	if (unlikely(perf_event_account_interrupt(ev->event)))
		ibs_stop_at_limit(s, ev);
}

static __always_inline unsigned int ibs_size(const struct ibs_event *ev,
					     const struct perf_callchain_entry *chain)
{
	return ev->header.size + (chain ? (chain->nr + 1) * sizeof(u64) : 0);
}

static __always_inline void ibs_write_header(struct perf_event_header *header,
					     const struct ibs_event *ev, const u64 *r,
					     const struct perf_callchain_entry *chain)
{
	*header = ev->header;
	if (unlikely(ibs_mode(r) != PERF_RECORD_MISC_USER))
		header->misc = PERF_RECORD_MISC_EXACT_IP | ibs_mode(r);
	if (chain)
		header->size = ibs_size(ev, chain);
}

/* Two 32-bit fields as one word of a sample */
static __always_inline u64 ibs_pair(u32 first, u32 second)
{
	return (u64)second << 32 | first;
}

static __always_inline u64 ibs_tid_field(const struct ibs_event *ev, bool plain)
{
	struct pid_namespace *ns = ev->primary->ns;

	if (plain || ns == &init_pid_ns)
		return ibs_pair(current->tgid, current->pid);
	return ibs_pair(task_tgid_nr_ns(current, ns), task_pid_nr_ns(current, ns));
}

static __always_inline u64 *ibs_write_raw(u64 *p, enum ibs_unit unit, const struct ibs_event *ev,
					  const u64 *r)
{
	/* Every CPU has the positions below @pos, so their copy has a constant size. */
	size_t pos = unit == IBS_OP ? AMD_IBS_OP_BRTARGET : AMD_IBS_FETCH_EXTD;
	size_t nr = ev->nr_regs;

	*p++ = ev->raw_head;
	memcpy(p, r, pos * sizeof(u64));
	for (; pos < nr; pos++)
		p[pos] = r[pos];

	return p + nr;
}

/* The order is that of PERF_RECORD_SAMPLE. */
static __always_inline void ibs_write_fields(u64 *p, enum ibs_unit unit, const struct ibs_event *ev,
					     const u64 *r, const u64 *time,
					     const struct perf_callchain_entry *chain, bool plain)
{
	struct perf_event *event = ev->event;
	u32 type = event->attr.sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = ev->primary->id;
	if (type & PERF_SAMPLE_IP)
		*p++ = r[IBS_POS_IP];
	if (type & PERF_SAMPLE_TID)
		*p++ = ibs_tid_field(ev, plain);
	if (type & PERF_SAMPLE_TIME)
		*p++ = *time;
	if (type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)) {
		if (type & PERF_SAMPLE_ADDR)
			*p++ = ibs_addr(unit, r);
		if (type & PERF_SAMPLE_ID)
			*p++ = ev->primary->id;
		if (type & PERF_SAMPLE_STREAM_ID)
			*p++ = event->id;
	}
	if (type & PERF_SAMPLE_CPU)
		*p++ = ibs_pair(raw_smp_processor_id(), 0);
	if (type & PERF_SAMPLE_PERIOD)
		*p++ = event->hw.last_period;
	if (chain) {
		*p++ = chain->nr;
		memcpy(p, chain->ip, flex_array_size(chain, ip, chain->nr));
		p += chain->nr;
	}
	if (type & PERF_SAMPLE_RAW)
		p = ibs_write_raw(p, unit, ev, r);

	if (!(type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)))
		return;
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		*p++ = ibs_weight(&ibs_cpu, unit, r, type);
	if (type & PERF_SAMPLE_DATA_SRC)
		*p++ = ibs_data_src(&ibs_cpu, unit, r);
	if (!plain && (type & PERF_SAMPLE_PHYS_ADDR))
		*p++ = ibs_phys_addr(unit, r);
}

/* The hardware gave an address but no translation, so the core must look one up. */
static __always_inline bool ibs_untranslated(enum ibs_unit unit, const u64 *r)
{
	return !ibs_phys_addr(unit, r) && ibs_addr(unit, r);
}

static __always_inline u64 ibs_sample_time(const struct ibs_event *ev)
{
	struct perf_event *event = ev->event;

	/* Accounting for the interrupt has just read this very clock. */
	if ((ev->flags & IBS_EVENT_FREQ) && event->clock == local_clock)
		return event->hw.freq_time_stamp;
	return event->clock();
}

/* Make a sample of @r. @plain is a constant, true only for %IBS_EVENT_PLAIN. */
static __always_inline void ibs_output_direct(struct ibs_sampler *s, enum ibs_unit unit,
					      struct ibs_event *ev, const u64 *r,
					      struct pt_regs *regs, bool plain)
{
	struct perf_output_handle *handle = &s->handle;
	struct perf_callchain_entry *chain = NULL;

	ibs_account(s, ev);

	/* A record of loss, written on the way in, moves this time up to its own. */
	if (ev->event->attr.sample_type & PERF_SAMPLE_TIME)
		s->data.time = ibs_sample_time(ev);
	if (!plain && (ev->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		chain = perf_callchain(ev->event, regs);

	if (plain ? perf_output_begin_forward(handle, &s->data, ev->event, ibs_size(ev, chain)) :
		    perf_output_begin(handle, &s->data, ev->event, ibs_size(ev, chain)))
		return;

	/* The space may run into the next page, and a dead task has no pid. */
	if (unlikely(handle->size < ibs_size(ev, chain) || !pid_alive(current) ||
		     (!plain && (ev->event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR) &&
		      ibs_untranslated(unit, r)))) {
		ibs_write_by_core(s, ev, r, chain, regs);
	} else {
		struct perf_event_header *header = handle->addr;

		ibs_write_header(header, ev, r, chain);
		ibs_write_fields((u64 *)(header + 1), unit, ev, r, &s->data.time, chain, plain);
	}

	perf_output_end(handle);
}

/* Is there work for the core that can come to an event at any time, or with any record? */
static __always_inline bool ibs_needs_core(const struct ibs_event *ev, u32 origin)
{
	return (origin & IBS_ODD_ORIGINS) || ev->event->prog ||
	       atomic_read(&ev->event->event_limit) || ev->primary->fasync;
}

/* Make a sample of the sampler's record. */
static __always_inline void ibs_output(struct ibs_sampler *s, enum ibs_unit unit,
				       struct ibs_event *ev, u32 origin, struct pt_regs *regs)
{
	if (likely((ev->flags & IBS_EVENT_PLAIN) && !ibs_needs_core(ev, origin) &&
		   !ibs_has_secret(s->regs, ev->hide)))
		ibs_output_direct(s, unit, ev, s->regs, regs, true);
	else
		ibs_output_other(s, ev, origin, regs);
}

#endif /* _AMD_IBS_OUTPUT_H */
