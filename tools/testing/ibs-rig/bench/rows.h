/* SPDX-License-Identifier: GPL-2.0 */
/* The events that both benchmarks measure, and the loop that they sample. */
#ifndef BENCH_ROWS_H
#define BENCH_ROWS_H

#include "lib/ibs.h"

#define BASIC	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define RAW	(BASIC | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)
#define MEM	(BASIC | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD | \
		 PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT)

/* perf record's default */
#define FREQ	4000

struct row {
	const char *name, *spec;
	__u64 sample_type;
	bool cpu_wide, freq;
	/* Count only loads. A kernel without load_filter records every op. */
	bool loads;
};

static const struct row rows[] = {
	{ "ip", "ibs_op//", BASIC },
	{ "raw", "ibs_op//", RAW },
	{ "raw-cpu", "ibs_op//", RAW, .cpu_wide = true },
	{ "mem", "ibs_op//", MEM },
	{ "freq", "ibs_op//", BASIC | PERF_SAMPLE_PERIOD, .freq = true },
	{ "fetch", "ibs_fetch//", RAW },
	{ "callchain", "ibs_op//", BASIC | PERF_SAMPLE_CALLCHAIN },
	{ "loads", "ibs_op/cnt_ctl/", MEM, .loads = true },
	{ "user", "ibs_op/swfilt/u", MEM },
	{}
};

/* Twelve instructions: one in four is a load, and one in three touches memory. */
static void work_plain(__u64 ops)
{
	static __u64 data[4];
	__u64 rounds = ops / 12 + 1;

	asm volatile("1: mov (%1), %%rax; add %0, %%rdx; xor %%rax, %%rdx\n"
		     "mov 8(%1), %%rax; add %%rax, %%rdx; rol %%rdx\n"
		     "mov 16(%1), %%rax; sub %%rax, %%rdx; not %%rdx\n"
		     "mov %%rdx, 24(%1); dec %0; jnz 1b"
		     : "+r" (rounds) : "r" (data) : "rax", "rdx", "memory");
}

/* @period is in ops or cycles; a fetch brings in several ops. */
static inline struct event row_open(const struct row *row, __u64 period)
{
	static const char loads[] = "ibs_op/cnt_ctl,load_filter/";
	const char *spec = row->loads && event_supported(loads) ? loads : row->spec;
	struct perf_event_attr attr;

	attr = event_attr(spec, strstr(spec, "fetch") ? period / 8 : period, row->sample_type);
	if (row->freq) {
		attr.freq = 1;
		attr.sample_freq = FREQ;
	}
	return row->cpu_wide ? event_open(&attr, -1, pin_to_cpu(-1)) : event_open(&attr, 0, -1);
}

/* Empty the ring, and return how many more samples that @row counts it held. */
static inline size_t row_samples(const struct row *row, struct event *ev)
{
	size_t first = ev->nr, count = 0;

	for (size_t i = event_drain(ev); i > first; i--)
		count += !row->loads || (ev->samples[i - 1].data_src.mem_op & PERF_MEM_OP_LOAD);
	return count;
}

#endif
