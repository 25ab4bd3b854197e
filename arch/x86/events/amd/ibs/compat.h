/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Linux 7.3's names for what the driver uses, on Linux 6.12. Only that kernel
 * gets this file, and its Kbuild includes it ahead of each of the driver's.
 */
#ifndef _AMD_IBS_COMPAT_H
#define _AMD_IBS_COMPAT_H

/* The driver only checks that these two words are zero, and there is no fourth. */
#define config4			config3

#define rdmsrq			rdmsrl
#define wrmsrq			wrmsrl

#define inc_perf_irq_stat()	inc_irq_stat(apic_perf_irqs)

#endif /* _AMD_IBS_COMPAT_H */
