// SPDX-License-Identifier: GPL-2.0
/* A record as perf's data source, and a record without what its reader may not see. */

#include "decode.h"

#define LVL(name)	PERF_MEM_S(LVL, name)
#define NUM(name)	PERF_MEM_S(LVLNUM, name)
#define HIT(name)	(LVL(name) | LVL(HIT))
#define HOPS(n)		(PERF_MEM_S(REMOTE, REMOTE) | PERF_MEM_S(HOPS, n))
/* perf takes a level number for a hit, so a miss has none. */
#define MISS(name)	(LVL(name) | LVL(MISS) | NUM(NA))
#define NOWHERE		(LVL(NA) | NUM(NA))

/* @remote, if set, replaces @local when another node answered. */
static const struct {
	u64	local;
	u64	remote;
} ibs_levels[IBS_NR_LEVELS] = {
	[IBS_LEVEL_UNKNOWN]	= { NOWHERE },
	[IBS_LEVEL_UNCACHED]	= { HIT(UNC) | NUM(UNC) },
	[IBS_LEVEL_L1]		= { HIT(L1) | NUM(L1) },
	[IBS_LEVEL_PAST_L1]	= { MISS(L1) },
	[IBS_LEVEL_MAB]		= { HIT(LFB) | NUM(LFB) },
	[IBS_LEVEL_L2]		= { HIT(L2) | NUM(L2) },
	[IBS_LEVEL_PAST_L2]	= { MISS(L2) },
	[IBS_LEVEL_L3]		= { HIT(L3) | NUM(L3) },
	[IBS_LEVEL_NODE_CACHE]	= { HIT(L3) | HIT(REM_CCE1) | NUM(ANY_CACHE) |
				    PERF_MEM_S(HOPS, 0) },
	[IBS_LEVEL_PAST_L3]	= { MISS(L3) },
	[IBS_LEVEL_NEAR_CACHE]	= { HIT(REM_CCE1) | NUM(ANY_CACHE) | HOPS(0) },
	[IBS_LEVEL_FAR_CACHE]	= { HIT(REM_CCE2) | NUM(ANY_CACHE) | HOPS(1) },
	[IBS_LEVEL_DRAM]	= { HIT(LOC_RAM) | NUM(RAM), HIT(REM_RAM1) | NUM(RAM) | HOPS(1) },
	[IBS_LEVEL_PMEM]	= { NUM(PMEM), NUM(PMEM) | HOPS(1) },
	[IBS_LEVEL_CXL]		= { NUM(CXL), NUM(CXL) | HOPS(1) },
	[IBS_LEVEL_PEER]	= { NOWHERE },
	[IBS_LEVEL_IO]		= { HIT(IO) | NUM(IO) },
};

static const u64 ibs_tlbs[] = {
	[IBS_TLB_UNKNOWN]	= PERF_MEM_S(TLB, NA),
	[IBS_TLB_L1_HIT]	= PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, HIT),
	[IBS_TLB_L2_HIT]	= PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, HIT),
	[IBS_TLB_MISS]		= PERF_MEM_S(TLB, L2) | PERF_MEM_S(TLB, MISS),
};

static u64 ibs_op_kind(const struct ibs_cpu *cpu, const u64 *r)
{
	u64 data3 = r[AMD_IBS_OP_DATA3];

	if (ibs_op_is_prefetch(cpu, r))
		return PERF_MEM_S(OP, PFETCH);
	return (data3 & AMD_IBS_DATA3_LOAD ? PERF_MEM_S(OP, LOAD) : 0) |
	       (data3 & AMD_IBS_DATA3_STORE ? PERF_MEM_S(OP, STORE) : 0);
}

static u64 ibs_op_served_by(const struct ibs_cpu *cpu, const u64 *r, enum ibs_level level)
{
	/* Clients know these misses, stores above all, as "not available". */
	if ((level == IBS_LEVEL_PAST_L1 || level == IBS_LEVEL_PAST_L2) &&
	    !(cpu->quirks & IBS_SHORT_DATA3))
		return NOWHERE;
	if (ibs_levels[level].remote && ibs_op_remote(cpu, r))
		return ibs_levels[level].remote;
	return ibs_levels[level].local;
}

