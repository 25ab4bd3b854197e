/* SPDX-License-Identifier: GPL-2.0 */
/* The format terms, and the reading of a perf_event_attr. Pure functions. */
#ifndef _AMD_IBS_ATTR_H
#define _AMD_IBS_ATTR_H

#include "filter.h"

/* Hardware counts periods in steps of this. */
#define IBS_PERIOD_STEP		16
#define IBS_NR_CONFIG_WORDS	3

/**
 * struct ibs_term - one file of a PMU's format directory
 * @name: the file's name; NULL if the unit has no such term
 * @word: 0 for config, 1 for config1, 2 for config2
 * @mask: its bits in that word
 * @caps: the capabilities it needs
 * @regs: the positions that its test reads; zero if it is no filter
 */
struct ibs_term {
	const char	*name;
	unsigned int	word;
	u64		mask;
	u32		caps;
	u32		regs;
};

static inline u32 ibs_min_period(enum ibs_unit unit)
{
	return unit == IBS_OP ? 0x90 : 0x10;
}

const struct ibs_term *ibs_term(const struct ibs_cpu *cpu, enum ibs_unit unit,
				enum ibs_term_id id);
u32 ibs_max_period(const struct ibs_cpu *cpu, enum ibs_unit unit);
int ibs_attr_parse(const struct ibs_cpu *cpu, enum ibs_unit unit, struct perf_event_attr *attr,
		   struct ibs_filter *filter);
u32 ibs_sample_regs(const struct ibs_cpu *cpu, enum ibs_unit unit, u64 sample_type);

/* A period as the MaxCnt fields of either CTL register, and back. */
static inline u64 ibs_period_to_ctl(u32 period)
{
	return ((period / IBS_PERIOD_STEP) & AMD_IBS_OP_MAX_CNT) |
	       (period & AMD_IBS_OP_MAX_CNT_EXT);
}

static inline u32 ibs_ctl_to_period(u64 max_cnt)
{
	return (max_cnt & AMD_IBS_OP_MAX_CNT) * IBS_PERIOD_STEP |
	       (max_cnt & AMD_IBS_OP_MAX_CNT_EXT);
}

#endif /* _AMD_IBS_ATTR_H */
