// SPDX-License-Identifier: GPL-2.0
/* The APIC's extended LVT entry through which both samplers interrupt. */

#define pr_fmt(fmt) "perf: AMD IBS: " fmt

#include <linux/pci.h>

#include <asm/apic.h>
#include <asm/msr.h>

#include "ibs.h"

/* The entry that IbsCtl names on this CPU's node, or -1. */
static int ibs_lvt_offset(void)
{
	unsigned int offset;
	u64 ctl;

	rdmsrq(MSR_AMD64_IBSCTL, ctl);
	offset = ctl & IBSCTL_LVT_OFFSET_MASK;

	return (ctl & IBSCTL_LVT_OFFSET_VALID) && offset < APIC_EILVT_NR_MAX ? offset : -1;
}

/* Claim an entry for NMIs, on this CPU and so on all. */
static bool ibs_lvt_reserve(int offset, bool masked)
{
	guard(preempt)();
	return !setup_APIC_eilvt(offset, 0, APIC_DELIVERY_MODE_NMI, masked);
}

static void ibs_lvt_free(int offset)
{
	guard(preempt)();
	setup_APIC_eilvt(offset, 0, APIC_DELIVERY_MODE_FIXED, true);
}

/* IbsCtl mirrors a register of each node's northbridge. Return whether all took @offset. */
static bool ibs_lvt_write_nodes(int offset)
{
	u32 wanted = IBSCTL_LVT_OFFSET_VALID | offset, got = 0;
	struct pci_dev *node = NULL;

	while ((node = pci_get_device(PCI_VENDOR_ID_AMD, PCI_DEVICE_ID_AMD_10H_NB_MISC, node))) {
		pci_write_config_dword(node, IBSCTL, wanted);
		pci_read_config_dword(node, IBSCTL, &got);
		if (got != wanted) {
			pci_dev_put(node);
			break;
		}
	}

	return got == wanted;
}

/*
 * Family 10h firmware leaves IBS on entry 0, which the machine-check threshold
 * interrupt uses too. Move it if possible; if not, firmware's choice may do.
 */
void ibs_lvt_assign(void)
{
	int offset;

	if (!(ibs_cpu.quirks & IBS_LVT_UNASSIGNED))
		return;

	for (offset = 1; offset < APIC_EILVT_NR_MAX; offset++) {
		if (!ibs_lvt_reserve(offset, true))
			continue;
		if (!ibs_lvt_write_nodes(offset))
			ibs_lvt_free(offset);
		return;
	}
}

int __init ibs_lvt_probe(void)
{
	int offset;

	ibs_lvt_assign();

	offset = ibs_lvt_offset();
	if (offset < 0) {
		pr_err(FW_BUG "disabled: IbsCtl names no valid LVT entry\n");
		return -EINVAL;
	}
	if (!ibs_lvt_reserve(offset, true)) {
		pr_err(FW_BUG "disabled: its LVT entry %d is in use\n", offset);
		return -EBUSY;
	}

	return 0;
}

void ibs_lvt_unmask(void)
{
	int offset = ibs_lvt_offset();

	if (offset < 0 || !ibs_lvt_reserve(offset, false))
		pr_warn(FW_BUG "CPU %d has no usable LVT entry\n", smp_processor_id());
}

void ibs_lvt_mask(void)
{
	int offset = ibs_lvt_offset();

	if (offset >= 0)
		ibs_lvt_free(offset);
}
