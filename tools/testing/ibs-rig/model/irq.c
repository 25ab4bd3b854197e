// SPDX-License-Identifier: GPL-2.0
/* Interrupts that take some instructions to arrive. */
#include "qemu/osdep.h"
#include "pmu.h"
#include "hw/i386/apic-msidef.h"
#include "hw/i386/apic_internal.h"
#include "hw/pci/msi.h"
#include "qemu/main-loop.h"

uint64_t pmu_skid(struct pmu_cpu *c)
{
	uint64_t min = pmu_knob(MODEL_KNOB_SKID_MIN);
	uint64_t max = pmu_knob(MODEL_KNOB_SKID_MAX);

	return max > min ? min + pmu_random(c) % MIN(max - min + 1, UINT32_MAX) : min;
}

/* With the queue full, an interrupt merges with those ahead of it. */
void pmu_send_irq(struct pmu_cpu *c, uint64_t skid, void (*arrive)(struct pmu_cpu *c))
{
	if (c->nr_irqs == PMU_MAX_IRQS)
		return;
	c->irqs[c->nr_irqs++] = (struct pmu_irq){ c->now + skid, arrive };
	c->next_irq = MIN(c->next_irq, c->now + skid);
}

void pmu_run_irqs(struct pmu_cpu *c, uint64_t until)
{
	struct pmu_irq irqs[PMU_MAX_IRQS];
	unsigned int nr = c->nr_irqs;

	memcpy(irqs, c->irqs, nr * sizeof(*irqs));
	c->nr_irqs = 0;
	c->next_irq = UINT64_MAX;
	for (unsigned int i = 0; i < nr; i++) {
		if (irqs[i].due <= until)
			irqs[i].arrive(c);
		else
			pmu_send_irq(c, irqs[i].due - c->now, irqs[i].arrive);
	}
}

static struct qemu_apic *apic_of(struct pmu_cpu *c)
{
	return APIC_COMMON(env_archcpu(c->env)->apic_state);
}

uint32_t *pmu_lvtpc(struct pmu_cpu *c)
{
	return &apic_of(c)->lvt[APIC_LVT_PERFORM];
}

/* Deliver what an LVT entry asks for; false if it is masked. */
bool pmu_raise_lvt(struct pmu_cpu *c, uint32_t lvt)
{
	struct qemu_vcpu *cs = env_cpu(c->env);
	bool can_do_io = cs->neg.can_do_io;
	struct qemu_apic *apic = apic_of(c);
	struct qemu_msi msi = {
		.address = (uint64_t)apic->initial_apic_id << MSI_ADDR_DEST_ID_SHIFT,
		.data = lvt & 0x7ff,
	};

	if (lvt & APIC_LVT_MASKED)
		return false;

	BQL_LOCK_GUARD();
	/* -icount objects in mid-block, but we are about to leave the block. */
	cs->neg.can_do_io = true;
	if (extract32(lvt, 8, 3) == APIC_DM_NMI)
		cpu_interrupt(cs, CPU_INTERRUPT_NMI);
	else
		APIC_COMMON_GET_CLASS(apic)->send_msi(&msi);
	cs->neg.can_do_io = can_do_io;
	c->interrupted = true;
	return true;
}

void pmu_raise_nmi(struct pmu_cpu *c)
{
	pmu_raise_lvt(c, APIC_DM_NMI << 8);
}
