// SPDX-License-Identifier: GPL-2.0
/* Intel's generations, their counters and the PMI. There is no LBR or BTS. */
#include "qemu/osdep.h"
#include "intel.h"
#include "hw/i386/apic_internal.h"
#include "qemu/module.h"

#define MSR_COUNT		0x0c1
#define MSR_SELECT		0x186
#define MSR_FIXED_COUNT		0x309
#define MSR_CAPABILITIES	0x345
#define MSR_FIXED_CONTROL	0x38d
#define MSR_GLOBAL_STATUS	0x38e
#define MSR_GLOBAL_CONTROL	0x38f
#define MSR_GLOBAL_CLEAR	0x390
#define MSR_PEBS_ENABLE		0x3f1
#define MSR_PEBS_GROUPS		0x3f2
#define MSR_LATENCY_THRESHOLD	0x3f6
#define MSR_WIDE_COUNT		0x4c1
#define MSR_DS_AREA		0x600

#define MISC_HAS_PERFMON	BIT(7)
#define MISC_NO_BTS		BIT(11)

/* A record is written after its instruction, and has the registers. */
#define CAP_PEBS		(BIT(6) | BIT(7))
#define CAP_WIDE_WRITES		BIT(13)
#define CAP_BASELINE		BIT(14)

#define SELECT_USER		BIT_ULL(16)
#define SELECT_KERNEL		BIT_ULL(17)
#define SELECT_INTERRUPT	BIT_ULL(20)
#define SELECT_ENABLE		BIT_ULL(22)
#define SELECT_INVERT		BIT_ULL(23)

#define RDPMC_FIXED		BIT(30)

static const struct intel_generation generations[] = {
	{ "nehalem", 3, 4, 1, CAP_PEBS },
	{ "skylake", 4, 4, 3, CAP_PEBS | CAP_WIDE_WRITES },
	{ "icelake", 5, 8, 4, CAP_PEBS | CAP_WIDE_WRITES | CAP_BASELINE },
};

static bool intel_init(struct pmu_cpu *c, const char *name)
{
	uint32_t version = c->env->cpuid_version;

	for (int i = 0; i < ARRAY_SIZE(generations); i++) {
		if (strcmp(name, generations[i].name))
			continue;
		c->priv = g_new0(struct intel_cpu, 1);
		intel_of(c)->generation = &generations[i];
		c->info.family = extract32(version, 8, 4);
		c->info.model = extract32(version, 16, 4) << 4 | extract32(version, 4, 4);
		c->info.stepping = extract32(version, 0, 4);
		c->info.core_counters = generations[i].counters;
		return true;
	}
	return false;
}

static void intel_reset(struct pmu_cpu *c, bool power)
{
	struct intel_cpu *intel = intel_of(c);

	if (power) {
		*intel = (struct intel_cpu){ .generation = intel->generation };
		pmu_set_busy(c, false);
	}
}

static void intel_cpuid(struct pmu_cpu *c, uint32_t leaf, uint32_t subleaf, uint32_t *regs)
{
	const struct intel_generation *g = intel_of(c)->generation;

	if (leaf == 1) {
		regs[R_ECX] |= CPUID_EXT_DTES64 | CPUID_EXT_PDCM;
		regs[R_EDX] |= CPUID_DTS;
	} else if (leaf == 0xa) {
		/* Seven architectural events, and counters of 48 bits. */
		regs[R_EAX] = 7 << 24 | 48 << 16 | g->counters << 8 | g->version;
		regs[R_EBX] = 0;
		regs[R_ECX] = g->version >= 5 ? BIT(INTEL_FIXED_COUNTERS) - 1 : 0;
		regs[R_EDX] = 48 << 5 | INTEL_FIXED_COUNTERS;
	}
}

