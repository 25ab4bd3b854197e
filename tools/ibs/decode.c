// SPDX-License-Identifier: GPL-2.0
/*
 * Registers to facts. The driver's record.h says which fields a sample defines;
 * the rules here are for fields that the driver never looks at.
 */

#include <string.h>

#include "decode.h"
#include "util.h"

#define STICKY_TLB_BITS	(AMD_IBS_DATA3_L2_TLB_MISS | AMD_IBS_DATA3_L2_TLB_HIT_2M | \
			 AMD_IBS_DATA3_L2_TLB_HIT_1G)

static __u64 when(bool condition, __u64 traits)
{
	return condition ? traits : 0;
}

static const __u64 tlb_traits[] = {
	[IBS_TLB_L1_HIT]	= T_TRANSLATED | T_TLB_L1_HIT,
	[IBS_TLB_L2_HIT]	= T_TRANSLATED | T_TLB_L1_MISS | T_TLB_L2_HIT,
	[IBS_TLB_MISS]		= T_TRANSLATED | T_TLB_L1_MISS | T_TLB_WALK,
};

static const __u64 page_traits[PAGE_UNKNOWN + 1] = {
	[PAGE_4K]		= T_PAGE_4K,
	[PAGE_COALESCED]	= T_PAGE_4K,
	[PAGE_2M]		= T_PAGE_2M,
	[PAGE_1G]		= T_PAGE_1G,
};

static const __u64 source_traits[IBS_NR_LEVELS] = {
	[IBS_LEVEL_L3]		= T_FROM_L3,
	[IBS_LEVEL_NODE_CACHE]	= T_FROM_CACHE,
	[IBS_LEVEL_NEAR_CACHE]	= T_FROM_CACHE,
	[IBS_LEVEL_FAR_CACHE]	= T_FROM_CACHE,
	[IBS_LEVEL_DRAM]	= T_FROM_DRAM,
	[IBS_LEVEL_PMEM]	= T_FROM_OTHER,
	[IBS_LEVEL_CXL]		= T_FROM_OTHER,
	[IBS_LEVEL_PEER]	= T_FROM_OTHER,
	[IBS_LEVEL_IO]		= T_FROM_OTHER,
};

static __u64 op_source_traits(const struct ibs_cpu *cpu, const __u64 *r, enum ibs_level level)
{
	__u64 flipped[AMD_IBS_OP_NR_REGS];

	if (!source_traits[level])
		return 0;

	/* The line is owned where the other value of the state bit would say modified. */
	memcpy(flipped, r, sizeof(flipped));
	flipped[AMD_IBS_OP_DATA2] ^= AMD_IBS_DATA2_HIT_OWNED;

	return source_traits[level] |
	       (ibs_op_remote(cpu, r) || level == IBS_LEVEL_FAR_CACHE ? T_REMOTE : T_LOCAL) |
	       when(ibs_op_hit_modified(cpu, r, level), T_MODIFIED) |
	       when(ibs_op_hit_modified(cpu, flipped, level), T_OWNED);
}

/* Before the page-size field, only the TLB that hit tells the size. */
static enum page op_page(const struct ibs_cpu *cpu, __u64 data3, enum ibs_tlb tlb)
{
	static const enum page sizes[] = { PAGE_4K, PAGE_2M, PAGE_1G, PAGE_UNKNOWN };
	bool l1 = tlb == IBS_TLB_L1_HIT;

	if (tlb == IBS_TLB_UNKNOWN)
		return PAGE_UNKNOWN;
	if (cpu->caps & AMD_IBS_CAP_DTLB_PGSIZE)
		return sizes[AMD_IBS_FIELD(AMD_IBS_DATA3_PAGE_SIZE, data3)];
	if (tlb == IBS_TLB_MISS)
		return PAGE_UNKNOWN;
	if (data3 & (l1 ? AMD_IBS_DATA3_L1_TLB_HIT_2M : AMD_IBS_DATA3_L2_TLB_HIT_2M))
		return PAGE_2M;
	if (data3 & (l1 ? AMD_IBS_DATA3_L1_TLB_HIT_1G : AMD_IBS_DATA3_L2_TLB_HIT_1G) &&
	    !(cpu->quirks & IBS_SPARSE_DATA3))
		return PAGE_1G;
	return PAGE_4K;
}

