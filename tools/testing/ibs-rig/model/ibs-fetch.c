// SPDX-License-Identifier: GPL-2.0
/* The fetch sampler's registers and filters. */
#include "qemu/osdep.h"
#include "amd.h"

FIELD(FETCH, MAX, 0, 16)
FIELD(FETCH, COUNT, 16, 16)
FIELD(FETCH, LATENCY, 32, 16)
FIELD(FETCH, PAGE_SIZE, 53, 2)
#define FETCH_ENABLE		BIT_ULL(48)
#define FETCH_VALID		BIT_ULL(49)
#define FETCH_COMPLETE		BIT_ULL(50)
#define FETCH_IC_MISS		BIT_ULL(51)
#define FETCH_PHYS_VALID	BIT_ULL(52)
#define FETCH_L1_TLB_MISS	BIT_ULL(55)
#define FETCH_L2_TLB_MISS	BIT_ULL(56)
#define FETCH_RANDOM		BIT_ULL(57)
#define FETCH_L2_MISS		BIT_ULL(58)
#define FETCH_L3_MISS_ONLY	BIT_ULL(59)
#define FETCH_OC_MISS		BIT_ULL(60)
#define FETCH_L3_MISS		BIT_ULL(61)

#define FETCH_SETTINGS	(R_FETCH_MAX_MASK | FETCH_ENABLE | FETCH_RANDOM | FETCH_L3_MISS_ONLY)
#define FETCH_MISSES	(FETCH_IC_MISS | FETCH_L1_TLB_MISS | FETCH_L2_TLB_MISS | \
			 FETCH_L2_MISS | FETCH_OC_MISS | FETCH_L3_MISS)

FIELD(CTL2, LATENCY, 1, 4)
#define CTL2_DROP_HIGH		BIT_ULL(5)
#define CTL2_DROP_LOW		BIT_ULL(6)

static uint64_t fetch_bits(const struct pmu_cpu *c, int reg)
{
	switch (reg) {
	case MODEL_FETCH_CTL:
		return MAKE_64BIT_MASK(0, 58) |
		       bits_if(has_trait(c, MODEL_FETCH_L2_MISS), FETCH_L2_MISS) |
		       bits_if(has_cap(c, CAP_ZEN4), MAKE_64BIT_MASK(59, 3));
	case MODEL_FETCH_LIN:
		return UINT64_MAX;
	case MODEL_FETCH_PHYS:
		return MAKE_64BIT_MASK(0, 52);
	default:
		return bits_if(has_cap(c, CAP_FETCH_EXTD), 0xffff);
	}
}

static uint64_t fetch_ctl2_bits(const struct pmu_cpu *c)
{
	return bits_if(has_cap(c, CAP_DIS), CTL2_DIS) |
	       bits_if(has_cap(c, CAP_FETCH_LAT), R_CTL2_LATENCY_MASK) |
	       bits_if(has_cap(c, CAP_BIT63), CTL2_DROP_HIGH | CTL2_DROP_LOW);
}

static uint32_t fetch_period(uint64_t ctl)
{
	return FIELD_EX64(ctl, FETCH, MAX) << 4;
}

static uint32_t random_start(struct pmu_cpu *c, const struct ibs_sampler *s, uint32_t below)
{
	return s->regs[MODEL_FETCH_CTL] & FETCH_RANDOM ? pmu_random(c) % below : 0;
}

static void fetch_load(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t old_ctl)
{
	uint64_t ctl = s->regs[MODEL_FETCH_CTL];
	uint32_t count = has_trait(c, MODEL_ERRATUM_719) ? 0 : FIELD_EX64(ctl, FETCH, COUNT);

	if (!has_trait(c, MODEL_FETCH_REARM) || ctl & ~old_ctl & FETCH_ENABLE)
		ibs_restart(s, count << 4 | random_start(c, s, 16));
}

static uint64_t fetch_read_ctl(struct pmu_cpu *c, const struct ibs_sampler *s)
{
	return FIELD_DP64(s->regs[MODEL_FETCH_CTL], FETCH, COUNT, s->count >> 4);
}

