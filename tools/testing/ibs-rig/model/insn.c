// SPDX-License-Identifier: GPL-2.0
/*
 * The per-instruction path. An instruction begins in its own helper call and
 * retires in the next one, when its data address and successor are known.
 */
#include "qemu/osdep.h"
#include "pmu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "tcg/helper-tcg.h"

#define NO_ACCESS	UINT64_MAX
/* Tracing this many takes about as long as translating the guest afresh. */
#define REVIEW_INSNS	BIT(24)

static inline bool in_detail(const struct pmu_cpu *c)
{
	return c->busy | pmu_machine.busy;
}

static inline uint64_t current_rip(const struct qemu_env *env)
{
	return env->eip + (env->hflags & HF_CS64_MASK ? 0 : env->segs[R_CS].base);
}

static void fetch(struct pmu_cpu *c, uint64_t addr, uint32_t flags)
{
	struct pmu_event *f = &c->fetch;

	f->rip = addr;
	f->addr = addr;
	f->cr3 = c->insn.cr3;
	f->cpl = c->insn.cpl;
	f->flags = flags | (c->insn.flags & (MODEL_GUEST | MODEL_IN_NMI));
	f->counted = 0;
	pmu_memory_fetch(c, f);
	if (c->vendor->fetch)
		c->vendor->fetch(c, f);
	if (pmu_machine.watching)
		pmu_watch_fetch(c, f);
}

static void access_memory(struct pmu_cpu *c, struct pmu_event *insn)
{
	int mmu_index = FIELD_EX64(c->decoded, PMU_INSN, MMU);

	insn->addr = c->env->pmu_addr;
	insn->width = FIELD_EX64(c->decoded, PMU_INSN, WIDTH);
	if (c->decoded & R_PMU_INSN_DESCRIPTOR_MASK) {
		insn->addr = c->env->gdt.base;
		insn->width = 8;
		mmu_index = cpu_mmu_index_kernel(c->env);
	}
	/* A string instruction with a count of zero. */
	if (insn->addr == NO_ACCESS)
		insn->flags &= ~PMU_MEM_OP;
	else
		pmu_memory_access(c, insn, mmu_index);
}

static void step_fire(struct pmu_cpu *c, const struct pmu_event *insn)
{
	struct model_fire_result *result = &c->fire_result;
	struct model_fire *fire = &c->fire;
	bool inside = !fire->end || (insn->rip >= fire->start && insn->rip < fire->end);

	if (insn->cpl == 3 || (insn->flags & MODEL_IN_NMI && !(fire->what & MODEL_FIRE_IN_NMI)))
		return;
	if (!inside && (!result->seen || fire->what & MODEL_FIRE_IN_RANGE))
		return;
	if (result->seen++ < fire->nth)
		return;

	result->reached = true;
	result->rip = insn->rip;
	if (c->vendor->fire && in_detail(c))
		result->fired = c->vendor->fire(c, fire->what, fire->skid);
	if (fire->what & MODEL_FIRE_FOREIGN) {
		pmu_send_irq(c, fire->skid, pmu_raise_nmi);
		result->fired |= MODEL_FIRE_FOREIGN;
	}
	fire->what = 0;
}

static inline void retire_in_detail(struct pmu_cpu *c, struct pmu_event *insn)
{
	uint64_t fall_through = insn->rip + FIELD_EX64(c->decoded, PMU_INSN, LENGTH);

	insn->cycles = 1 + (pmu_random(c) >> 31);
	insn->level = MODEL_LEVEL_NONE;
	insn->counted = 0;
	if (insn->flags & PMU_MEM_OP)
		access_memory(c, insn);
	if (insn->flags & MODEL_BRANCH) {
		pmu_predict(c->predictor, insn, fall_through);
		if (insn->flags & (MODEL_TAKEN | MODEL_MISPREDICTED))
			c->fetch_block = 0;
		if (insn->flags & MODEL_MISPREDICTED && insn->flags & MODEL_CONDITIONAL)
			fetch(c, fall_through, MODEL_ABORTED);
	}
	c->vendor->retire(c, insn);
	if (pmu_machine.watching)
		pmu_watch_insn(c, insn);
	if (pmu_knob(MODEL_KNOB_PROFILE) && insn->cpl != 3)
		pmu_profile_add(insn->rip);
}

