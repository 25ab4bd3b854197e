/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a guest talks to the rig's PMU model: ground truth, costs and knobs.
 * The model is built from this same header.
 *
 * A call is CPUID with a private leaf, so it needs no privilege. lib/model.h
 * has a function for each.
 *
 * One instruction is one op, rep-prefixed or not, and takes one or two cycles
 * at random. With -icount it also takes one nanosecond. Counters never reset,
 * and are exact from the first time they are read: take differences.
 *
 * Knobs, watches, the log and the profile belong to the whole machine and
 * outlive the process that set them: begin a test with model_reset().
 */
#ifndef MODEL_ABI_H
#define MODEL_ABI_H

#include <linux/types.h>

#define MODEL_LEAF		0x4f1b5000
#define MODEL_SIGNATURE		0x4c45444f4d554d50ULL

/* For a cpu argument, which otherwise is Linux's CPU number. */
#define MODEL_ALL_CPUS		(-1)
#define MODEL_THIS_CPU		(-2)

/* Geometry, for sizing workloads. Replacement is LRU; L3 is shared. */
#define MODEL_LINE_BYTES	64
#define MODEL_FETCH_BYTES	32
#define MODEL_L1_BYTES		(32 << 10)
#define MODEL_L2_BYTES		(256 << 10)
#define MODEL_L3_BYTES		(2 << 20)
#define MODEL_L1_TLB_ENTRIES	64
#define MODEL_L2_TLB_ENTRIES	512

/* Pass a number in RBX, a buffer in RSI and a number in RDX; get RAX. */
enum model_command {
	MODEL_CMD_DETECT,
	MODEL_CMD_INFO,
	MODEL_CMD_RESET,
	MODEL_CMD_SET,
	MODEL_CMD_GET,
	MODEL_CMD_COUNTERS,
	MODEL_CMD_WATCH,
	MODEL_CMD_TOTALS,
	MODEL_CMD_LOG_COUNT,
	MODEL_CMD_LOG_READ,
	MODEL_CMD_PROFILE_READ,
	MODEL_CMD_FIRE,
	MODEL_CMD_FIRE_RESULT,
	MODEL_CMD_NMI,
	MODEL_CMD_RDMSR,
	MODEL_CMD_WRMSR,
};

enum model_sampler { MODEL_FETCH, MODEL_OP, MODEL_SAMPLERS };

/* Errata, and what else sets a generation apart without a capability bit. */
#define MODEL_ERRATUM_420	0x00001
#define MODEL_ERRATUM_717	0x00002
#define MODEL_ERRATUM_718	0x00004
#define MODEL_ERRATUM_1197	0x00008
#define MODEL_ERRATUM_1215	0x00010
#define MODEL_ERRATUM_1238	0x00020
#define MODEL_ERRATUM_1293	0x00040
#define MODEL_ERRATUM_1347	0x00080
#define MODEL_ERRATUM_1606	0x00100
/* The fetch count loads only when En goes from 0 to 1. */
#define MODEL_FETCH_REARM	0x00200
/* OpData has Microcode; OpData3 has L2Miss, SwPf, width and what follows. */
#define MODEL_RICH_OP_DATA	0x00400
#define MODEL_FETCH_L2_MISS	0x00800
/* OpData2 has neither RmtNode nor CacheHitSt. */
#define MODEL_ONE_NODE		0x01000
/* OpData3 has no 1G page bits. */
#define MODEL_NO_1G_BITS	0x02000
/* The LVT offset is set through the northbridge's PCI function 3. */
#define MODEL_PCI_LVT		0x04000
/* Firmware uses extended LVT 0, which IbsCtl names, for something else. */
#define MODEL_LVT0_TAKEN	0x08000
#define MODEL_LVT_INVALID	0x10000
#define MODEL_NB_COUNTERS	0x20000
#define MODEL_PERFMON_V2	0x40000
/* Read as: the fetch counter starts at 0, whatever Cnt is written. */
#define MODEL_ERRATUM_719	0x80000

struct model_info {
	/* As in CPU=. */
	char name[32];
	__u64 family, model, stepping;
	/* CPUID 8000_001B EAX; 0x7 without that leaf, 0 without IBS. */
	__u64 caps;
	/* MODEL_ERRATUM_420 and so on. */
	__u64 traits;
	__u64 core_counters;
	__u64 cpus;
	/* Whether time is counted in instructions, which makes runs repeat. */
	__u64 icount;
};

/* Where a load, store or fetch found its line. */
enum model_level {
	MODEL_LEVEL_NONE,
	MODEL_LEVEL_L1,
	/* 10-25 cycles. */
	MODEL_LEVEL_L2,
	/* 40-71 cycles. Every later level is an L3 miss. */
	MODEL_LEVEL_L3,
	/* Last written by another CPU of this node: 90-153 cycles. */
	MODEL_LEVEL_PEER,
	/* Last written by a CPU of another node (a socket): 300-555 cycles. */
	MODEL_LEVEL_REMOTE_PEER,
	/* 160-415 cycles, and one time in eight up to 2047 more. */
	MODEL_LEVEL_DRAM,
	/* These three come only from MODEL_KNOB_MEMORY_LEVEL. */
	MODEL_LEVEL_REMOTE_DRAM,
	MODEL_LEVEL_SLOW_DIMM,
	MODEL_LEVEL_CXL,
	/* MMIO, which is uncached. */
	MODEL_LEVEL_IO,
};

