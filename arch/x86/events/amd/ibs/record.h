/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a record says, once the validity rules and errata are applied. Hardware
 * leaves old contents in every field that a sample does not define, so ask
 * here before trusting one. @r is the record's registers, by position.
 *
 * Shared with tools/ibs: see cpus.h.
 */
#ifndef _AMD_IBS_RECORD_H
#define _AMD_IBS_RECORD_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include "cpus.h"

#define IBS_REG(pos)	(1U << (pos))

/* Where the data or the code came from. IBS_PAST_* is a miss whose end is unknown. */
enum ibs_level {
	IBS_LEVEL_UNKNOWN,
	IBS_LEVEL_UNCACHED,
	IBS_LEVEL_L1,
	IBS_LEVEL_PAST_L1,
	/* A miss that joined an earlier one */
	IBS_LEVEL_MAB,
	IBS_LEVEL_L2,
	IBS_LEVEL_PAST_L2,
	IBS_LEVEL_L3,
	/* Before Zen 4: the L3 or any other cache of this node */
	IBS_LEVEL_NODE_CACHE,
	/* Every level from here on has missed the L3. */
	IBS_LEVEL_PAST_L3,
	IBS_LEVEL_NEAR_CACHE,
	IBS_LEVEL_FAR_CACHE,
	IBS_LEVEL_DRAM,
	IBS_LEVEL_PMEM,
	IBS_LEVEL_CXL,
	IBS_LEVEL_PEER,
	IBS_LEVEL_IO,
	IBS_NR_LEVELS
};

enum ibs_tlb {
	IBS_TLB_UNKNOWN,
	IBS_TLB_L1_HIT,
	IBS_TLB_L2_HIT,
	IBS_TLB_MISS,
};

static inline enum ibs_tlb ibs_tlb_outcome(bool l1_miss, bool l2_miss)
{
	if (!l1_miss)
		return IBS_TLB_L1_HIT;
	return l2_miss ? IBS_TLB_MISS : IBS_TLB_L2_HIT;
}

static inline bool ibs_op_rip_valid(const struct ibs_cpu *cpu, const __u64 *r)
{
	return !(r[AMD_IBS_OP_DATA] & AMD_IBS_DATA_RIP_INVALID) ||
	       !(cpu->caps & AMD_IBS_CAP_RIP_INVALID);
}

/* Is the op a branch, with all of the OpData bits in @how? */
static inline bool ibs_op_branch(const __u64 *r, __u64 how)
{
	how |= AMD_IBS_DATA_BRANCH;
	return (r[AMD_IBS_OP_DATA] & how) == how;
}

static inline bool ibs_op_is_mem(const __u64 *r)
{
	return r[AMD_IBS_OP_DATA3] & (AMD_IBS_DATA3_LOAD | AMD_IBS_DATA3_STORE);
}

static inline bool ibs_op_is_prefetch(const struct ibs_cpu *cpu, const __u64 *r)
{
	return (r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_SW_PREFETCH) && ibs_op_is_mem(r) &&
	       !(cpu->quirks & IBS_SHORT_DATA3);
}

static inline bool ibs_op_is_streaming_store(const struct ibs_cpu *cpu, const __u64 *r)
{
	return (cpu->caps & AMD_IBS_CAP_STRMST) && (r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_STORE) &&
	       (r[AMD_IBS_OP_DATA2] & AMD_IBS_DATA2_STRM_ST);
}

static inline bool ibs_op_phys_valid(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 data3 = r[AMD_IBS_OP_DATA3];

	return (data3 & AMD_IBS_DATA3_PHYS_VALID) &&
	       ((data3 & AMD_IBS_DATA3_LIN_VALID) || !(cpu->caps & AMD_IBS_CAP_ZEN4));
}

/* The positions that the sample defines, given its OpData and OpData3. */
static inline __u32 ibs_op_defined(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u32 regs = IBS_REG(AMD_IBS_OP_CTL) | IBS_REG(AMD_IBS_OP_DATA) |
		     IBS_REG(AMD_IBS_OP_DATA3) | IBS_REG(AMD_IBS_OP_DATA4);
	__u64 data3 = r[AMD_IBS_OP_DATA3];

	if (ibs_op_rip_valid(cpu, r))
		regs |= IBS_REG(AMD_IBS_OP_RIP);
	if (ibs_op_branch(r, 0))
		regs |= IBS_REG(AMD_IBS_OP_BRTARGET);
	if (data3 & AMD_IBS_DATA3_LIN_VALID)
		regs |= IBS_REG(AMD_IBS_OP_LINADDR);
	if (ibs_op_phys_valid(cpu, r))
		regs |= IBS_REG(AMD_IBS_OP_PHYSADDR);
	if (ibs_op_is_mem(r) &&
	    ((data3 & (AMD_IBS_DATA3_DC_MISS | AMD_IBS_DATA3_UC)) ||
	     ((data3 & AMD_IBS_DATA3_STORE) && (cpu->caps & AMD_IBS_CAP_STRMST))))
		regs |= IBS_REG(AMD_IBS_OP_DATA2);

	return regs;
}