/* Events that are not here never happen. */
static unsigned int occurrences(struct intel_cpu *intel, uint64_t select,
				const struct pmu_event *insn)
{
	/* "Cycles in which fewer than 16 retire" is how Linux makes cycles precise. */
	if (select & SELECT_INVERT)
		return extract64(select, 24, 8) == 16 ? insn->cycles : 0;

	switch ((uint16_t)select) {
	case 0x003c:
		return insn->cycles;
	/* Instructions, and reference cycles, which pass as the TSC does. */
	case 0x00c0:
	case 0x01c0:
	case 0x013c:
		return 1;
	case 0x00c4:
		return !!(insn->flags & MODEL_BRANCH);
	case 0x00c5:
		return !!(insn->flags & MODEL_MISPREDICTED);
	case 0x4f2e:
		return insn->level > MODEL_LEVEL_L2;
	case 0x412e:
		return insn->level > MODEL_LEVEL_L3;
	/* Loads above the latency threshold, on Nehalem and later. */
	case 0x100b:
	case 0x01cd:
		return insn->flags & MODEL_LOAD && insn->latency > intel->latency_threshold;
	}
	return 0;
}

/* Delivery masks the LVT entry. A PMI that finds it masked waits. */
static void pmi_arrives(struct pmu_cpu *c)
{
	if (!intel_of(c)->interrupting)
		return;
	if (pmu_raise_lvt(c, *pmu_lvtpc(c)))
		*pmu_lvtpc(c) |= APIC_LVT_MASKED;
	else
		pmu_send_irq(c, 1 + pmu_skid(c), pmi_arrives);
}

/* One PMI stands for everything that happens until it is acknowledged. */
static void interrupt(struct pmu_cpu *c, uint64_t status)
{
	struct intel_cpu *intel = intel_of(c);

	if (!intel->interrupting)
		pmu_send_irq(c, pmu_skid(c), pmi_arrives);
	intel->interrupting |= status;
	intel->global_status |= status;
}

static void intel_retire(struct pmu_cpu *c, struct pmu_event *insn)
{
	uint64_t privilege = insn->cpl ? SELECT_USER : SELECT_KERNEL;
	struct intel_cpu *intel = intel_of(c);
	uint64_t precise = 0;

	for (uint64_t todo = intel->counting; todo; todo &= todo - 1) {
		int i = ctz64(todo);

		if (!(intel->select[i] & privilege))
			continue;
		intel->count[i] += occurrences(intel, intel->select[i], insn);
		if (intel->count[i] <= INTEL_COUNT_BITS)
			continue;
		intel->count[i] &= INTEL_COUNT_BITS;
		intel->global_status |= BIT_ULL(i);
		if (intel->select[i] & SELECT_INTERRUPT)
			interrupt(c, BIT_ULL(i));
		/* In the older formats, the upper bits turn load latency on. */
		if (i < INTEL_FIXED || intel->generation->pebs_format >= INTEL_PEBS_ADAPTIVE)
			precise |= intel->pebs_enable & BIT_ULL(i);
	}
	if (precise && intel_pebs_assist(c, insn, precise))
		interrupt(c, INTEL_STATUS_BUFFER);
}

static uint64_t fixed_select(uint64_t control, int i)
{
	static const uint16_t events[INTEL_FIXED_COUNTERS] = { 0x00c0, 0x003c, 0x013c };

	control >>= 4 * i;
	return events[i] | SELECT_ENABLE |
	       (control & BIT(0) ? SELECT_KERNEL : 0) |
	       (control & BIT(1) ? SELECT_USER : 0) |
	       (control & BIT(3) ? SELECT_INTERRUPT : 0) |
	       (control & BIT_ULL(32) ? INTEL_SELECT_ADAPTIVE : 0);
}

static void update(struct pmu_cpu *c)
{
	struct intel_cpu *intel = intel_of(c);

	for (int i = 0; i < INTEL_FIXED_COUNTERS; i++)
		intel->select[INTEL_FIXED + i] = fixed_select(intel->fixed_control, i);

	intel->counting = 0;
	for (int i = 0; i < INTEL_COUNTERS; i++)
		if (intel->select[i] & SELECT_ENABLE &&
		    intel->select[i] & (SELECT_USER | SELECT_KERNEL))
			intel->counting |= intel->global_control & BIT_ULL(i);
	intel->interrupting &= intel->global_status;
	pmu_set_busy(c, intel->counting);
}