static __u64 op_access_traits(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 data3 = r[AMD_IBS_OP_DATA3];
	bool load = data3 & AMD_IBS_DATA3_LOAD;
	bool mab_valid = ibs_op_missed_l1(r) || !(cpu->quirks & IBS_ERRATUM_717);

	return T_MEMORY | when(load, T_LOAD) |
	       when(data3 & AMD_IBS_DATA3_STORE, T_STORE) |
	       when(data3 & AMD_IBS_DATA3_MISALIGNED, T_MISALIGNED) |
	       when(data3 & AMD_IBS_DATA3_LD_BANK_CONFLICT, T_LOAD_CONFLICT) |
	       when(data3 & AMD_IBS_DATA3_ST_BANK_CONFLICT, T_STORE_CONFLICT) |
	       when(load && (data3 & AMD_IBS_DATA3_FORWARDED), T_FORWARDED) |
	       when(load && (data3 & AMD_IBS_DATA3_FWD_CANCELLED), T_CANCELLED) |
	       when(data3 & AMD_IBS_DATA3_UC, T_UNCACHED) |
	       when(data3 & AMD_IBS_DATA3_WC, T_COMBINING) |
	       when(data3 & AMD_IBS_DATA3_LOCKED, T_LOCKED) |
	       when(mab_valid && (data3 & AMD_IBS_DATA3_MAB_HIT), T_MAB_HIT) |
	       when(ibs_op_missed_l1(r), T_L1_MISS) |
	       when(ibs_op_load_missed(r), T_TIMED);
}

/* Family 10h has a source for its L3, which OProfile knew and later manuals reserve. */
static bool from_old_l3(const struct ibs_cpu *cpu, const __u64 *r)
{
	return (cpu->quirks & IBS_SHORT_DATA3) && ibs_op_load_missed(r) &&
	       AMD_IBS_FIELD(AMD_IBS_DATA2_SRC_LOW, r[AMD_IBS_OP_DATA2]) == 1;
}

static void decode_memory(const struct ibs_cpu *cpu, const __u64 *r, struct facts *facts)
{
	enum ibs_tlb tlb = ibs_op_tlb(cpu, r);
	__u64 data3 = r[AMD_IBS_OP_DATA3];
	bool refill_valid = ibs_op_phys_valid(cpu, r) || !(cpu->caps & AMD_IBS_CAP_ZEN4);

	facts->level = ibs_op_level(cpu, r);
	facts->page = op_page(cpu, data3, tlb);
	facts->quantity[Q_LATENCY] = ibs_op_miss_latency(r);
	facts->quantity[Q_REFILL] = AMD_IBS_FIELD(AMD_IBS_DATA3_TLB_REFILL_LAT, data3);
	facts->traits |= op_access_traits(cpu, r) | op_source_traits(cpu, r, facts->level) |
			 tlb_traits[tlb] | page_traits[facts->page] |
			 when(facts->level == IBS_LEVEL_L1, T_L1_HIT) |
			 when(refill_valid && (tlb_traits[tlb] & T_TLB_L1_MISS), T_REFILL_TIMED) |
			 when((cpu->quirks & IBS_ERRATUM_718) && tlb == IBS_TLB_L1_HIT &&
			      (data3 & STICKY_TLB_BITS), T_STUCK_TLB);

	if (from_old_l3(cpu, r)) {
		facts->level = IBS_LEVEL_L3;
		facts->traits |= T_FROM_L3 | (ibs_op_remote(cpu, r) ? T_REMOTE : T_LOCAL);
	}
}

