// SPDX-License-Identifier: GPL-2.0
/* The op sampler's control registers, filters, and what it says of any op. */
#include "qemu/osdep.h"
#include "amd.h"

FIELD(OP, MAX, 0, 16)
FIELD(OP, MAX_HIGH, 20, 7)
FIELD(OP, COUNT, 32, 27)
FIELD(OP, LATENCY, 59, 4)
#define OP_L3_MISS_ONLY		BIT_ULL(16)
#define OP_ENABLE		BIT_ULL(17)
#define OP_VALID		BIT_ULL(18)
#define OP_LATENCY_ENABLE	BIT_ULL(63)

#define CTL2_DROP_LOW		BIT_ULL(1)
#define CTL2_DROP_HIGH		BIT_ULL(2)
#define CTL2_STREAMING_ONLY	BIT_ULL(3)

#define DATA_OLD_BITS		MAKE_64BIT_MASK(32, 2)
#define DATA_RETURN_MISPREDICTED BIT_ULL(33)
#define DATA_RETURN		BIT_ULL(34)
#define DATA_TAKEN		BIT_ULL(35)
#define DATA_MISPREDICTED	BIT_ULL(36)
#define DATA_BRANCH		BIT_ULL(37)
#define DATA_RIP_INVALID	BIT_ULL(38)
#define DATA_FUSED		BIT_ULL(39)
#define DATA_MICROCODE		BIT_ULL(40)

static uint64_t ctl_bits(const struct pmu_cpu *c)
{
	bool wide = has_cap(c, CAP_27_BITS);

	return R_OP_MAX_MASK | OP_ENABLE | OP_VALID | bits_if(wide, R_OP_MAX_HIGH_MASK) |
	       bits_if(has_cap(c, CAP_ZEN4), OP_L3_MISS_ONLY) |
	       bits_if(has_cap(c, CAP_COUNT_OPS), OP_COUNT_OPS) |
	       bits_if(has_cap(c, CAP_OP_COUNT), MAKE_64BIT_MASK(32, wide ? 27 : 20)) |
	       bits_if(has_cap(c, CAP_LOAD_LAT), R_OP_LATENCY_MASK | OP_LATENCY_ENABLE);
}

static uint64_t data_bits(const struct pmu_cpu *c)
{
	bool old = c->info.family <= 0x12 || (c->info.family == 0x15 && c->info.model < 0x10);

	return (MAKE_64BIT_MASK(0, 38) & ~bits_if(!old, DATA_OLD_BITS)) |
	       bits_if(has_cap(c, CAP_RIP_INVALID), DATA_RIP_INVALID) |
	       bits_if(has_cap(c, CAP_FUSED), DATA_FUSED) |
	       bits_if(has_trait(c, MODEL_RICH_OP_DATA), DATA_MICROCODE);
}

static uint64_t op_bits(const struct pmu_cpu *c, int reg)
{
	switch (reg) {
	case MODEL_OP_CTL:
		return ctl_bits(c);
	case MODEL_OP_DATA:
		return data_bits(c);
	case MODEL_OP_DATA2:
		return ibs_data2_bits(c);
	case MODEL_OP_DATA3:
		return ibs_data3_bits(c);
	case MODEL_OP_PHYS:
		return MAKE_64BIT_MASK(0, 52);
	case MODEL_OP_TARGET:
		return bits_if(has_cap(c, CAP_TARGET), UINT64_MAX);
	case MODEL_OP_DATA4:
		return has_cap(c, CAP_OP_DATA4);
	default:
		return UINT64_MAX;
	}
}

static uint64_t op_ctl2_bits(const struct pmu_cpu *c)
{
	return bits_if(has_cap(c, CAP_DIS), CTL2_DIS) |
	       bits_if(has_cap(c, CAP_BIT63), CTL2_DROP_LOW | CTL2_DROP_HIGH) |
	       bits_if(has_cap(c, CAP_STREAMING), CTL2_STREAMING_ONLY);
}

static uint32_t op_period(uint64_t ctl)
{
	return FIELD_EX64(ctl, OP, MAX) << 4 | (ctl & R_OP_MAX_HIGH_MASK);
}

/*
 * The manuals name two writes that load the counter: the one that sets En and
 * the one that clears Val. Behind Dis, En stays set, so any write has to.
 */
static void op_load(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t old_ctl)
{
	uint64_t ctl = s->regs[MODEL_OP_CTL];

	if (ctl & ~old_ctl & OP_ENABLE || old_ctl & ~ctl & OP_VALID || s->ctl2 & CTL2_DIS)
		ibs_restart(s, FIELD_EX64(ctl, OP, COUNT));
}

