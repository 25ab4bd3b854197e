/* SPDX-License-Identifier: GPL-2.0 */
/* The task and the machine that a test runs on. */
#ifndef LIB_SYSTEM_H
#define LIB_SYSTEM_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

/* A file's first line, good until the next call, or NULL. */
const char *file_read(const char *path);
bool file_write(const char *path, const char *text);

/* @name is a file in /proc/sys/kernel. */
long sysctl_get(const char *name);
void sysctl_set(const char *name, long value);

/* If root, become nobody for good. */
void become_user(void);

/* Pin the task to @cpu, or to the one it is on if that is -1. Returns the CPU. */
int pin_to_cpu(int cpu);

/* Run @work for @ops in a child. */
pid_t spawn(void (*work)(__u64 ops), __u64 ops);
/* Wait for a child, which must succeed. */
void reap(pid_t pid);

__u64 clock_ns(clockid_t clock);

/* Once in each test: let the runner's log filters, which it has just woken, finish. */
void await_quiet(void);

/* Throttle events at @rate samples a second, and keep the kernel from lowering it. */
void limit_rate(long rate);

/*
 * A short period, in ops or cycles, that is not throttled. On the model, root
 * lifts the machine's limit on the sample rate so that it can be shorter still.
 * IBS_MODEL_RATE sets another limit, for a kernel whose NMIs outlast that period.
 */
__u64 quick_period(void);

#endif
