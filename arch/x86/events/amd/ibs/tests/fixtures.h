/* SPDX-License-Identifier: GPL-2.0 */
/* CPUs, terms and register contents to test with. */
#ifndef _AMD_IBS_TESTS_FIXTURES_H
#define _AMD_IBS_TESTS_FIXTURES_H

#include <kunit/test.h>

#include "../attr.h"

struct ibs_test_cpu {
	unsigned int	family;
	unsigned int	model;
	u32		caps;
};

#define FAM10H_B	{ 0x10, 0x02, 0x7 }
#define FAM10H		{ 0x10, 0x04, 0x1f }
#define FAM16H		{ 0x16, 0x00, 0xff }
#define CARRIZO		{ 0x15, 0x60, 0x7ff }
#define ZEN2		{ 0x17, 0x31, 0x3ff }
#define MILAN		{ 0x19, 0x01, 0x3ff }
#define ZEN4		{ 0x19, 0x11, 0xbff }
#define ZEN5		{ 0x1a, 0x02, 0x81bff }
#define ZEN6		{ 0x1a, 0x50, 0xffbff }

static inline struct ibs_cpu ibs_test_cpu(struct ibs_test_cpu id)
{
	return ibs_cpu_describe(id.family, id.model, id.caps);
}

/* The config words of the terms, written out: they are ABI. */
#define LDLAT(n)	(n)
#define STRMST		BIT_ULL(12)
#define MIN_LATENCY(n)	((u64)(n) << 32)
#define LOADS		BIT_ULL(32)
#define STORES		BIT_ULL(33)
#define BRANCHES	BIT_ULL(34)
#define MISPREDICTS	BIT_ULL(35)
#define MISSES(level)	((u64)(level) << 36)
#define TLB_MISSES	BIT_ULL(38)
#define WITH_PHYS	BIT_ULL(39)

/* Shorthand for register contents */
#define D(bit)		AMD_IBS_DATA_##bit
#define D3(bit)		AMD_IBS_DATA3_##bit
#define F(bit)		AMD_IBS_FETCH_##bit
#define ADDRESSED	(D3(LIN_VALID) | D3(PHYS_VALID))
#define LOAD		(D3(LOAD) | ADDRESSED)
#define STORE		(D3(STORE) | ADDRESSED)
#define PAST_L2		(D3(DC_MISS) | D3(L2_MISS))
#define FETCHED		(F(COMP) | F(PHYS_VALID))
#define LATENCY(n)	((u64)(n) << 32)

#endif /* _AMD_IBS_TESTS_FIXTURES_H */