static uint64_t *find_count(struct intel_cpu *intel, uint32_t msr)
{
	const struct intel_generation *g = intel->generation;

	if (msr - MSR_COUNT < g->counters)
		return &intel->count[msr - MSR_COUNT];
	if (msr - MSR_WIDE_COUNT < g->counters && g->capabilities & CAP_WIDE_WRITES)
		return &intel->count[msr - MSR_WIDE_COUNT];
	if (msr - MSR_FIXED_COUNT < INTEL_FIXED_COUNTERS)
		return &intel->count[INTEL_FIXED + msr - MSR_FIXED_COUNT];
	return NULL;
}

static uint64_t *find_control(struct intel_cpu *intel, uint32_t msr)
{
	if (msr - MSR_SELECT < intel->generation->counters)
		return &intel->select[msr - MSR_SELECT];

	switch (msr) {
	case MSR_FIXED_CONTROL:
		return &intel->fixed_control;
	case MSR_GLOBAL_CONTROL:
		return &intel->global_control;
	case MSR_PEBS_ENABLE:
		return &intel->pebs_enable;
	case MSR_PEBS_GROUPS:
		return &intel->pebs_groups;
	case MSR_LATENCY_THRESHOLD:
		return &intel->latency_threshold;
	case MSR_DS_AREA:
		return &intel->ds_area;
	}
	return NULL;
}

static enum pmu_access intel_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val)
{
	struct intel_cpu *intel = intel_of(c);
	uint64_t *reg = find_count(intel, msr) ?: find_control(intel, msr);

	if (reg)
		*val = *reg;
	else if (msr == MSR_GLOBAL_STATUS)
		*val = intel->global_status;
	else if (msr == MSR_CAPABILITIES)
		*val = intel->generation->capabilities | intel->generation->pebs_format << 8;
	else if (msr == MSR_IA32_MISC_ENABLE)
		*val = c->env->msr_ia32_misc_enable | MISC_HAS_PERFMON | MISC_NO_BTS;
	else
		return PMU_UNCLAIMED;
	return PMU_DONE;
}

static enum pmu_access intel_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val)
{
	struct intel_cpu *intel = intel_of(c);
	uint64_t *control = find_control(intel, msr);
	uint64_t *count = find_count(intel, msr);

	/* The oldest way to write a counter takes 32 bits and their sign. */
	if (count)
		*count = (msr < MSR_FIXED_COUNT ? (int32_t)val : val) & INTEL_COUNT_BITS;
	else if (control)
		*control = val;
	else if (msr == MSR_GLOBAL_CLEAR)
		intel->global_status &= ~val;
	else if (msr == MSR_GLOBAL_STATUS || msr == MSR_CAPABILITIES)
		return PMU_FAULT;
	else
		return PMU_UNCLAIMED;
	update(c);
	return PMU_DONE;
}

static enum pmu_access intel_rdpmc(struct pmu_cpu *c, uint32_t index, uint64_t *val)
{
	struct intel_cpu *intel = intel_of(c);

	if (index < intel->generation->counters)
		*val = intel->count[index];
	else if (index - RDPMC_FIXED < INTEL_FIXED_COUNTERS)
		*val = intel->count[INTEL_FIXED + index - RDPMC_FIXED];
	else
		return PMU_FAULT;
	return PMU_DONE;
}

static const struct pmu_vendor intel_vendor = {
	.init		= intel_init,
	.reset		= intel_reset,
	.cpuid		= intel_cpuid,
	.rdmsr		= intel_rdmsr,
	.wrmsr		= intel_wrmsr,
	.rdpmc		= intel_rdpmc,
	.retire		= intel_retire,
};

static void intel_register(void)
{
	pmu_register_vendor(&intel_vendor);
}

type_init(intel_register);
