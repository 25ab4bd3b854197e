// SPDX-License-Identifier: GPL-2.0
/* What an op sample says of a load or store: OpData2, OpData3, the addresses. */
#include "qemu/osdep.h"
#include "amd.h"

#define DATA2_SOURCE		MAKE_64BIT_MASK(0, 3)
#define DATA2_REMOTE_NODE	BIT_ULL(4)
#define DATA2_OWNED		BIT_ULL(5)
#define DATA2_SOURCE_HIGH	MAKE_64BIT_MASK(6, 2)
#define DATA2_STREAMING		BIT_ULL(8)
#define DATA2_REMOTE_SOCKET	BIT_ULL(9)

#define DATA3_LOAD		BIT_ULL(0)
#define DATA3_STORE		BIT_ULL(1)
#define DATA3_L1_TLB_MISS	BIT_ULL(2)
#define DATA3_L2_TLB_MISS	BIT_ULL(3)
#define DATA3_L1_TLB_2M		BIT_ULL(4)
#define DATA3_L1_TLB_1G		BIT_ULL(5)
#define DATA3_L2_TLB_2M		BIT_ULL(6)
#define DATA3_DC_MISS		BIT_ULL(7)
#define DATA3_MISALIGNED	BIT_ULL(8)
#define DATA3_BANKS		MAKE_64BIT_MASK(9, 4)
#define DATA3_FORWARDED		BIT_ULL(11)
#define DATA3_WC		BIT_ULL(13)
#define DATA3_UC		BIT_ULL(14)
#define DATA3_LOCKED		BIT_ULL(15)
#define DATA3_NO_MAB		BIT_ULL(16)
#define DATA3_LIN_VALID		BIT_ULL(17)
#define DATA3_PHYS_VALID	BIT_ULL(18)
#define DATA3_L2_TLB_1G		BIT_ULL(19)
#define DATA3_L2_MISS		BIT_ULL(20)
#define DATA3_PREFETCH		BIT_ULL(21)
FIELD(DATA3, WIDTH, 22, 4)
FIELD(DATA3, REQUESTS, 26, 6)
FIELD(DATA3, LATENCY, 32, 16)
FIELD(DATA3, TLB_LATENCY, 48, 16)

#define DATA3_RICH	(MAKE_64BIT_MASK(20, 12) | R_DATA3_TLB_LATENCY_MASK)
#define DATA3_STICKY	(DATA3_L2_TLB_MISS | DATA3_L2_TLB_2M | DATA3_L2_TLB_1G)
#define DATA3_ALWAYS	(DATA3_LOAD | DATA3_STORE | DATA3_LIN_VALID | DATA3_PHYS_VALID)

/* DataSrc in three bits and in five. */
static const struct {
	uint8_t narrow, wide;
	bool remote;
} sources[] = {
	[MODEL_LEVEL_L3]		= { 2, 1 },
	[MODEL_LEVEL_PEER]		= { 2, 2 },
	[MODEL_LEVEL_REMOTE_PEER]	= { 4, 5, true },
	[MODEL_LEVEL_DRAM]		= { 3, 3 },
	[MODEL_LEVEL_REMOTE_DRAM]	= { 3, 3, true },
	[MODEL_LEVEL_SLOW_DIMM]		= { 7, 6 },
	[MODEL_LEVEL_CXL]		= { 7, 8 },
	[MODEL_LEVEL_IO]		= { 7, 7 },
};

uint64_t ibs_data2_bits(const struct pmu_cpu *c)
{
	return DATA2_SOURCE |
	       bits_if(!has_trait(c, MODEL_ONE_NODE), DATA2_REMOTE_NODE | DATA2_OWNED) |
	       bits_if(has_cap(c, CAP_ZEN4), DATA2_SOURCE_HIGH) |
	       bits_if(has_cap(c, CAP_STREAMING), DATA2_STREAMING | DATA2_REMOTE_SOCKET);
}