/* An uncached access defines none of the miss bits. */
static inline bool ibs_op_missed_l1(const __u64 *r)
{
	return ibs_op_is_mem(r) &&
	       (r[AMD_IBS_OP_DATA3] & (AMD_IBS_DATA3_DC_MISS | AMD_IBS_DATA3_UC)) ==
	       AMD_IBS_DATA3_DC_MISS;
}

static inline bool ibs_op_load_missed(const __u64 *r)
{
	return (r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_LOAD) && ibs_op_missed_l1(r);
}

/* Zero for anything but a load that missed. */
static inline unsigned int ibs_op_miss_latency(const __u64 *r)
{
	if (!ibs_op_load_missed(r))
		return 0;
	return AMD_IBS_FIELD(AMD_IBS_DATA3_MISS_LAT, r[AMD_IBS_OP_DATA3]);
}

static inline bool ibs_op_erratum_1293(const struct ibs_cpu *cpu, const __u64 *r)
{
	return (cpu->quirks & IBS_ERRATUM_1293) &&
	       (r[AMD_IBS_OP_DATA3] & (AMD_IBS_DATA3_SW_PREFETCH | AMD_IBS_DATA3_MAB_HIT));
}

static inline bool ibs_op_l2_known(const struct ibs_cpu *cpu, const __u64 *r)
{
	return !(cpu->quirks & IBS_SHORT_DATA3) && !ibs_op_erratum_1293(cpu, r);
}

static inline bool ibs_op_missed_l2(const struct ibs_cpu *cpu, const __u64 *r)
{
	return ibs_op_missed_l1(r) && ibs_op_l2_known(cpu, r) &&
	       (r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_L2_MISS);
}

/* The level that DataSrc names. It is defined for loads that left the L2. */
static inline enum ibs_level ibs_op_source(const struct ibs_cpu *cpu, const __u64 *r)
{
	static const __u8 coarse[8] = {
		[2] = IBS_LEVEL_NODE_CACHE,	[3] = IBS_LEVEL_DRAM,
		[4] = IBS_LEVEL_FAR_CACHE,	[7] = IBS_LEVEL_IO,
	};
	static const __u8 fine[32] = {
		[1] = IBS_LEVEL_L3,		[2] = IBS_LEVEL_NEAR_CACHE,
		[3] = IBS_LEVEL_DRAM,		[5] = IBS_LEVEL_FAR_CACHE,
		[6] = IBS_LEVEL_PMEM,		[7] = IBS_LEVEL_IO,
		[8] = IBS_LEVEL_CXL,		[12] = IBS_LEVEL_PEER,
	};
	unsigned int high = AMD_IBS_FIELD(AMD_IBS_DATA2_SRC_HIGH, r[AMD_IBS_OP_DATA2]);
	unsigned int low = AMD_IBS_FIELD(AMD_IBS_DATA2_SRC_LOW, r[AMD_IBS_OP_DATA2]);

	if (!(r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_LOAD) || ibs_op_erratum_1293(cpu, r))
		return IBS_LEVEL_UNKNOWN;
	return cpu->caps & AMD_IBS_CAP_ZEN4 ? fine[high << 3 | low] : coarse[low];
}

static inline enum ibs_level ibs_op_level(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 data3 = r[AMD_IBS_OP_DATA3];
	enum ibs_level source;

	if (!ibs_op_is_mem(r))
		return IBS_LEVEL_UNKNOWN;
	if (data3 & AMD_IBS_DATA3_UC)
		return ibs_op_source(cpu, r) == IBS_LEVEL_IO ? IBS_LEVEL_IO : IBS_LEVEL_UNCACHED;
	if (!(data3 & AMD_IBS_DATA3_DC_MISS))
		return IBS_LEVEL_L1;
	if (ibs_op_l2_known(cpu, r) && !(data3 & AMD_IBS_DATA3_L2_MISS))
		return IBS_LEVEL_L2;

	source = ibs_op_source(cpu, r);
	if (source != IBS_LEVEL_UNKNOWN)
		return source;
	if (data3 & AMD_IBS_DATA3_MAB_HIT)
		return IBS_LEVEL_MAB;
	return ibs_op_l2_known(cpu, r) ? IBS_LEVEL_PAST_L2 : IBS_LEVEL_PAST_L1;
}

/* For an op whose level came from DataSrc: did another node answer? */
static inline bool ibs_op_remote(const struct ibs_cpu *cpu, const __u64 *r)
{
	return (r[AMD_IBS_OP_DATA2] & AMD_IBS_DATA2_RMT_NODE) && !(cpu->quirks & IBS_NO_RMT_NODE);
}

/* Did the load, served from @level, take a line that another core had written? */
static inline bool ibs_op_hit_modified(const struct ibs_cpu *cpu, const __u64 *r,
				       enum ibs_level level)
{
	bool cache = level == IBS_LEVEL_L3 || level == IBS_LEVEL_NODE_CACHE ||
		     level == IBS_LEVEL_NEAR_CACHE ||
		     (level == IBS_LEVEL_FAR_CACHE && (cpu->caps & AMD_IBS_CAP_ZEN4));

