// SPDX-License-Identifier: GPL-2.0
/* The core counters, with PerfMonV2's global registers, and the northbridge's. */
#include "qemu/osdep.h"
#include "amd.h"

#define MSR_LEGACY_CONTROL	0xc0010000
#define MSR_LEGACY_COUNT	0xc0010004
#define LEGACY_COUNTERS		4
/* In these two blocks control and count alternate. */
#define MSR_CORE		0xc0010200
#define MSR_NB			0xc0010240
#define MSR_GLOBAL_STATUS	0xc0000300
#define MSR_GLOBAL_CONTROL	0xc0000301
#define MSR_GLOBAL_CLEAR	0xc0000302

#define CONTROL_USER		BIT_ULL(16)
#define CONTROL_KERNEL		BIT_ULL(17)
#define CONTROL_INTERRUPT	BIT_ULL(20)
#define CONTROL_ENABLE		BIT_ULL(22)
#define CONTROL_GUEST		BIT_ULL(40)
#define CONTROL_HOST		BIT_ULL(41)
#define COUNT_BITS		MAKE_64BIT_MASK(0, 48)

static struct node {
	struct amd_counter counters[AMD_NB_COUNTERS];
	bool counting;
} nodes[PMU_MAX_CPUS];

static struct node *node_of(struct pmu_cpu *c)
{
	return &nodes[c->node % ARRAY_SIZE(nodes)];
}

/* Unit masks are ignored, and events that are not here never happen. */
static unsigned int occurrences(uint64_t control, const struct pmu_event *insn)
{
	switch (extract64(control, 32, 4) << 8 | (uint8_t)control) {
	case 0x076:
		return insn->cycles;
	case 0x0c0:
	case 0x0c1:
		return 1;
	case 0x0c2:
		return !!(insn->flags & MODEL_BRANCH);
	case 0x0c3:
		return !!(insn->flags & MODEL_MISPREDICTED);
	case 0x0c4:
		return !!(insn->flags & MODEL_TAKEN);
	case 0x0c8:
		return !!(insn->flags & MODEL_RETURN);
	case 0x029:
	case 0x040:
		return !!(insn->flags & PMU_MEM_OP);
	case 0x041:
	case 0x060:
	case 0x07d:
		return insn->level > MODEL_LEVEL_L1;
	case 0x064:
	case 0x07e:
	case 0x4e0:
		return insn->level > MODEL_LEVEL_L2;
	case 0x0e0:
	case 0x4e1:
		return insn->level > MODEL_LEVEL_L3;
	}
	return 0;
}

static void overflow_arrives(struct pmu_cpu *c)
{
	pmu_raise_lvt(c, *pmu_lvtpc(c));
}

void amd_count_core(struct pmu_cpu *c, const struct pmu_event *insn)
{
	uint64_t privilege = insn->cpl ? CONTROL_USER : CONTROL_KERNEL;
	uint64_t other_mode = insn->flags & MODEL_GUEST ? CONTROL_HOST : CONTROL_GUEST;
	struct amd_cpu *amd = amd_of(c);

	for (unsigned int todo = amd->counting; todo; todo &= todo - 1) {
		struct amd_counter *counter = &amd->counters[ctz32(todo)];

		if (!(counter->control & privilege) ||
		    (counter->control & (CONTROL_HOST | CONTROL_GUEST)) == other_mode)
			continue;
		counter->count += occurrences(counter->control, insn);
		if (counter->count <= COUNT_BITS)
			continue;
		counter->count &= COUNT_BITS;
		amd->global_status |= todo & -todo;
		if (counter->control & CONTROL_INTERRUPT)
			pmu_send_irq(c, pmu_skid(c), overflow_arrives);
	}
}

/* The northbridge sees only the data accesses that miss L2. */
void amd_count_nb(struct pmu_cpu *c, const struct pmu_event *insn)
{
	struct node *node = node_of(c);

	for (int i = 0; i < AMD_NB_COUNTERS && node->counting; i++) {
		struct amd_counter *counter = &node->counters[i];

		if (counter->control & CONTROL_ENABLE)
			qatomic_add(&counter->count, occurrences(counter->control, insn));
	}
}

