// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters are not precise, so their precise events are IBS's to serve. */

#include <linux/atomic.h>

#include "ibs.h"

/* The raw core events for unhalted cycles and retired ops */
#define AMD_EVENT_CYCLES	0x76
#define AMD_EVENT_OPS		0xc1
/* Level 3 promises no skid in the registers either. */
#define IBS_MAX_PRECISE		2

/* The CPU-wide ibs_op events that exist, by cnt_ctl. */
static atomic_t ibs_cpu_wide[2];

void ibs_count_cpu_wide(const struct ibs_event *ev, int change)
{
	if (ev->unit == IBS_OP && !(ev->event->attach_state & PERF_ATTACH_TASK))
		atomic_add(change, &ibs_cpu_wide[ev->filter.term[IBS_TERM_CNT_CTL]]);
}

/*
 * Retype @event for ibs_op and return -ENOENT, which makes the perf core look
 * for its PMU again. On -EOPNOTSUPP, "cycles:P" tries a lower precision and so
 * ends up on a core counter.
 */
int forward_event_to_ibs(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool raw = attr->type == PERF_TYPE_RAW;
	bool ops = raw && attr->config == AMD_EVENT_OPS;
	bool cycles = raw ? attr->config == AMD_EVENT_CYCLES :
		attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES;

	if (!attr->precise_ip || attr->precise_ip > IBS_MAX_PRECISE)
		return -EOPNOTSUPP;
	if ((!cycles && !ops) || !(ibs_cpu.caps & AMD_IBS_CAP_OP))
		return -ENOENT;

	/* LBR and BRS give a deep stack, where IBS has one branch. */
	if (has_branch_stack(event) && x86_pmu.lbr_nr)
		return -EOPNOTSUPP;

	/*
	 * It would starve, since the core schedules CPU-wide events first. Any
	 * CPU counts: perf opens one event on each, and they must all agree.
	 */
	if (atomic_read(&ibs_cpu_wide[!ops]))
		return -EOPNOTSUPP;

	attr->type = ibs_pmus[IBS_OP].pmu.type;
	attr->config = ops ? AMD_IBS_OP_CNT_CTL : 0;
	return -ENOENT;
}
