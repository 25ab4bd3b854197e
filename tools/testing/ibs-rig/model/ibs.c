// SPDX-License-Identifier: GPL-2.0
/* What the two samplers share: count, tag, complete, interrupt. */
#include "qemu/osdep.h"
#include "amd.h"

#define STORM_NMIS	16
#define STORM_GAP	3000

/* Call after any change to CTL, CTL2 or in_flight. */
void ibs_update(struct pmu_cpu *c, struct ibs_sampler *s)
{
	bool enabled = s->regs[0] & s->kind->enable && !(s->ctl2 & CTL2_DIS);
	bool valid = s->regs[0] & s->kind->valid;

	s->period = s->kind->period(s->regs[0]);
	s->counting = enabled && !valid && s->period;
	s->truth->enabled = enabled;
	s->truth->stalled = enabled && valid;
	amd_update_busy(c);
}

void ibs_reset(struct pmu_cpu *c)
{
	struct amd_cpu *amd = amd_of(c);

	amd->storm = 0;
	amd->samplers[MODEL_FETCH] = (struct ibs_sampler){
		.kind = &ibs_fetch,
		.truth = &c->counters.sampler[MODEL_FETCH],
		.count_mask = BIT(20) - 1,
	};
	amd->samplers[MODEL_OP] = (struct ibs_sampler){
		.kind = &ibs_op,
		.truth = &c->counters.sampler[MODEL_OP],
		.count_mask = BIT(has_cap(c, CAP_27_BITS) ? 27 : 20) - 1,
	};
	for (int i = 0; i < MODEL_SAMPLERS; i++)
		ibs_update(c, &amd->samplers[i]);
}

void ibs_restart(struct ibs_sampler *s, uint32_t count)
{
	s->count = count;
	s->interval = 0;
}

void ibs_tag(struct pmu_cpu *c, struct ibs_sampler *s, const struct pmu_event *e)
{
	struct model_sample *sample = &s->sample;

	*sample = (struct model_sample){
		.sampler = s->kind->id,
		.cpu = c->index,
		.rip = e->rip,
		.cpl = e->cpl,
		.cr3 = e->cr3,
		.flags = e->flags,
		.target = e->flags & MODEL_BRANCH ? e->target : 0,
		.interval = s->interval,
	};
	if (s->kind == &ibs_fetch || e->flags & PMU_MEM_OP) {
		sample->addr = e->addr;
		sample->phys = e->phys;
		sample->page_size = e->page_shift ? BIT_ULL(e->page_shift) : 0;
		sample->width = e->width;
		sample->level = e->level;
		sample->latency = e->latency;
		sample->tlb_latency = e->tlb_latency;
	}
	/* The op counter rolls over to a random value; the fetch counter stays. */
	if (s->kind == &ibs_op) {
		ibs_restart(s, pmu_random(c) % 128);
		s->in_flight = pmu_knob(MODEL_KNOB_RETIRE_DELAY);
	}
}

/* Write the @defined bits of a register and leave the others stale. */
void ibs_set(struct pmu_cpu *c, struct ibs_sampler *s, int reg, uint64_t val, uint64_t defined)
{
	uint64_t bits = s->kind->bits(c, reg), stale = s->regs[reg];

	if (pmu_knob(MODEL_KNOB_STALE_MARKER)) {
		if (bits == UINT64_MAX && reg != MODEL_OP_DATA3)
			stale = MODEL_STALE_MARKER;
		else if (reg == (s->kind == &ibs_op ? MODEL_OP_PHYS : MODEL_FETCH_PHYS))
			stale = MODEL_STALE_PHYS;
		else
			stale = UINT64_MAX;
	}
	s->regs[reg] = ((val & defined) | (stale & ~defined)) & bits;
	if (defined & bits)
		s->sample.defined |= BIT(reg);
}

void ibs_complete(struct pmu_cpu *c, struct ibs_sampler *s, uint64_t skid)
{
	struct model_sample *sample = &s->sample;

	s->in_flight = 0;
	if (s->kind->finish(c, s)) {
		s->kind->encode(c, s);
		s->regs[0] |= s->kind->valid;
		s->unread = true;
		memset(s->readers, 0, sizeof(s->readers));
		s->truth->taken++;
		s->truth->taken_user += sample->cpl == 3;

		sample->defined |= BIT(0);
		memcpy(sample->regs, s->regs, sizeof(sample->regs));
		sample->regs[0] = s->kind->read_ctl(c, s);
		s->logged = pmu_log_add(sample);
		pmu_send_irq(c, skid, s->kind->arrive);
	}
	ibs_update(c, s);
}

void ibs_interrupt(struct pmu_cpu *c, enum model_sampler id)
{
	uint64_t *drops = &pmu_machine.knobs[MODEL_KNOB_DROP_NMIS];
	uint64_t left = qatomic_read(drops);

	if ((left && qatomic_cmpxchg(drops, left, left - 1) == left) || !amd_raise_ibs(c))
		c->counters.sampler[id].nmis_lost++;
}

static void storm(struct pmu_cpu *c)
{
	amd_raise_ibs(c);
	if (amd_of(c)->storm && --amd_of(c)->storm)
		pmu_send_irq(c, STORM_GAP, storm);
}

/* Erratum 420. Silicon never stops; we do, so that a test can report it. */
void ibs_stop_badly(struct pmu_cpu *c, struct ibs_sampler *s)
{
	s->truth->violations[MODEL_BAD_STOP]++;
	if (!amd_of(c)->storm)
		pmu_send_irq(c, STORM_GAP, storm);
	amd_of(c)->storm = STORM_NMIS;
}

static void sample_now(struct pmu_cpu *c, struct ibs_sampler *s, const struct pmu_event *e,
		       uint64_t skid)
{
	ibs_credit(s, e, (s->period - s->count) & s->count_mask);
	ibs_tag(c, s, e);
	if (!s->in_flight)
		ibs_complete(c, s, skid);
}

uint64_t ibs_fire(struct pmu_cpu *c, uint64_t what, uint64_t skid)
{
	uint64_t fired = 0;

	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		struct ibs_sampler *s = &amd_of(c)->samplers[i];

		if (what & BIT(i) && s->counting && !s->in_flight) {
			sample_now(c, s, i == MODEL_OP ? &c->insn : &c->fetch, skid);
			fired |= BIT(i);
		}
	}
	return fired;
}

/* Every halt is taken to reach CC6. */
void ibs_halt(struct pmu_cpu *c)
{
	struct ibs_sampler *fetch = &amd_of(c)->samplers[MODEL_FETCH];
	struct ibs_sampler *op = &amd_of(c)->samplers[MODEL_OP];
	struct ibs_sampler *armed = op->counting ? op : fetch;

	if (op->in_flight)
		ibs_complete(c, op, 0);
	if (!armed->counting || !pmu_chance(c, MODEL_KNOB_ERRATUM_RATE))
		return;

	if (has_trait(c, MODEL_ERRATUM_1215)) {
		armed->truth->errata++;
		pmu_send_irq(c, 0, armed->kind->arrive);
	}
	if (has_trait(c, MODEL_ERRATUM_1197) && fetch->counting) {
		struct pmu_event bogus = c->fetch;

		bogus.rip = 0;
		bogus.addr = 0;
		bogus.flags |= MODEL_SPOILED;
		fetch->truth->errata++;
		sample_now(c, fetch, &bogus, 0);
	}
}
