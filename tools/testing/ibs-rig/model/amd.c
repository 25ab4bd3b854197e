// SPDX-License-Identifier: GPL-2.0
/* AMD's generations, as CPUID shows them, and the way into their PMU. */
#include "qemu/osdep.h"
#include "amd.h"
#include "qemu/module.h"

#define OLD_NB		(MODEL_NB_COUNTERS | MODEL_RICH_OP_DATA)
#define FAM10H		(MODEL_ERRATUM_420 | MODEL_PCI_LVT | MODEL_LVT0_TAKEN)
#define FAM15H		(MODEL_NB_COUNTERS | MODEL_ERRATUM_718)
#define ZEN		(OLD_NB | MODEL_FETCH_L2_MISS)
#define ZEN1		(ZEN | MODEL_FETCH_REARM)
#define ZEN3		(ZEN | MODEL_ERRATUM_1197 | MODEL_ERRATUM_1238 | \
			 MODEL_ERRATUM_1293 | MODEL_ERRATUM_1347)
#define ZEN4		(ZEN | MODEL_PERFMON_V2)

static const struct amd_generation {
	const char *name;
	uint8_t family, model, stepping, core_counters;
	/* CPUID 8000_001B EAX, or 0 if there is no such leaf. */
	uint32_t leaf;
	uint32_t traits;
	/* CPUID 8000_0001 ECX[10] is clear, whatever that leaf says. */
	bool off;
} generations[] = {
	{ "fam10h-b",	0x10, 0x02, 3, 4, 0,	FAM10H },
	{ "fam10h",	0x10, 0x04, 2, 4, 0x1f,	FAM10H },
	{ "fam12h",	0x12, 0x01, 0, 4, 0xff,	MODEL_ONE_NODE },
	{ "fam14h",	0x14, 0x01, 0, 4, 0xff,	MODEL_ONE_NODE | MODEL_NO_1G_BITS },
	{ "fam15h",	0x15, 0x01, 2, 6, 0xff,	FAM15H | MODEL_ERRATUM_717 },
	{ "fam15h-10",	0x15, 0x10, 1, 6, 0xff,	FAM15H | MODEL_ERRATUM_719 },
	{ "fam15h-30",	0x15, 0x30, 1, 6, 0x1ff, OLD_NB },
	{ "fam15h-60",	0x15, 0x60, 1, 6, 0x7ff, OLD_NB | MODEL_FETCH_L2_MISS },
	{ "fam16h",	0x16, 0x00, 1, 4, 0xff,	OLD_NB | MODEL_ONE_NODE | MODEL_FETCH_REARM },
	{ "zen1",	0x17, 0x01, 1, 6, 0x3ff, ZEN1 },
	{ "hygon",	0x18, 0x00, 2, 6, 0x3ff, ZEN1 },
	{ "zen2",	0x17, 0x31, 0, 6, 0x3ff, ZEN1 | MODEL_ERRATUM_1215 },
	{ "zen3",	0x19, 0x01, 1, 6, 0x3ff, ZEN3 },
	{ "zen3-50",	0x19, 0x50, 0, 6, 0x3ff, ZEN },
	{ "zen3plus",	0x19, 0x44, 1, 6, 0x3fd, ZEN },
	{ "zen4",	0x19, 0x11, 1, 6, 0xbff, ZEN4 },
	{ "zen5",	0x1a, 0x02, 1, 6, 0x81bff, ZEN4 | MODEL_ERRATUM_1606 },
	{ "zen6",	0x1a, 0x50, 0, 6, 0xffbff, ZEN4 },

	/* No IBS, and firmware that gets in its way. */
	{ "noibs",	0x19, 0x01, 1, 6, 0,	MODEL_NB_COUNTERS, true },
	{ "zen1-off",	0x17, 0x01, 1, 6, 0x3ff, MODEL_NB_COUNTERS, true },
	{ "fam10h-nopci", 0x10, 0x04, 2, 4, 0x1f, MODEL_ERRATUM_420 },
	{ "fam15h-lvt-taken", 0x15, 0x01, 2, 6, 0xff, FAM15H | MODEL_LVT0_TAKEN },
	{ "zen3-lvt-invalid", 0x19, 0x01, 1, 6, 0x3ff, ZEN3 | MODEL_LVT_INVALID },
};

