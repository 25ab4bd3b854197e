// SPDX-License-Identifier: GPL-2.0
/*
 * Caches and TLBs. They hold tags only and slow nothing down. What CPUs share
 * is not locked: a race costs a wrong hit or miss, which the log reports too.
 */
#include "qemu/osdep.h"
#include "pmu.h"
#include "exec/exec-all.h"

#define WAYS		8
#define LINES(bytes)	((bytes) / MODEL_LINE_BYTES)

/* One for instructions and one for data. */
struct side {
	uint64_t l1[LINES(MODEL_L1_BYTES)];
	uint64_t l1_tlb[MODEL_L1_TLB_ENTRIES];
	uint64_t l2_tlb[MODEL_L2_TLB_ENTRIES];
};

struct pmu_memory {
	struct side code, data;
	uint64_t l2[LINES(MODEL_L2_BYTES)];
};

static uint64_t l3[LINES(MODEL_L3_BYTES)];

/* Recently written lines: who wrote, and who has had the line since. */
static struct written {
	uint32_t line, writer;
	uint64_t sharers;
} written[LINES(MODEL_L1_BYTES) * 4];

/* The least latency, and a mask of how much more. */
static const struct {
	uint16_t min, spread;
} latencies[] = {
	[MODEL_LEVEL_L2]		= { 10, 15 },
	[MODEL_LEVEL_L3]		= { 40, 31 },
	[MODEL_LEVEL_PEER]		= { 90, 63 },
	[MODEL_LEVEL_REMOTE_PEER]	= { 300, 255 },
	[MODEL_LEVEL_DRAM]		= { 160, 255 },
	[MODEL_LEVEL_REMOTE_DRAM]	= { 400, 255 },
	[MODEL_LEVEL_SLOW_DIMM]		= { 900, 511 },
	[MODEL_LEVEL_CXL]		= { 700, 511 },
	[MODEL_LEVEL_IO]		= { 1000, 1023 },
};

struct pmu_memory *pmu_memory_new(void)
{
	return g_new0(struct pmu_memory, 1);
}

/* Make @tag its set's most recent entry. The low bits choose the set. */
static inline bool touch(uint64_t *tags, size_t bytes, uint64_t tag)
{
	uint64_t *set = tags + tag % (bytes / sizeof(*tags) / WAYS) * WAYS;
	uint64_t moving = tag;

	for (int way = 0; way < WAYS; way++) {
		uint64_t old = set[way];

		set[way] = moving;
		if (old == tag)
			return true;
		moving = old;
	}
	return false;
}

/* Fills in phys and page_shift, and returns QEMU's TLB flags. */
static int translate(struct qemu_env *env, struct pmu_event *e, int type, int mmu_index)
{
	/* A failed probe overwrites the code of an exception on its way. */
	int error_code = env->error_code;
	struct qemu_tlb_entry *entry;
	int flags;

	flags = probe_access_full_mmu(env, e->addr, 1, type, mmu_index, NULL, &entry);
	env->error_code = error_code;
	if (!(flags & TLB_INVALID_MASK)) {
		e->phys = entry->phys_addr | (e->addr & ~TARGET_PAGE_MASK);
		e->page_shift = entry->lg_page_size;
	}
	return flags;
}

/* The tag has the frame in it too, which spares us flushes and ASIDs. */
static inline void look_up_page(struct pmu_cpu *c, struct side *side, struct pmu_event *e)
{
	uint64_t tag = e->addr >> e->page_shift ^ e->phys >> e->page_shift << 36;

	if (touch(side->l1_tlb, sizeof(side->l1_tlb), tag))
		return;
	e->flags |= MODEL_L1_TLB_MISS;
	e->tlb_latency = 7;
	if (touch(side->l2_tlb, sizeof(side->l2_tlb), tag))
		return;
	e->flags |= MODEL_L2_TLB_MISS;
	e->tlb_latency = 30 + pmu_random(c) % 128;
}

static inline enum model_level look_up_line(struct pmu_cpu *c, struct side *side, uint64_t line)
{
	if (touch(side->l1, sizeof(side->l1), line))
		return MODEL_LEVEL_L1;
	if (touch(c->memory->l2, sizeof(c->memory->l2), line))
		return MODEL_LEVEL_L2;
	if (touch(l3, sizeof(l3), line))
		return MODEL_LEVEL_L3;
	return pmu_knob(MODEL_KNOB_MEMORY_LEVEL);
}

static inline void snoop(struct pmu_cpu *c, struct pmu_event *e, uint32_t line)
{
	struct written *w = &written[line % ARRAY_SIZE(written)];
	uint64_t me = BIT_ULL(c->index);

	if (w->line == line && !(w->sharers & me)) {
		e->level = pmu_machine.cpus[w->writer]->node == c->node ?
			   MODEL_LEVEL_PEER : MODEL_LEVEL_REMOTE_PEER;
		w->sharers |= me;
	}
	if (e->flags & MODEL_STORE)
		*w = (struct written){ line, c->index, me };
}

static uint16_t miss_latency(struct pmu_cpu *c, enum model_level level)
{
	uint32_t r = pmu_random(c);
	uint16_t tail = level == MODEL_LEVEL_DRAM && r >> 29 == 0 ? extract32(r, 16, 11) : 0;

	return latencies[level].min + (r & latencies[level].spread) + tail;
}

static inline bool look_up(struct pmu_cpu *c, struct side *side, struct pmu_event *e,
			   int type, int mmu_index)
{
	int flags = translate(c->env, e, type, mmu_index);

	if (flags & TLB_INVALID_MASK)
		return false;
	look_up_page(c, side, e);
	e->level = flags & TLB_MMIO ? MODEL_LEVEL_IO :
		   look_up_line(c, side, e->phys / MODEL_LINE_BYTES);
	return true;
}

static void untranslated(struct pmu_event *e, enum model_level level)
{
	e->flags |= MODEL_PHYS_INVALID;
	e->phys = 0;
	e->page_shift = 0;
	e->level = level;
}

void pmu_memory_access(struct pmu_cpu *c, struct pmu_event *insn, int mmu_index)
{
	insn->latency = 0;
	insn->tlb_latency = 0;
	/* Only a prefetch can retire without a translation. */
	if (!look_up(c, &c->memory->data, insn, MMU_DATA_LOAD, mmu_index)) {
		untranslated(insn, MODEL_LEVEL_L1);
		return;
	}
	if (pmu_machine.nr_cpus > 1 && insn->level != MODEL_LEVEL_IO)
		snoop(c, insn, insn->phys / MODEL_LINE_BYTES);
	if (insn->level > MODEL_LEVEL_L1 && insn->flags & MODEL_LOAD)
		insn->latency = miss_latency(c, insn->level);
}

void pmu_memory_fetch(struct pmu_cpu *c, struct pmu_event *fetch)
{
	fetch->latency = 1;
	fetch->tlb_latency = 0;
	if (fetch->flags & MODEL_ABORTED ||
	    !look_up(c, &c->memory->code, fetch, MMU_INST_FETCH,
		     x86_mmu_index_pl(c->env, fetch->cpl))) {
		fetch->flags |= MODEL_ABORTED;
		untranslated(fetch, MODEL_LEVEL_NONE);
		return;
	}
	fetch->latency = 3 + fetch->tlb_latency;
	if (fetch->level > MODEL_LEVEL_L1)
		fetch->latency += miss_latency(c, fetch->level);
}
