/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What sets one IBS generation apart from another.
 *
 * tools/ibs builds this file, cpus.c and record.h too, so they use nothing
 * that user space lacks.
 */
#ifndef _AMD_IBS_CPUS_H
#define _AMD_IBS_CPUS_H

#include <linux/amd_ibs.h>
#include <linux/types.h>

/* The two samplers of a hardware thread, in the order their PMUs register. */
enum ibs_unit {
	IBS_FETCH,
	IBS_OP,
	IBS_NR_UNITS
};

enum ibs_quirk {
	/* OpData3 has no L2Miss, SwPf, width, open requests or TLB refill latency. */
	IBS_SHORT_DATA3		= 1 << 0,
	/* OpData has the resync and mispredicted-return bits. */
	IBS_RESYNC_BITS		= 1 << 1,
	/* OpData3 has the bank-conflict and store-forwarding bits. */
	IBS_FORWARDING_BITS	= 1 << 2,
	/* OpData3 bits 5, 9, 10, 12 and 19 are reserved. */
	IBS_SPARSE_DATA3	= 1 << 3,
	IBS_NO_RMT_NODE		= 1 << 4,
	IBS_NO_HIT_STATE	= 1 << 5,
	/* A fetch's latency and miss bits need PhyAddrValid. */
	IBS_FETCH_NEEDS_PHYS	= 1 << 6,
	/* The fetch counter loads only when En goes from 0 to 1. */
	IBS_FETCH_LOADS_ON_EDGE	= 1 << 7,
	/* Firmware leaves the choice of LVT entry to the kernel. */
	IBS_LVT_UNASSIGNED	= 1 << 8,
	/* Firmware hides IBS unless its owner turns it on. */
	IBS_FIRMWARE_SWITCH	= 1 << 9,
	/* Clearing En while MaxCnt is set can leave an endless interrupt. */
	IBS_ERRATUM_420		= 1 << 10,
	/* BrTarget is sometimes wrong, and MabHit is set without DcMiss. */
	IBS_ERRATUM_717		= 1 << 11,
	/* Three TLB bits of OpData3 are never cleared. */
	IBS_ERRATUM_718		= 1 << 12,
	/* The fetch counter ignores the start value. */
	IBS_ERRATUM_719		= 1 << 13,
	/* A fetch sample after CC6 can be garbage, with a zero address. */
	IBS_ERRATUM_1197	= 1 << 14,
	/* An overflow on the way into CC6 raises an NMI without Val. */
	IBS_ERRATUM_1215	= 1 << 15,
	/* IcMiss is unreliable. */
	IBS_ERRATUM_1238	= 1 << 16,
	/* L2Miss and OpData2 are unreliable for prefetches and MAB hits. */
	IBS_ERRATUM_1293	= 1 << 17,
	/* The fetch page size has another encoding. */
	IBS_ERRATUM_1347	= 1 << 18,
};

/**
 * struct ibs_cpu - the IBS of one CPU model
 * @caps: AMD_IBS_CAP_* bits
 * @quirks: &enum ibs_quirk bits
 * @regs: for each unit, a bit for each position of its raw record
 * @name: the generation
 */
struct ibs_cpu {
	__u32		caps;
	__u32		quirks;
	__u32		regs[IBS_NR_UNITS];
	const char	*name;
};

struct ibs_cpu ibs_cpu_describe(unsigned int family, unsigned int model, __u32 caps);

#endif /* _AMD_IBS_CPUS_H */
