// SPDX-License-Identifier: GPL-2.0
/* The tables of each view. */

#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "util.h"

#define SHARE		{ "share", "Share", COL_SHARE }
#define SAMPLES		{ "samples", "Samples", COL_SAMPLES }
#define ESTIMATE	{ "estimate", "Estimate", COL_ESTIMATE }
#define TIME_SHARE	{ "share", "Share", COL_SHARE, T_TIMED, Q_LATENCY }
#define MEAN_LATENCY(h)	{ "mean_latency", h, COL_MEAN, T_TIMED, Q_LATENCY }
#define P99_LATENCY	{ "p99_latency", "p99", COL_P99, T_TIMED, Q_LATENCY }
#define MAX_LATENCY	{ "max_latency", "Max", COL_MAX, T_TIMED, Q_LATENCY }
#define MEAN_RETIRE(h)	{ "mean_tag_to_retire", h, COL_MEAN, 0, Q_TAG_TO_RETIRE }

#define RATE(id, heading, traits, of) { id, heading, COL_RATE, traits, .among = of }
#define MISPREDICTS(h)	RATE("mispredict_rate", h, T_MISPREDICTED, T_BRANCH)
#define LOAD_MISSES(h)	RATE("load_miss_rate", h, T_L1_MISS, T_LOAD)
#define WALKS(h)	RATE("walk_rate", h, T_TLB_WALK, T_TRANSLATED)
#define IC_MISSES(h)	RATE("icache_miss_rate", h, T_L1_MISS, T_ATTEMPTED)
#define L2_MISSES(h)	RATE("l2_miss_rate", h, T_FETCH_L2_MISS, T_COMPLETED)
#define ABORTS(h)	RATE("abort_rate", h, T_ABORTED, 0)
#define KILLS(h)	RATE("kill_rate", h, T_KILLED, 0)

#define TLB_COLUMNS {								\
	{ "share", "Share", COL_SHARE, T_TLB_WALK },				\
	RATE("l1_tlb_miss_rate", "L1 miss", T_TLB_L1_MISS, T_TRANSLATED),	\
	WALKS("Walk"),								\
	{ "mean_refill", "Refill", COL_MEAN, T_REFILL_TIMED, Q_REFILL },	\
	ESTIMATE, SAMPLES,							\
}

static const struct layout summary[] = {
	{ "summary", "", IBS_OP, 0, BY_NOTHING, {
		RATE("branch_rate", "Branches", T_BRANCH, 0),
		MISPREDICTS("Mispredicted"),
		MEAN_RETIRE("Tag to retire"),
		RATE("load_rate", "Loads", T_LOAD, 0),
		LOAD_MISSES("Loads missing L1"),
		MEAN_LATENCY("Miss latency"),
		RATE("store_rate", "Stores", T_STORE, 0),
		RATE("store_miss_rate", "Stores missing L1", T_L1_MISS, T_STORE),
		WALKS("Page walks"),
	} },
	{ "top", "", IBS_OP, 0, BY_SORT_KEY, {
		SHARE, SAMPLES, MISPREDICTS("Mispred"), LOAD_MISSES("Ld miss"),
		MEAN_LATENCY("Latency"), WALKS("Walk"),
	} },
	{ "summary", "", IBS_FETCH, 0, BY_NOTHING, {
		ABORTS("Aborted"), IC_MISSES("Missing L1"), MEAN_LATENCY("Fetch latency"),
		KILLS("Killed"), L2_MISSES("Missing L2"), WALKS("Page walks"),
	} },
	{ "top", "", IBS_FETCH, 0, BY_SORT_KEY, {
		SHARE, SAMPLES, ABORTS("Aborted"), L2_MISSES("L2 miss"),
		MEAN_LATENCY("Latency"), WALKS("Walk"),
	} },
	{}
};

