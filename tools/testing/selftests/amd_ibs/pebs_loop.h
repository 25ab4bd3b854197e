/* SPDX-License-Identifier: GPL-2.0 */
/* A workload in which the number of every instruction is known. */
#ifndef PEBS_LOOP_H
#define PEBS_LOOP_H

#include <err.h>
#include <linux/types.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Instructions in a round. Each is 3 bytes after the one before. */
#define PEBS_ROUND		1024
#define PEBS_INSN_BYTES		3
/* A round's instructions up to and including its system call. */
#define PEBS_CALL		3
/* Instructions after the last round. */
#define PEBS_TAIL		3

/* Each round makes system call @nr, on @arg and the next @size bytes of @buf. */
struct pebs_call {
	long nr, arg;
	void *buf;
	long size;
};

/*
 * Enable the task's own events, run @rounds and disable them again. R8 counts
 * the rounds down. Returns the address of a round's first instruction.
 */
static inline __u64 pebs_loop(__u64 rounds, struct pebs_call call)
{
	register __u64 r8 asm("r8") = rounds;
	__u64 start;

	asm volatile("	lea	1f(%%rip), %[start]\n"
		     "	mov	%[prctl], %%eax\n"
		     "	mov	%[enable], %%edi\n"
		     "	syscall\n"
		     "1:	mov	%[nr], %%rax\n"
		     "	mov	%[arg], %%rdi\n"
		     "	rex64 syscall\n"
		     "	add	%%rdx, %%rsi\n"
		     "	.rept	%c[round] - 6\n"
		     "	nopl	(%%rax)\n"
		     "	.endr\n"
		     "	dec	%%r8\n"
		     "	jnz	1b\n"
		     "	mov	%[prctl], %%eax\n"
		     "	mov	%[disable], %%edi\n"
		     "	syscall\n"
		     : [start] "=&r" (start), "+&r" (r8), "+&S" (call.buf)
		     : [nr] "r" (call.nr), [arg] "r" (call.arg), "d" (call.size),
		       [prctl] "i" (SYS_prctl), [round] "i" (PEBS_ROUND),
		       [enable] "i" (PR_TASK_PERF_EVENTS_ENABLE),
		       [disable] "i" (PR_TASK_PERF_EVENTS_DISABLE)
		     : "rax", "rdi", "rcx", "r11", "cc", "memory");
	return start;
}

static inline struct pebs_call pebs_no_call(void)
{
	return (struct pebs_call){ .nr = SYS_getppid };
}

/* Long enough for the task to be switched out before its timer fires. */
static inline struct pebs_call pebs_sleep_call(void)
{
	static const struct timespec nap = { .tv_nsec = 500000 };

	return (struct pebs_call){ .nr = SYS_nanosleep, .arg = (long)&nap };
}

/* Being preempted drains the buffer, at a point that no test could foretell. */
static inline void pebs_run_alone(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		err(1, "SCHED_FIFO");
}

/*
 * Ticks end throttling, and they fall at other instructions on another kernel.
 * So sleep until one has just passed, without the vDSO and its retry loop.
 */
static inline void pebs_await_tick(void)
{
	struct timespec tick, at;

	syscall(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &at);
	at = (struct timespec){ .tv_sec = at.tv_sec + 1, .tv_nsec = tick.tv_nsec + 100000 };
	syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, TIMER_ABSTIME, &at, NULL);
}

#endif
