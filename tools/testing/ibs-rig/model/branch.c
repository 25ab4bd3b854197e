// SPDX-License-Identifier: GPL-2.0
/* A branch predictor: gshare, a last-target buffer and a return stack. */
#include "qemu/osdep.h"
#include "pmu.h"

#define COUNTERS	16384
#define TARGETS		1024
#define RETURNS		32

struct pmu_predictor {
	uint8_t history, top;
	uint8_t counters[COUNTERS];
	uint64_t targets[TARGETS];
	uint64_t returns[RETURNS];
};

struct pmu_predictor *pmu_predictor_new(void)
{
	return g_new0(struct pmu_predictor, 1);
}

static bool predict_direction(struct pmu_predictor *p, uint64_t rip, bool taken)
{
	uint8_t *counter = &p->counters[(rip ^ p->history << 6) % COUNTERS];
	bool right = (*counter >= 2) == taken;

	if (*counter != (taken ? 3 : 0))
		*counter += taken ? 1 : -1;
	p->history = p->history << 1 | taken;
	return right;
}

static bool predict_target(struct pmu_predictor *p, uint64_t rip, uint64_t target)
{
	bool right = p->targets[rip % TARGETS] == target;

	p->targets[rip % TARGETS] = target;
	return right;
}

void pmu_predict(struct pmu_predictor *p, struct pmu_event *insn, uint64_t fall_through)
{
	bool taken = true, right = true;

	if (insn->flags & MODEL_CONDITIONAL) {
		taken = insn->target != fall_through;
		right = predict_direction(p, insn->rip, taken);
	} else if (insn->flags & MODEL_RETURN) {
		right = p->returns[p->top-- % RETURNS] == insn->target;
	} else if (insn->flags & MODEL_INDIRECT) {
		right = predict_target(p, insn->rip, insn->target);
	}
	if (insn->flags & MODEL_CALL)
		p->returns[++p->top % RETURNS] = fall_through;
	insn->flags |= (taken ? MODEL_TAKEN : 0) | (right ? 0 : MODEL_MISPREDICTED);
}
