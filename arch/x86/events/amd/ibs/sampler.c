// SPDX-License-Identifier: GPL-2.0
/* Arming and stopping a sampler part way through an interval. The caller holds it. */

#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/hash.h>

#include "sampler.h"

/* Software can neither set nor trust this counter. */
static bool ibs_blind(enum ibs_unit unit)
{
	if (unit == IBS_OP)
		return !(ibs_cpu.caps & AMD_IBS_CAP_OP_CUR_CNT);
	return ibs_cpu.quirks & IBS_ERRATUM_719;
}

static u32 ibs_ctl_count(enum ibs_unit unit, u64 ctl)
{
	if (unit == IBS_FETCH)
		return FIELD_GET(AMD_IBS_FETCH_CNT, ctl) * IBS_PERIOD_STEP;
	return FIELD_GET(AMD_IBS_OP_CUR_CNT, ctl);
}

/* Not while ARMED. */
void ibs_sampler_configure(struct ibs_sampler *s, const struct ibs_setup *setup, u32 interval)
{
	s->setup = *setup;
	s->mode = ibs_msrs[s->unit].enable | setup->mode | setup->ctl;
	s->ctl2 = setup->ctl2;

	if (setup->latency && s->unit == IBS_OP)
		s->mode |= AMD_IBS_OP_LDLAT_EN |
			   FIELD_PREP(AMD_IBS_OP_LDLAT_THRSH, setup->latency - 1);
	else if (setup->latency)
		s->ctl2 |= FIELD_PREP(IBS_FETCH_CTL2_LATENCY, setup->latency);

	/* A fixed count of ops would hit the same op of a loop each time; cycles vary anyway. */
	s->jitter = s->mode & AMD_IBS_OP_CNT_CTL && !ibs_blind(s->unit) ? IBS_OP_JITTER : 0;
	ibs_sampler_set_interval(s, interval);
}

/*
 * From OFF, resume at @s->phase. Keeping the fraction of the interval, whatever
 * its new length, leaves every op the same chance of a tag.
 *
 * The rest of the interval goes in as a start count. A shorter MaxCnt would
 * also shorten every restart after a squashed or filtered op.
 */
static __always_inline void ibs_preload(struct ibs_sampler *s, enum ibs_unit unit)
{
	u32 left = s->phase.left;
	u64 ctl;

	if (s->phase.interval != s->interval)
		left = div_u64((u64)left * s->interval, s->phase.interval);
	left = clamp_t(u32, left, IBS_PERIOD_STEP, s->limit);
	s->phase = (struct ibs_phase){ left, s->interval };
	s->start = s->limit - left;

	if (unlikely(ibs_blind(unit))) {
		s->start = 0;
		ctl = s->mode | ibs_period_to_ctl(max(left, ibs_min_period(unit)));
	} else if (unit == IBS_OP) {
		ctl = s->ctl | FIELD_PREP(AMD_IBS_OP_CUR_CNT, s->start);
	} else {
		ctl = s->ctl | FIELD_PREP(AMD_IBS_FETCH_CNT, s->start / IBS_PERIOD_STEP);
	}

	ibs_sampler_load(s, unit, ctl, false);
}

void ibs_sampler_resume(struct ibs_sampler *s)
{
	if (s->unit == IBS_OP)
		ibs_preload(s, IBS_OP);
	else
		ibs_preload(s, IBS_FETCH);
}

static __always_inline u32 ibs_progress(const struct ibs_sampler *s, enum ibs_unit unit, u64 ctl)
{
	u32 count = ibs_ctl_count(unit, ctl), span = ibs_sampler_span(s, unit);
	u32 start = s->start;

	if (unlikely(ibs_blind(unit)))
		return 0;

	if (unit == IBS_FETCH) {
		start = round_down(start, IBS_PERIOD_STEP);
		if (!(s->mode & AMD_IBS_FETCH_RAND_EN))
			count += IBS_FETCH_LOW_BITS;
	}

	/* A count that went back has rolled over, on an op that gave no record. */
	return count < start ? span : min(count - start, span);
}

/* The ops of this interval that have passed, by @ctl. Changes nothing and needs no hold. */
u32 ibs_sampler_progress(const struct ibs_sampler *s, u64 ctl)
{
	if (ibs_ctl_valid(s->unit, ctl))
		return ibs_sampler_span(s, s->unit);
	return max(s->progress, ibs_progress(s, s->unit, ctl));
}

