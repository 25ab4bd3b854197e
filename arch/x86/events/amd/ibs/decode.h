/* SPDX-License-Identifier: GPL-2.0 */
/* From registers to perf's sample fields. Pure functions. */
#ifndef _AMD_IBS_DECODE_H
#define _AMD_IBS_DECODE_H

#include <linux/perf_event.h>

#include "../../perf_event.h"
#include "record.h"

/* Both units keep CTL, then the instruction address, at the start of a record. */
#define IBS_POS_CTL	0
#define IBS_POS_IP	1
#define IBS_MAX_REGS	AMD_IBS_OP_NR_REGS

/* What an event's opener may not see. */
enum ibs_secret {
	/* Kernel addresses; for ops only */
	IBS_HIDE_KERNEL		= BIT(0),
	/* Physical addresses, and what earlier samples left in undefined fields */
	IBS_HIDE_PRIVILEGED	= BIT(1),
};

u64 ibs_op_data_src(const struct ibs_cpu *cpu, const u64 *r);
u64 ibs_fetch_data_src(const struct ibs_cpu *cpu, const u64 *r);
const u64 *ibs_redact(const struct ibs_cpu *cpu, enum ibs_unit unit, const u64 *r,
		      unsigned int hide, u64 *copy);

/* These take a captured record, in which an undefined register is zero. */

/* Privilege goes by the sampled address: the NMI comes later, and may interrupt the other mode. */
static __always_inline u32 ibs_mode(const u64 *r)
{
	return kernel_ip(r[IBS_POS_IP]) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

/*
 * A user op can name kernel memory, as a prefetch does. All that it found there,
 * even that it matched a filter, tells of the kernel's layout, so drop it whole.
 */
static __always_inline bool ibs_names_kernel_data(const u64 *r, unsigned int hide)
{
	return (hide & IBS_HIDE_KERNEL) && kernel_ip(r[AMD_IBS_OP_LINADDR]);
}

/* Might ibs_redact() have something to do? */
static __always_inline bool ibs_has_secret(const u64 *r, unsigned int hide)
{
	return hide && ((hide & IBS_HIDE_PRIVILEGED) || kernel_ip(r[AMD_IBS_OP_BRTARGET]));
}

static __always_inline u64 ibs_addr(enum ibs_unit unit, const u64 *r)
{
	if (unit == IBS_FETCH)
		return r[AMD_IBS_FETCH_LINADDR];
	return ibs_op_is_mem(r) ? r[AMD_IBS_OP_LINADDR] : 0;
}

static __always_inline u64 ibs_phys_addr(enum ibs_unit unit, const u64 *r)
{
	if (unit == IBS_FETCH)
		return r[AMD_IBS_FETCH_PHYSADDR];
	return ibs_op_is_mem(r) ? r[AMD_IBS_OP_PHYSADDR] : 0;
}

static __always_inline u64 ibs_data_src(const struct ibs_cpu *cpu, enum ibs_unit unit,
					const u64 *r)
{
	if (unit == IBS_FETCH)
		return ibs_fetch_data_src(cpu, r);
	return ibs_op_is_mem(r) ? ibs_op_data_src(cpu, r) : PERF_MEM_NA;
}

static __always_inline u64 ibs_weight(const struct ibs_cpu *cpu, enum ibs_unit unit,
				      const u64 *r, u64 sample_type)
{
	union perf_sample_weight weight = {};

	if (unit == IBS_FETCH)
		return ibs_fetch_latency(cpu, r);
	if (!ibs_op_is_mem(r))
		return 0;

	weight.var1_dw = ibs_op_miss_latency(r);
	if (sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		weight.var2_w = AMD_IBS_FIELD(AMD_IBS_DATA_TAG_TO_RET, r[AMD_IBS_OP_DATA]);
	return weight.full;
}

#endif /* _AMD_IBS_DECODE_H */
