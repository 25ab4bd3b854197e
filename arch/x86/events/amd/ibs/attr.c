// SPDX-License-Identifier: GPL-2.0
/* One row for each format term: its bits, its sysfs text and its checks all come from here. */

#include <linux/bitops.h>

#include "attr.h"

#define FETCH(reg)	IBS_REG(AMD_IBS_FETCH_##reg)
#define OP(reg)		IBS_REG(AMD_IBS_OP_##reg)
#define OP_LEVEL	(OP(DATA2) | OP(DATA3))

static const struct ibs_term ibs_fetch_terms[IBS_NR_TERMS] = {
	[IBS_TERM_RAND_EN]	= { "rand_en", 0, AMD_IBS_FETCH_RAND_EN },
	[IBS_TERM_L3MISSONLY]	= { "l3missonly", 0, AMD_IBS_FETCH_L3_MISS_ONLY,
				    AMD_IBS_CAP_ZEN4, FETCH(CTL) },
	[IBS_TERM_LATENCY]	= { "fetchlat", 1, GENMASK_ULL(10, 0), 0, FETCH(CTL) },
	[IBS_TERM_SWFILT]	= { "swfilt", 2, BIT_ULL(0) },
	[IBS_TERM_MISS]		= { "miss_filter", 2, GENMASK_ULL(37, 36), 0, FETCH(CTL) },
	[IBS_TERM_TLB_MISS]	= { "tlb_miss_filter", 2, BIT_ULL(38), 0, FETCH(CTL) },
	[IBS_TERM_PHYS_ADDR]	= { "phys_addr_filter", 2, BIT_ULL(39), 0, FETCH(CTL) },
};

static const struct ibs_term ibs_op_terms[IBS_NR_TERMS] = {
	[IBS_TERM_CNT_CTL]	= { "cnt_ctl", 0, AMD_IBS_OP_CNT_CTL, AMD_IBS_CAP_OP_CNT_CTL },
	[IBS_TERM_L3MISSONLY]	= { "l3missonly", 0, AMD_IBS_OP_L3_MISS_ONLY,
				    AMD_IBS_CAP_ZEN4, OP_LEVEL },
	[IBS_TERM_LATENCY]	= { "ldlat", 1, GENMASK_ULL(11, 0), 0, OP(DATA3) },
	[IBS_TERM_STRMST]	= { "strmst", 1, BIT_ULL(12), AMD_IBS_CAP_STRMST, OP_LEVEL },
	[IBS_TERM_MIN_LATENCY]	= { "min_latency", 1, GENMASK_ULL(47, 32), 0, OP(DATA) },
	[IBS_TERM_SWFILT]	= { "swfilt", 2, BIT_ULL(0) },
	[IBS_TERM_LOAD]		= { "load_filter", 2, BIT_ULL(32), 0, OP(DATA3) },
	[IBS_TERM_STORE]	= { "store_filter", 2, BIT_ULL(33), 0, OP(DATA3) },
	[IBS_TERM_BRANCH]	= { "branch_filter", 2, BIT_ULL(34), 0, OP(DATA) },
	[IBS_TERM_MISPREDICT]	= { "mispredict_filter", 2, BIT_ULL(35), 0, OP(DATA) },
	[IBS_TERM_MISS]		= { "miss_filter", 2, GENMASK_ULL(37, 36), 0, OP_LEVEL },
	[IBS_TERM_TLB_MISS]	= { "tlb_miss_filter", 2, BIT_ULL(38), 0, OP(DATA3) },
	[IBS_TERM_PHYS_ADDR]	= { "phys_addr_filter", 2, BIT_ULL(39), 0, OP(DATA3) },
};

/* The term @id of @unit, or NULL if @cpu does not offer it. */
const struct ibs_term *ibs_term(const struct ibs_cpu *cpu, enum ibs_unit unit,
				enum ibs_term_id id)
{
	const struct ibs_term *term = unit == IBS_OP ? &ibs_op_terms[id] : &ibs_fetch_terms[id];

	return term->name && (cpu->caps & term->caps) == term->caps ? term : NULL;
}

u32 ibs_max_period(const struct ibs_cpu *cpu, enum ibs_unit unit)
{
	bool wide = unit == IBS_OP && (cpu->caps & AMD_IBS_CAP_OP_CNT_EXT);

	return ibs_ctl_to_period(AMD_IBS_OP_MAX_CNT | (wide ? AMD_IBS_OP_MAX_CNT_EXT : 0));
}

