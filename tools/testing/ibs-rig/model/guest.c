// SPDX-License-Identifier: GPL-2.0
/*
 * The commands of model_abi.h. A page fault on the guest's buffer starts the
 * command again, so each changes the model only after its last access.
 */
#include "qemu/osdep.h"
#include "pmu.h"
#include "exec/cpu_ldst.h"
#include "system/cpu-timers.h"

struct call {
	struct pmu_cpu *c;
	uint64_t a, b, buf;
	uintptr_t ra;
};

/* Every structure of the interface is made of 64-bit words. */
static void put(struct call *call, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i += 8, call->buf += 8)
		cpu_stq_data_ra(call->c->env, call->buf, ldq_he_p(from + i), call->ra);
}

static void get(struct call *call, void *to, size_t size)
{
	for (size_t i = 0; i < size; i += 8)
		stq_he_p(to + i, cpu_ldq_data_ra(call->c->env, call->buf + i, call->ra));
}

static void add_words(void *sum, const void *more, size_t size)
{
	for (size_t i = 0; i < size; i += 8)
		stq_he_p(sum + i, ldq_he_p(sum + i) + ldq_he_p(more + i));
}

static void set_knob(uint64_t knob, uint64_t value)
{
	switch (knob) {
	case MODEL_KNOB_MEMORY_LEVEL:
		if (value < MODEL_LEVEL_L3 || value > MODEL_LEVEL_IO)
			return;
		break;
	case MODEL_KNOB_SEED:
		for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++)
			pmu_machine.cpus[i]->random = value * PMU_MAX_CPUS + i;
		break;
	case MODEL_KNOB_LOG:
		if (value)
			pmu_log_clear();
		break;
	case MODEL_KNOB_PROFILE:
		if (value)
			pmu_profile_clear();
		qatomic_add(&pmu_machine.busy, !!value - !!pmu_knob(knob));
		break;
	}
	if (knob < MODEL_KNOBS)
		pmu_machine.knobs[knob] = value;
}

void pmu_reset_knobs(void)
{
	static const uint64_t defaults[MODEL_KNOBS] = {
		[MODEL_KNOB_SKID_MIN] = 4,
		[MODEL_KNOB_SKID_MAX] = 64,
		[MODEL_KNOB_MEMORY_LEVEL] = MODEL_LEVEL_DRAM,
	};

	for (int knob = 0; knob < MODEL_KNOBS; knob++)
		set_knob(knob, defaults[knob]);
}

static uint64_t do_detect(struct call *call)
{
	return MODEL_SIGNATURE;
}

static uint64_t do_info(struct call *call)
{
	struct model_info info = call->c->info;

	info.cpus = pmu_machine.nr_cpus;
	info.icount = !!icount_enabled();
	put(call, &info, sizeof(info));
	return 0;
}

static uint64_t do_reset(struct call *call)
{
	pmu_reset_knobs();
	for (int slot = 0; slot < MODEL_WATCHES; slot++)
		pmu_watch(slot, 0, 0);
	for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++)
		pmu_machine.cpus[i]->fire.what = 0;
	return 0;
}

static uint64_t do_set(struct call *call)
{
	set_knob(call->a, call->b);
	return 0;
}

static uint64_t do_get(struct call *call)
{
	return call->a < MODEL_KNOBS ? pmu_knob(call->a) : 0;
}

static uint64_t do_counters(struct call *call)
{
	int cpu = (int)call->a == MODEL_THIS_CPU ? call->c->index : call->a;
	struct model_counters sum = {};

	pmu_machine.counters_read = true;
	for (int i = 0; i < pmu_machine.nr_cpus; i++) {
		struct pmu_cpu *c = pmu_machine.cpus[i];

		if (cpu != MODEL_ALL_CPUS && cpu != i)
			continue;
		add_words(&sum, &c->counters, sizeof(sum));
		sum.kernel_insns += c->now;
		sum.nmis_in_flight += c->nr_irqs;
	}
	sum.kernel_insns -= sum.user_insns;
	put(call, &sum, sizeof(sum));
	return 0;
}

static uint64_t do_watch(struct call *call)
{
	uint64_t range[2];

	get(call, range, sizeof(range));
	if (call->a < MODEL_WATCHES)
		pmu_watch(call->a, range[0], range[1]);
	return 0;
}

