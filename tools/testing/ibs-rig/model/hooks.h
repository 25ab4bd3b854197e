/* SPDX-License-Identifier: GPL-2.0 */
/* What the hook patch calls. All do nothing without -cpu pmu-model=NAME. */
#ifndef PMU_MODEL_HOOKS_H
#define PMU_MODEL_HOOKS_H

#include "hw/registerfields.h"
#include "../pmu-model-names.h"

enum pmu_access { PMU_UNCLAIMED, PMU_DONE, PMU_FAULT };

bool pmu_model_realize(struct qemu_env *env, const char *name, struct qemu_error **errp);
void pmu_model_reset(struct qemu_env *env);

/* The instruction has its operands in, and leaves its results in, env->regs. */
void pmu_model_cpuid(struct qemu_env *env, uint32_t leaf, uint32_t subleaf);
bool pmu_model_guest_call(struct qemu_env *env, uintptr_t ra);
bool pmu_model_rdmsr(struct qemu_env *env, uintptr_t ra);
bool pmu_model_wrmsr(struct qemu_env *env, uint64_t val, uintptr_t ra);
bool pmu_model_rdpmc(struct qemu_env *env, uintptr_t ra);

/* @index is the register's offset divided by 16. */
bool pmu_model_apic_read(struct qemu_env *env, int index, uint64_t *val);
bool pmu_model_apic_write(struct qemu_env *env, int index, uint64_t val);

void pmu_model_exception(struct qemu_env *env);
void pmu_model_interrupt(struct qemu_env *env, int request);
void pmu_model_halt(struct qemu_env *env);

/*
 * Code is translated with the per-instruction hook only while the guest uses
 * the PMU or the model. The rest of the time it runs at QEMU's full speed.
 */
extern bool pmu_model_tracing;

/* What the translator knows of an instruction: MODEL_LOAD etc., and these. */
FIELD(PMU_INSN, FLAGS, 0, 26)
/* Its microcode reads a descriptor table. */
FIELD(PMU_INSN, DESCRIPTOR, 26, 1)
FIELD(PMU_INSN, MMU, 28, 4)
FIELD(PMU_INSN, OFFSET, 32, 12)
FIELD(PMU_INSN, LENGTH, 44, 4)
FIELD(PMU_INSN, WIDTH, 48, 8)
FIELD(PMU_INSN, CC_OP, 56, 8)

#endif
