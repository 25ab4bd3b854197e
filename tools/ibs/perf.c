// SPDX-License-Identifier: GPL-2.0
/* Running perf. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf.h"
#include "util.h"

asm(".pushsection .rodata; filter_start: .incbin \"" DLFILTER "\"; filter_end: .popsection");

static long check(long result)
{
	if (result < 0)
		die(EXIT_FAILURE, "cannot run perf: %m");
	return result;
}

static char **perf_argv(const struct request *request, int wire)
{
	int filter = check(memfd_create("ibs-report.so", 0));
	const char * const fixed[] = {
		request->perf, "script", "--header", "--fields=event", "--no-itrace",
		format("--input=%s", request->path),
		format("--dlfilter=/proc/self/fd/%d", filter),
		format("--dlarg=%d", wire),
		format("--dlarg=%d", request->sort_key),
		request->force ? "--force" : "--no-force",
	};
	size_t extra = 0;
	char **argv;

	check(write(filter, filter_start, filter_end - filter_start));

	while (request->perf_args[extra])
		extra++;
	argv = must(calloc(ARRAY_SIZE(fixed) + extra + 1, sizeof(*argv)));
	memcpy(mempcpy(argv, fixed, sizeof(fixed)), request->perf_args, extra * sizeof(*argv));
	return argv;
}

void perf_start(struct perf *perf, const struct request *request)
{
	static char buffer[WIRE_BUFFER_BYTES];
	posix_spawn_file_actions_t actions;
	int ends[2];

	perf->output = check(memfd_create("perf-stdout", MFD_CLOEXEC));
	perf->errors = check(memfd_create("perf-stderr", MFD_CLOEXEC));
	check(pipe(ends));
	/* If whoever started us ignores it, perf's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addclose(&actions, ends[0]);
	posix_spawn_file_actions_adddup2(&actions, perf->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, perf->errors, STDERR_FILENO);
	errno = posix_spawnp(&perf->pid, request->perf, &actions, NULL,
			     perf_argv(request, ends[1]), environ);
	if (errno)
		die(EXIT_FAILURE, "cannot run %s: %m; install perf, or name it with --perf",
		    request->perf);
	posix_spawn_file_actions_destroy(&actions);

	close(ends[1]);
	perf->wire = must(fdopen(ends[0], "r"));
	setvbuf(perf->wire, buffer, _IOFBF, sizeof(buffer));
}

int perf_wait(struct perf *perf)
{
	int status;

	fclose(perf->wire);
	check(waitpid(perf->pid, &status, 0));
	return status;
}

char *perf_text(int fd)
{
	struct stat st;
	char *text;

	check(fstat(fd, &st));
	text = must(calloc(1, st.st_size + 1));
	check(pread(fd, text, st.st_size, 0));
	return text;
}
