/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AMD Instruction-Based Sampling: the driver's shared state.
 *
 * Documentation/arch/x86/amd-ibs/internals.rst follows a sample through it.
 */
#ifndef _AMD_IBS_H
#define _AMD_IBS_H

#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "attr.h"
#include "decode.h"
#include "rate.h"

/* The events that can share a sampler */
#define IBS_NR_SLOTS	8

/* In hw.interrupts: the perf core's MAX_INTERRUPTS */
#define IBS_THROTTLED	U64_MAX

/* How far the next tag is: @left ops of a whole @interval. */
struct ibs_phase {
	u32	left;
	u32	interval;
};

enum ibs_event_flag {
	/* Some records may be rejected, so the count comes from the samples. */
	IBS_EVENT_FILTERED	= BIT(0),
	/* Filtered, but most records should pass: the count also runs between samples. */
	IBS_EVENT_RUNS_AHEAD	= BIT(1),
	IBS_EVENT_FREQ		= BIT(2),
	/* ibs_output_direct() can write its samples. */
	IBS_EVENT_DIRECT	= BIT(3),
	/* Direct, to a forward ring in the first pid namespace; no call chain or PHYS_ADDR. */
	IBS_EVENT_PLAIN		= BIT(4),
};

/* Filtered and in frequency mode: rate.c sets the period, not the perf core. */
#define IBS_EVENT_OWN_RATE	(IBS_EVENT_FILTERED | IBS_EVENT_FREQ)

/**
 * struct ibs_event - the driver's side of a perf event
 * @event: that event. Its hw.last_period is the period in force, hw.idx its slot.
 * @unit: an &enum ibs_unit
 * @flags: &enum ibs_event_flag bits
 * @hide: &enum ibs_secret bits
 * @resting: in frequency mode, the records until the period is next estimated
 * @sample_regs: the positions that its samples need
 * @nr_regs: the registers in a raw record
 * @raw_head: the size and capabilities that open one
 * @header: that of a direct sample, less its mode and its call chain
 * @filter: the records that it wants
 * @primary: the event that it was inherited from, or else itself
 * @credit: ops that have passed towards its next record
 * @ops: the ops that it has run for; while active, less the sampler's clock
 * @matched: the sum of its samples' periods
 * @matched_at: the ops that it had run for at its last sample
 * @interval: the longest hardware interval that serves its period
 * @max_interval: the longest that the hardware can do
 * @phase: the sampler's, when the event last stopped
 * @branch_types: the X86_BR_* kinds that its branch stack takes
 * @setup: what it lets the hardware do
 * @rate: for %IBS_EVENT_OWN_RATE
 */
struct ibs_event {
	struct perf_event	*event;
	u8			unit;
	u8			flags;
	u8			hide;
	u8			resting;
	u16			sample_regs;
	u8			nr_regs;
	u64			raw_head;
	struct perf_event_header header;
	struct ibs_filter	filter;
	struct perf_event	*primary;
	u64			credit;
	u64			ops;
	u64			matched;
	u64			matched_at;
	u32			interval;
	u32			max_interval;
	struct ibs_phase	phase;
	u32			branch_types;
	struct ibs_setup	setup;
	struct ibs_rate		rate;
};

/*
 * The protocol between the perf callbacks and the NMI.
 *
 *            arm                  Val seen
 *   OFF ------------> ARMED ------------------> FULL
 *    ^                 | ^                       | |
 *    |      halt       | +-------- re-arm -------+ |
 *    +-----------------+------------ halt ---------+
 *
 * A sampler changes only while it is held, on its own CPU with interrupts
 * off. The NMI handler holds it like anyone else. If it is held already, the
 * handler only claims the NMI, going by Val, and sets ->missed; hardware keeps
 * the record until the holder's release collects it.
 *
 * Holds nest, because delivering a sample can stop or start events. An inner
 * hold touches no MSR: it edits the set of events and sets ->replan, and the
 * outermost release brings the hardware into line. FULL is never seen outside
 * a hold. A hold ends with the callback that took it, unless a sample would
 * upset what the core does next: pmu.c keeps those until ->pmu_enable().
 *
 * Val is the only proof that an NMI is ours. Whoever clears it outside an NMI,
 * or may erase it by clearing En, first calls ibs_owe_nmi().
 */
