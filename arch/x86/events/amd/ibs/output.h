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

void ibs_output_init(struct ibs_event *ev);
int ibs_output_core(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r, u32 origin,
		    struct pt_regs *regs);
void ibs_output_rich(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r, u32 origin,
		     struct pt_regs *regs);
void ibs_write_by_core(struct ibs_sampler *s, struct ibs_event *ev, const u64 *r, u32 origin,
		       struct perf_callchain_entry *chain, struct pt_regs *regs);

static __always_inline unsigned int ibs_nr_regs(enum ibs_unit unit)
{
	return __fls(ibs_cpu.regs[unit]) + 1;
}

static __always_inline struct perf_event_header
ibs_header(const struct ibs_event *ev, u32 origin, const struct perf_callchain_entry *chain)
{
	struct perf_event_header header = ev->header;

	header.misc |= origin & (IBS_FROM_KERNEL | IBS_FROM_USER);
	if (chain)
		header.size += struct_size(chain, ip, chain->nr);
	return header;
}

/* Two 32-bit fields as one word of a sample */
static __always_inline u64 ibs_pair(u32 first, u32 second)
{
	return (u64)second << 32 | first;
}

static __always_inline u64 ibs_tid_field(const struct ibs_event *ev)
{
	struct pid_namespace *ns = ev->primary->ns;

	if (likely(ns == &init_pid_ns))
		return ibs_pair(current->tgid, current->pid);
	return ibs_pair(task_tgid_nr_ns(current, ns), task_pid_nr_ns(current, ns));
}

static __always_inline u64 *ibs_write_raw(u64 *p, enum ibs_unit unit, const u64 *r)
{
	unsigned int pos = unit == IBS_OP ? AMD_IBS_OP_BRTARGET : AMD_IBS_FETCH_EXTD;
	unsigned int nr = ibs_nr_regs(unit);

	*p++ = ibs_pair(sizeof(u32) + nr * sizeof(u64), ibs_cpu.caps);
	/* Every CPU has the positions below @pos, so their copy has a constant size. */
	memcpy(p, r, pos * sizeof(u64));
	for (; pos < nr; pos++)
		p[pos] = r[pos];

	return p + nr;
}

/* The order is that of PERF_RECORD_SAMPLE. */
static __always_inline void ibs_write_fields(u64 *p, enum ibs_unit unit, const struct ibs_event *ev,
					     const u64 *r, u64 time,
					     const struct perf_callchain_entry *chain)
{
	struct perf_event *event = ev->event;
	u32 type = event->attr.sample_type;

	if (type & PERF_SAMPLE_IDENTIFIER)
		*p++ = ev->primary->id;
	if (type & PERF_SAMPLE_IP)
		*p++ = r[IBS_POS_IP];
	if (type & PERF_SAMPLE_TID)
		*p++ = ibs_tid_field(ev);
	if (type & PERF_SAMPLE_TIME)
		*p++ = time;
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
		p = ibs_write_raw(p, unit, r);

	if (!(type & (PERF_SAMPLE_WEIGHT_TYPE | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_PHYS_ADDR)))
		return;
	if (type & PERF_SAMPLE_WEIGHT_TYPE)
		*p++ = ibs_weight(&ibs_cpu, unit, r, type);
	if (type & PERF_SAMPLE_DATA_SRC)
		*p++ = ibs_data_src(&ibs_cpu, unit, r);
	if (type & PERF_SAMPLE_PHYS_ADDR)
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

/* @plain is the constant %IBS_EVENT_PLAIN of @ev. */
static __always_inline void ibs_output_direct(struct ibs_sampler *s, enum ibs_unit unit,
					      struct ibs_event *ev, const u64 *r, u32 origin,
					      struct pt_regs *regs, bool plain)
{
	struct perf_output_handle *handle = &s->handle;
	struct perf_callchain_entry *chain = NULL;
	struct perf_event *event = ev->event;
	unsigned int size;

	/* A record of loss, written on the way in, moves this time up to its own. */
	if (event->attr.sample_type & PERF_SAMPLE_TIME)
		s->data.time = ibs_sample_time(ev);
	if (!plain && (event->attr.sample_type & PERF_SAMPLE_CALLCHAIN))
		chain = perf_callchain(event, regs);

	size = ibs_header(ev, origin, chain).size;
	if (plain ? perf_output_begin_forward(handle, &s->data, event, size) :
		    perf_output_begin(handle, &s->data, event, size))
		return;

	/* The space may run into the next page, and a dead task has no pid. */
	if (unlikely(handle->size < size || !pid_alive(current) ||
		     (!plain && (event->attr.sample_type & PERF_SAMPLE_PHYS_ADDR) &&
		      ibs_untranslated(unit, r)))) {
		ibs_write_by_core(s, ev, r, origin, chain, regs);
	} else {
		struct perf_event_header *header = handle->addr;

		*header = ibs_header(ev, origin, chain);
		ibs_write_fields((u64 *)(header + 1), unit, ev, r, s->data.time, chain);
	}

	perf_output_end(handle);
}

/* Make a sample of @r, which is redacted for @ev. Return whether the event must stop. */
static __always_inline int ibs_output(struct ibs_sampler *s, enum ibs_unit unit,
				      struct ibs_event *ev, const u64 *r, u32 origin,
				      struct pt_regs *regs)
{
	struct perf_event *event = ev->event;
	int stop;

	/* The last three can come to an event at any time. */
	if (unlikely(!(ev->flags & IBS_EVENT_DIRECT) ||
		     (origin & (IBS_FROM_GUEST | IBS_FROM_UNKNOWN_IP | IBS_FROM_LONG_AGO)) ||
		     event->prog || atomic_read(&event->event_limit) || ev->primary->fasync))
		return ibs_output_core(s, ev, r, origin, regs);

	stop = perf_event_account_interrupt(event);
	if (likely(ev->flags & IBS_EVENT_PLAIN))
		ibs_output_direct(s, unit, ev, r, origin, regs, true);
	else
		ibs_output_rich(s, ev, r, origin, regs);
	return stop;
}

#endif /* _AMD_IBS_OUTPUT_H */
