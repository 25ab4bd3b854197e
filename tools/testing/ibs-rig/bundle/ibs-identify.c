// SPDX-License-Identifier: GPL-2.0
/* Describe the CPU and the kernel. Without usable IBS, say why and exit with 1. */
#include <cpuid.h>
#include <linux/amd_ibs.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "lib/ibs.h"
#include "lib/truth.h"

#define CPUID_HYPERVISOR 0x80000000

/* EAX, EBX, ECX and EDX, or zeroes if there is no such leaf. */
struct leaf {
	unsigned int a, b, c, d;
};

static struct leaf leaf(unsigned int number)
{
	struct leaf l = {};

	__get_cpuid(number, &l.a, &l.b, &l.c, &l.d);
	return l;
}

static void print_cpu(void)
{
	struct leaf name[4] = { leaf(0x80000002), leaf(0x80000003), leaf(0x80000004) };
	unsigned int id = leaf(1).a;

	printf("CPU:          %s%s\n", (char *)name, model_present() ? " (a model)" : "");
	printf("Signature:    family %#x, model %#x, stepping %u\n",
	       (id >> 8 & 0xf) + (id >> 20 & 0xff), (id >> 4 & 0xf) | (id >> 12 & 0xf0), id & 0xf);
	printf("Microcode:    %s\n",
	       file_read("/sys/devices/system/cpu/cpu0/microcode/version") ?: "unknown");
}

static const char *why_no_ibs(void)
{
	if (cpuid_ibs_caps())
		return "the CPU has it but the kernel does not use it; see \"dmesg | grep IBS\"";
	if (leaf(0x8000001b).a & AMD_IBS_CAP_VALID)
		return "firmware has switched it off; look for \"Enable IBS\" in its settings";
	if (leaf(0).b == signature_AMD_ebx && (leaf(1).c & CPUID_HYPERVISOR))
		return "this is a virtual machine, and its hypervisor does not offer it";
	return "this CPU does not support it";
}

int main(void)
{
	struct utsname kernel;

	uname(&kernel);
	print_cpu();
	printf("Kernel:       %s\n", kernel.release);
	if (pmu_type("ibs_op") < 0) {
		printf("No IBS: %s.\n", why_no_ibs());
		return 1;
	}
	printf("Capabilities: %#x\n", cpuid_ibs_caps());
	printf("Driver:       %s\n", event_supported("ibs_op/load_filter/") ? "new" : "stock");
	printf("PMUs:         ibs_op%s\n", pmu_type("ibs_fetch") < 0 ? "" : " ibs_fetch");
	return 0;
}
