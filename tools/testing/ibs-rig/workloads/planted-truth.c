// SPDX-License-Identifier: GPL-2.0
/*
 * Run the planted workload, and print what the model knows of it, from what
 * happened and not from any register. For each function and derived event:
 *
 *	sampled FUNCTION EVENT SAMPLES CYCLES
 *	ran FUNCTION EVENT COUNT
 */

#include <stdio.h>

#include "planted.h"

#define NR(array)	(sizeof(array) / sizeof(*(array)))
#define RANGE(name)	{ #name, __start_text_##name, __stop_text_##name }

static const struct function {
	const char *name, *start, *end;
} functions[] = {
	RANGE(tight_loop), RANGE(hard_branch), RANGE(pointer_chase), RANGE(tlb_stride),
	RANGE(cold_code),
};

static struct total {
	const char *event;
	__u64 samples, cycles;
} totals[MODEL_SAMPLERS][32];

/* Each caller names its events in a fixed order, and steps through its totals. */
static void count(struct total **total, const char *event, bool happened, __u64 cycles)
{
	(*total)->event = event;
	(*total)->samples += happened;
	(*total)->cycles += happened * cycles;
	++*total;
}

static void count_op(const struct model_sample *s)
{
	bool mem = s->flags & (MODEL_LOAD | MODEL_STORE), load = s->flags & MODEL_LOAD;
	bool walk = s->flags & MODEL_L2_TLB_MISS, tlb_miss = s->flags & MODEL_L1_TLB_MISS;
	bool wrong = s->flags & MODEL_MISPREDICTED, miss = s->level > MODEL_LEVEL_L1;
	struct total *t = totals[MODEL_OP];

	count(&t, "IBS_OP_ALL", true, 0);
	count(&t, "IBS_OP_TAG_TO_RETIRE", true, s->tag_to_retire);
	count(&t, "IBS_OP_COMP_TO_RET", true, s->completion_to_retire);
	count(&t, "IBS_OP_BRANCH_RETIRED", s->flags & MODEL_BRANCH, 0);
	count(&t, "IBS_OP_MISPREDICTED_BRANCH", wrong, 0);
	count(&t, "IBS_OP_TAKEN_BRANCH", s->flags & MODEL_TAKEN, 0);
	count(&t, "IBS_OP_MISPREDICTED_BRANCH_TAKEN", wrong && (s->flags & MODEL_TAKEN), 0);
	count(&t, "IBS_OP_RETURNS", s->flags & MODEL_RETURN, 0);
	count(&t, "IBS_OP_ALL_LOAD_STORE", mem, 0);
	count(&t, "IBS_OP_LOAD", load, 0);
	count(&t, "IBS_OP_STORE", s->flags & MODEL_STORE, 0);
	count(&t, "IBS_OP_L1_DTLB_HITS", mem && !tlb_miss, 0);
	count(&t, "IBS_OP_L1_DTLB_4K", mem && !tlb_miss && s->page_size == PAGE_BYTES, 0);
	count(&t, "IBS_OP_L1_DTLB_MISS_L2_DTLB_HIT", tlb_miss && !walk, 0);
	count(&t, "IBS_OP_L1_L2_DTLB_MISS", walk, 0);
	count(&t, "IBS_OP_DATA_CACHE_MISS", mem && miss, 0);
	count(&t, "IBS_OP_DATA_HITS", mem && !miss, 0);
	count(&t, "IBS_OP_LOCKED", s->flags & MODEL_LOCKED, 0);
	count(&t, "IBS_OP_DC_LOAD_LAT", load && miss, s->latency);
	count(&t, "IBS_OP_NB_LOCAL_DRAM", load && s->level == MODEL_LEVEL_DRAM, 0);
}

static void count_fetch(const struct model_sample *s)
{
	bool done = !(s->flags & MODEL_ABORTED), walk = s->flags & MODEL_L2_TLB_MISS;
	bool tlb_miss = s->flags & MODEL_L1_TLB_MISS;
	struct total *t = totals[MODEL_FETCH];

	count(&t, "IBS_FETCH_ALL", true, 0);
	count(&t, "IBS_FETCH_COMPLETED", done, 0);
	count(&t, "IBS_FETCH_ITLB_HITS", done && !tlb_miss, 0);
	count(&t, "IBS_FETCH_L1_ITLB_MISSES_L2_ITLB_HITS", done && tlb_miss && !walk, 0);
	count(&t, "IBS_FETCH_L1_ITLB_MISSES_L2_ITLB_MISSES", done && walk, 0);
	count(&t, "IBS_FETCH_ICACHE_HITS", done && s->level == MODEL_LEVEL_L1, 0);
	count(&t, "IBS_FETCH_ICACHE_MISSES", done && s->level > MODEL_LEVEL_L1, 0);
	count(&t, "IBS_FETCH_4K_PAGE", done && s->page_size == PAGE_BYTES, 0);
}

static void print_sampled(const struct function *f, const struct model_sample *log, size_t nr)
{
	memset(totals, 0, sizeof(totals));
	for (const struct model_sample *s = log; s < log + nr; s++) {
		if (s->rip < (__u64)f->start || s->rip >= (__u64)f->end || s->flags & MODEL_ERASED)
			continue;
		if (s->sampler == MODEL_OP)
			count_op(s);
		else
			count_fetch(s);
	}

	for (int i = 0; i < MODEL_SAMPLERS; i++)
		for (const struct total *t = totals[i]; t->event; t++)
			printf("sampled %s %s %llu %llu\n", f->name, t->event, t->samples,
			       t->cycles);
}

static void print_ran(const char *name, struct model_totals ran)
{
	printf("ran %s IBS_OP_ALL %llu\n", name, ran.insns);
	printf("ran %s IBS_OP_LOAD %llu\n", name, ran.loads);
	printf("ran %s IBS_OP_MISPREDICTED_BRANCH %llu\n", name, ran.mispredicts);
	printf("ran %s IBS_OP_DATA_CACHE_MISS %llu\n", name, ran.l1_misses);
	printf("ran %s IBS_OP_L1_L2_DTLB_MISS %llu\n", name, ran.l2_tlb_misses);
	printf("ran %s IBS_FETCH_ALL %llu\n", name, ran.fetches);
}

int main(void)
{
	struct model_sample *log;
	size_t nr;

	if (!model_present())
		errx(1, "this needs the model");
	model_reset();
	for (size_t i = 0; i < NR(functions); i++)
		model_watch(i, (__u64)functions[i].start, (__u64)functions[i].end);

	model_set(MODEL_KNOB_LOG, 1);
	run_planted(1);
	model_set(MODEL_KNOB_LOG, 0);

	nr = model_log_count();
	log = small_pages(nr * sizeof(*log), PROT_READ | PROT_WRITE);
	/* The model writes only to pages that are present. */
	memset(log, 0, nr * sizeof(*log));
	if (model_log_read(0, log, nr) != nr)
		errx(1, "the model's log overflowed");

	for (size_t i = 0; i < NR(functions); i++) {
		print_sampled(&functions[i], log, nr);
		print_ran(functions[i].name, model_totals(i));
	}
	return 0;
}