static bool decode_op(const struct ibs_cpu *cpu, const __u64 *r, struct facts *facts)
{
	__u64 ctl = r[AMD_IBS_OP_CTL], data = r[AMD_IBS_OP_DATA];

	facts->quantity[Q_TAG_TO_RETIRE] = AMD_IBS_FIELD(AMD_IBS_DATA_TAG_TO_RET, data);
	facts->quantity[Q_COMPLETION_TO_RETIRE] = AMD_IBS_FIELD(AMD_IBS_DATA_COMP_TO_RET, data);
	facts->traits = when(ibs_op_branch(r, 0), T_BRANCH) |
			when(ibs_op_branch(r, AMD_IBS_DATA_MISP), T_MISPREDICTED) |
			when(ibs_op_branch(r, AMD_IBS_DATA_TAKEN), T_TAKEN) |
			when(ibs_op_branch(r, AMD_IBS_DATA_RETURN), T_RETURN) |
			when(data & AMD_IBS_DATA_RESYNC, T_RESYNC) |
			when(!ibs_op_rip_valid(cpu, r), T_NO_ADDRESS) |
			when(ctl & AMD_IBS_OP_CNT_CTL, T_COUNTS_OPS) |
			when(ctl & (AMD_IBS_OP_L3_MISS_ONLY | AMD_IBS_OP_LDLAT_EN), T_HW_FILTERED);
	if (ibs_op_is_mem(r))
		decode_memory(cpu, r, facts);

	return ctl & AMD_IBS_OP_VAL;
}

static enum page fetch_page(const struct ibs_cpu *cpu, const __u64 *r)
{
	static const enum page usual[] = { PAGE_4K, PAGE_2M, PAGE_1G, PAGE_COALESCED };
	static const enum page erratum_1347[] = { PAGE_4K, PAGE_COALESCED, PAGE_2M, PAGE_1G };
	unsigned int size = AMD_IBS_FIELD(AMD_IBS_FETCH_PAGE_SIZE, r[AMD_IBS_FETCH_CTL]);

	if (!ibs_fetch_phys_valid(r))
		return PAGE_UNKNOWN;
	return cpu->quirks & IBS_ERRATUM_1347 ? erratum_1347[size] : usual[size];
}

static __u64 fetch_level_traits(enum ibs_level level)
{
	if (level == IBS_LEVEL_UNKNOWN)
		return 0;
	if (level == IBS_LEVEL_L1)
		return T_L1_HIT;
	return T_L1_MISS | when(level >= IBS_LEVEL_PAST_L2, T_FETCH_L2_MISS);
}

/* OProfile calls a fetch killed only if no miss bit is set: it may abort while it waits. */
static __u64 early_miss_traits(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 ctl = r[AMD_IBS_FETCH_CTL];
	enum ibs_tlb tlb = ibs_tlb_outcome(ctl & AMD_IBS_FETCH_L1_TLB_MISS,
					   ctl & AMD_IBS_FETCH_L2_TLB_MISS);

	if (!ibs_fetch_latency_valid(cpu, r))
		return 0;
	return when(tlb != IBS_TLB_L1_HIT, tlb_traits[tlb]) |
	       when((ctl & AMD_IBS_FETCH_IC_MISS) && !(cpu->quirks & IBS_ERRATUM_1238), T_L1_MISS);
}

static bool decode_fetch(const struct ibs_cpu *cpu, const __u64 *r, bool has_extd,
			 struct facts *facts)
{
	__u64 ctl = r[AMD_IBS_FETCH_CTL], tlb = tlb_traits[ibs_fetch_tlb(cpu, r)];
	bool status = ibs_fetch_status_valid(cpu, r);
	__u64 early = status ? 0 : early_miss_traits(cpu, r);