static const struct layout branch[] = {
	{ "branches", "Branches, by share of mispredicts", IBS_OP, T_BRANCH, BY_SORT_KEY, {
		{ "share", "Share", COL_SHARE, T_MISPREDICTED },
		MISPREDICTS("Mispred"),
		RATE("taken_rate", "Taken", T_TAKEN, T_BRANCH),
		RATE("return_mispredict_rate", "Ret misp", T_MISPREDICTED, T_RETURN),
		ESTIMATE, SAMPLES,
	} },
	{}
};

static const struct layout memory[] = {
	{ "accesses", "Loads and stores, by share of load miss latency", IBS_OP, T_MEMORY,
	  BY_SORT_KEY, {
		TIME_SHARE, LOAD_MISSES("Ld miss"), MEAN_LATENCY("Mean"), P99_LATENCY,
		RATE("store_miss_rate", "St miss", T_L1_MISS, T_STORE), SAMPLES,
	} },
	{ "load_levels", "Loads by level, with miss latency in cycles", IBS_OP, T_LOAD, BY_LEVEL, {
		SHARE, SAMPLES, ESTIMATE, MEAN_LATENCY("Mean"), P99_LATENCY, MAX_LATENCY,
		MEAN_RETIRE("To retire"),
	} },
	{ "store_levels", "Stores by level, with cycles from tag to retire", IBS_OP, T_STORE,
	  BY_LEVEL, {
		SHARE, SAMPLES, ESTIMATE, MEAN_RETIRE("Mean"),
		{ "p99_tag_to_retire", "p99", COL_P99, 0, Q_TAG_TO_RETIRE },
		{ "max_tag_to_retire", "Max", COL_MAX, 0, Q_TAG_TO_RETIRE },
	} },
	{ "load_latency", "Loads that missed L1, by latency", IBS_OP, T_TIMED, BY_LATENCY, {
		SHARE, SAMPLES, ESTIMATE,
	} },
	{}
};

static const struct layout tlb[] = {
	{ "dtlb", "Data TLB, by share of page walks", IBS_OP, T_TRANSLATED, BY_SORT_KEY,
	  TLB_COLUMNS },
	{ "data_pages", "Loads and stores by page size", IBS_OP, T_TRANSLATED, BY_PAGE, {
		SHARE, SAMPLES, ESTIMATE,
	} },
	{ "itlb", "Instruction TLB, by share of page walks", IBS_FETCH, T_TRANSLATED, BY_SORT_KEY,
	  TLB_COLUMNS },
	{ "code_pages", "Fetches by page size", IBS_FETCH, T_TRANSLATED, BY_PAGE, {
		SHARE, SAMPLES, ESTIMATE,
	} },
	{}
};

static const struct layout fetch[] = {
	{ "fetches", "Fetches, by share of latency", IBS_FETCH, 0, BY_SORT_KEY, {
		TIME_SHARE, MEAN_LATENCY("Mean"), IC_MISSES("L1 miss"), L2_MISSES("L2 miss"),
		ABORTS("Aborted"), KILLS("Killed"), SAMPLES,
	} },
	{ "fetch_levels", "Fetches by level, with latency in cycles", IBS_FETCH, 0, BY_LEVEL, {
		SHARE, SAMPLES, ESTIMATE, MEAN_LATENCY("Mean"), P99_LATENCY, MAX_LATENCY,
		RATE("op_cache_miss_rate", "Op cache miss", T_OP_CACHE_MISS, T_ATTEMPTED),
	} },
	{ "fetch_latency", "Fetches by latency", IBS_FETCH, T_TIMED, BY_LATENCY, {
		SHARE, SAMPLES, ESTIMATE,
	} },
	{}
};

static const struct {
	const char		*name;
	const struct layout	*layouts;
} views[] = {
	{ "summary", summary }, { "branch", branch }, { "memory", memory }, { "tlb", tlb },
	{ "fetch", fetch },
};

void request_view(struct request *request, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (strcmp(views[i].name, name))
			continue;
		for (const struct layout *layout = views[i].layouts; layout->id; layout++)
			request_layout(request, layout);
		return;
	}
	die(EXIT_USAGE, "unknown view '%s'; choose summary, branch, memory, tlb or fetch", name);
}