/* For a load or a store. */
u64 ibs_op_data_src(const struct ibs_cpu *cpu, const u64 *r)
{
	bool locked = r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_LOCKED;
	enum ibs_level level = ibs_op_level(cpu, r);
	bool modified = ibs_op_hit_modified(cpu, r, level);

	return ibs_op_kind(cpu, r) | ibs_op_served_by(cpu, r, level) |
	       ibs_tlbs[ibs_op_tlb(cpu, r)] |
	       (modified ? PERF_MEM_S(SNOOP, HITM) : PERF_MEM_S(SNOOP, NA)) |
	       (locked ? PERF_MEM_S(LOCK, LOCKED) : PERF_MEM_S(LOCK, NA));
}

u64 ibs_fetch_data_src(const struct ibs_cpu *cpu, const u64 *r)
{
	return PERF_MEM_S(OP, EXEC) | ibs_levels[ibs_fetch_level(cpu, r)].local |
	       ibs_tlbs[ibs_fetch_tlb(cpu, r)] | PERF_MEM_S(SNOOP, NA) | PERF_MEM_S(LOCK, NA);
}

static void ibs_op_hide_privileged(const struct ibs_cpu *cpu, u64 *r)
{
	u64 undefined = 0;

	r[AMD_IBS_OP_PHYSADDR] = 0;
	if (!ibs_op_branch(r, 0))
		r[AMD_IBS_OP_DATA] &= ~(AMD_IBS_DATA_RETURN | AMD_IBS_DATA_TAKEN |
					AMD_IBS_DATA_MISP);

	if (!ibs_op_is_mem(r)) {
		r[AMD_IBS_OP_DATA3] &= AMD_IBS_DATA3_LIN_VALID | AMD_IBS_DATA3_PHYS_VALID;
		return;
	}

	if (!ibs_op_load_missed(r))
		undefined |= AMD_IBS_DATA3_MISS_LAT;
	if (r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_UC)
		undefined |= AMD_IBS_DATA3_DC_MISS | AMD_IBS_DATA3_L2_MISS;
	if (!(r[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_PHYS_VALID)) {
		if (cpu->caps & AMD_IBS_CAP_ZEN4)
			undefined |= AMD_IBS_DATA3_TLB_REFILL_LAT;
		if (cpu->caps & AMD_IBS_CAP_DTLB_PGSIZE)
			undefined |= AMD_IBS_DATA3_L1_TLB_MISS | AMD_IBS_DATA3_L2_TLB_MISS |
				     AMD_IBS_DATA3_PAGE_SIZE;
	}
	r[AMD_IBS_OP_DATA3] &= ~undefined;
}

static void ibs_fetch_hide_privileged(const struct ibs_cpu *cpu, u64 *r)
{
	u64 undefined = 0;

	r[AMD_IBS_FETCH_PHYSADDR] = 0;
	if (!ibs_fetch_phys_valid(r))
		undefined |= AMD_IBS_FETCH_PAGE_SIZE;
	if (!(r[AMD_IBS_FETCH_CTL] & AMD_IBS_FETCH_COMP))
		undefined |= AMD_IBS_FETCH_L2_MISS;
	if (!ibs_fetch_latency_valid(cpu, r))
		undefined |= AMD_IBS_FETCH_LAT | AMD_IBS_FETCH_IC_MISS | AMD_IBS_FETCH_L1_TLB_MISS |
			     AMD_IBS_FETCH_L2_TLB_MISS | AMD_IBS_FETCH_L2_MISS |
			     AMD_IBS_FETCH_OC_MISS | AMD_IBS_FETCH_L3_MISS;
	r[AMD_IBS_FETCH_CTL] &= ~undefined;
}

/* Return @copy, made from @r without the &enum ibs_secret kinds in @hide. */
const u64 *ibs_redact(const struct ibs_cpu *cpu, enum ibs_unit unit, const u64 *r,
		      unsigned int hide, u64 *copy)
{
	memcpy(copy, r, IBS_MAX_REGS * sizeof(*r));

	/* A system call's target */
	if ((hide & IBS_HIDE_KERNEL) && kernel_ip(r[AMD_IBS_OP_BRTARGET]))
		copy[AMD_IBS_OP_BRTARGET] = 0;
	if (unit == IBS_OP && (hide & IBS_HIDE_PRIVILEGED))
		ibs_op_hide_privileged(cpu, copy);
	if (unit == IBS_FETCH && (hide & IBS_HIDE_PRIVILEGED))
		ibs_fetch_hide_privileged(cpu, copy);

	return copy;
}