/* Can the records of @unit show a miss in cache level @level? */
static bool ibs_shows_miss(const struct ibs_cpu *cpu, enum ibs_unit unit, unsigned int level)
{
	switch (level) {
	case 1:
		return unit == IBS_OP || !(cpu->quirks & IBS_ERRATUM_1238);
	case 2:
		return unit == IBS_OP ? !(cpu->quirks & IBS_SHORT_DATA3) :
					ibs_has_fetch_l2_miss(cpu);
	case 3:
		return unit == IBS_OP || (cpu->caps & AMD_IBS_CAP_ZEN4);
	default:
		return true;
	}
}

/* MaxCnt in config may stand for the period. Move it there, since children inherit @attr. */
static int ibs_parse_period(const struct ibs_cpu *cpu, enum ibs_unit unit,
			    struct perf_event_attr *attr)
{
	u64 max_cnt = attr->config & ibs_period_to_ctl(ibs_max_period(cpu, unit));

	if (max_cnt) {
		if (attr->sample_period || attr->freq)
			return -EINVAL;
		attr->sample_period = ibs_ctl_to_period(max_cnt);
		attr->config &= ~max_cnt;
	}

	if (attr->freq)
		return attr->sample_freq ? 0 : -EINVAL;
	return attr->sample_period < ibs_min_period(unit) ? -EINVAL : 0;
}

/* Check the period and the config words of @attr, and turn them into @filter. */
int ibs_attr_parse(const struct ibs_cpu *cpu, enum ibs_unit unit, struct perf_event_attr *attr,
		   struct ibs_filter *filter)
{
	u64 unknown[IBS_NR_CONFIG_WORDS];
	enum ibs_term_id id;
	int err;

	err = ibs_parse_period(cpu, unit, attr);
	if (err)
		return err;

	unknown[0] = attr->config;
	unknown[1] = attr->config1;
	unknown[2] = attr->config2;
	*filter = (struct ibs_filter){};

	for (id = 0; id < IBS_NR_TERMS && (unknown[0] | unknown[1] | unknown[2]); id++) {
		const struct ibs_term *term = ibs_term(cpu, unit, id);

		if (!term || !(unknown[term->word] & term->mask))
			continue;
		filter->term[id] = (unknown[term->word] & term->mask) >> __ffs64(term->mask);
		filter->regs |= term->regs;
		unknown[term->word] &= ~term->mask;
	}

	if (unknown[0] | unknown[1] | unknown[2] | attr->config3 | attr->config4)
		return -EINVAL;
	if (!ibs_shows_miss(cpu, unit, filter->term[IBS_TERM_MISS]))
		return -EINVAL;

	ibs_filter_init(filter, attr);
	return 0;
}

/* The registers behind each sample field, with those that say whether they are valid. */
static const struct ibs_field {
	u64	sample_type;
	u32	regs[IBS_NR_UNITS];
} ibs_fields[] = {
	{ PERF_SAMPLE_RAW,		{ ~0U, ~0U } },
	{ PERF_SAMPLE_ADDR,		{ 0, OP(DATA3) | OP(LINADDR) } },
	{ PERF_SAMPLE_DATA_PAGE_SIZE,	{ 0, OP(DATA3) | OP(LINADDR) } },
	{ PERF_SAMPLE_PHYS_ADDR,	{ FETCH(PHYSADDR),
					  OP(DATA3) | OP(LINADDR) | OP(PHYSADDR) } },
	{ PERF_SAMPLE_WEIGHT,		{ 0, OP(DATA3) } },
	{ PERF_SAMPLE_WEIGHT_STRUCT,	{ 0, OP(DATA) | OP(DATA3) } },
	{ PERF_SAMPLE_DATA_SRC,		{ 0, OP_LEVEL } },
	{ PERF_SAMPLE_BRANCH_STACK,	{ 0, OP(DATA) | OP(BRTARGET) } },
};

/* The positions that @sample_type needs besides CTL and the instruction address. */
u32 ibs_sample_regs(const struct ibs_cpu *cpu, enum ibs_unit unit, u64 sample_type)
{
	const struct ibs_field *field;
	u32 regs = 0;

	for (field = ibs_fields; field < ibs_fields + ARRAY_SIZE(ibs_fields); field++) {
		if (sample_type & field->sample_type)
			regs |= field->regs[unit];
	}

	return regs & cpu->regs[unit];
}