/* The count is undefined while En is clear. */
static uint64_t op_read_ctl(struct pmu_cpu *c, const struct ibs_sampler *s)
{
	uint64_t ctl = s->regs[MODEL_OP_CTL];
	uint32_t count = ctl & OP_ENABLE ? s->count : pmu_random(c);

	return FIELD_DP64(ctl, OP, COUNT, count) & ctl_bits(c);
}

static bool op_passes(struct pmu_cpu *c, const struct ibs_sampler *s)
{
	const struct model_sample *op = &s->sample;
	uint64_t ctl = s->regs[MODEL_OP_CTL];
	bool works = ctl & OP_L3_MISS_ONLY || !has_trait(c, MODEL_ERRATUM_1606);

	if (ctl & OP_L3_MISS_ONLY && op->level <= MODEL_LEVEL_L3)
		return false;
	if (ctl & OP_LATENCY_ENABLE && works &&
	    op->latency <= (FIELD_EX64(ctl, OP, LATENCY) + 1) * 128)
		return false;
	if (s->ctl2 & CTL2_STREAMING_ONLY && !(op->flags & MODEL_STREAMING))
		return false;
	return !(s->ctl2 & (op->rip >> 63 ? CTL2_DROP_HIGH : CTL2_DROP_LOW));
}

static bool op_finish(struct pmu_cpu *c, struct ibs_sampler *s)
{
	struct model_sample *op = &s->sample;

	if (pmu_chance(c, MODEL_KNOB_SQUASH_RATE)) {
		s->truth->squashed++;
		return false;
	}
	if (!op_passes(c, s)) {
		s->truth->rejected++;
		return false;
	}

	op->completion_to_retire = 1 + pmu_random(c) % 8;
	op->tag_to_retire = 4 + op->completion_to_retire + op->latency + op->tlb_latency +
			    bits_if(op->flags & MODEL_MISPREDICTED, 16) +
			    bits_if(op->flags & (MODEL_MICROCODE | MODEL_LOCKED), 20);
	if (has_cap(c, CAP_RIP_INVALID) && pmu_chance(c, MODEL_KNOB_RIP_INVALID_RATE))
		op->flags |= MODEL_RIP_INVALID;
	/* Silicon counts on while the op is in flight, though not towards a period. */
	s->count = (s->count + op->tag_to_retire) & s->count_mask;
	return true;
}

static uint64_t op_data(const struct model_sample *op)
{
	bool mispredicted = op->flags & MODEL_MISPREDICTED;

	return op->completion_to_retire | op->tag_to_retire << 16 |
	       bits_if(mispredicted && op->flags & MODEL_RETURN, DATA_RETURN_MISPREDICTED) |
	       bits_if(op->flags & MODEL_RETURN, DATA_RETURN) |
	       bits_if(op->flags & MODEL_TAKEN, DATA_TAKEN) |
	       bits_if(mispredicted, DATA_MISPREDICTED) |
	       bits_if(op->flags & MODEL_BRANCH, DATA_BRANCH) |
	       bits_if(op->flags & MODEL_RIP_INVALID, DATA_RIP_INVALID) |
	       bits_if(op->flags & MODEL_MICROCODE, DATA_MICROCODE);
}

static void op_encode(struct pmu_cpu *c, struct ibs_sampler *s)
{
	struct model_sample *op = &s->sample;
	bool branch = op->flags & MODEL_BRANCH;
	uint64_t target = op->target;

	if (branch && has_trait(c, MODEL_ERRATUM_717) && pmu_chance(c, MODEL_KNOB_ERRATUM_RATE)) {
		op->flags |= MODEL_SPOILED;
		target ^= 0x40;
	}
	ibs_set(c, s, MODEL_OP_RIP, op->rip, bits_if(!(op->flags & MODEL_RIP_INVALID), UINT64_MAX));
	ibs_set(c, s, MODEL_OP_DATA, op_data(op),
		~bits_if(!branch, DATA_RETURN | DATA_TAKEN | DATA_MISPREDICTED));
	ibs_set(c, s, MODEL_OP_TARGET, target, bits_if(branch, UINT64_MAX));
	ibs_set(c, s, MODEL_OP_DATA4, op->flags & MODEL_LOAD && op->flags & MODEL_LOCKED,
		UINT64_MAX);
	ibs_encode_access(c, s);
}

static void op_arrives(struct pmu_cpu *c)
{
	ibs_interrupt(c, MODEL_OP);
}

const struct ibs_kind ibs_op = {
	.id		= MODEL_OP,
	.enable		= OP_ENABLE,
	.valid		= OP_VALID,
	.min_period	= 0x90,
	.bits		= op_bits,
	.ctl2_bits	= op_ctl2_bits,
	.period		= op_period,
	.load		= op_load,
	.read_ctl	= op_read_ctl,
	.finish		= op_finish,
	.encode		= op_encode,
	.arrive		= op_arrives,
};
