/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBS_DECODE_H
#define IBS_DECODE_H

#include "../../arch/x86/events/amd/ibs/record.h"

/* What is known to be true of a sample. Every figure counts samples with a set of these. */
enum trait {
	T_BRANCH	= _BITULL(0),
	T_MISPREDICTED	= _BITULL(1),
	T_TAKEN		= _BITULL(2),
	T_RETURN	= _BITULL(3),
	T_RESYNC	= _BITULL(4),

	T_MEMORY	= _BITULL(5),
	T_LOAD		= _BITULL(6),
	T_STORE		= _BITULL(7),
	T_MISALIGNED	= _BITULL(8),
	T_LOAD_CONFLICT	= _BITULL(9),
	T_STORE_CONFLICT = _BITULL(10),
	T_FORWARDED	= _BITULL(11),
	T_CANCELLED	= _BITULL(12),
	T_UNCACHED	= _BITULL(13),
	T_COMBINING	= _BITULL(14),
	T_LOCKED	= _BITULL(15),
	T_MAB_HIT	= _BITULL(16),

	/* Of loads whose source is known */
	T_LOCAL		= _BITULL(17),
	T_REMOTE	= _BITULL(18),
	T_FROM_L3	= _BITULL(19),
	T_FROM_CACHE	= _BITULL(20),
	T_FROM_DRAM	= _BITULL(21),
	T_FROM_OTHER	= _BITULL(22),
	T_MODIFIED	= _BITULL(23),
	T_OWNED		= _BITULL(24),

	T_KILLED	= _BITULL(25),
	T_ATTEMPTED	= _BITULL(26),
	T_COMPLETED	= _BITULL(27),
	T_ABORTED	= _BITULL(28),
	T_FETCH_L2_MISS	= _BITULL(29),
	T_OP_CACHE_MISS	= _BITULL(30),

	/* The rest apply to data and to code. */
	T_L1_HIT	= _BITULL(31),
	T_L1_MISS	= _BITULL(32),
	T_TRANSLATED	= _BITULL(33),
	T_TLB_L1_HIT	= _BITULL(34),
	T_TLB_L1_MISS	= _BITULL(35),
	T_TLB_L2_HIT	= _BITULL(36),
	T_TLB_WALK	= _BITULL(37),
	T_PAGE_4K	= _BITULL(38),
	T_PAGE_2M	= _BITULL(39),
	T_PAGE_1G	= _BITULL(40),
	/* Q_LATENCY and Q_REFILL are valid. */
	T_TIMED		= _BITULL(41),
	T_REFILL_TIMED	= _BITULL(42),

	T_NO_ADDRESS	= _BITULL(43),
	T_COUNTS_OPS	= _BITULL(44),
	T_HW_FILTERED	= _BITULL(45),
	/* The record shows that its driver left erratum 718 alone. */
	T_STUCK_TLB	= _BITULL(46),
};

/* What a figure adds up: 1 for each sample, or cycles. */
enum quantity {
	Q_ONE,
	/* Of a load's miss, or of a fetch */
	Q_LATENCY,
	Q_REFILL,
	Q_TAG_TO_RETIRE,
	Q_COMPLETION_TO_RETIRE,
	NR_QUANTITIES
};

enum page {
	PAGE_4K,
	PAGE_COALESCED,
	PAGE_2M,
	PAGE_1G,
	PAGE_UNKNOWN,
};

struct facts {
	__u64		traits;
	__u16		quantity[NR_QUANTITIES];
	enum ibs_level	level;
	enum page	page;
};

/* False if the @nr_regs registers at @r are not a usable sample. Those past them are zero. */
bool decode(const struct ibs_cpu *cpu, enum ibs_unit unit, const __u64 *r, unsigned int nr_regs,
	    struct facts *facts);

/* Why samples with all of @traits cannot be told, or NULL. @seen is every trait that occurred. */
const char *why_unavailable(const struct ibs_cpu *cpu, enum ibs_unit unit, __u64 seen,
			    __u64 traits);

#endif /* IBS_DECODE_H */