static __always_inline void ibs_note(struct ibs_sampler *s, enum ibs_unit unit, u64 ctl)
{
	u32 progress = ibs_progress(s, unit, ctl), count = ibs_ctl_count(unit, ctl);

	s->progress = max(s->progress, progress);

	if (unlikely(ibs_blind(unit))) {
		/* Steps of the golden ratio spread the unknown phase evenly. */
		s->phase.left += reciprocal_scale(GOLDEN_RATIO_32, s->interval);
		s->phase.left %= s->interval;
	} else if (count + IBS_PERIOD_STEP <= s->start) {
		s->phase.left = s->limit - min(count, s->limit);
	} else {
		s->phase.left = s->limit - min(s->start + progress, s->limit);
	}
	s->phase.interval = s->interval;
}

/* Bring @s->progress and @s->phase up to @ctl, which has no record. */
void ibs_sampler_note(struct ibs_sampler *s, u64 ctl)
{
	ibs_note(s, s->unit, ctl);
}

/* The op counter restarts at the tag and runs on until the op retires. */
#define IBS_SLOW_OP		1024
#define IBS_SLOW_OP_NS		500

/* Set Dis, and return CTL once it has settled. */
static noinline u64 ibs_freeze(struct ibs_sampler *s)
{
	enum ibs_unit unit = s->unit;
	bool tagged;
	u32 count;
	u64 ctl;

	wrmsrq(ibs_msrs[unit].ctl2, IBS_CTL2_DIS);
	ctl = ibs_read_reg(unit, IBS_POS_CTL);
	count = ibs_ctl_count(unit, ctl);
	tagged = count >= s->limit || (unit == IBS_OP && count <= IBS_SLOW_OP);
	if (!tagged || ibs_ctl_valid(unit, ctl))
		return ctl;

	/* It may be on its way, and it is unconfirmed that Dis keeps it from setting Val. */
	ndelay(IBS_SLOW_OP_NS);
	return ibs_read_reg(unit, IBS_POS_CTL);
}

static __always_inline void ibs_clear(struct ibs_sampler *s, enum ibs_unit unit, u64 ctl)
{
	const struct ibs_msrs *msrs = &ibs_msrs[unit];

	if (unlikely(ibs_cpu.quirks & IBS_ERRATUM_420))
		wrmsrq(msrs->reg[IBS_POS_CTL], ctl & (msrs->enable | msrs->valid));
	wrmsrq(msrs->reg[IBS_POS_CTL], 0);
	WRITE_ONCE(s->state, IBS_OFF);
}

static __always_inline u64 ibs_disarm(struct ibs_sampler *s, enum ibs_unit unit)
{
	u64 ctl;

	if (ibs_cpu.caps & AMD_IBS_CAP_CTL2_DIS)
		ctl = ibs_freeze(s);
	else
		ctl = ibs_read_reg(unit, IBS_POS_CTL);
	if (ibs_ctl_valid(unit, ctl))
		return ctl;

	/* At once: without CTL2, this write erases any record taken since the read. */
	ibs_clear(s, unit, ctl);

	ibs_note(s, unit, ctl);
	s->clock += s->progress;
	s->progress = 0;
	return 0;
}

/* From ARMED. Go to OFF and return 0, unless a record is waiting: then return CTL. */
u64 ibs_sampler_disarm(struct ibs_sampler *s)
{
	return s->unit == IBS_OP ? ibs_disarm(s, IBS_OP) : ibs_disarm(s, IBS_FETCH);
}

/* Go to OFF with nothing left to collect. @ctl is the last value of CTL. */
void ibs_sampler_off(struct ibs_sampler *s, u64 ctl)
{
	if (ibs_cpu.caps & AMD_IBS_CAP_CTL2_DIS)
		wrmsrq(ibs_msrs[s->unit].ctl2, IBS_CTL2_DIS);
	ibs_clear(s, s->unit, ctl);
	s->phase = (struct ibs_phase){ s->interval, s->interval };
}

/* Take over from firmware, or from a kernel that left the sampler running. */
void ibs_sampler_reset(struct ibs_sampler *s)
{
	u64 ctl = ibs_read_reg(s->unit, IBS_POS_CTL);

	if (ctl & (ibs_msrs[s->unit].enable | ibs_msrs[s->unit].valid))
		ibs_owe_nmi(s);
	ibs_sampler_off(s, ctl);
}