enum ibs_state {
	/* CTL is zero. No MSR is read. */
	IBS_OFF,
	/* Counting, or stopped on a record that nobody has seen yet. */
	IBS_ARMED,
	/* Stopped on a record that has been counted. */
	IBS_FULL,
};

/* NMIs that may still arrive without a record: see nmi.c. */
struct ibs_debt {
	u64		epoch;
	unsigned int	recent;
	unsigned int	older;
};

/* The columns of the debugfs file */
struct ibs_stats {
	unsigned long	taken;
	unsigned long	filtered;
	unsigned long	lost;
	unsigned long	late;
	unsigned long	empty;
	unsigned long	recovered;
};

/**
 * struct ibs_sampler - one unit of one CPU
 * @state: an &enum ibs_state
 * @held: the depth of holds
 * @missed: an NMI found a record while the sampler was held
 * @replan: the active events, or their periods, have changed
 * @unit: an &enum ibs_unit
 * @lone: the only active event is in slot 0, and owns every record
 * @ctl2: the value that arms CTL2
 * @jitter: the bits of CurCnt that a re-arm carries over
 * @interval: the mean number of ops from one tag to the next
 * @limit: MaxCnt
 * @start: the count that this interval began at
 * @progress: the ops of this interval that had passed when last looked at
 * @mode: the value that arms CTL, without its counts
 * @ctl: the same with MaxCnt
 * @clock: the ops of all finished intervals
 * @active: the slots whose events are started
 * @followers: the active slots that own only some of the records
 * @stats: for debugfs
 * @regs: the latest record
 * @slots: the events that are added
 * @used: the slots that are not empty
 * @inherited: the slots whose events have attr.inherit
 * @readers: the slots whose events have %PERF_SAMPLE_READ
 * @disabled: the perf core is between ->pmu_disable() and ->pmu_enable()
 * @held_to_enable: a callback has left its hold for ->pmu_enable() to release
 * @releases: with @stats.taken, tells a reader that the counts have moved
 * @phase: as of @progress
 * @setup: what @mode and @ctl2 were made from
 * @debt: the NMIs still to come
 * @redacted: @regs, as one event may see it
 * @handle: scratch for ibs_output_direct()
 * @data: likewise
 */
struct ibs_sampler {
	u8				state;
	u8				held;
	bool				missed;
	bool				replan;
	u8				unit;
	bool				lone;
	u8				ctl2;
	u32				jitter;
	u32				interval;
	u32				limit;
	u32				start;
	u32				progress;
	u64				mode;
	u64				ctl;
	u64				clock;
	unsigned long			active;
	unsigned long			followers;
	struct ibs_stats		stats;
	u64				regs[IBS_MAX_REGS];
	struct ibs_event		*slots[IBS_NR_SLOTS];
	unsigned long			used;
	unsigned long			inherited;
	unsigned long			readers;
	bool				disabled;
	bool				held_to_enable;
	unsigned long			releases;
	struct ibs_phase		phase;
	struct ibs_setup		setup;
	struct ibs_debt			debt;
	u64				redacted[IBS_MAX_REGS];
	struct perf_output_handle	handle;
	struct perf_sample_data		data;
};

struct ibs_pmu {
	struct pmu	pmu;
	const char	*name;
	enum ibs_unit	unit;
};

extern struct ibs_cpu ibs_cpu;
/* A bit for each unit that this CPU has */
extern unsigned long ibs_units;
extern struct ibs_pmu ibs_pmus[IBS_NR_UNITS];
DECLARE_PER_CPU_ALIGNED(struct ibs_sampler [IBS_NR_UNITS], ibs_samplers);

