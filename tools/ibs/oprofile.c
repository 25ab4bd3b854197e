// SPDX-License-Identifier: GPL-2.0
/* OProfile's derived IBS events, under its names. */

#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "util.h"

#define FETCH(name, traits, meaning)	{ "IBS_FETCH_" name, IBS_FETCH, traits, Q_ONE, meaning }
#define OP(name, traits, meaning)	{ "IBS_OP_" name, IBS_OP, traits, Q_ONE, meaning }
#define OP_CYCLES(name, traits, quantity, meaning) \
	{ "IBS_OP_" name, IBS_OP, traits, quantity, meaning }

static const struct event {
	const char	*name;
	enum ibs_unit	unit;
	__u64		traits;
	enum quantity	quantity;
	const char	*meaning;
} events[] = {
	FETCH("ALL", 0, "Every fetch"),
	FETCH("KILLED", T_KILLED, "Fetches dropped before any lookup"),
	FETCH("ATTEMPTED", T_ATTEMPTED, "Fetches that were not killed"),
	FETCH("COMPLETED", T_COMPLETED, "Fetches that delivered their bytes"),
	FETCH("ABORTED", T_ABORTED, "Fetches attempted but not completed"),
	FETCH("ITLB_HITS", T_TLB_L1_HIT, "Fetches that hit the L1 TLB"),
	FETCH("L1_ITLB_MISSES_L2_ITLB_HITS", T_TLB_L2_HIT, "Fetches that hit only the L2 TLB"),
	FETCH("L1_ITLB_MISSES_L2_ITLB_MISSES", T_TLB_WALK, "Fetches that missed both TLBs"),
	FETCH("ICACHE_MISSES", T_L1_MISS, "Fetches that missed the L1 cache"),
	FETCH("ICACHE_HITS", T_L1_HIT, "Fetches completed from the L1 cache"),
	FETCH("4K_PAGE", T_PAGE_4K, "Fetches from a 4K page"),
	FETCH("2M_PAGE", T_PAGE_2M, "Fetches from a 2M page"),
	FETCH("1G_PAGE", T_PAGE_1G, "Fetches from a 1G page"),
	{ "IBS_FETCH_LATENCY", IBS_FETCH, T_TIMED, Q_LATENCY, "Cycles that fetches took" },

	OP("ALL", 0, "Every op"),
	OP_CYCLES("TAG_TO_RETIRE", 0, Q_TAG_TO_RETIRE, "Cycles from tagging to retirement"),
	OP_CYCLES("COMP_TO_RET", 0, Q_COMPLETION_TO_RETIRE, "Cycles from completion to retirement"),
	OP("BRANCH_RETIRED", T_BRANCH, "Branches, calls and returns"),
	OP("MISPREDICTED_BRANCH", T_MISPREDICTED, "Branches that were mispredicted"),
	OP("TAKEN_BRANCH", T_TAKEN, "Branches that were taken"),
	OP("MISPREDICTED_BRANCH_TAKEN", T_MISPREDICTED | T_TAKEN, "Taken branches, mispredicted"),
	OP("RETURNS", T_RETURN, "Returns"),
	OP("MISPREDICTED_RETURNS", T_RETURN | T_MISPREDICTED, "Returns that were mispredicted"),
	OP("RESYNC", T_RESYNC, "Ops that restarted the pipeline"),

	OP("ALL_LOAD_STORE", T_MEMORY, "Ops that load, store or do both"),
	OP("LOAD", T_LOAD, "Loads"),
	OP("STORE", T_STORE, "Stores"),
	OP("L1_DTLB_HITS", T_TLB_L1_HIT, "Accesses that hit the L1 TLB"),
	OP("L1_DTLB_MISS_L2_DTLB_HIT", T_TLB_L2_HIT, "Accesses that hit only the L2 TLB"),
	OP("L1_L2_DTLB_MISS", T_TLB_WALK, "Accesses that missed both TLBs"),
	OP("DATA_CACHE_MISS", T_L1_MISS, "Accesses that missed the L1 cache"),
	OP("DATA_HITS", T_L1_HIT, "Accesses that hit the L1 cache"),
	OP("MISALIGNED_DATA_ACC", T_MISALIGNED, "Misaligned accesses"),
	OP("BANK_CONF_LOAD", T_LOAD_CONFLICT, "Loads that met a bank conflict"),
	OP("BANK_CONF_STORE", T_STORE_CONFLICT, "Stores that met a bank conflict"),
	OP("FORWARD", T_FORWARDED, "Loads fed by an earlier store"),
	OP("CANCELLED", T_CANCELLED, "Loads whose forwarding was cancelled"),
	OP("DCUC_MEM_ACC", T_UNCACHED, "Accesses to uncacheable memory"),
	OP("DCWC_MEM_ACC", T_COMBINING, "Accesses to write-combining memory"),
	OP("LOCKED", T_LOCKED, "Locked accesses"),
	OP("MAB_HIT", T_MAB_HIT, "Misses that joined an earlier miss"),
	OP("L1_DTLB_4K", T_TLB_L1_HIT | T_PAGE_4K, "L1 TLB hits on a 4K page"),
	OP("L1_DTLB_2M", T_TLB_L1_HIT | T_PAGE_2M, "L1 TLB hits on a 2M page"),
	OP("L1_DTLB_1G", T_TLB_L1_HIT | T_PAGE_1G, "L1 TLB hits on a 1G page"),
	OP("L2_DTLB_4K", T_TLB_L2_HIT | T_PAGE_4K, "L2 TLB hits on a 4K page"),
	OP("L2_DTLB_2M", T_TLB_L2_HIT | T_PAGE_2M, "L2 TLB hits on a 2M page"),
	OP("L2_DTLB_1G", T_TLB_L2_HIT | T_PAGE_1G, "L2 TLB hits on a 1G page"),
	OP_CYCLES("DC_LOAD_LAT", T_TIMED, Q_LATENCY, "Cycles that loads waited on L1 misses"),

	OP("NB_LOCAL_ONLY", T_LOCAL, "Loads served past the L2 by this node"),
	OP("NB_REMOTE_ONLY", T_REMOTE, "Loads served by another node"),
	OP("NB_LOCAL_L3", T_LOCAL | T_FROM_L3, "Loads from this core's L3"),
	OP("NB_LOCAL_CACHE", T_LOCAL | T_FROM_CACHE, "Loads from another cache of this node"),
	OP("NB_REMOTE_CACHE", T_REMOTE | T_FROM_CACHE, "Loads from a cache of another node"),
	OP("NB_LOCAL_DRAM", T_LOCAL | T_FROM_DRAM, "Loads from this node's DRAM"),
	OP("NB_REMOTE_DRAM", T_REMOTE | T_FROM_DRAM, "Loads from another node's DRAM"),
	OP("NB_LOCAL_OTHER", T_LOCAL | T_FROM_OTHER, "Loads from local I/O or other memory"),
	OP("NB_REMOTE_OTHER", T_REMOTE | T_FROM_OTHER, "Loads from remote I/O or other memory"),
	OP("NB_CACHE_MODIFIED", T_MODIFIED, "Loads of a line held Modified"),
	OP("NB_CACHE_OWNED", T_OWNED, "Loads of a line held Owned"),
	OP_CYCLES("NB_LOCAL_CACHE_LAT", T_LOCAL | T_TIMED, Q_LATENCY,
		  "Miss cycles of NB_LOCAL_ONLY loads"),
	OP_CYCLES("NB_REMOTE_CACHE_LAT", T_REMOTE | T_TIMED, Q_LATENCY,
		  "Miss cycles of NB_REMOTE_ONLY loads"),
};

static const struct layout *layout_of(const struct event *event)
{
	static struct layout layouts[ARRAY_SIZE(events)];
	struct layout *layout = &layouts[event - events];
	enum quantity what = event->quantity;

	*layout = (struct layout) {
		event->name, event->meaning, event->unit, event->traits, BY_SORT_KEY, {
			{ "share", "Share", COL_SHARE, 0, what },
			{ "samples", "Samples", COL_SAMPLES, 0, what },
			{ "estimate", "Estimate", COL_ESTIMATE, 0, what },
			{ what == Q_ONE ? NULL : "mean_cycles", "Mean", COL_MEAN, 0, what },
		}, .derived = true
	};
	return layout;
}

static void request_event(struct request *request, const char *name)
{
	bool all = !strcasecmp(name, "all"), found = false;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (all || !strcasecmp(events[i].name, name)) {
			request_layout(request, layout_of(&events[i]));
			found = true;
		}
	}
	if (!found)
		die(EXIT_USAGE, "unknown event '%s'; --list shows them all", name);
}

void request_events(struct request *request, char *names)
{
	while (names)
		request_event(request, strsep(&names, ","));
}

void list_events(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		printf("%-40s %s\n", events[i].name, events[i].meaning);
}
