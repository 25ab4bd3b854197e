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

/* A path at which perf finds these bytes. */
static char *pass_file(const char *data, size_t size)
{
	int fd = check(memfd_create("ibs-report", 0));

	check(write(fd, data, size));
	return format("/proc/self/fd/%d", fd);
}

/*
 * perf 7.3 asks libdw for source lines, and with Debian 12's finds none in
 * position-independent code. Only a configuration file, which would hide the
 * user's own, makes it ask addr2line as 6.1 does.
 */
static void prefer_addr2line(void)
{
	static const char config[] = "[addr2line]\nstyle = addr2line\n";

	if (access(format("%s/.perfconfig", getenv("HOME") ?: ""), F_OK))
		setenv("PERF_CONFIG", pass_file(config, strlen(config)), 0);
}

static char **perf_argv(const struct request *request, const char *path, int wire)
{
	const char * const fixed[] = {
		request->perf, "script", "--header", "--fields=event", "--no-itrace",
		format("--input=%s", path),
		format("--dlfilter=%s", pass_file(filter_start, filter_end - filter_start)),
		format("--dlarg=%d", wire),
		format("--dlarg=%d", request->sort_key),
		request->force ? "--force" : "--no-force",
	};
	size_t extra = 0;
	char **argv;

	while (request->perf_args[extra])
		extra++;
	argv = must(calloc(ARRAY_SIZE(fixed) + extra + 1, sizeof(*argv)));
	memcpy(mempcpy(argv, fixed, sizeof(fixed)), request->perf_args, extra * sizeof(*argv));
	return argv;
}

void perf_start(struct perf *perf, const struct request *request, const char *path)
{
	static char buffer[WIRE_BUFFER_BYTES];
	posix_spawn_file_actions_t actions;
	int ends[2];

	perf->output = check(memfd_create("perf-stdout", MFD_CLOEXEC));
	perf->errors = check(memfd_create("perf-stderr", MFD_CLOEXEC));
	check(pipe(ends));
	/* Fewer context switches where the two processes share a CPU */
	fcntl(ends[0], F_SETPIPE_SZ, 4 * WIRE_BUFFER_BYTES);
	if (request->sort_key == SORT_SRCLINE)
		prefer_addr2line();
	/* If whoever started us ignores it, perf's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addclose(&actions, ends[0]);
	posix_spawn_file_actions_adddup2(&actions, perf->output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, perf->errors, STDERR_FILENO);
	errno = posix_spawnp(&perf->pid, request->perf, &actions, NULL,
			     perf_argv(request, path, ends[1]), environ);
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
