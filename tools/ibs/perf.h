/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBS_PERF_H
#define IBS_PERF_H

#include <stdio.h>
#include <sys/types.h>

#include "report.h"

/* The dlfilter travels inside the program, so a copy of that one file works anywhere. */
extern const char filter_start[], filter_end[];

/* A running "perf script" with our dlfilter in it */
struct perf {
	pid_t	pid;
	FILE	*wire;
	/* Files in memory that take its standard output and error */
	int	output;
	int	errors;
};

void perf_start(struct perf *perf, const struct request *request, const char *path);
/* Returns the wait status. */
int perf_wait(struct perf *perf);
/* All that perf has so far written to @fd, as an allocated string. */
char *perf_text(int fd);

#endif /* IBS_PERF_H */
