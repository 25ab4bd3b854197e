/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Things to sample. Each workload runs about @ops instructions. A call with 0
 * only does the one-time set-up of those that have any.
 */
#ifndef LIB_WORKLOAD_H
#define LIB_WORKLOAD_H

#include <linux/types.h>
#include <stdbool.h>

struct range {
	const char *start, *end;
};

static inline bool in_range(struct range range, __u64 addr)
{
	return addr >= (__u64)range.start && addr < (__u64)range.end;
}

/* A loop of four instructions that touches no memory. */
void work_spin(__u64 ops);
extern const struct range spin_code;

/*
 * Three loops in turn, for ROUND_OPS a round. They run 70%, 20% and 10% of
 * the instructions; 1, 2 and 4 in 8 of theirs are loads, which all hit.
 */
#define SHARES		3
#define ROUND_OPS	1600
void work_shares(__u64 ops);
extern const struct range share_code[SHARES];
extern const double share_of_ops[SHARES], share_of_loads[SHARES];

/*
 * Something of everything: loads from each cache level, TLB misses, stores,
 * prefetches, locked and streaming accesses, calls and unpredictable branches.
 * Apart from the stack it touches only mixed_data.
 */
void work_mixed(__u64 ops);
extern const struct range mixed_code;
extern struct range mixed_data;

/* Instruction fetches from each cache level, with ITLB misses. */
void work_cold_code(__u64 ops);

/* System calls, with about half of the instructions in the kernel. */
void work_syscalls(__u64 ops);

#endif
