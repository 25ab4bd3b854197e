// SPDX-License-Identifier: GPL-2.0
/* The extended APIC LVT, and who says which entry is for IBS. */
#include "qemu/osdep.h"
#include "amd.h"
#include "hw/i386/apic_internal.h"
#include "hw/i386/pc.h"
#include "hw/pci/pci_device.h"
#include "qapi/error.h"
#include "system/system.h"

#define APIC_VERSION		0x03
#define APIC_EXT_FEATURES	0x40
#define APIC_EXT_CONTROL	0x41
#define APIC_EILVT0		0x50
#define EILVT_BITS		(APIC_LVT_MASKED | 0x7ff)
/* A fixed interrupt, as for machine-check thresholds. */
#define EILVT_FIRMWARE		0xf9

#define OFFSET_VALID		0x100
#define OFFSET_BITS		(OFFSET_VALID | 0xf)

#define TYPE_NORTHBRIDGE	"pmu-model-northbridge"
#define NB_FIRST_SLOT		0x18
#define NB_NODES		8
#define NB_MISC			3
/*
 * The register is 0x1CC. AMD parts reach it through port 0xCF8 with address
 * bits that QEMU's host bridge drops, so we look at the low eight only.
 */
#define NB_IBS_CONTROL		0xcc

static struct qemu_pci *misc_functions[NB_NODES];

static uint32_t nb_read(struct qemu_pci *dev, uint32_t addr, int len)
{
	return pci_default_read_config(dev, addr % PCI_CONFIG_SPACE_SIZE, len);
}

static void nb_write(struct qemu_pci *dev, uint32_t addr, uint32_t val, int len)
{
	pci_default_write_config(dev, addr % PCI_CONFIG_SPACE_SIZE, val, len);
}

static void nb_realize(struct qemu_pci *dev, struct qemu_error **errp)
{
	pci_config_set_device_id(dev->config, 0x1200 + PCI_FUNC(dev->devfn));
	pci_set_long(dev->wmask + NB_IBS_CONTROL, OFFSET_BITS);
}

static void nb_class_init(struct qemu_class *class, void *data)
{
	struct qemu_pci_class *pci = PCI_DEVICE_CLASS(class);

	pci->realize = nb_realize;
	pci->config_read = nb_read;
	pci->config_write = nb_write;
	pci->vendor_id = PCI_VENDOR_ID_AMD;
	pci->class_id = PCI_CLASS_BRIDGE_HOST;
	DEVICE_CLASS(class)->hotpluggable = false;
}

static const struct qemu_type nb_types[] = { {
	.name = TYPE_NORTHBRIDGE,
	.parent = TYPE_PCI_DEVICE,
	.instance_size = sizeof(struct qemu_pci),
	.class_init = nb_class_init,
	.interfaces = (struct qemu_interface[]){ { INTERFACE_PCIE_DEVICE }, {} },
} };

DEFINE_TYPES(nb_types);

static struct qemu_pci *add_function(unsigned int node, int function)
{
	struct qemu_pci *dev = pci_new_multifunction(PCI_DEVFN(NB_FIRST_SLOT + node, function),
						     TYPE_NORTHBRIDGE);

	/* The bus comes after the CPUs, but the guest has yet to run. */
	DEVICE(dev)->hotplugged = false;
	pci_realize_and_unref(dev, PC_MACHINE(qdev_get_machine())->pcibus, &error_fatal);
	return dev;
}

static void add_northbridges(struct qemu_notifier *notifier, void *data)
{
	for (unsigned int i = 0; i < pmu_machine.nr_cpus; i++) {
		unsigned int node = pmu_machine.cpus[i]->node % NB_NODES;

		if (!misc_functions[node]) {
			add_function(node, 0);
			misc_functions[node] = add_function(node, NB_MISC);
		}
	}
}

void amd_lvt_init(struct pmu_cpu *c)
{
	static struct qemu_notifier machine_ready = { .notify = add_northbridges };

	if (has_trait(c, MODEL_PCI_LVT) && !c->index)
		qemu_add_machine_init_done_notifier(&machine_ready);
}

static uint8_t *nb_ibs_control(struct pmu_cpu *c)
{
	struct qemu_pci *misc = misc_functions[c->node % NB_NODES];

	return misc ? misc->config + NB_IBS_CONTROL : NULL;
}

void amd_lvt_reset(struct pmu_cpu *c, bool power)
{
	struct amd_cpu *amd = amd_of(c);

	for (int i = 0; i < AMD_EILVTS; i++)
		amd->eilvt[i] = APIC_LVT_MASKED;
	if (has_trait(c, MODEL_LVT0_TAKEN))
		amd->eilvt[0] = EILVT_FIRMWARE;
	if (power && nb_ibs_control(c))
		pci_set_long(nb_ibs_control(c), OFFSET_VALID);
}

uint64_t amd_ibs_control(struct pmu_cpu *c)
{
	if (nb_ibs_control(c))
		return pci_get_long(nb_ibs_control(c));
	return has_trait(c, MODEL_LVT_INVALID) ? 0 : OFFSET_VALID;
}

/* False if the interrupt went nowhere. */
bool amd_raise_ibs(struct pmu_cpu *c)
{
	uint64_t offset = amd_ibs_control(c) ^ OFFSET_VALID;

	return offset < AMD_EILVTS && pmu_raise_lvt(c, amd_of(c)->eilvt[offset]);
}

bool amd_apic_read(struct pmu_cpu *c, int index, uint64_t *val)
{
	switch (index) {
	case APIC_VERSION:
		*val = BIT(31) | (APIC_LVT_NB - 1) << 16 | 0x14;
		return true;
	case APIC_EXT_FEATURES:
		*val = AMD_EILVTS << 16;
		return true;
	case APIC_EXT_CONTROL:
		*val = 0;
		return true;
	case APIC_EILVT0 ... APIC_EILVT0 + AMD_EILVTS - 1:
		*val = amd_of(c)->eilvt[index - APIC_EILVT0];
		return true;
	}
	return false;
}

bool amd_apic_write(struct pmu_cpu *c, int index, uint64_t val)
{
	if (index < APIC_EILVT0 || index >= APIC_EILVT0 + AMD_EILVTS)
		return index == APIC_EXT_CONTROL;
	amd_of(c)->eilvt[index - APIC_EILVT0] = val & EILVT_BITS;
	return true;
}
