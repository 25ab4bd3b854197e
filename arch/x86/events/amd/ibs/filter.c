// SPDX-License-Identifier: GPL-2.0
/* An event's filter, in software and as far as hardware can take it. Pure functions. */

#include <linux/minmax.h>

#include "filter.h"

#define IBS_LDLAT_MAX_STEPS	16
#define IBS_FETCHLAT_MAX_STEPS	15

/* Finish a filter whose @term and @regs are set. */
void ibs_filter_init(struct ibs_filter *filter, const struct perf_event_attr *attr)
{
	const u16 *term = filter->term;

	filter->data3_kinds = (term[IBS_TERM_LOAD] ? AMD_IBS_DATA3_LOAD : 0) |
			      (term[IBS_TERM_STORE] ? AMD_IBS_DATA3_STORE : 0);
	filter->data_kinds = term[IBS_TERM_BRANCH] ? AMD_IBS_DATA_BRANCH : 0;
	for (enum ibs_term_id id = IBS_TERM_MISPREDICT; id < IBS_NR_TERMS; id++)
		filter->narrowed |= term[id];

	/* x86 has no hypervisor privilege level, so exclude_hv excludes nothing. */
	filter->exclude = IBS_FROM_ERRATUM |
			  (attr->exclude_kernel ? IBS_FROM_KERNEL : 0) |
			  (attr->exclude_user ? IBS_FROM_USER : 0) |
			  (attr->exclude_host ? IBS_FROM_HOST : 0) |
			  (attr->exclude_guest ? IBS_FROM_GUEST : 0) |
			  (attr->exclude_idle ? IBS_FROM_IDLE : 0);
}

/* How many cache levels the op is known to have missed. */
static unsigned int ibs_op_misses(const struct ibs_cpu *cpu, const u64 *r)
{
	if (!ibs_op_missed_l1(r))
		return 0;
	if (ibs_op_level(cpu, r) >= IBS_LEVEL_PAST_L3)
		return 3;
	return ibs_op_missed_l2(cpu, r) ? 2 : 1;
}

static unsigned int ibs_fetch_misses(const struct ibs_cpu *cpu, const u64 *r)
{
	enum ibs_level level = ibs_fetch_level(cpu, r);

	return (level >= IBS_LEVEL_PAST_L1) + (level >= IBS_LEVEL_PAST_L2) +
	       (level >= IBS_LEVEL_PAST_L3);
}

/*
 * A record whose CTL has L3MissOnly passed the hardware's own test, which also
 * sees the stores that DataSrc says nothing about.
 */
static bool ibs_op_narrow(const u16 *term, const struct ibs_cpu *cpu, const u64 *r)
{
	if (term[IBS_TERM_LATENCY] && ibs_op_miss_latency(r) < term[IBS_TERM_LATENCY])
		return false;
	if (AMD_IBS_FIELD(AMD_IBS_DATA_TAG_TO_RET, r[AMD_IBS_OP_DATA]) < term[IBS_TERM_MIN_LATENCY])
		return false;
	if (term[IBS_TERM_MISPREDICT] && !ibs_op_branch(r, AMD_IBS_DATA_MISP))
		return false;
	if (term[IBS_TERM_MISS] && ibs_op_misses(cpu, r) < term[IBS_TERM_MISS])
		return false;
	if (term[IBS_TERM_TLB_MISS] && ibs_op_tlb(cpu, r) < IBS_TLB_L2_HIT)
		return false;
	if (term[IBS_TERM_PHYS_ADDR] && !(ibs_op_is_mem(r) && ibs_op_phys_valid(cpu, r)))
		return false;
	if (term[IBS_TERM_STRMST] && !ibs_op_is_streaming_store(cpu, r))
		return false;

	return !term[IBS_TERM_L3MISSONLY] || (r[AMD_IBS_OP_CTL] & AMD_IBS_OP_L3_MISS_ONLY) ||
	       ibs_op_misses(cpu, r) == 3;
}

