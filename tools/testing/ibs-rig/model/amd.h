/* SPDX-License-Identifier: GPL-2.0 */
/* The AMD PMU: IBS, its interrupt path, and the core and northbridge counters. */
#ifndef PMU_MODEL_AMD_H
#define PMU_MODEL_AMD_H

#include "pmu.h"

/* CPUID 8000_001B EAX */
#define CAP_OP_COUNT	BIT(3)
#define CAP_COUNT_OPS	BIT(4)
#define CAP_TARGET	BIT(5)
#define CAP_27_BITS	BIT(6)
#define CAP_RIP_INVALID	BIT(7)
#define CAP_FUSED	BIT(8)
#define CAP_FETCH_EXTD	BIT(9)
#define CAP_OP_DATA4	BIT(10)
#define CAP_ZEN4	BIT(11)
#define CAP_LOAD_LAT	BIT(12)
#define CAP_DIS		BIT(13)
#define CAP_FETCH_LAT	BIT(14)
#define CAP_BIT63	BIT(15)
#define CAP_STREAMING	BIT(16)
#define CAP_PAGE_SIZE	BIT(19)

#define CTL2_DIS	BIT_ULL(0)

#define AMD_EILVTS		4
#define AMD_CORE_COUNTERS	6

struct ibs_sampler;

/* How fetch and op sampling differ. */
struct ibs_kind {
	enum model_sampler id;
	uint64_t enable, valid;
	uint32_t min_period;
	/* The bits of a register that exist; 0 if the register does not. */
	uint64_t (*bits)(const struct pmu_cpu *c, int reg);
	uint64_t (*ctl2_bits)(const struct pmu_cpu *c);
	uint32_t (*period)(uint64_t ctl);
	/* Take the count from a write to CTL, if this write does that. */
	void (*load)(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t old_ctl);
	/* CTL with the count in it. */
	uint64_t (*read_ctl)(struct pmu_cpu *c, const struct ibs_sampler *s);
	/* Settle what else befell s->sample; false if it is to be no sample. */
	bool (*finish)(struct pmu_cpu *c, struct ibs_sampler *s);
	/* Put s->sample into the registers. */
	void (*encode)(struct pmu_cpu *c, struct ibs_sampler *s);
	void (*arrive)(struct pmu_cpu *c);
};

struct ibs_sampler {
	const struct ibs_kind *kind;
	struct model_truth *truth;
	bool counting;
	/* The hardware set Val, and nothing but CTL has been read since. */
	bool unread;
	/* The stack pointers of the last two stacks from which CTL was read. */
	uint64_t readers[2];
	uint32_t count, count_mask, period;
	/* Counted since the counter was loaded. */
	uint64_t interval;
	/* Instructions until the tagged op retires; 0 if none is tagged. */
	uint64_t in_flight;
	uint64_t regs[MODEL_REGS], ctl2;
	struct model_sample sample, *logged;
};

struct amd_counter {
	uint64_t control, count;
};

struct amd_cpu {
	struct ibs_sampler samplers[MODEL_SAMPLERS];
	/* Interrupts that erratum 420 has yet to repeat. */
	unsigned int storm;
	/* A bit for each core counter that is counting. */
	unsigned int counting;
	struct amd_counter counters[AMD_CORE_COUNTERS];
	uint64_t global_control, global_status;
	uint32_t eilvt[AMD_EILVTS];
	const struct amd_generation *generation;
};

static inline struct amd_cpu *amd_of(const struct pmu_cpu *c)
{
	return c->priv;
}

static inline bool has_cap(const struct pmu_cpu *c, uint64_t cap)
{
	return c->info.caps & cap;
}

static inline bool has_trait(const struct pmu_cpu *c, uint64_t trait)
{
	return c->info.traits & trait;
}

static inline uint64_t bits_if(bool condition, uint64_t bits)
{
	return condition ? bits : 0;
}

/* amd.c */
void amd_update_busy(struct pmu_cpu *c);

/* amd-lvt.c */
void amd_lvt_init(struct pmu_cpu *c);
void amd_lvt_reset(struct pmu_cpu *c, bool power);
bool amd_apic_read(struct pmu_cpu *c, int index, uint64_t *val);
bool amd_apic_write(struct pmu_cpu *c, int index, uint64_t val);
uint64_t amd_ibs_control(struct pmu_cpu *c);
bool amd_raise_ibs(struct pmu_cpu *c);

/* amd-counters.c */
#define AMD_NB_COUNTERS	4
void amd_counters_reset(struct pmu_cpu *c);
enum pmu_access amd_counters_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val);
enum pmu_access amd_counters_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val);
enum pmu_access amd_counters_rdpmc(struct pmu_cpu *c, uint32_t index, uint64_t *val);
void amd_count_core(struct pmu_cpu *c, const struct pmu_event *insn);
void amd_count_nb(struct pmu_cpu *c, const struct pmu_event *insn);

/* ibs.c */
void ibs_reset(struct pmu_cpu *c);
void ibs_update(struct pmu_cpu *c, struct ibs_sampler *s);
void ibs_restart(struct ibs_sampler *s, uint32_t count);
void ibs_tag(struct pmu_cpu *c, struct ibs_sampler *s, const struct pmu_event *e);
void ibs_complete(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t skid);
void ibs_set(struct pmu_cpu *c, struct ibs_sampler *s, int reg, uint64_t val, uint64_t defined);
void ibs_interrupt(struct pmu_cpu *c, enum model_sampler id);
void ibs_stop_badly(struct pmu_cpu *c, struct ibs_sampler *s);
void ibs_halt(struct pmu_cpu *c);
uint64_t ibs_fire(struct pmu_cpu *c, uint64_t what, uint64_t skid);

/* ibs-msr.c */
enum pmu_access ibs_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val);
enum pmu_access ibs_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val);

/* ibs-access.c */
uint64_t ibs_data2_bits(const struct pmu_cpu *c);
uint64_t ibs_data3_bits(const struct pmu_cpu *c);
void ibs_encode_access(struct pmu_cpu *c, struct ibs_sampler *s);

extern const struct ibs_kind ibs_fetch, ibs_op;

static inline void ibs_credit(struct ibs_sampler *s, const struct pmu_event *e, uint32_t n)
{
	s->count = (s->count + n) & s->count_mask;
	s->interval += n;
	s->truth->counted += n;
	s->truth->counted_user += e->cpl == 3 ? n : 0;
}

/* The test is for equality, so a count that starts too high must wrap first. */
static inline void ibs_count(struct pmu_cpu *c, struct ibs_sampler *s, struct pmu_event *e,
			     uint32_t n)
{
	ibs_credit(s, e, n);
	e->counted = n;
	if (unlikely(s->count - s->period < 16) && !s->in_flight) {
		ibs_tag(c, s, e);
		if (!s->in_flight)
			ibs_complete(c, s, pmu_skid(c));
	}
}

#define OP_COUNT_OPS	BIT_ULL(19)

static inline void ibs_retire(struct pmu_cpu *c, struct ibs_sampler *s, struct pmu_event *insn)
{
	if (unlikely(s->in_flight) && !--s->in_flight)
		ibs_complete(c, s, pmu_skid(c));
	if (s->counting)
		ibs_count(c, s, insn, s->regs[MODEL_OP_CTL] & OP_COUNT_OPS ? 1 : insn->cycles);
}

#endif
