/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The vendor-neutral part of the model. It follows the instructions that a
 * guest runs through a toy pipeline, and tells a vendor's PMU about each.
 */
#ifndef PMU_MODEL_PMU_H
#define PMU_MODEL_PMU_H

#include "cpu.h"
#include "hooks.h"
#include "qemu/bitops.h"

#include "model_abi.h"

#define PMU_MAX_CPUS	64
#define PMU_MEM_OP	(MODEL_LOAD | MODEL_STORE)

/* An instruction or a fetch. The fields are those of struct model_sample. */
struct pmu_event {
	uint64_t rip, cr3;
	uint32_t flags;
	uint8_t cpl, cycles, width, level;
	/* The rest holds only for a memory op or a fetch. */
	uint64_t addr, phys;
	uint8_t page_shift;
	uint16_t latency, tlb_latency;
	/* What ran next; set for every instruction. */
	uint64_t target;
	/* How far it moved a sampler's counter. */
	uint32_t counted;
};

struct pmu_cpu;

/* From reset() on, every callback but reset() runs in the CPU's own thread. */
struct pmu_vendor {
	/* Claim a pmu-model= name: fill in c->info, and c->priv if wanted. */
	bool (*init)(struct pmu_cpu *c, const char *name);
	/* INIT; at power-on and after S3, followed by a call with @power set. */
	void (*reset)(struct pmu_cpu *c, bool power);
	/* Amend QEMU's answer, which is indexed by R_EAX and so on. */
	void (*cpuid)(struct pmu_cpu *c, uint32_t leaf, uint32_t subleaf, uint32_t *regs);
	enum pmu_access (*rdmsr)(struct pmu_cpu *c, uint32_t msr, uint64_t *val);
	enum pmu_access (*wrmsr)(struct pmu_cpu *c, uint32_t msr, uint64_t val);
	enum pmu_access (*rdpmc)(struct pmu_cpu *c, uint32_t index, uint64_t *val);
	/* While pmu_set_busy(). env->regs are as the instruction left them. */
	void (*retire)(struct pmu_cpu *c, struct pmu_event *insn);

	/* The rest are optional. */
	void (*fetch)(struct pmu_cpu *c, struct pmu_event *fetch);
	void (*halt)(struct pmu_cpu *c);
	/* See struct model_fire; returns the samplers that fired. */
	uint64_t (*fire)(struct pmu_cpu *c, uint64_t what, uint64_t skid);
	bool (*apic_read)(struct pmu_cpu *c, int index, uint64_t *val);
	bool (*apic_write)(struct pmu_cpu *c, int index, uint64_t val);
};

/* An interrupt on its way. It looks at its LVT entry only when it arrives. */
struct pmu_irq {
	uint64_t due;
	void (*arrive)(struct pmu_cpu *c);
};

#define PMU_MAX_IRQS	32

struct pmu_cpu {
	struct qemu_env *env;
	const struct pmu_vendor *vendor;
	void *priv;

	/* The instruction that has begun and not retired: 0 if there is none. */
	uint64_t decoded;
	struct pmu_event insn;
	/* Instructions retired, and the earliest of irqs[].due. */
	uint64_t now, next_irq;
	uint64_t random;
	bool busy, interrupted, halted;

	/* The last fetch; the block that it brought, or 0 after a redirect. */
	struct pmu_event fetch;
	uint64_t fetch_block;
	struct pmu_memory *memory;
	struct pmu_predictor *predictor;

	struct model_fire fire;
	struct model_fire_result fire_result;
	struct model_counters counters;
	struct model_totals totals[MODEL_WATCHES];
	struct pmu_irq irqs[PMU_MAX_IRQS];
	unsigned int nr_irqs, index, node;
	struct model_info info;
};

struct pmu_machine {
	/* How many things need every CPU's instructions in detail. */
	int busy;
	unsigned int watching;
	/* Tracing was asked for lately; a guest relies on the counts, for good. */
	bool used, counters_read;
	uint64_t knobs[MODEL_KNOBS];
	unsigned int nr_cpus;
	struct pmu_cpu *cpus[PMU_MAX_CPUS];
};

extern struct pmu_machine pmu_machine;

static inline uint64_t pmu_knob(enum model_knob knob)
{
	return pmu_machine.knobs[knob];
}

static inline uint32_t pmu_random(struct pmu_cpu *c)
{
	c->random = c->random * 6364136223846793005ULL + 1442695040888963407ULL;
	return c->random >> 32;
}

static inline bool pmu_chance(struct pmu_cpu *c, enum model_knob rate)
{
	return pmu_knob(rate) && pmu_random(c) % MODEL_ALWAYS < pmu_knob(rate);
}

/* cpu.c. Register from a function that is passed to type_init(). */
void pmu_register_vendor(const struct pmu_vendor *vendor);
void pmu_start_tracing(struct pmu_cpu *c);
void pmu_review_tracing(struct pmu_cpu *c);
void pmu_set_busy(struct pmu_cpu *c, bool busy);

/* irq.c */
uint64_t pmu_skid(struct pmu_cpu *c);
void pmu_send_irq(struct pmu_cpu *c, uint64_t skid, void (*arrive)(struct pmu_cpu *c));
void pmu_run_irqs(struct pmu_cpu *c, uint64_t until);
void pmu_raise_nmi(struct pmu_cpu *c);
bool pmu_raise_lvt(struct pmu_cpu *c, uint32_t lvt);
uint32_t *pmu_lvtpc(struct pmu_cpu *c);

/* memory.c */
struct pmu_memory *pmu_memory_new(void);
void pmu_memory_access(struct pmu_cpu *c, struct pmu_event *insn, int mmu_index);
void pmu_memory_fetch(struct pmu_cpu *c, struct pmu_event *fetch);

/* branch.c */
struct pmu_predictor *pmu_predictor_new(void);
void pmu_predict(struct pmu_predictor *p, struct pmu_event *insn, uint64_t fall_through);

/* truth.c */
void pmu_watch(unsigned int slot, uint64_t start, uint64_t end);
void pmu_watch_insn(struct pmu_cpu *c, const struct pmu_event *insn);
void pmu_watch_fetch(struct pmu_cpu *c, const struct pmu_event *fetch);
void pmu_log_clear(void);
struct model_sample *pmu_log_add(const struct model_sample *sample);
const struct model_sample *pmu_log(uint64_t *count);
void pmu_profile_clear(void);
void pmu_profile_add(uint64_t rip);
const struct model_profile_entry *pmu_profile(uint64_t *slots);

/* guest.c */
void pmu_reset_knobs(void);

#endif