	facts->level = ibs_fetch_level(cpu, r);
	facts->page = fetch_page(cpu, r);
	facts->quantity[Q_LATENCY] = ibs_fetch_latency(cpu, r);
	facts->quantity[Q_REFILL] = AMD_IBS_FIELD(AMD_IBS_EXTD_ITLB_REFILL_LAT,
						  r[AMD_IBS_FETCH_EXTD]);
	facts->traits = tlb | early | page_traits[facts->page] | fetch_level_traits(facts->level) |
			when(ibs_fetch_latency_valid(cpu, r), T_TIMED) |
			when(has_extd && (tlb & T_TLB_L1_MISS), T_REFILL_TIMED) |
			when(status && (ctl & AMD_IBS_FETCH_OC_MISS), T_OP_CACHE_MISS) |
			when(ctl & AMD_IBS_FETCH_L3_MISS_ONLY, T_HW_FILTERED);

	if (ctl & AMD_IBS_FETCH_COMP)
		facts->traits |= T_ATTEMPTED | T_COMPLETED;
	else
		facts->traits |= status || early ? T_ATTEMPTED | T_ABORTED : T_KILLED;

	return (ctl & AMD_IBS_FETCH_VAL) && !ibs_fetch_erratum_1197(cpu, r);
}

bool decode(const struct ibs_cpu *cpu, enum ibs_unit unit, const __u64 *r, unsigned int nr_regs,
	    struct facts *facts)
{
	*facts = (struct facts) { .quantity[Q_ONE] = 1, .page = PAGE_UNKNOWN };

	if (unit == IBS_OP)
		return nr_regs > AMD_IBS_OP_PHYSADDR && decode_op(cpu, r, facts);
	return nr_regs > AMD_IBS_FETCH_PHYSADDR &&
	       decode_fetch(cpu, r, nr_regs > AMD_IBS_FETCH_EXTD, facts);
}

const char *why_unavailable(const struct ibs_cpu *cpu, enum ibs_unit unit, __u64 seen,
			    __u64 traits)
{
	bool op = unit == IBS_OP, zen4 = cpu->caps & AMD_IBS_CAP_ZEN4;
	__u32 quirks = cpu->quirks;
	const struct {
		bool applies;
		__u64 traits;
		const char *reason;
	} gaps[] = {
		{ !(quirks & IBS_RESYNC_BITS), T_RESYNC, "it does not report resyncs" },
		{ !(quirks & IBS_FORWARDING_BITS) || (quirks & IBS_SPARSE_DATA3),
		  T_LOAD_CONFLICT | T_STORE_CONFLICT, "it does not report bank conflicts" },
		{ !(quirks & IBS_FORWARDING_BITS), T_FORWARDED | T_CANCELLED,
		  "it does not report store forwarding" },
		{ quirks & IBS_SPARSE_DATA3, T_CANCELLED, "it does not report failed forwarding" },
		{ op && (quirks & IBS_SPARSE_DATA3), T_PAGE_1G, "it does not report 1G pages" },
		{ quirks & IBS_NO_RMT_NODE, T_REMOTE, "it does not report remote nodes" },
		{ quirks & IBS_NO_HIT_STATE, T_MODIFIED | T_OWNED,
		  "it does not report a cache line's state" },
		{ !zen4 && !(seen & T_FROM_L3), T_FROM_L3,
		  "its samples do not tell the L3 from other caches" },
		{ !zen4, T_OP_CACHE_MISS, "it does not report op cache misses" },
		{ op ? quirks & IBS_SHORT_DATA3 : !(cpu->caps & AMD_IBS_CAP_FETCH_EXTD),
		  T_REFILL_TIMED, "it does not time TLB refills" },
		{ !ibs_has_fetch_l2_miss(cpu), T_FETCH_L2_MISS,
		  "it does not report L2 misses of fetches" },
		{ !op && (quirks & IBS_ERRATUM_1238), T_L1_HIT | T_L1_MISS,
		  "erratum 1238 spoils the L1 miss bit of fetches" },
		{ seen & T_STUCK_TLB, T_TLB_L2_HIT | T_TLB_WALK,
		  "the driver let erratum 718 spoil the L2 TLB bits" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++)
		if (gaps[i].applies && (gaps[i].traits & traits))
			return gaps[i].reason;
	return NULL;
}
