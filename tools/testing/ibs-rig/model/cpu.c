// SPDX-License-Identifier: GPL-2.0
/* A CPU's life cycle, and the instructions that reach its vendor's PMU. */
#include "qemu/osdep.h"
#include "pmu.h"
#include "exec/tb-flush.h"
#include "qapi/error.h"
#include "system/reset.h"
#include "tcg/helper-tcg.h"

struct pmu_machine pmu_machine;
bool pmu_model_tracing;

static const struct pmu_vendor *vendors[2];
static unsigned int nr_vendors;

void pmu_register_vendor(const struct pmu_vendor *vendor)
{
	assert(nr_vendors < ARRAY_SIZE(vendors));
	vendors[nr_vendors++] = vendor;
}

static void retranslate(struct qemu_vcpu *cs, run_on_cpu_data unused)
{
	for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++)
		pmu_machine.cpus[i]->decoded = 0;
	tb_flush(cs);
}

void pmu_start_tracing(struct pmu_cpu *c)
{
	if (!pmu_machine.used)
		pmu_machine.used = true;
	/* The flush has to wait until we are out of the code that it frees. */
	if (!pmu_model_tracing && !qatomic_xchg(&pmu_model_tracing, true))
		async_safe_run_on_cpu(env_cpu(c->env), retranslate, RUN_ON_CPU_NULL);
}

static bool tracing_needed(void)
{
	bool needed = pmu_machine.used || pmu_machine.busy || pmu_machine.counters_read;

	for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++) {
		const struct pmu_cpu *c = pmu_machine.cpus[i];

		needed |= c->busy || c->nr_irqs || c->fire.what;
	}
	return needed;
}

/* Runs with every CPU stopped. */
static void stop_tracing(struct qemu_vcpu *cs, run_on_cpu_data unused)
{
	if (pmu_model_tracing && !tracing_needed()) {
		pmu_model_tracing = false;
		tb_flush(cs);
	}
}

/* Go back to full speed if nothing has used the model since the last call. */
void pmu_review_tracing(struct pmu_cpu *c)
{
	if (!tracing_needed())
		async_safe_run_on_cpu(env_cpu(c->env), stop_tracing, RUN_ON_CPU_NULL);
	pmu_machine.used = false;
}

/* Whether this CPU's PMU wants to hear of each instruction. */
void pmu_set_busy(struct pmu_cpu *c, bool busy)
{
	c->busy = busy;
	if (busy)
		pmu_start_tracing(c);
}

static void power_on(void *opaque)
{
	struct pmu_cpu *c = opaque;

	c->vendor->reset(c, true);
}

bool pmu_model_realize(struct qemu_env *env, const char *name, struct qemu_error **errp)
{
	struct pmu_cpu *c;

	if (!name)
		return true;
	if (!tcg_enabled() || pmu_machine.nr_cpus == PMU_MAX_CPUS) {
		error_setg(errp, "pmu-model needs TCG and at most %d CPUs", PMU_MAX_CPUS);
		return false;
	}

	c = g_new0(struct pmu_cpu, 1);
	c->env = env;
	c->index = pmu_machine.nr_cpus;
	c->node = env_archcpu(env)->socket_id;
	for (unsigned int i = 0; i < nr_vendors && !c->vendor; i++)
		if (vendors[i]->init(c, name))
			c->vendor = vendors[i];
	if (!c->vendor) {
		error_setg(errp, "unknown pmu-model '%s'", name);
		g_free(c);
		return false;
	}

	g_strlcpy(c->info.name, name, sizeof(c->info.name));
	c->memory = pmu_memory_new();
	c->predictor = pmu_predictor_new();
	env->pmu = c;
	pmu_machine.cpus[pmu_machine.nr_cpus++] = c;
	pmu_reset_knobs();
	qemu_register_reset(power_on, c);
	return true;
}

void pmu_model_reset(struct qemu_env *env)
{
	struct pmu_cpu *c = env->pmu;

	if (!c)
		return;
	c->decoded = 0;
	c->nr_irqs = 0;
	c->next_irq = UINT64_MAX;
	c->vendor->reset(c, false);
}

void pmu_model_cpuid(struct qemu_env *env, uint32_t leaf, uint32_t subleaf)
{
	uint32_t regs[4];

	if (!env->pmu)
		return;
	for (int i = 0; i < ARRAY_SIZE(regs); i++)
		regs[i] = env->regs[i];
	env->pmu->vendor->cpuid(env->pmu, leaf, subleaf, regs);
	for (int i = 0; i < ARRAY_SIZE(regs); i++)
		env->regs[i] = regs[i];
}

static bool claimed(struct qemu_env *env, enum pmu_access access, uintptr_t ra)
{
	if (access == PMU_FAULT)
		raise_exception_err_ra(env, EXCP0D_GPF, 0, ra);
	return access == PMU_DONE;
}

static bool read_edx_eax(struct qemu_env *env, uintptr_t ra,
			 enum pmu_access (*read)(struct pmu_cpu *, uint32_t, uint64_t *))
{
	uint64_t val;

	if (!claimed(env, read(env->pmu, env->regs[R_ECX], &val), ra))
		return false;
	env->regs[R_EAX] = (uint32_t)val;
	env->regs[R_EDX] = val >> 32;
	return true;
}

bool pmu_model_rdmsr(struct qemu_env *env, uintptr_t ra)
{
	return env->pmu && read_edx_eax(env, ra, env->pmu->vendor->rdmsr);
}

bool pmu_model_rdpmc(struct qemu_env *env, uintptr_t ra)
{
	return env->pmu && read_edx_eax(env, ra, env->pmu->vendor->rdpmc);
}

bool pmu_model_wrmsr(struct qemu_env *env, uint64_t val, uintptr_t ra)
{
	struct pmu_cpu *c = env->pmu;

	return c && claimed(env, c->vendor->wrmsr(c, env->regs[R_ECX], val), ra);
}

bool pmu_model_apic_read(struct qemu_env *env, int index, uint64_t *val)
{
	struct pmu_cpu *c = env->pmu;

	return c && c->vendor->apic_read && c->vendor->apic_read(c, index, val);
}

bool pmu_model_apic_write(struct qemu_env *env, int index, uint64_t val)
{
	struct pmu_cpu *c = env->pmu;

	return c && c->vendor->apic_write && c->vendor->apic_write(c, index, val);
}
