/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What ds_drain.h takes from a later ds.c, for Linux 6.12. That kernel restarts
 * a counter before its last sample, and leaves throttling to the driver.
 */
#ifndef _INTEL_DS_DRAIN_COMPAT_H
#define _INTEL_DS_DRAIN_COMPAT_H

#ifdef CONFIG_PERF_EVENTS_AMD_IBS

typedef void (*setup_fn)(struct perf_event *event, struct pt_regs *iregs, void *rec,
			 struct perf_sample_data *data, struct pt_regs *regs);

static struct pt_regs dummy_iregs;

static __always_inline void
__intel_pmu_pebs_last_event(struct perf_event *event, struct pt_regs *iregs,
			    struct pt_regs *regs, struct perf_sample_data *data,
			    void *rec, int count, setup_fn decode)
{
	if (event->hw.flags & PERF_X86_EVENT_AUTO_RELOAD)
		intel_pmu_save_and_restart_reload(event, count);
	else if (!intel_pmu_save_and_restart(event))
		return;

	decode(event, iregs, rec, data, regs);
	if (iregs == &dummy_iregs)
		perf_event_output(event, data, regs);
	else if (perf_event_overflow(event, data, regs))
		x86_pmu_stop(event, 0);
}

#endif /* CONFIG_PERF_EVENTS_AMD_IBS */
#endif /* _INTEL_DS_DRAIN_COMPAT_H */