/* A rate is a number of chances in MODEL_ALWAYS. */
#define MODEL_ALWAYS		65536
/* 50 us. */
#define MODEL_MAX_SKID		50000
/* A kernel address; physical address registers get its low 36 bits. */
#define MODEL_STALE_MARKER	0xffffdeadbad57a1eULL
#define MODEL_STALE_PHYS	(MODEL_STALE_MARKER & 0xfffffffffULL)

/* Each is 0 after model_reset() unless it says otherwise. */
enum model_knob {
	/* Instructions from a sample to its NMI, uniformly: 4 and 64. */
	MODEL_KNOB_SKID_MIN,
	MODEL_KNOB_SKID_MAX,
	/* Lose this many of the next IBS NMIs; counts down. */
	MODEL_KNOB_DROP_NMIS,
	/*
	 * What a sample leaves undefined normally keeps its old contents. With
	 * this set, addresses get the marker and other fields all ones.
	 */
	MODEL_KNOB_STALE_MARKER,
	MODEL_KNOB_RIP_INVALID_RATE,
	/* Memory ops that lack a valid physical address, or both addresses. */
	MODEL_KNOB_ADDR_INVALID_RATE,
	/* Tagged ops that never retire: no sample, and the period restarts. */
	MODEL_KNOB_SQUASH_RATE,
	/* L1 misses with DcMissNoMabAlloc, which sets off erratum 1293. */
	MODEL_KNOB_NO_MAB_RATE,
	/*
	 * On parts that have them: errata 1197 and 1215 at each halt with a
	 * sampler counting, and 717 at each sample. The others always apply.
	 */
	MODEL_KNOB_ERRATUM_RATE,
	/* Instructions from tagging an op to Val, which Dis does not stop. */
	MODEL_KNOB_RETIRE_DELAY,
	/* The level of what misses every cache: MODEL_LEVEL_DRAM. */
	MODEL_KNOB_MEMORY_LEVEL,
	/* Setting it reseeds every CPU. */
	MODEL_KNOB_SEED,
	/* Setting it to 1 empties the log and starts it; 0 stops it. */
	MODEL_KNOB_LOG,
	/* The same for the profile. */
	MODEL_KNOB_PROFILE,
	MODEL_KNOBS
};

/* What software did that the hardware does not allow. */
enum model_violation {
	/* Started with a period below 0x90 (op) or 0x10 (fetch). */
	MODEL_BAD_PERIOD,
	/* Started with the count at or above MaxCnt, or not reloaded. */
	MODEL_BAD_START,
	/* Cleared En without first clearing MaxCnt, on erratum 420 parts. */
	MODEL_BAD_STOP,
	/* A reserved bit or an absent or read-only MSR; counted under op. */
	MODEL_BAD_MSR,
	MODEL_VIOLATIONS
};

struct model_truth {
	/* Ops, cycles or fetches that the counter counted; those at CPL 3. */
	__u64 counted, counted_user;
	/* Times that the hardware set Val; those for CPL 3. */
	__u64 taken, taken_user;
	/* Samples that a hardware filter turned down, and squashed ops. */
	__u64 rejected, squashed;
	/* Taken, but CTL was written by code that had not read Val as 1. */
	__u64 erased;
	/* NMIs lost to MODEL_KNOB_DROP_NMIS or to a masked LVT entry. */
	__u64 nmis_lost;
	/* Times that erratum 1197 or 1215 struck. */
	__u64 errata;
	__u64 violations[MODEL_VIOLATIONS];
	/* Now, 0 or 1 a CPU: En set and Dis clear; that and Val set as well. */
	__u64 enabled, stalled;
};

/* IBS MSRs are indexed by their distance from C001_1030. */
#define MODEL_MSR_BASE		0xc0011030
#define MODEL_MSRS		16

struct model_counters {
	/* Retired at CPL 0-2 and at CPL 3, in the host or an SVM guest. */
	__u64 kernel_insns, user_insns;
	/* Of those: from an NMI's entry to its IRET; in an SVM guest. */
	__u64 nmi_insns, guest_insns;
	/* NMIs taken, from any source. */
	__u64 nmis;
	/* Interrupts of any kind that ended a halt. */
	__u64 wakeups;
	/* Now: interrupts that the model has yet to deliver. */
	__u64 nmis_in_flight;
	__u64 msr_reads, msr_writes;
	__u64 reads_of[MODEL_MSRS], writes_of[MODEL_MSRS];
	struct model_truth sampler[MODEL_SAMPLERS];
};