uint64_t ibs_data3_bits(const struct pmu_cpu *c)
{
	return ~(bits_if(!has_trait(c, MODEL_RICH_OP_DATA), DATA3_RICH) |
		 bits_if(c->info.family >= 0x17, DATA3_BANKS) |
		 bits_if(has_cap(c, CAP_PAGE_SIZE), DATA3_L2_TLB_2M | DATA3_L2_TLB_1G) |
		 bits_if(has_trait(c, MODEL_NO_1G_BITS),
			 DATA3_L1_TLB_1G | DATA3_L2_TLB_1G | (DATA3_BANKS & ~DATA3_FORWARDED)));
}

static void misbehave(struct pmu_cpu *c, struct model_sample *op)
{
	if (pmu_chance(c, MODEL_KNOB_ADDR_INVALID_RATE))
		op->flags |= MODEL_PHYS_INVALID | bits_if(pmu_random(c) & 1, MODEL_ADDR_INVALID);
	if (op->level > MODEL_LEVEL_L1 && op->level != MODEL_LEVEL_IO &&
	    pmu_chance(c, MODEL_KNOB_NO_MAB_RATE))
		op->flags |= MODEL_NO_MAB;
	if (has_trait(c, MODEL_ERRATUM_1293) && op->flags & (MODEL_PREFETCH | MODEL_NO_MAB))
		op->flags |= MODEL_SPOILED;
}

static uint64_t tlb_bits(struct pmu_cpu *c, const struct model_sample *op)
{
	uint64_t bits = bits_if(op->flags & MODEL_L1_TLB_MISS, DATA3_L1_TLB_MISS) |
			bits_if(op->flags & MODEL_L2_TLB_MISS, DATA3_L2_TLB_MISS);
	bool giant = op->page_size == BIT(30);

	if (op->page_size <= BIT(12))
		return bits;
	/* Where they are a page size, the two L1 bits mean what they did. */
	if (!bits || has_cap(c, CAP_PAGE_SIZE))
		return bits | (giant ? DATA3_L1_TLB_1G : DATA3_L1_TLB_2M);
	if (bits & DATA3_L2_TLB_MISS)
		return bits;
	return bits | (giant ? DATA3_L2_TLB_1G : DATA3_L2_TLB_2M);
}

static uint64_t data3(struct pmu_cpu *c, const struct model_sample *op)
{
	/* From Zen 4, PhyAddrValid means nothing without LinAddrValid. */
	bool phys_valid = !(op->flags & MODEL_PHYS_INVALID) ||
			  (op->flags & MODEL_ADDR_INVALID && has_cap(c, CAP_ZEN4));
	bool miss = op->level > MODEL_LEVEL_L1;
	bool no_mab = op->flags & MODEL_NO_MAB ||
		      (!miss && has_trait(c, MODEL_ERRATUM_717) &&
		       pmu_chance(c, MODEL_KNOB_ERRATUM_RATE));

	return tlb_bits(c, op) |
	       bits_if(op->flags & MODEL_LOAD, DATA3_LOAD) |
	       bits_if(op->flags & MODEL_STORE, DATA3_STORE) |
	       bits_if(miss, DATA3_DC_MISS | BIT_ULL(R_DATA3_REQUESTS_SHIFT)) |
	       bits_if(op->flags & MODEL_MISALIGNED, DATA3_MISALIGNED) |
	       bits_if(op->flags & MODEL_STREAMING, DATA3_WC) |
	       bits_if(op->level == MODEL_LEVEL_IO, DATA3_UC) |
	       bits_if(op->flags & MODEL_LOCKED, DATA3_LOCKED) |
	       bits_if(no_mab, DATA3_NO_MAB) |
	       bits_if(!(op->flags & MODEL_ADDR_INVALID), DATA3_LIN_VALID) |
	       bits_if(phys_valid, DATA3_PHYS_VALID) |
	       bits_if(op->level > MODEL_LEVEL_L2, DATA3_L2_MISS) |
	       bits_if(op->flags & MODEL_PREFETCH, DATA3_PREFETCH) |
	       (ctz32(op->width) + 1) << R_DATA3_WIDTH_SHIFT |
	       op->latency << R_DATA3_LATENCY_SHIFT |
	       op->tlb_latency << R_DATA3_TLB_LATENCY_SHIFT;
}

