/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel tells root: its log, its symbols and the driver's counts. */
#ifndef LIB_KERNEL_H
#define LIB_KERNEL_H

#include "workload.h"

/* The kernel's log, from its start or from now on. */
int kmsg_open(bool from_start);
/* Read it to its end and count the lines with @text. */
unsigned int kmsg_count(int kmsg, const char *text);

/* Where the driver's functions are. */
struct range driver_code(void);

/* A row of the driver's debugfs file, or the sum of several. */
struct driver_stats {
	__u64 taken, filtered, lost, late, empty, recovered;
};

#define DRIVER_STATS "/sys/kernel/debug/x86/amd_ibs"

/* @sampler is "fetch" or "op"; @cpu is -1 for all. */
struct driver_stats driver_stats(const char *sampler, int cpu);

#endif
