/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A sampler's MSRs, which only this file and sampler.c touch. What an NMI needs
 * is inline, and takes the unit as an argument so that a constant folds away.
 */
#ifndef _AMD_IBS_SAMPLER_H
#define _AMD_IBS_SAMPLER_H

#include <asm/msr.h>

#include "ibs.h"

#define IBS_MSR_OP_CTL2		0xc001103e
#define IBS_MSR_FETCH_CTL2	0xc001103f

static const struct ibs_msrs {
	u32	reg[IBS_MAX_REGS];
	u32	ctl2;
	u64	enable;
	u64	valid;
} ibs_msrs[IBS_NR_UNITS] = {
	[IBS_FETCH] = {
		.reg	= { MSR_AMD64_IBSFETCHCTL, MSR_AMD64_IBSFETCHLINAD,
			    MSR_AMD64_IBSFETCHPHYSAD, MSR_AMD64_ICIBSEXTDCTL },
		.ctl2	= IBS_MSR_FETCH_CTL2,
		.enable	= AMD_IBS_FETCH_EN,
		.valid	= AMD_IBS_FETCH_VAL,
	},
	[IBS_OP] = {
		.reg	= { MSR_AMD64_IBSOPCTL, MSR_AMD64_IBSOPRIP, MSR_AMD64_IBSOPDATA,
			    MSR_AMD64_IBSOPDATA2, MSR_AMD64_IBSOPDATA3, MSR_AMD64_IBSDCLINAD,
			    MSR_AMD64_IBSDCPHYSAD, MSR_AMD64_IBSBRTARGET, MSR_AMD64_IBSOPDATA4 },
		.ctl2	= IBS_MSR_OP_CTL2,
		.enable	= AMD_IBS_OP_EN,
		.valid	= AMD_IBS_OP_VAL,
	},
};

/* The random restart value of the op counter */
#define IBS_OP_JITTER		0x7f
/* The mean of the four bits that a fetch count hides, and that RandEn sets */
#define IBS_FETCH_LOW_BITS	(IBS_PERIOD_STEP / 2)

void ibs_sampler_configure(struct ibs_sampler *s, const struct ibs_setup *setup, u32 interval);
void ibs_sampler_resume(struct ibs_sampler *s);
u64 ibs_sampler_disarm(struct ibs_sampler *s);
void ibs_sampler_off(struct ibs_sampler *s, u64 ctl);
void ibs_sampler_reset(struct ibs_sampler *s);
u32 ibs_sampler_progress(const struct ibs_sampler *s, u64 ctl);
void ibs_sampler_note(struct ibs_sampler *s, u64 ctl);

static __always_inline u64 ibs_read_reg(enum ibs_unit unit, unsigned int pos)
{
	u64 value;

	rdmsrq(ibs_msrs[unit].reg[pos], value);
	return value;
}

static __always_inline bool ibs_ctl_valid(enum ibs_unit unit, u64 ctl)
{
	return ctl & ibs_msrs[unit].valid;
}

static inline bool ibs_record_waiting(const struct ibs_sampler *s)
{
	return s->state == IBS_ARMED && ibs_ctl_valid(s->unit, ibs_read_reg(s->unit, IBS_POS_CTL));
}

/* An interval that starts at a random count is shorter by that count: by this, on average. */
static __always_inline u32 ibs_mean_jitter(u32 jitter)
{
	return (jitter + 1) / 2;
}

/* Not while ARMED. */
static __always_inline void ibs_sampler_set_interval(struct ibs_sampler *s, u32 interval)
{
	s->interval = interval;
	s->limit = interval + ibs_mean_jitter(s->jitter);
	s->ctl = s->mode | ibs_period_to_ctl(s->limit);
}

/* The ops from the start of this interval to its tag. */
static __always_inline u32 ibs_sampler_span(const struct ibs_sampler *s, enum ibs_unit unit)
{
	if (unit == IBS_OP)
		return s->limit - s->start;
	return s->limit - round_down(s->start, IBS_PERIOD_STEP) -
	       (s->mode & AMD_IBS_FETCH_RAND_EN ? IBS_FETCH_LOW_BITS : 0);
}

/* Begin a record from @ctl, which has Val set. */
static __always_inline void ibs_sampler_take(struct ibs_sampler *s, enum ibs_unit unit, u64 ctl)
{
	s->state = IBS_FULL;
	s->clock += ibs_sampler_span(s, unit);
	s->progress = 0;
	s->stats.taken++;

	s->regs[IBS_POS_CTL] = ctl;
}

