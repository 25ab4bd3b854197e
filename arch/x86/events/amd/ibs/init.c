// SPDX-License-Identifier: GPL-2.0
/* AMD Instruction-Based Sampling: detection, CPU hotplug and suspend. */

#define pr_fmt(fmt) "perf: AMD IBS" fmt

#include <linux/cpuhotplug.h>
#include <linux/export.h>
#include <linux/syscore_ops.h>

#include <asm/cpuid/api.h>

#include "sampler.h"

/* What a CPU with IBS has if it does not list its capabilities */
#define IBS_BASIC_CAPS	(AMD_IBS_CAP_VALID | AMD_IBS_CAP_FETCH | AMD_IBS_CAP_OP)

struct ibs_cpu ibs_cpu __ro_after_init;
unsigned long ibs_units __ro_after_init;
DEFINE_PER_CPU_ALIGNED(struct ibs_sampler [IBS_NR_UNITS], ibs_samplers);

static u32 ibs_usable_caps __ro_after_init;

/* Zero unless the PMUs are there. */
u32 get_ibs_caps(void)
{
	return ibs_usable_caps;
}
EXPORT_SYMBOL(get_ibs_caps);

/* After a resume, the boot CPU's events are still active; the release re-arms for them. */
static void ibs_cpu_on(void)
{
	unsigned int unit;

	for_each_ibs_unit(unit) {
		struct ibs_sampler *s = ibs_this_sampler(unit);

		s->unit = unit;
		ibs_sampler_reset(s);
	}

	ibs_lvt_unmask();

	for_each_ibs_unit(unit) {
		struct ibs_sampler *s = ibs_this_sampler(unit);

		ibs_hold(s);
		s->replan = true;
		ibs_release(s);
	}
}

static void ibs_cpu_off(void)
{
	unsigned int unit;

	for_each_ibs_unit(unit) {
		struct ibs_sampler *s = ibs_this_sampler(unit);

		/* Not ibs_release(), which would arm it again. */
		ibs_hold(s);
		ibs_halt(s);
		WRITE_ONCE(s->held, 0);
	}

	ibs_lvt_mask();
}

static int ibs_cpu_starting(unsigned int cpu)
{
	ibs_cpu_on();
	return 0;
}

static int ibs_cpu_dying(unsigned int cpu)
{
	ibs_watchdog_cancel();
	ibs_cpu_off();
	return 0;
}

static int ibs_suspend(void *data)
{
	ibs_cpu_off();
	return 0;
}

static void ibs_resume(void *data)
{
	ibs_lvt_assign();
	ibs_cpu_on();
}

/* The perf core stops only CPU-wide events for a kexec, and the caller may have its own. */
static void ibs_shutdown(void *data)
{
	guard(irqsave)();
	ibs_cpu_off();
}

static const struct syscore_ops ibs_syscore_ops = {
	.suspend	= ibs_suspend,
	.resume		= ibs_resume,
	.shutdown	= ibs_shutdown,
};

static struct syscore ibs_syscore = {
	.ops		= &ibs_syscore_ops,
};

static int __init ibs_detect(void)
{
	u32 caps = 0;

	if (boot_cpu_data.extended_cpuid_level >= IBS_CPUID_FEATURES)
		caps = cpuid_eax(IBS_CPUID_FEATURES);

	ibs_cpu = ibs_cpu_describe(boot_cpu_data.x86, boot_cpu_data.x86_model,
				   caps & AMD_IBS_CAP_VALID ? caps : IBS_BASIC_CAPS);
	if (boot_cpu_has(X86_FEATURE_IBS)) {
		__assign_bit(IBS_FETCH, &ibs_units, ibs_cpu.caps & AMD_IBS_CAP_FETCH);
		__assign_bit(IBS_OP, &ibs_units, ibs_cpu.caps & AMD_IBS_CAP_OP);
		return 0;
	}

	if ((caps & AMD_IBS_CAP_VALID) && (ibs_cpu.quirks & IBS_FIRMWARE_SWITCH))
		pr_info(": disabled by firmware; look for \"Enable IBS\" in its settings\n");
	return -ENODEV;
}

static int __init ibs_init(void)
{
	unsigned int unit;
	int err;

	err = ibs_detect() ?: ibs_lvt_probe() ?: ibs_nmi_init();
	if (err)
		return err;

	ibs_watchdog_init();
	err = cpuhp_setup_state(CPUHP_AP_PERF_X86_AMD_IBS_STARTING, "perf/x86/amd/ibs:starting",
				ibs_cpu_starting, ibs_cpu_dying);
	if (err)
		return err;
	register_syscore(&ibs_syscore);

	/* Some tools rely on the type numbers, which this order and the initcall level fix. */
	for_each_ibs_unit(unit) {
		err = ibs_pmu_register(&ibs_pmus[unit]);
		if (err)
			return err;
	}

	ibs_debugfs_init();
	ibs_usable_caps = ibs_cpu.caps;
	pr_info(" detected (0x%08x)\n", ibs_cpu.caps);
	return 0;
}

/* Family 10h needs PCI. */
device_initcall(ibs_init);