static uint64_t data3_undefined(struct pmu_cpu *c, const struct model_sample *op)
{
	bool no_phys = op->flags & MODEL_PHYS_INVALID;

	return bits_if(!op->latency, R_DATA3_LATENCY_MASK) |
	       bits_if(op->level == MODEL_LEVEL_IO,
		       DATA3_DC_MISS | DATA3_L2_MISS | R_DATA3_LATENCY_MASK) |
	       bits_if(no_phys && has_cap(c, CAP_ZEN4), R_DATA3_TLB_LATENCY_MASK) |
	       bits_if(no_phys && has_cap(c, CAP_PAGE_SIZE), MAKE_64BIT_MASK(2, 4));
}

static uint64_t data2(struct pmu_cpu *c, const struct model_sample *op)
{
	uint64_t source = has_cap(c, CAP_ZEN4) ? sources[op->level].wide :
						 sources[op->level].narrow;

	return (source & DATA2_SOURCE) | source >> 3 << 6 |
	       bits_if(sources[op->level].remote, DATA2_REMOTE_NODE | DATA2_REMOTE_SOCKET) |
	       bits_if(op->level == MODEL_LEVEL_L3, DATA2_OWNED) |
	       bits_if(op->flags & MODEL_STREAMING, DATA2_STREAMING);
}

static uint64_t data2_defined(struct pmu_cpu *c, const struct model_sample *op)
{
	bool cache = op->level >= MODEL_LEVEL_L3 && op->level <= MODEL_LEVEL_REMOTE_PEER;
	bool zen3 = c->info.family == 0x19 && !has_cap(c, CAP_ZEN4);
	/* Without L2Miss, only "no status" can tell of an L2 hit. */
	uint64_t last_hit = has_trait(c, MODEL_RICH_OP_DATA) ? MODEL_LEVEL_L2 : MODEL_LEVEL_L1;

	if (op->level == MODEL_LEVEL_IO || (op->flags & MODEL_LOAD && op->level > last_hit))
		return ~bits_if(!cache || zen3, DATA2_OWNED);
	return bits_if(op->flags & MODEL_STORE, DATA2_STREAMING);
}

/* Erratum 1293: well-formed, and wrong. */
static void spoil(struct pmu_cpu *c, struct ibs_sampler *s)
{
	s->regs[MODEL_OP_DATA3] ^= pmu_random(c) & (DATA3_L2_MISS | R_DATA3_REQUESTS_MASK);
	s->regs[MODEL_OP_DATA2] = sources[MODEL_LEVEL_REMOTE_PEER].narrow | DATA2_REMOTE_NODE;
}

void ibs_encode_access(struct pmu_cpu *c, struct ibs_sampler *s)
{
	struct model_sample *op = &s->sample;
	uint64_t sticky = bits_if(has_trait(c, MODEL_ERRATUM_718),
				  s->regs[MODEL_OP_DATA3] & DATA3_STICKY);
	bool mem_op = op->flags & PMU_MEM_OP;

	if (mem_op) {
		if (op->addr % 16 + MIN(op->width, 16) > 16)
			op->flags |= MODEL_MISALIGNED;
		misbehave(c, op);
		ibs_set(c, s, MODEL_OP_DATA3, data3(c, op) | sticky, ~data3_undefined(c, op));
	} else {
		ibs_set(c, s, MODEL_OP_DATA3, 0, DATA3_ALWAYS);
	}
	ibs_set(c, s, MODEL_OP_DATA2, data2(c, op), data2_defined(c, op));
	ibs_set(c, s, MODEL_OP_LIN, op->addr,
		bits_if(mem_op && !(op->flags & MODEL_ADDR_INVALID), UINT64_MAX));
	ibs_set(c, s, MODEL_OP_PHYS, op->phys,
		bits_if(mem_op && !(op->flags & MODEL_PHYS_INVALID), UINT64_MAX));

	/* A raw record has OpData2 for every miss, though less of it means anything. */
	if (op->level > MODEL_LEVEL_L1)
		op->defined |= BIT(MODEL_OP_DATA2);
	if (op->flags & MODEL_SPOILED && has_trait(c, MODEL_ERRATUM_1293))
		spoil(c, s);
}
