/* SPDX-License-Identifier: GPL-2.0 */
/* PERF_RECORD_SAMPLE, taken apart. */
#ifndef LIB_SAMPLE_H
#define LIB_SAMPLE_H

#include <linux/perf_event.h>
#include <stdbool.h>

struct sample_regs {
	__u64 abi;
	/* One for each bit of the event's mask; NULL if there are none. */
	const __u64 *regs;
};

/* Fields that the event did not ask for are zero. Pointers lead into @record. */
struct sample {
	const struct perf_event_header *record;
	__u64 identifier, ip;
	__u32 pid, tid;
	__u64 time, addr, id, stream_id;
	__u32 cpu;
	__u64 period;
	const __u64 *read;
	__u64 nr_frames;
	const __u64 *frames;
	/* An IBS record is a u32 of capabilities and then registers. */
	__u32 raw_size, raw_caps;
	const __u64 *raw;
	__u64 nr_branches;
	const struct perf_branch_entry *branches;
	struct sample_regs user, intr;
	/* How much of the user stack was filled. */
	__u64 stack_size;
	const void *stack;
	union perf_sample_weight weight;
	union perf_mem_data_src data_src;
	__u64 transaction, phys_addr, cgroup, data_page_size, code_page_size;
};

/* Exits unless the fields that @attr asks for fill @record exactly. */
void sample_parse(struct sample *s, const struct perf_event_attr *attr,
		  const struct perf_event_header *record);

/* PERF_RECORD_MISC_USER, PERF_RECORD_MISC_KERNEL and so on. */
static inline unsigned int sample_mode(const struct sample *s)
{
	return s->record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

static inline bool is_kernel_address(__u64 addr)
{
	return addr >> 63;
}

#endif