static bool ibs_fetch_narrow(const u16 *term, const struct ibs_cpu *cpu, const u64 *r)
{
	if (ibs_fetch_latency(cpu, r) < term[IBS_TERM_LATENCY])
		return false;
	if (term[IBS_TERM_MISS] && ibs_fetch_misses(cpu, r) < term[IBS_TERM_MISS])
		return false;
	if (term[IBS_TERM_TLB_MISS] && ibs_fetch_tlb(cpu, r) < IBS_TLB_L2_HIT)
		return false;
	if (term[IBS_TERM_PHYS_ADDR] && !ibs_fetch_phys_valid(r))
		return false;

	return !term[IBS_TERM_L3MISSONLY] || (r[AMD_IBS_FETCH_CTL] & AMD_IBS_FETCH_L3_MISS_ONLY) ||
	       ibs_fetch_misses(cpu, r) == 3;
}

bool ibs_filter_narrow(const struct ibs_filter *filter, const struct ibs_cpu *cpu,
		       enum ibs_unit unit, const u64 *r)
{
	return unit == IBS_OP ? ibs_op_narrow(filter->term, cpu, r) :
				ibs_fetch_narrow(filter->term, cpu, r);
}

static const struct ibs_hw_filters {
	u64	l3_miss_only;
	u32	latency_cap;
	u8	max_steps;
	u8	drop_low;
	u8	drop_high;
} ibs_hw_filters[IBS_NR_UNITS] = {
	[IBS_FETCH] = {
		.l3_miss_only	= AMD_IBS_FETCH_L3_MISS_ONLY,
		.latency_cap	= AMD_IBS_CAP_FETCHLAT | AMD_IBS_CAP_CTL2_DIS,
		.max_steps	= IBS_FETCHLAT_MAX_STEPS,
		.drop_low	= IBS_FETCH_CTL2_DROP_LOW,
		.drop_high	= IBS_FETCH_CTL2_DROP_HIGH,
	},
	[IBS_OP] = {
		.l3_miss_only	= AMD_IBS_OP_L3_MISS_ONLY,
		.latency_cap	= AMD_IBS_CAP_LDLAT,
		.max_steps	= IBS_LDLAT_MAX_STEPS,
		.drop_low	= IBS_OP_CTL2_DROP_LOW,
		.drop_high	= IBS_OP_CTL2_DROP_HIGH,
	},
};

/*
 * The hardware filters that drop nothing @filter wants. They only save NMIs:
 * software tests each record again.
 *
 * That second test is also the answer to Zen 5's erratum 1606, where the load
 * latency filter passes unwanted ops unless L3MissOnly is set. Setting that
 * instead would lose the slow loads that the L3 served.
 */
struct ibs_setup ibs_filter_setup(const struct ibs_filter *filter, const struct ibs_cpu *cpu,
				  enum ibs_unit unit)
{
	const struct ibs_hw_filters *hw = &ibs_hw_filters[unit];
	const u16 *term = filter->term;
	struct ibs_setup setup = {};

	if (term[IBS_TERM_CNT_CTL])
		setup.mode |= AMD_IBS_OP_CNT_CTL;
	if (term[IBS_TERM_RAND_EN])
		setup.mode |= AMD_IBS_FETCH_RAND_EN;

	if ((cpu->caps & AMD_IBS_CAP_ZEN4) &&
	    (term[IBS_TERM_L3MISSONLY] || term[IBS_TERM_MISS] == 3))
		setup.ctl |= hw->l3_miss_only;
	if (term[IBS_TERM_STRMST])
		setup.ctl2 |= IBS_OP_CTL2_STRMST;

	/* Hardware keeps latencies above its threshold; the term keeps its own value too. */
	if (term[IBS_TERM_LATENCY] && (cpu->caps & hw->latency_cap) == hw->latency_cap)
		setup.latency = min_t(u16, (term[IBS_TERM_LATENCY] - 1) / IBS_LATENCY_STEP,
				      hw->max_steps);

	/* Address bit 63 is clear in 32-bit kernels, and a guest may run one. */
	if (IS_ENABLED(CONFIG_X86_64) && (cpu->caps & AMD_IBS_CAP_BIT63)) {
		if (filter->exclude & IBS_FROM_KERNEL)
			setup.ctl2 |= hw->drop_high;
		if ((filter->exclude & IBS_FROM_USER) && (filter->exclude & IBS_FROM_GUEST))
			setup.ctl2 |= hw->drop_low;
	}

	return setup;
}

void ibs_setup_merge(struct ibs_setup *into, const struct ibs_setup *other)
{
	into->mode |= other->mode;
	into->ctl &= other->ctl;
	into->ctl2 &= other->ctl2;
	into->latency = min(into->latency, other->latency);
}