#define for_each_ibs_unit(unit)	for_each_set_bit(unit, &ibs_units, IBS_NR_UNITS)

static inline struct ibs_sampler *ibs_this_sampler(enum ibs_unit unit)
{
	return this_cpu_ptr(&ibs_samplers[unit]);
}

static inline enum ibs_unit ibs_pmu_unit(const struct pmu *pmu)
{
	return container_of(pmu, struct ibs_pmu, pmu)->unit;
}

/* Cycles and ops are different populations, so their events cannot share a sampler. */
static inline bool ibs_same_mode(const struct ibs_event *a, const struct ibs_event *b)
{
	return a->filter.term[IBS_TERM_CNT_CTL] == b->filter.term[IBS_TERM_CNT_CTL];
}

/* The ops that active event @ev has run for, when this interval is @progress ops old. */
static inline u64 ibs_event_ops(const struct ibs_sampler *s, const struct ibs_event *ev,
				u32 progress)
{
	return ev->ops + s->clock + progress;
}

static inline bool ibs_own_rate(const struct ibs_event *ev)
{
	return (ev->flags & IBS_EVENT_OWN_RATE) == IBS_EVENT_OWN_RATE;
}

static inline void ibs_hold(struct ibs_sampler *s)
{
	WRITE_ONCE(s->held, s->held + 1);
	barrier();
}

/* branch.c */
int ibs_branch_init(struct ibs_event *ev);
bool ibs_branch_entry(const struct ibs_event *ev, const u64 *r, bool guest,
		      struct perf_branch_entry *entry);

/* debugfs.c */
void ibs_debugfs_init(void);

/* deliver.c */
void ibs_consume_shared(struct ibs_sampler *s, u64 ctl, struct pt_regs *regs, u32 origin);
void ibs_consume_late(struct ibs_sampler *s, u64 ctl, u32 origin);

/* event.c */
int ibs_event_init(struct perf_event *event, enum ibs_unit unit);
void ibs_event_pace(struct ibs_event *ev);
void ibs_event_latch_period(struct ibs_event *ev);
u64 ibs_event_value(const struct ibs_event *ev, u64 ops);
void ibs_event_publish(struct ibs_event *ev, u64 value);

/* forward.c */
void ibs_count_cpu_wide(const struct ibs_event *ev, int change);

/* lvt.c */
int ibs_lvt_probe(void);
void ibs_lvt_assign(void);
void ibs_lvt_unmask(void);
void ibs_lvt_mask(void);

/* nmi.c */
int ibs_nmi_init(void);
void ibs_owe_nmi(struct ibs_sampler *s);
void ibs_time_next_nmi(void);

/* pmu.c */
int ibs_pmu_register(struct ibs_pmu *ibs);

/* share.c */
void ibs_release(struct ibs_sampler *s);
void ibs_settle(struct ibs_sampler *s);
void ibs_poll(struct ibs_sampler *s, u32 origin);
void ibs_flush(struct ibs_sampler *s);
void ibs_halt(struct ibs_sampler *s);
void ibs_start(struct ibs_sampler *s, struct ibs_event *ev);
void ibs_stop(struct ibs_sampler *s, struct ibs_event *ev);
void ibs_stop_at_limit(struct ibs_sampler *s, struct ibs_event *ev);
void ibs_retune(struct ibs_sampler *s, struct ibs_event *ev);
unsigned long ibs_thin(struct ibs_sampler *s);

/* sysfs.c */
const struct attribute_group **ibs_sysfs_groups(enum ibs_unit unit);

/* watchdog.c */
void ibs_watchdog_init(void);
void ibs_watchdog_start(void);
void ibs_watchdog_cancel(void);

#endif /* _AMD_IBS_H */
