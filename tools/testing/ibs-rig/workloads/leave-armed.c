// SPDX-License-Identifier: GPL-2.0
/*
 * Arm both samplers of every CPU behind the driver's back, and let each take a
 * sample whose NMI never comes: what a crashing kernel leaves for the next one.
 */
#include <err.h>
#include <sched.h>

#include <linux/amd_ibs.h>

#include "lib/model.h"

#define FETCH_CTL	MODEL_MSR_BASE
#define OP_CTL		(MODEL_MSR_BASE + 0x3)
#define OP_CTL2		(MODEL_MSR_BASE + 0xe)
#define FETCH_CTL2	(MODEL_MSR_BASE + 0xf)

static void arm(unsigned int cpu)
{
	bool has_dis = model_info().caps & AMD_IBS_CAP_CTL2_DIS;
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %u", cpu);

	model_set(MODEL_KNOB_DROP_NMIS, MODEL_SAMPLERS);
	if (!model_wrmsr(FETCH_CTL, AMD_IBS_FETCH_EN | 0x10) ||
	    !model_wrmsr(OP_CTL, AMD_IBS_OP_EN | 0x10) ||
	    (has_dis && (!model_wrmsr(OP_CTL2, 0) || !model_wrmsr(FETCH_CTL2, 0))))
		errx(1, "needs the rig's model of a CPU with IBS");
	while (model_get(MODEL_KNOB_DROP_NMIS))
		;
}

int main(void)
{
	unsigned int cpu = 0;

	do
		arm(cpu);
	while (++cpu < model_info().cpus);
	return 0;
}
