// SPDX-License-Identifier: GPL-2.0
/*
 * pebs-loop CONTROL ACK [sleep]: run the same instructions every time, under
 * "perf record -D -1 --control fifo:CONTROL,ACK". The work is a child's, since
 * "perf record -s" has the counts of children only.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/wait.h>

#include "lib/model.h"
#include "pebs_loop.h"

#define ROUNDS 120

static void work(int control, int ack, struct pebs_call call)
{
	char answer[8];

	/* Bind syscall() before anything counts. */
	pebs_await_tick();
	if (write(control, "enable\n", 7) < 0 || read(ack, answer, sizeof(answer)) <= 0)
		err(1, "asking perf to start");
	pebs_await_tick();
	pebs_loop(ROUNDS, call);
	syscall(SYS_exit, 0);
}

int main(int argc, char **argv)
{
	struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE, .disabled = 1 };
	int status = 1;

	if (argc < 3)
		errx(2, "usage: pebs-loop CONTROL ACK [sleep]");
	pebs_run_alone();
	/* A skid would put the count in a sample at the mercy of timer interrupts. */
	model_set_skid(0, 0);
	/* With an event that is not inherited, parent and child cannot swap their counts. */
	if (syscall(SYS_perf_event_open, &dummy, 0, -1, -1, 0) < 0)
		err(1, "perf_event_open");

	if (!fork())
		work(open(argv[1], O_WRONLY), open(argv[2], O_RDONLY),
		     argc > 3 ? pebs_sleep_call() : pebs_no_call());
	wait(&status);
	return !!status;
}
