// SPDX-License-Identifier: GPL-2.0
/* The IBS MSRs: which exist, what a write does, and what it must not do. */
#include "qemu/osdep.h"
#include "amd.h"

#define IBS_CONTROL	0xa
#define CTL2		MODEL_REGS
#define STACK_BYTES	0x4000

static const struct {
	enum model_sampler sampler;
	int reg;
	bool read_only;
} msrs[MODEL_MSRS] = {
	[0x0] = { MODEL_FETCH, MODEL_FETCH_CTL },
	[0x1] = { MODEL_FETCH, MODEL_FETCH_LIN, true },
	[0x2] = { MODEL_FETCH, MODEL_FETCH_PHYS, true },
	[0x3] = { MODEL_OP, MODEL_OP_CTL },
	[0x4] = { MODEL_OP, MODEL_OP_RIP },
	[0x5] = { MODEL_OP, MODEL_OP_DATA },
	[0x6] = { MODEL_OP, MODEL_OP_DATA2 },
	[0x7] = { MODEL_OP, MODEL_OP_DATA3 },
	[0x8] = { MODEL_OP, MODEL_OP_LIN },
	[0x9] = { MODEL_OP, MODEL_OP_PHYS },
	[IBS_CONTROL] = { .read_only = true },
	[0xb] = { MODEL_OP, MODEL_OP_TARGET },
	[0xc] = { MODEL_FETCH, MODEL_FETCH_EXTD },
	[0xd] = { MODEL_OP, MODEL_OP_DATA4 },
	[0xe] = { MODEL_OP, CTL2 },
	[0xf] = { MODEL_FETCH, CTL2 },
};

static enum pmu_access bad_access(struct pmu_cpu *c)
{
	c->counters.sampler[MODEL_OP].violations[MODEL_BAD_MSR]++;
	return PMU_FAULT;
}

/*
 * What an NMI sees in passing does not help the code that it interrupted. Their
 * stacks tell them apart; NMI blocking does not, since a page fault ends it.
 */
static bool on_stack(const struct pmu_cpu *c, uint64_t sp)
{
	return c->env->regs[R_ESP] - sp + STACK_BYTES < 2 * STACK_BYTES;
}

static uint64_t existing_bits(struct pmu_cpu *c, struct ibs_sampler *s, int reg)
{
	if (!c->info.caps)
		return 0;
	return reg == CTL2 ? s->kind->ctl2_bits(c) : s->kind->bits(c, reg);
}

enum pmu_access ibs_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val)
{
	unsigned int i = msr - MODEL_MSR_BASE;
	struct ibs_sampler *s = &amd_of(c)->samplers[msrs[i].sampler];
	int reg = msrs[i].reg;

	c->counters.msr_reads++;
	c->counters.reads_of[i]++;
	if (!existing_bits(c, s, reg))
		return bad_access(c);

	if (i == IBS_CONTROL) {
		*val = amd_ibs_control(c);
	} else if (reg == CTL2) {
		*val = s->ctl2;
	} else if (reg) {
		*val = s->regs[reg];
		s->unread = false;
	} else {
		*val = s->kind->read_ctl(c, s);
		if (!on_stack(c, s->readers[0]))
			s->readers[1] = s->readers[0];
		s->readers[0] = c->env->regs[R_ESP];
	}
	return PMU_DONE;
}

static void write_ctl(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t val)
{
	const struct ibs_kind *kind = s->kind;
	uint64_t old = s->regs[0];

	if (s->unread && !on_stack(c, s->readers[0]) && !on_stack(c, s->readers[1])) {
		s->truth->erased++;
		if (s->logged)
			s->logged->flags |= MODEL_ERASED;
	}
	if (has_trait(c, MODEL_ERRATUM_420) && old & ~val & kind->enable && kind->period(old))
		ibs_stop_badly(c, s);

	s->unread = false;
	s->in_flight = 0;
	s->regs[0] = val;
	kind->load(c, s, old);
}

static void check_start(struct pmu_cpu *c, struct ibs_sampler *s)
{
	if (!s->truth->enabled || s->truth->stalled)
		return;
	/* The first of the two writes that stop an erratum 420 part. */
	if (!s->period && has_trait(c, MODEL_ERRATUM_420))
		return;
	if (s->period < s->kind->min_period)
		s->truth->violations[MODEL_BAD_PERIOD]++;
	else if (s->count >= s->period)
		s->truth->violations[MODEL_BAD_START]++;
}

enum pmu_access ibs_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val)
{
	unsigned int i = msr - MODEL_MSR_BASE;
	struct ibs_sampler *s = &amd_of(c)->samplers[msrs[i].sampler];
	int reg = msrs[i].reg;
	uint64_t bits = existing_bits(c, s, reg);

	c->counters.msr_writes++;
	c->counters.writes_of[i]++;
	if (!bits || msrs[i].read_only)
		return bad_access(c);
	if (val & ~bits) {
		bad_access(c);
		/* Only FetchCtl's reserved bits are read-as-zero. */
		if (s->kind != &ibs_fetch || reg)
			return PMU_FAULT;
	}

	if (reg && reg != CTL2) {
		s->regs[reg] = val;
		return PMU_DONE;
	}
	if (reg == CTL2)
		s->ctl2 = val;
	else
		write_ctl(c, s, val & bits);
	ibs_update(c, s);
	check_start(c, s);
	return PMU_DONE;
}