/* Clear the registers, besides its address, that a sample may leave undefined. */
static __always_inline void ibs_clear_optional_regs(u64 *r, enum ibs_unit unit)
{
	if (unit == IBS_FETCH) {
		r[AMD_IBS_FETCH_PHYSADDR] = 0;
		r[AMD_IBS_FETCH_EXTD] = 0;
	} else {
		r[AMD_IBS_OP_DATA2] = 0;
		r[AMD_IBS_OP_LINADDR] = 0;
		r[AMD_IBS_OP_PHYSADDR] = 0;
		r[AMD_IBS_OP_BRTARGET] = 0;
	}
}

/*
 * A record is read in steps, as its owners need it. In the functions below,
 * *@seen has the positions that are up to date; the others hold older records.
 */
#define IBS_SEEN_CLEARED	IBS_REG(IBS_MAX_REGS)

static __always_inline void ibs_capture_one(struct ibs_sampler *s, enum ibs_unit unit, u32 *seen,
					    unsigned int pos)
{
	if (!(*seen & IBS_REG(pos))) {
		*seen |= IBS_REG(pos);
		s->regs[pos] = ibs_read_reg(unit, pos);
	}
}

/* Add the instruction address to the record, as zero if it is invalid. */
static __always_inline void ibs_capture_ip(struct ibs_sampler *s, enum ibs_unit unit, u32 *seen)
{
	if (unit == IBS_OP && (ibs_cpu.caps & AMD_IBS_CAP_RIP_INVALID)) {
		ibs_capture_one(s, unit, seen, AMD_IBS_OP_DATA);
		if (unlikely(!ibs_op_rip_valid(&ibs_cpu, s->regs))) {
			*seen |= IBS_REG(IBS_POS_IP);
			s->regs[IBS_POS_IP] = 0;
			return;
		}
	}

	ibs_capture_one(s, unit, seen, IBS_POS_IP);
}

/* Add to the record those positions in @want that the sample defines. The rest stay zero. */
static __always_inline void ibs_capture(struct ibs_sampler *s, enum ibs_unit unit, u32 *seen,
					u32 want)
{
	unsigned long positions;
	unsigned int pos;

	/* These two say which of the others are worth a read. */
	if (unit == IBS_OP && (want & IBS_REG(AMD_IBS_OP_DATA)))
		ibs_capture_one(s, unit, seen, AMD_IBS_OP_DATA);
	if (unit == IBS_OP && (want & IBS_REG(AMD_IBS_OP_DATA3)))
		ibs_capture_one(s, unit, seen, AMD_IBS_OP_DATA3);

	positions = want & ~*seen;
	if (!positions)
		return;

	if (!(*seen & IBS_SEEN_CLEARED))
		ibs_clear_optional_regs(s->regs, unit);
	*seen |= want | IBS_SEEN_CLEARED;

	positions &= unit == IBS_OP ? ibs_op_defined(&ibs_cpu, s->regs) :
				      ibs_fetch_defined(&ibs_cpu, s->regs);
	for_each_set_bit(pos, &positions, BITS_PER_LONG)
		s->regs[pos] = ibs_read_reg(unit, pos);
}

/* From OFF or FULL, start counting with @ctl. */
static __always_inline void ibs_sampler_load(struct ibs_sampler *s, enum ibs_unit unit, u64 ctl,
					     bool full)
{
	const struct ibs_msrs *msrs = &ibs_msrs[unit];

	/* Before the hardware can take a record, or its NMI would not look. */
	WRITE_ONCE(s->state, IBS_ARMED);

	if (unit == IBS_OP && unlikely(ibs_cpu.quirks & IBS_ERRATUM_718))
		wrmsrq(msrs->reg[AMD_IBS_OP_DATA3], 0);
	if (unit == IBS_FETCH && full && (ibs_cpu.quirks & IBS_FETCH_LOADS_ON_EDGE))
		wrmsrq(msrs->reg[IBS_POS_CTL], ctl & ~msrs->enable);

	if (!(ibs_cpu.caps & AMD_IBS_CAP_CTL2_DIS)) {
		wrmsrq(msrs->reg[IBS_POS_CTL], ctl);
		return;
	}

	/* It is unconfirmed that CTL2 parts restart without an edge on Dis. */
	if (full)
		wrmsrq(msrs->ctl2, IBS_CTL2_DIS);
	wrmsrq(msrs->reg[IBS_POS_CTL], ctl);
	wrmsrq(msrs->ctl2, s->ctl2);
}

/* From FULL, start a whole interval. */
static __always_inline void ibs_sampler_rearm(struct ibs_sampler *s, enum ibs_unit unit)
{
	u64 start = 0;

	if (unit == IBS_OP)
		start = AMD_IBS_FIELD(AMD_IBS_OP_CUR_CNT, s->regs[IBS_POS_CTL]) & s->jitter;
	s->start = start;
	ibs_sampler_load(s, unit, s->ctl | start << __builtin_ctzll(AMD_IBS_OP_CUR_CNT), true);
}

#endif /* _AMD_IBS_SAMPLER_H */