static bool fetch_passes(const struct ibs_sampler *s)
{
	uint64_t threshold = FIELD_EX64(s->ctl2, CTL2, LATENCY) * 128;

	if (s->regs[MODEL_FETCH_CTL] & FETCH_L3_MISS_ONLY && s->sample.level <= MODEL_LEVEL_L3)
		return false;
	if (threshold && s->sample.latency <= threshold)
		return false;
	return !(s->ctl2 & (s->sample.rip >> 63 ? CTL2_DROP_HIGH : CTL2_DROP_LOW));
}

static bool fetch_finish(struct pmu_cpu *c, struct ibs_sampler *s)
{
	if (pmu_chance(c, MODEL_KNOB_ADDR_INVALID_RATE))
		s->sample.flags |= MODEL_PHYS_INVALID;
	if (fetch_passes(s))
		return true;
	s->truth->rejected++;
	ibs_restart(s, random_start(c, s, MIN(128, s->period)));
	return false;
}

static uint64_t page_size_code(struct pmu_cpu *c, uint64_t size)
{
	if (size <= BIT(12))
		return 0;
	return (size == BIT(30) ? 2 : 1) + has_trait(c, MODEL_ERRATUM_1347);
}

static uint64_t fetch_status(struct pmu_cpu *c, const struct model_sample *f)
{
	bool ic_miss = f->level > MODEL_LEVEL_L1;
	uint64_t status = f->latency << R_FETCH_LATENCY_SHIFT |
			  page_size_code(c, f->page_size) << R_FETCH_PAGE_SIZE_SHIFT;

	if (has_trait(c, MODEL_ERRATUM_1238))
		ic_miss = pmu_random(c) & 1;
	return status | bits_if(ic_miss, FETCH_IC_MISS | FETCH_OC_MISS) |
	       bits_if(!(f->flags & MODEL_ABORTED), FETCH_COMPLETE) |
	       bits_if(!(f->flags & MODEL_PHYS_INVALID), FETCH_PHYS_VALID) |
	       bits_if(f->flags & MODEL_L1_TLB_MISS, FETCH_L1_TLB_MISS) |
	       bits_if(f->flags & MODEL_L2_TLB_MISS, FETCH_L2_TLB_MISS) |
	       bits_if(f->level > MODEL_LEVEL_L2, FETCH_L2_MISS) |
	       bits_if(f->level > MODEL_LEVEL_L3, FETCH_L3_MISS);
}

static void fetch_encode(struct pmu_cpu *c, struct ibs_sampler *s)
{
	const struct model_sample *f = &s->sample;
	bool no_phys = f->flags & MODEL_PHYS_INVALID;
	/* Zen 6, the only generation with this capability. */
	bool no_status = no_phys && has_cap(c, CAP_FETCH_LAT);
	uint64_t undefined = bits_if(no_phys, R_FETCH_PAGE_SIZE_MASK) |
			     bits_if(f->flags & MODEL_ABORTED, FETCH_L2_MISS) |
			     bits_if(no_status, R_FETCH_LATENCY_MASK | FETCH_MISSES);

	ibs_set(c, s, MODEL_FETCH_CTL,
		(s->regs[MODEL_FETCH_CTL] & FETCH_SETTINGS) | fetch_status(c, f), ~undefined);
	ibs_set(c, s, MODEL_FETCH_LIN, f->rip, UINT64_MAX);
	ibs_set(c, s, MODEL_FETCH_PHYS, f->phys, bits_if(!no_phys, UINT64_MAX));
	ibs_set(c, s, MODEL_FETCH_EXTD, f->tlb_latency, bits_if(!no_status, UINT64_MAX));
}

static void fetch_arrives(struct pmu_cpu *c)
{
	ibs_interrupt(c, MODEL_FETCH);
}

const struct ibs_kind ibs_fetch = {
	.id		= MODEL_FETCH,
	.enable		= FETCH_ENABLE,
	.valid		= FETCH_VALID,
	.min_period	= 0x10,
	.bits		= fetch_bits,
	.ctl2_bits	= fetch_ctl2_bits,
	.period		= fetch_period,
	.load		= fetch_load,
	.read_ctl	= fetch_read_ctl,
	.finish		= fetch_finish,
	.encode		= fetch_encode,
	.arrive		= fetch_arrives,
};