static uint64_t do_totals(struct call *call)
{
	struct model_totals sum = {};

	for (unsigned int i = 0; i < pmu_machine.nr_cpus && call->a < MODEL_WATCHES; i++)
		add_words(&sum, &pmu_machine.cpus[i]->totals[call->a], sizeof(sum));
	put(call, &sum, sizeof(sum));
	return 0;
}

static uint64_t do_log_count(struct call *call)
{
	uint64_t count;

	pmu_log(&count);
	return count;
}

/* Fault the pages in first; copying up to each fault would be quadratic. */
static void prefault(struct call *call, uint64_t size)
{
	for (uint64_t i = 0; i < size; i += TARGET_PAGE_SIZE)
		cpu_stb_data_ra(call->c->env, call->buf + i, 0, call->ra);
}

static uint64_t do_log_read(struct call *call)
{
	uint64_t count;
	const struct model_sample *log = pmu_log(&count);

	count = MIN(count, MODEL_LOG_ENTRIES);
	if (call->a >= count)
		return 0;
	count = MIN(count - call->a, call->b);
	prefault(call, count * sizeof(*log));
	put(call, log + call->a, count * sizeof(*log));
	return count;
}

static uint64_t do_profile_read(struct call *call)
{
	uint64_t slots, count = 0;
	const struct model_profile_entry *profile = pmu_profile(&slots);

	for (uint64_t i = 0; i < slots && count < call->b; i++) {
		if (profile[i].count) {
			put(call, &profile[i], sizeof(*profile));
			count++;
		}
	}
	return count;
}

static uint64_t do_fire(struct call *call)
{
	struct model_fire fire;

	get(call, &fire, sizeof(fire));
	call->c->fire = fire;
	call->c->fire_result = (struct model_fire_result){};
	return 0;
}

static uint64_t do_fire_result(struct call *call)
{
	put(call, &call->c->fire_result, sizeof(call->c->fire_result));
	call->c->fire.what = 0;
	return 0;
}

static uint64_t do_nmi(struct call *call)
{
	pmu_send_irq(call->c, call->b, pmu_raise_nmi);
	return 0;
}

static uint64_t do_rdmsr(struct call *call)
{
	uint64_t val;

	prefault(call, sizeof(val));
	if (call->c->vendor->rdmsr(call->c, call->a, &val) != PMU_DONE)
		return false;
	put(call, &val, sizeof(val));
	return true;
}

static uint64_t do_wrmsr(struct call *call)
{
	return call->c->vendor->wrmsr(call->c, call->a, call->b) == PMU_DONE;
}

static uint64_t (*const commands[])(struct call *call) = {
	[MODEL_CMD_DETECT]		= do_detect,
	[MODEL_CMD_INFO]		= do_info,
	[MODEL_CMD_RESET]		= do_reset,
	[MODEL_CMD_SET]			= do_set,
	[MODEL_CMD_GET]			= do_get,
	[MODEL_CMD_COUNTERS]		= do_counters,
	[MODEL_CMD_WATCH]		= do_watch,
	[MODEL_CMD_TOTALS]		= do_totals,
	[MODEL_CMD_LOG_COUNT]		= do_log_count,
	[MODEL_CMD_LOG_READ]		= do_log_read,
	[MODEL_CMD_PROFILE_READ]	= do_profile_read,
	[MODEL_CMD_FIRE]		= do_fire,
	[MODEL_CMD_FIRE_RESULT]		= do_fire_result,
	[MODEL_CMD_NMI]			= do_nmi,
	[MODEL_CMD_RDMSR]		= do_rdmsr,
	[MODEL_CMD_WRMSR]		= do_wrmsr,
};

bool pmu_model_guest_call(struct qemu_env *env, uintptr_t ra)
{
	struct call call = {
		.c = env->pmu,
		.a = env->regs[R_EBX],
		.b = env->regs[R_EDX],
		.buf = env->regs[R_ESI],
		.ra = ra,
	};
	uint32_t command = env->regs[R_ECX];

	if (!call.c || (uint32_t)env->regs[R_EAX] != MODEL_LEAF || command >= ARRAY_SIZE(commands))
		return false;
	pmu_start_tracing(call.c);
	env->regs[R_EAX] = commands[command](&call);
	return true;
}