static unsigned int enabled(const struct amd_counter *counters, int nr)
{
	unsigned int mask = 0;

	for (int i = 0; i < nr; i++)
		mask |= bits_if(counters[i].control & CONTROL_ENABLE, BIT(i));
	return mask;
}

static void update(struct pmu_cpu *c)
{
	struct node *node = node_of(c);
	struct amd_cpu *amd = amd_of(c);
	bool nb = enabled(node->counters, AMD_NB_COUNTERS);

	amd->counting = enabled(amd->counters, AMD_CORE_COUNTERS) & amd->global_control;
	amd_update_busy(c);
	qatomic_add(&pmu_machine.busy, nb - qatomic_xchg(&node->counting, nb));
	if (nb)
		pmu_start_tracing(c);
}

void amd_counters_reset(struct pmu_cpu *c)
{
	struct amd_cpu *amd = amd_of(c);

	memset(amd->counters, 0, sizeof(amd->counters));
	memset(node_of(c)->counters, 0, sizeof(node_of(c)->counters));
	/* So that software which knows nothing of PerfMonV2 can count. */
	amd->global_control = BIT(AMD_CORE_COUNTERS) - 1;
	amd->global_status = 0;
	update(c);
}

struct reg {
	uint64_t *value, bits;
	bool present;
};

static struct reg half(struct amd_counter *counter, bool count, bool present)
{
	if (count)
		return (struct reg){ &counter->count, COUNT_BITS, present };
	return (struct reg){ &counter->control, UINT64_MAX, present };
}

static struct reg find(struct pmu_cpu *c, uint32_t msr)
{
	bool v2 = has_trait(c, MODEL_PERFMON_V2);
	struct amd_cpu *amd = amd_of(c);

	switch (msr) {
	case MSR_LEGACY_CONTROL ... MSR_LEGACY_COUNT + LEGACY_COUNTERS - 1:
		return half(&amd->counters[msr % LEGACY_COUNTERS], msr >= MSR_LEGACY_COUNT, true);
	case MSR_CORE ... MSR_CORE + 2 * AMD_CORE_COUNTERS - 1:
		return half(&amd->counters[(msr - MSR_CORE) / 2], msr & 1,
			    c->info.core_counters == AMD_CORE_COUNTERS);
	case MSR_NB ... MSR_NB + 2 * AMD_NB_COUNTERS - 1:
		return half(&node_of(c)->counters[(msr - MSR_NB) / 2], msr & 1,
			    has_trait(c, MODEL_NB_COUNTERS));
	case MSR_GLOBAL_CONTROL:
		return (struct reg){ &amd->global_control, BIT(AMD_CORE_COUNTERS) - 1, v2 };
	case MSR_GLOBAL_STATUS:
	case MSR_GLOBAL_CLEAR:
		return (struct reg){ &amd->global_status, UINT64_MAX, v2 };
	}
	return (struct reg){};
}

enum pmu_access amd_counters_rdmsr(struct pmu_cpu *c, uint32_t msr, uint64_t *val)
{
	struct reg reg = find(c, msr);

	if (!reg.present)
		return reg.value ? PMU_FAULT : PMU_UNCLAIMED;
	*val = *reg.value & reg.bits;
	return PMU_DONE;
}

enum pmu_access amd_counters_wrmsr(struct pmu_cpu *c, uint32_t msr, uint64_t val)
{
	struct reg reg = find(c, msr);

	if (!reg.present || msr == MSR_GLOBAL_STATUS)
		return reg.value ? PMU_FAULT : PMU_UNCLAIMED;
	*reg.value = msr == MSR_GLOBAL_CLEAR ? *reg.value & ~val : val & reg.bits;
	update(c);
	return PMU_DONE;
}

/* 0-5 are the core's and 6-9 the northbridge's. */
enum pmu_access amd_counters_rdpmc(struct pmu_cpu *c, uint32_t index, uint64_t *val)
{
	if (index < c->info.core_counters) {
		*val = amd_of(c)->counters[index].count;
		return PMU_DONE;
	}
	index -= AMD_CORE_COUNTERS;
	return index < AMD_NB_COUNTERS ? amd_counters_rdmsr(c, MSR_NB + 2 * index + 1, val) :
					 PMU_FAULT;
}