#define MODEL_WATCHES		8

/*
 * What the instructions in a watched range did, on all CPUs and in any address
 * space, whether or not a sampler was on. A prefetch is a load; a
 * load-and-store op counts as both, and once in mem_ops.
 */
struct model_totals {
	__u64 insns, cycles;
	__u64 mem_ops, loads, stores, prefetches, locked;
	__u64 l1_misses, l2_misses, l3_misses, l1_tlb_misses, l2_tlb_misses;
	__u64 branches, taken, mispredicts, returns;
	__u64 fetches, fetches_aborted, icache_misses, itlb_misses;
	/* The range's part of model_truth.counted. */
	__u64 counted[MODEL_SAMPLERS];
};

/* model_sample.flags */
#define MODEL_LOAD		0x000001
#define MODEL_STORE		0x000002
#define MODEL_PREFETCH		0x000004
#define MODEL_LOCKED		0x000008
#define MODEL_STREAMING		0x000010
#define MODEL_MICROCODE		0x000020
#define MODEL_BRANCH		0x000040
#define MODEL_CONDITIONAL	0x000080
#define MODEL_CALL		0x000100
#define MODEL_RETURN		0x000200
#define MODEL_INDIRECT		0x000400
/* SYSCALL, SYSRET, IRET and other far transfers. */
#define MODEL_FAR		0x000800
#define MODEL_TAKEN		0x001000
#define MODEL_MISPREDICTED	0x002000
#define MODEL_L1_TLB_MISS	0x004000
#define MODEL_L2_TLB_MISS	0x008000
#define MODEL_MISALIGNED	0x010000
#define MODEL_NO_MAB		0x020000
/* A fetch down the wrong path of a mispredicted conditional branch. */
#define MODEL_ABORTED		0x040000
#define MODEL_GUEST		0x080000
#define MODEL_IN_NMI		0x100000
/* The sample does not tell; the log still has the true value. */
#define MODEL_RIP_INVALID	0x200000
#define MODEL_ADDR_INVALID	0x400000
#define MODEL_PHYS_INVALID	0x800000
/* An erratum spoiled it: 1197 (no fetch at all), 1293, or 717's target. */
#define MODEL_SPOILED		0x1000000
/* See model_truth.erased. */
#define MODEL_ERASED		0x2000000

/* Positions in model_sample.regs: those of a raw record with every register. */
enum { MODEL_FETCH_CTL, MODEL_FETCH_LIN, MODEL_FETCH_PHYS, MODEL_FETCH_EXTD };
enum {
	MODEL_OP_CTL, MODEL_OP_RIP, MODEL_OP_DATA, MODEL_OP_DATA2,
	MODEL_OP_DATA3, MODEL_OP_LIN, MODEL_OP_PHYS, MODEL_OP_TARGET,
	MODEL_OP_DATA4, MODEL_REGS
};

#define MODEL_LOG_ENTRIES	262144

/* A sample that the hardware took: first what happened, then how it was told. */
struct model_sample {
	__u64 sampler, cpu;
	/* The instruction's linear address, or the fetch's. */
	__u64 rip;
	__u64 cpl, cr3;
	__u64 flags;
	/* Of the data, or of the fetch. */
	__u64 addr, phys, page_size;
	/* Bytes accessed. */
	__u64 width;
	__u64 level;
	/* A missing load's latency, else 0; for a fetch, its whole latency. */
	__u64 latency;
	__u64 tlb_latency, tag_to_retire, completion_to_retire;
	/* Where a branch went, taken or not. */
	__u64 target;
	/* What the counter counted since it was last loaded. */
	__u64 interval;
	/* A bit for each of regs[] that exists and that this sample defines. */
	__u64 defined;
	/* As the MSRs read when Val was set, stale contents included. */
	__u64 regs[MODEL_REGS];
};

struct model_profile_entry {
	__u64 rip, count;
};

/* model_fire.what; the first two are 1 << enum model_sampler. */
#define MODEL_FIRE_FETCH	0x01
#define MODEL_FIRE_OP		0x02
#define MODEL_FIRE_FOREIGN	0x04
/* Count only the instructions inside the range. */
#define MODEL_FIRE_IN_RANGE	0x08
/* Count instructions in NMI context too. */
#define MODEL_FIRE_IN_NMI	0x10

/*
 * Wait until this CPU runs a kernel instruction in [start, end), or any if end
 * is 0. That is number 0. As number @nth retires, each chosen sampler that is
 * counting skips to the end of its period (model_truth.counted skips with it)
 * and samples that instruction. The NMI comes @skid instructions later.
 */
struct model_fire {
	__u64 what, start, end, nth, skid;
};

struct model_fire_result {
	/* Whether number @nth was reached, and its address. */
	__u64 reached, rip;
	/* The bits of @what that fired. */
	__u64 fired;
	/* Instructions counted so far. */
	__u64 seen;
};

#endif /* MODEL_ABI_H */
