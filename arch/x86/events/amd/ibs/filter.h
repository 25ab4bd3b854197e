/* SPDX-License-Identifier: GPL-2.0 */
/* Does this event want this record? Pure functions. */
#ifndef _AMD_IBS_FILTER_H
#define _AMD_IBS_FILTER_H

#include <linux/perf_event.h>

#include "record.h"

enum ibs_term_id {
	IBS_TERM_CNT_CTL,
	IBS_TERM_RAND_EN,
	IBS_TERM_SWFILT,
	IBS_TERM_LOAD,
	IBS_TERM_STORE,
	IBS_TERM_BRANCH,
	/* The terms from here on narrow a filter; the three above widen it. */
	IBS_TERM_MISPREDICT,
	IBS_TERM_MISS,
	IBS_TERM_TLB_MISS,
	IBS_TERM_PHYS_ADDR,
	IBS_TERM_MIN_LATENCY,
	IBS_TERM_L3MISSONLY,
	/* ldlat or fetchlat */
	IBS_TERM_LATENCY,
	IBS_TERM_STRMST,
	IBS_NR_TERMS
};

/* What was running when a record was taken. Where that is in doubt, both bits of a pair. */
enum ibs_origin {
	IBS_FROM_KERNEL		= PERF_RECORD_MISC_KERNEL,
	IBS_FROM_USER		= PERF_RECORD_MISC_USER,
	IBS_FROM_HOST		= BIT(2),
	IBS_FROM_GUEST		= BIT(3),
	IBS_FROM_IDLE		= BIT(4),
	/* Garbage, which every event excludes */
	IBS_FROM_ERRATUM	= BIT(5),
	IBS_FROM_UNKNOWN_IP	= BIT(6),
	/* Its NMI was lost, so any task may have run it. */
	IBS_FROM_LONG_AGO	= BIT(7),
};

/**
 * struct ibs_filter - the records that an event wants
 * @exclude: &enum ibs_origin bits that rule a record out
 * @regs: the positions that the terms test; zero if there is nothing to test
 * @data3_kinds: OpData3 bits, and
 * @data_kinds: OpData bits, of which a record needs any one; both zero for all
 * @narrowed: some term from %IBS_TERM_MISPREDICT on is set
 * @term: the value of each format term
 */
struct ibs_filter {
	u32	exclude;
	u32	regs;
	u64	data3_kinds;
	u64	data_kinds;
	bool	narrowed;
	u16	term[IBS_NR_TERMS];
};

/**
 * struct ibs_setup - what an event, or a set of them, lets the hardware do
 * @mode: CTL bits that are on if any event asks for them
 * @ctl: CTL filter bits, and
 * @ctl2: CTL2 filter bits, that are on only if every event implies them
 * @latency: the latency filter's threshold, in %IBS_LATENCY_STEP cycles; 0 is off
 */
struct ibs_setup {
	u64	mode;
	u64	ctl;
	u8	ctl2;
	u8	latency;
};

#define IBS_LATENCY_STEP		128

#define IBS_CTL2_DIS			BIT(0)
#define IBS_OP_CTL2_DROP_LOW		BIT(1)
#define IBS_OP_CTL2_DROP_HIGH		BIT(2)
#define IBS_OP_CTL2_STRMST		BIT(3)
#define IBS_FETCH_CTL2_LATENCY		GENMASK(4, 1)
#define IBS_FETCH_CTL2_DROP_HIGH	BIT(5)
#define IBS_FETCH_CTL2_DROP_LOW		BIT(6)

void ibs_filter_init(struct ibs_filter *filter, const struct perf_event_attr *attr);
bool ibs_filter_narrow(const struct ibs_filter *filter, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, const u64 *r);
struct ibs_setup ibs_filter_setup(const struct ibs_filter *filter, const struct ibs_cpu *cpu,
				  enum ibs_unit unit);
void ibs_setup_merge(struct ibs_setup *into, const struct ibs_setup *other);

static inline bool ibs_setup_equal(const struct ibs_setup *a, const struct ibs_setup *b)
{
	return a->mode == b->mode && a->ctl == b->ctl && a->ctl2 == b->ctl2 &&
	       a->latency == b->latency;
}

/* Test the format terms. @r must hold @filter->regs. */
static __always_inline bool ibs_filter_match(const struct ibs_filter *filter,
					     const struct ibs_cpu *cpu, enum ibs_unit unit,
					     const u64 *r)
{
	if (unit == IBS_OP && !(r[AMD_IBS_OP_DATA3] & filter->data3_kinds) &&
	    !(r[AMD_IBS_OP_DATA] & filter->data_kinds) &&
	    (filter->data3_kinds | filter->data_kinds))
		return false;

	return !filter->narrowed || ibs_filter_narrow(filter, cpu, unit, r);
}

#endif /* _AMD_IBS_FILTER_H */
