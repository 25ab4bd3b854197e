/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The model's part of the translator, included by the x86 decoder. Each
 * instruction gets a helper call before it and an inline store of its data
 * address. The next instruction's call then retires it.
 */
#ifndef PMU_MODEL_GEN_H
#define PMU_MODEL_GEN_H

#include "model_abi.h"

#define PMU_JCC		(MODEL_BRANCH | MODEL_CONDITIONAL)
#define PMU_FAR		(MODEL_BRANCH | MODEL_FAR | MODEL_MICROCODE)
#define PMU_DESCRIPTOR	(MODEL_LOAD | MODEL_MICROCODE | R_PMU_INSN_DESCRIPTOR_MASK)

static const struct {
	void (*gen)(struct qemu_disas *s, struct qemu_insn *insn);
	uint32_t flags;
} pmu_kinds[] = {
	{ qemu_gen_jcc,	PMU_JCC },
	{ gen_JCXZ,	PMU_JCC },
	{ gen_LOOP,	PMU_JCC },
	{ gen_LOOPE,	PMU_JCC },
	{ gen_LOOPNE,	PMU_JCC },
	{ gen_JMP,	MODEL_BRANCH },
	{ gen_JMP_m,	MODEL_BRANCH | MODEL_INDIRECT },
	{ gen_CALL,	MODEL_BRANCH | MODEL_CALL },
	{ gen_CALL_m,	MODEL_BRANCH | MODEL_CALL | MODEL_INDIRECT },
	{ gen_RET,	MODEL_BRANCH | MODEL_RETURN },
	{ gen_JMPF_m,	PMU_FAR },
	{ gen_CALLF_m,	PMU_FAR },
	{ gen_RETF,	PMU_FAR },
	{ gen_IRET,	PMU_FAR },
	{ gen_SYSRET,	PMU_FAR },
	/* User code whose samples carry kernel addresses. */
	{ gen_SYSCALL,	PMU_FAR | PMU_DESCRIPTOR },
	{ gen_LSL,	PMU_DESCRIPTOR },
	{ gen_CPUID,	MODEL_MICROCODE },
	{ gen_RDMSR,	MODEL_MICROCODE },
	{ gen_WRMSR,	MODEL_MICROCODE },
	{ gen_MOVS,	MODEL_MICROCODE },
	{ gen_STOS,	MODEL_MICROCODE },
};

static uint32_t pmu_kind(struct qemu_insn *insn)
{
	for (int i = 0; i < ARRAY_SIZE(pmu_kinds); i++)
		if (pmu_kinds[i].gen == insn->e.gen)
			return pmu_kinds[i].flags;
	return 0;
}

static uint32_t pmu_direction(struct qemu_op *op)
{
	switch (op->opc) {
	case INDEX_op_qemu_ld_i32:
	case INDEX_op_qemu_ld_i64:
	case INDEX_op_qemu_ld_i128:
		return MODEL_LOAD;
	case INDEX_op_qemu_st8_i32:
	case INDEX_op_qemu_st_i32:
	case INDEX_op_qemu_st_i64:
	case INDEX_op_qemu_st_i128:
		return MODEL_STORE;
	default:
		return 0;
	}
}

static void pmu_gen_address(struct qemu_value *addr)
{
	tcg_gen_st_i64(addr, tcg_env, offsetof(struct qemu_env, pmu_addr));
}

/*
 * Look through the code just generated for its first access, which stands for
 * the instruction. A later store counts if it writes the same operand back.
 */
static uint64_t pmu_gen_access(struct qemu_disas *s, struct qemu_insn *insn)
{
	bool in_place = insn->op[0].has_ea && insn->e.gen != gen_POP;
	struct qemu_op *op = s->base.insn_start;
	uint64_t flags = 0, width = 0;

	while ((op = QTAILQ_NEXT(op, link))) {
		int addr = tcg_op_defs[op->opc].nb_oargs + tcg_op_defs[op->opc].nb_iargs - 1;
		uint32_t direction = pmu_direction(op);

		if (direction && !flags) {
			flags = direction;
			width = memop_size(get_memop(op->args[addr + 1]));
			tcg_ctx->emit_before_op = op;
			pmu_gen_address(temp_tcgv_i64(arg_temp(op->args[addr])));
			tcg_ctx->emit_before_op = NULL;
		} else if (direction == flags && s->vex_l && width == 16) {
			width = 32;
		} else if (direction == MODEL_STORE && in_place) {
			flags |= MODEL_STORE;
		}
	}
	/* MOVNTPS and its kin, MOVNTI, MOVNTDQ. */
	if (flags == MODEL_STORE && (insn->b == 0x2b || insn->b == 0xc3 || insn->b == 0xe7))
		flags |= MODEL_STREAMING;
	return FIELD_DP64(flags, PMU_INSN, WIDTH, width);
}

static uint64_t pmu_gen_memory(struct qemu_disas *s, struct qemu_insn *insn)
{
	uint64_t flags, width = 1;

	if (s->prefix & PREFIX_LOCK) {
		flags = MODEL_LOAD | MODEL_STORE | MODEL_LOCKED;
		width = memop_size(insn->op[0].ot);
	} else if (insn->e.gen == gen_NOP && (insn->b == 0x0d || insn->b == 0x18) &&
		   s->modrm >> 6 != 3) {
		flags = MODEL_LOAD | MODEL_PREFETCH;
	} else {
		return pmu_gen_access(s, insn);
	}
	/* Neither shows as a load or store in the generated code. */
	pmu_gen_address(s->A0);
	return FIELD_DP64(flags, PMU_INSN, WIDTH, width);
}

/* Called once the instruction's own code is there. */
static void pmu_gen_insn(struct qemu_disas *s, struct qemu_insn *insn, int cc_op)
{
	uint64_t decoded;

	if (!qatomic_read(&pmu_model_tracing))
		return;

	decoded = pmu_kind(insn) | pmu_gen_memory(s, insn);
	decoded = FIELD_DP64(decoded, PMU_INSN, MMU, s->mem_index);
	decoded = FIELD_DP64(decoded, PMU_INSN, OFFSET, s->base.pc_next & ~TARGET_PAGE_MASK);
	decoded = FIELD_DP64(decoded, PMU_INSN, LENGTH, cur_insn_len(s));
	decoded = FIELD_DP64(decoded, PMU_INSN, CC_OP, cc_op);

	tcg_ctx->emit_before_op = QTAILQ_NEXT(s->base.insn_start, link);
	gen_helper_pmu_insn(tcg_env, tcg_constant_i64(decoded));
	tcg_ctx->emit_before_op = NULL;
}

#endif
