// SPDX-License-Identifier: GPL-2.0
/*
 * PEBS records and the debug store that they go to.
 *
 * A record describes the very instruction that overflowed its counters, where
 * older silicon takes the next event. So a fixed period picks the same
 * instructions on any kernel, and tests can tell which they must be.
 */
#include "qemu/osdep.h"
#include "intel.h"

/* Offsets in the DS area. Fixed counters' reload values follow eight others. */
#define DS_INDEX		0x28
#define DS_RELOAD		0x40
#define DS_FIXED_RELOAD		8

#define GROUP_MEMORY		BIT(0)
#define GROUP_REGS		BIT(1)
#define GROUP_XMM		BIT(2)

#define XMM_REGS		16

/* From DS_INDEX on. */
struct buffer {
	uint64_t index, maximum, threshold;
};

struct record {
	/* The basic, memory, register and XMM groups. */
	uint64_t words[4 + 4 + 2 + CPU_NB_REGS64 + 2 * XMM_REGS];
	unsigned int nr;
};

/* Microcode's accesses: linear addresses, whatever the CPL, and never a fault. */
static bool store_access(struct pmu_cpu *c, uint64_t addr, void *buf, size_t size, bool write)
{
	return !cpu_memory_rw_debug(env_cpu(c->env), addr, buf, size, write);
}

static uint64_t read_tsc(struct pmu_cpu *c)
{
	struct qemu_vcpu *cs = env_cpu(c->env);
	bool can_do_io = cs->neg.can_do_io;
	uint64_t tsc;

	/* In mid-block, -icount can only tell the time at the block's end. */
	cs->neg.can_do_io = true;
	tsc = cpu_get_tsc(c->env) + c->env->tsc_offset;
	cs->neg.can_do_io = can_do_io;
	return tsc;
}

static void put(struct record *r, uint64_t word)
{
	r->words[r->nr++] = word;
}

/* QEMU keeps the arithmetic flags to itself until a block ends; they read as 0. */
static void put_regs(struct record *r, struct qemu_env *env, const struct pmu_event *insn,
		     bool adaptive)
{
	static const int fixed_order[] = { R_EAX, R_EBX, R_ECX, R_EDX, R_ESI, R_EDI, R_EBP, R_ESP };

	put(r, env->eflags);
	put(r, insn->target);
	for (int i = 0; i < CPU_NB_REGS64; i++)
		put(r, env->regs[!adaptive && i < ARRAY_SIZE(fixed_order) ? fixed_order[i] : i]);
}

static void put_memory(struct record *r, const struct pmu_event *insn)
{
	static const uint8_t sources[] = {
		[MODEL_LEVEL_L1]		= 0x1,
		[MODEL_LEVEL_L2]		= 0x3,
		[MODEL_LEVEL_L3]		= 0x4,
		[MODEL_LEVEL_PEER]		= 0x6,
		[MODEL_LEVEL_REMOTE_PEER]	= 0x8,
		[MODEL_LEVEL_DRAM]		= 0xc,
		[MODEL_LEVEL_REMOTE_DRAM ... MODEL_LEVEL_CXL] = 0xd,
		[MODEL_LEVEL_IO]		= 0xf,
	};
	bool access = insn->flags & PMU_MEM_OP;

	put(r, access ? insn->addr : 0);
	put(r, sources[insn->level]);
	put(r, access ? insn->latency : 0);
}

static void build_fixed(struct record *r, struct pmu_cpu *c, const struct pmu_event *insn,
			uint64_t owners)
{
	struct intel_cpu *intel = intel_of(c);

	put_regs(r, c->env, insn, false);
	if (intel->generation->pebs_format < 3) {
		/* A copy of GLOBAL_STATUS, which can lose a race with its clearing. */
		put(r, pmu_chance(c, MODEL_KNOB_ERRATUM_RATE) ? 0 : intel->global_status);
		put_memory(r, insn);
		return;
	}
	put(r, owners);
	put_memory(r, insn);
	put(r, insn->rip);
	/* No transaction. */
	put(r, 0);
	put(r, read_tsc(c));
}

static void build_adaptive(struct record *r, struct pmu_cpu *c, const struct pmu_event *insn,
			   uint64_t owners)
{
	struct intel_cpu *intel = intel_of(c);
	uint64_t groups = 0;

	for (uint64_t todo = owners; todo; todo &= todo - 1)
		if (intel->select[ctz64(todo)] & INTEL_SELECT_ADAPTIVE)
			groups = intel->pebs_groups & (GROUP_MEMORY | GROUP_REGS | GROUP_XMM);

	put(r, groups);
	put(r, insn->rip);
	put(r, owners);
	put(r, read_tsc(c));
	if (groups & GROUP_MEMORY) {
		put_memory(r, insn);
		put(r, 0);
	}
	if (groups & GROUP_REGS)
		put_regs(r, c->env, insn, true);
	for (int i = 0; i < 2 * XMM_REGS && groups & GROUP_XMM; i++)
		put(r, c->env->xmm_regs[i / 2].ZMM_Q(i % 2));
	r->words[0] |= r->nr * sizeof(*r->words) << 48;
}

static void reload(struct pmu_cpu *c, int counter)
{
	int nth = counter < INTEL_FIXED ? counter : DS_FIXED_RELOAD + counter - INTEL_FIXED;
	struct intel_cpu *intel = intel_of(c);
	uint64_t value;

	if (store_access(c, intel->ds_area + DS_RELOAD + 8 * nth, &value, sizeof(value), false))
		intel->count[counter] = value & INTEL_COUNT_BITS;
	intel->global_status &= ~BIT_ULL(counter);
}

bool intel_pebs_assist(struct pmu_cpu *c, const struct pmu_event *insn, uint64_t owners)
{
	struct intel_cpu *intel = intel_of(c);
	struct record r = {};
	struct buffer buffer;
	size_t size;

	if (intel->generation->pebs_format < INTEL_PEBS_ADAPTIVE)
		build_fixed(&r, c, insn, owners);
	else
		build_adaptive(&r, c, insn, owners);
	size = r.nr * sizeof(*r.words);

	/* With no room for the record, the counters are not reloaded either. */
	if (!store_access(c, intel->ds_area + DS_INDEX, &buffer, sizeof(buffer), false) ||
	    buffer.index + size > buffer.maximum ||
	    !store_access(c, buffer.index, r.words, size, true))
		return false;

	buffer.index += size;
	store_access(c, intel->ds_area + DS_INDEX, &buffer.index, sizeof(buffer.index), true);
	for (; owners; owners &= owners - 1)
		reload(c, ctz64(owners));
	return buffer.index >= buffer.threshold;
}