static void adopt(struct pmu_cpu *c, const struct amd_generation *g)
{
	struct qemu_env *env = c->env;

	c->priv = g_new0(struct amd_cpu, 1);
	amd_of(c)->generation = g;
	c->info = (struct model_info){
		.family = g->family,
		.model = g->model,
		.stepping = g->stepping,
		.caps = g->off ? 0 : g->leaf ?: 0x7,
		.traits = g->traits,
		.core_counters = g->core_counters,
	};

	env->cpuid_version = (g->family - 0xf) << 20 | g->model >> 4 << 16 | 0xf << 8 |
			     (g->model & 0xf) << 4 | g->stepping;
	if (g->traits & MODEL_PERFMON_V2)
		env->cpuid_xlevel = 0x80000022;
	else if (g->traits & MODEL_NB_COUNTERS)
		env->cpuid_xlevel = MAX(env->cpuid_xlevel, 0x8000001e);
	else
		env->cpuid_xlevel = g->leaf ? 0x8000001b : 0x8000001a;
	amd_lvt_init(c);
}

static bool amd_init(struct pmu_cpu *c, const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(generations); i++) {
		if (!strcmp(name, generations[i].name)) {
			adopt(c, &generations[i]);
			return true;
		}
	}
	return false;
}

/* INIT, as in CPU hotplug and kexec, leaves the MSRs as they were. */
static void amd_reset(struct pmu_cpu *c, bool power)
{
	amd_lvt_reset(c, power);
	if (power) {
		amd_counters_reset(c);
		ibs_reset(c);
	}
}

static void amd_cpuid(struct pmu_cpu *c, uint32_t leaf, uint32_t subleaf, uint32_t *regs)
{
	bool nb = has_trait(c, MODEL_NB_COUNTERS);

	if (leaf > c->env->cpuid_xlevel)
		return;

	switch (leaf) {
	case 0x80000001:
		regs[R_ECX] |= CPUID_EXT3_EXTAPIC | bits_if(c->info.caps, CPUID_EXT3_IBS) |
			       bits_if(c->info.core_counters > 4, CPUID_EXT3_PERFCORE) |
			       bits_if(nb, CPUID_EXT3_PERFNB | CPUID_EXT3_TOPOEXT);
		break;
	case 0x8000001b:
		regs[R_EAX] = amd_of(c)->generation->leaf;
		break;
	case 0x8000001e:
		regs[R_ECX] = c->node;
		break;
	case 0x80000022:
		regs[R_EAX] = has_trait(c, MODEL_PERFMON_V2);
		regs[R_EBX] = AMD_NB_COUNTERS << 10 | AMD_CORE_COUNTERS;
		break;
	}
}

static enum pmu_access amd_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val)
{
	if (msr - MODEL_MSR_BASE < MODEL_MSRS)
		return ibs_rdmsr(c, msr, val);
	return amd_counters_rdmsr(c, msr, val);
}

static enum pmu_access amd_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val)
{
	if (msr - MODEL_MSR_BASE < MODEL_MSRS)
		return ibs_wrmsr(c, msr, val);
	return amd_counters_wrmsr(c, msr, val);
}

void amd_update_busy(struct pmu_cpu *c)
{
	struct amd_cpu *amd = amd_of(c);

	pmu_set_busy(c, amd->counting || amd->samplers[MODEL_FETCH].counting ||
		     amd->samplers[MODEL_OP].counting || amd->samplers[MODEL_OP].in_flight);
}

static void amd_retire(struct pmu_cpu *c, struct pmu_event *insn)
{
	struct amd_cpu *amd = amd_of(c);

	ibs_retire(c, &amd->samplers[MODEL_OP], insn);
	if (amd->counting)
		amd_count_core(c, insn);
	if (insn->level > MODEL_LEVEL_L2)
		amd_count_nb(c, insn);
}

static void amd_fetch(struct pmu_cpu *c, struct pmu_event *fetch)
{
	struct ibs_sampler *s = &amd_of(c)->samplers[MODEL_FETCH];

	if (s->counting)
		ibs_count(c, s, fetch, 1);
}

static const struct pmu_vendor amd_vendor = {
	.init		= amd_init,
	.reset		= amd_reset,
	.cpuid		= amd_cpuid,
	.rdmsr		= amd_rdmsr,
	.wrmsr		= amd_wrmsr,
	.rdpmc		= amd_counters_rdpmc,
	.retire		= amd_retire,
	.fetch		= amd_fetch,
	.halt		= ibs_halt,
	.fire		= ibs_fire,
	.apic_read	= amd_apic_read,
	.apic_write	= amd_apic_write,
};

static void amd_register(void)
{
	pmu_register_vendor(&amd_vendor);
}

type_init(amd_register);
