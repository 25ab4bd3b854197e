// SPDX-License-Identifier: GPL-2.0
/* What tests compare with: totals of address ranges, the log, the profile. */
#include "qemu/osdep.h"
#include "pmu.h"

#define PROFILE_BITS	20
#define PROFILE_SLOTS	BIT(PROFILE_BITS)

static struct {
	uint64_t start, size;
} watches[MODEL_WATCHES];

static struct model_sample samples[MODEL_LOG_ENTRIES];
static uint64_t nr_samples;

static struct model_profile_entry profile[PROFILE_SLOTS];

void pmu_watch(unsigned int slot, uint64_t start, uint64_t end)
{
	bool was_watching = pmu_machine.watching;

	watches[slot].start = start;
	watches[slot].size = end - start;
	for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++)
		pmu_machine.cpus[i]->totals[slot] = (struct model_totals){};
	pmu_machine.watching = deposit32(pmu_machine.watching, slot, 1, end > start);
	qatomic_add(&pmu_machine.busy, !!pmu_machine.watching - was_watching);
}

static void add_insn(struct model_totals *t, const struct pmu_event *insn)
{
	t->insns++;
	t->cycles += insn->cycles;
	t->counted[MODEL_OP] += insn->counted;
	if (insn->flags & PMU_MEM_OP) {
		t->mem_ops++;
		t->loads += !!(insn->flags & MODEL_LOAD);
		t->stores += !!(insn->flags & MODEL_STORE);
		t->prefetches += !!(insn->flags & MODEL_PREFETCH);
		t->locked += !!(insn->flags & MODEL_LOCKED);
		t->l1_misses += insn->level > MODEL_LEVEL_L1;
		t->l2_misses += insn->level > MODEL_LEVEL_L2;
		t->l3_misses += insn->level > MODEL_LEVEL_L3;
		t->l1_tlb_misses += !!(insn->flags & MODEL_L1_TLB_MISS);
		t->l2_tlb_misses += !!(insn->flags & MODEL_L2_TLB_MISS);
	}
	if (insn->flags & MODEL_BRANCH) {
		t->branches++;
		t->taken += !!(insn->flags & MODEL_TAKEN);
		t->mispredicts += !!(insn->flags & MODEL_MISPREDICTED);
		t->returns += !!(insn->flags & MODEL_RETURN);
	}
}

static void add_fetch(struct model_totals *t, const struct pmu_event *fetch)
{
	t->fetches++;
	t->counted[MODEL_FETCH] += fetch->counted;
	t->fetches_aborted += !!(fetch->flags & MODEL_ABORTED);
	t->icache_misses += fetch->level > MODEL_LEVEL_L1;
	t->itlb_misses += !!(fetch->flags & MODEL_L1_TLB_MISS);
}

static inline void watch(struct pmu_cpu *c, const struct pmu_event *e,
			 void (*add)(struct model_totals *, const struct pmu_event *))
{
	for (unsigned int slots = pmu_machine.watching; slots; slots &= slots - 1) {
		int slot = ctz32(slots);

		if (e->rip - watches[slot].start < watches[slot].size)
			add(&c->totals[slot], e);
	}
}

void pmu_watch_insn(struct pmu_cpu *c, const struct pmu_event *insn)
{
	watch(c, insn, add_insn);
}

void pmu_watch_fetch(struct pmu_cpu *c, const struct pmu_event *fetch)
{
	watch(c, fetch, add_fetch);
}

void pmu_log_clear(void)
{
	qatomic_set(&nr_samples, 0);
}

/* Returns the entry, or NULL if the log is stopped or full. */
struct model_sample *pmu_log_add(const struct model_sample *sample)
{
	uint64_t i;

	if (!pmu_knob(MODEL_KNOB_LOG))
		return NULL;
	i = qatomic_fetch_inc(&nr_samples);
	if (i >= MODEL_LOG_ENTRIES)
		return NULL;
	samples[i] = *sample;
	return &samples[i];
}

const struct model_sample *pmu_log(uint64_t *count)
{
	*count = qatomic_read(&nr_samples);
	return samples;
}

void pmu_profile_clear(void)
{
	memset(profile, 0, sizeof(profile));
}

void pmu_profile_add(uint64_t rip)
{
	uint64_t hash = rip * 0x9e3779b97f4a7c15ULL >> (64 - PROFILE_BITS);

	for (uint64_t i = 0; i < PROFILE_SLOTS; i++) {
		struct model_profile_entry *entry = &profile[(hash + i) % PROFILE_SLOTS];

		if (!entry->rip)
			qatomic_cmpxchg(&entry->rip, 0, rip);
		if (entry->rip == rip) {
			qatomic_inc(&entry->count);
			return;
		}
	}
}

/* A hash table; unused slots have a count of 0. */
const struct model_profile_entry *pmu_profile(uint64_t *slots)
{
	*slots = PROFILE_SLOTS;
	return profile;
}