	return cache && !(cpu->quirks & IBS_NO_HIT_STATE) &&
	       !(r[AMD_IBS_OP_DATA2] & AMD_IBS_DATA2_HIT_OWNED);
}

static inline enum ibs_tlb ibs_op_tlb(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 data3 = r[AMD_IBS_OP_DATA3];

	if (!ibs_op_is_mem(r) || !(data3 & AMD_IBS_DATA3_LIN_VALID))
		return IBS_TLB_UNKNOWN;
	if (!(data3 & AMD_IBS_DATA3_PHYS_VALID) && (cpu->caps & AMD_IBS_CAP_DTLB_PGSIZE))
		return IBS_TLB_UNKNOWN;
	return ibs_tlb_outcome(data3 & AMD_IBS_DATA3_L1_TLB_MISS,
			       data3 & AMD_IBS_DATA3_L2_TLB_MISS);
}

static inline bool ibs_fetch_phys_valid(const __u64 *r)
{
	return r[AMD_IBS_FETCH_CTL] & AMD_IBS_FETCH_PHYS_VALID;
}

static inline bool ibs_fetch_latency_valid(const struct ibs_cpu *cpu, const __u64 *r)
{
	return ibs_fetch_phys_valid(r) || !(cpu->quirks & IBS_FETCH_NEEDS_PHYS);
}

/* A fetch that was killed before its lookups holds no status. */
static inline bool ibs_fetch_status_valid(const struct ibs_cpu *cpu, const __u64 *r)
{
	return ibs_fetch_latency_valid(cpu, r) &&
	       (r[AMD_IBS_FETCH_CTL] & (AMD_IBS_FETCH_PHYS_VALID | AMD_IBS_FETCH_COMP));
}

/* The positions that the sample defines, given its FetchCtl. */
static inline __u32 ibs_fetch_defined(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u32 regs = IBS_REG(AMD_IBS_FETCH_CTL) | IBS_REG(AMD_IBS_FETCH_LINADDR);

	if (ibs_fetch_phys_valid(r))
		regs |= IBS_REG(AMD_IBS_FETCH_PHYSADDR);
	if (ibs_fetch_latency_valid(cpu, r))
		regs |= IBS_REG(AMD_IBS_FETCH_EXTD);

	return regs;
}

/* Nothing in such a record can be trusted. */
static inline bool ibs_fetch_erratum_1197(const struct ibs_cpu *cpu, const __u64 *r)
{
	return !r[AMD_IBS_FETCH_LINADDR] && (cpu->quirks & IBS_ERRATUM_1197);
}

static inline unsigned int ibs_fetch_latency(const struct ibs_cpu *cpu, const __u64 *r)
{
	if (!ibs_fetch_latency_valid(cpu, r))
		return 0;
	return AMD_IBS_FIELD(AMD_IBS_FETCH_LAT, r[AMD_IBS_FETCH_CTL]);
}

/* FetchCtl gained L2Miss in the generation that gained FetchCtlExtd. */
static inline bool ibs_has_fetch_l2_miss(const struct ibs_cpu *cpu)
{
	return cpu->caps & AMD_IBS_CAP_FETCH_EXTD;
}

static inline enum ibs_level ibs_fetch_level(const struct ibs_cpu *cpu, const __u64 *r)
{
	__u64 ctl = r[AMD_IBS_FETCH_CTL];
	bool l2_known = (ctl & AMD_IBS_FETCH_COMP) && ibs_has_fetch_l2_miss(cpu);
	bool l2_miss = l2_known && (ctl & AMD_IBS_FETCH_L2_MISS);

	if (!ibs_fetch_status_valid(cpu, r))
		return IBS_LEVEL_UNKNOWN;
	if (cpu->quirks & IBS_ERRATUM_1238)
		return l2_miss ? IBS_LEVEL_PAST_L2 : IBS_LEVEL_UNKNOWN;
	if (!(ctl & AMD_IBS_FETCH_IC_MISS))
		return ctl & AMD_IBS_FETCH_COMP ? IBS_LEVEL_L1 : IBS_LEVEL_UNKNOWN;
	if (!l2_miss)
		return l2_known ? IBS_LEVEL_L2 : IBS_LEVEL_PAST_L1;
	if (!(cpu->caps & AMD_IBS_CAP_ZEN4))
		return IBS_LEVEL_PAST_L2;
	return ctl & AMD_IBS_FETCH_L3_MISS ? IBS_LEVEL_PAST_L3 : IBS_LEVEL_L3;
}

static inline enum ibs_tlb ibs_fetch_tlb(const struct ibs_cpu *cpu, const __u64 *r)
{
	if (!ibs_fetch_status_valid(cpu, r))
		return IBS_TLB_UNKNOWN;
	return ibs_tlb_outcome(r[AMD_IBS_FETCH_CTL] & AMD_IBS_FETCH_L1_TLB_MISS,
			       r[AMD_IBS_FETCH_CTL] & AMD_IBS_FETCH_L2_TLB_MISS);
}

#endif /* _AMD_IBS_RECORD_H */