static inline QEMU_ALWAYS_INLINE void retire(struct pmu_cpu *c, uint64_t next)
{
	struct pmu_event *insn = &c->insn;

	c->now++;
	c->counters.user_insns += insn->cpl == 3;
	if (insn->flags & (MODEL_IN_NMI | MODEL_GUEST)) {
		c->counters.nmi_insns += !!(insn->flags & MODEL_IN_NMI);
		c->counters.guest_insns += !!(insn->flags & MODEL_GUEST);
	}
	insn->target = next;
	if (in_detail(c))
		retire_in_detail(c, insn);
	else if (unlikely(c->now % REVIEW_INSNS == 0))
		pmu_review_tracing(c);
	if (unlikely(c->fire.what))
		step_fire(c, insn);
	c->decoded = 0;
	if (unlikely(c->now >= c->next_irq))
		pmu_run_irqs(c, c->now);
}

/* QEMU looks for interrupts between blocks; ours land on any instruction. */
static void leave_block(struct pmu_cpu *c, uint64_t decoded, uintptr_t ra)
{
	int cc_op = FIELD_EX64(decoded, PMU_INSN, CC_OP);
	struct qemu_env *env = c->env;

	c->interrupted = false;
	if (env->hflags & HF_INHIBIT_IRQ_MASK)
		return;
	cpu_restore_state(env_cpu(env), ra);
	/* A string instruction's unwind data assumes that this is stored. */
	if (cc_op != CC_OP_DYNAMIC)
		env->cc_op = cc_op;
	cpu_loop_exit_noexc(env_cpu(env));
}

void helper_pmu_insn(struct qemu_env *env, uint64_t decoded)
{
	uint64_t rip = (current_rip(env) & TARGET_PAGE_MASK) |
		       FIELD_EX64(decoded, PMU_INSN, OFFSET);
	struct pmu_cpu *c = env->pmu;
	struct pmu_event *insn = &c->insn;

	if (c->decoded) {
		/* More repeats of a string instruction, or QEMU starting over. */
		if (unlikely(rip == insn->rip) && !(insn->flags & MODEL_BRANCH))
			return;
		retire(c, rip);
		if (unlikely(c->interrupted))
			leave_block(c, decoded, GETPC());
	}

	c->decoded = decoded;
	env->pmu_addr = NO_ACCESS;
	insn->rip = rip;
	insn->cr3 = env->cr[3];
	insn->cpl = env->hflags & HF_CPL_MASK;
	insn->flags = FIELD_EX64(decoded, PMU_INSN, FLAGS) |
		      (env->hflags & HF_GUEST_MASK ? MODEL_GUEST : 0) |
		      (env->hflags2 & HF2_NMI_MASK ? MODEL_IN_NMI : 0);

	if (in_detail(c) && c->fetch_block != (rip | (MODEL_FETCH_BYTES - 1))) {
		/* A redirect fetches from its target, straight code by blocks. */
		fetch(c, c->fetch_block ? rip & -MODEL_FETCH_BYTES : rip, 0);
		c->fetch_block = rip | (MODEL_FETCH_BYTES - 1);
	}
}

/* An instruction that faulted, or is between repeats, will begin again. */
static void redirect(struct pmu_cpu *c, bool finished)
{
	uint64_t rip = current_rip(c->env);

	if (c->decoded && (finished || rip != c->insn.rip))
		retire(c, rip);
	c->decoded = 0;
	c->fetch_block = 0;
	c->interrupted = false;
}

void pmu_model_exception(struct qemu_env *env)
{
	if (env->pmu)
		redirect(env->pmu, env->exception_is_int &&
			 env_cpu(env)->exception_index != EXCP_VMEXIT);
}

void pmu_model_interrupt(struct qemu_env *env, int request)
{
	struct pmu_cpu *c = env->pmu;

	if (!c || request == CPU_INTERRUPT_POLL)
		return;
	redirect(c, c->insn.flags & MODEL_BRANCH);
	/* A guest's NMI causes an exit, and comes here again in the host. */
	if (request == CPU_INTERRUPT_NMI && !(env->hflags & HF_GUEST_MASK))
		c->counters.nmis++;
	c->counters.wakeups += c->halted;
	c->halted = false;
}

/* No instruction will pass the time, so what is on its way arrives now. */
void pmu_model_halt(struct qemu_env *env)
{
	struct pmu_cpu *c = env->pmu;

	if (!c)
		return;
	redirect(c, true);
	if (c->vendor->halt)
		c->vendor->halt(c);
	pmu_run_irqs(c, UINT64_MAX);
	c->interrupted = false;
	c->halted = true;
}
