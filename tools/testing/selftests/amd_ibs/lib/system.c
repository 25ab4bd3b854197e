// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model.h"
#include "system.h"

#define NOBODY 65534

const char *file_read(const char *path)
{
	static __thread char line[256];
	int fd = open(path, O_RDONLY);
	ssize_t size;

	if (fd < 0)
		return NULL;
	size = read(fd, line, sizeof(line) - 1);
	close(fd);
	if (size < 0)
		return NULL;
	line[size] = 0;
	*strchrnul(line, '\n') = 0;
	return line;
}

bool file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written = fd >= 0 && write(fd, text, strlen(text)) >= 0;

	if (fd >= 0)
		close(fd);
	return written;
}

static const char *sysctl_path(const char *name)
{
	static __thread char path[PATH_MAX];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return path;
}

long sysctl_get(const char *name)
{
	const char *text = file_read(sysctl_path(name));

	if (!text)
		err(1, "%s", name);
	return atol(text);
}

void sysctl_set(const char *name, long value)
{
	char text[24];

	snprintf(text, sizeof(text), "%ld", value);
	if (!file_write(sysctl_path(name), text))
		err(1, "%s=%ld", name, value);
}

void become_user(void)
{
	if (geteuid())
		return;
	/* A task that is not dumpable may not be watched, even by its own user. */
	if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY) || prctl(PR_SET_DUMPABLE, 1))
		err(1, "dropping privileges");
}

int pin_to_cpu(int cpu)
{
	cpu_set_t set;

	if (cpu < 0)
		cpu = sched_getcpu();
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "pinning to CPU %d", cpu);
	return cpu;
}

pid_t spawn(void (*work)(__u64 ops), __u64 ops)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		work(ops);
		_exit(0);
	}
	return pid;
}

void reap(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) != pid)
		err(1, "waitpid");
	if (status)
		errx(1, "a child ended with status %#x", status);
}

__u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void await_quiet(void)
{
	static bool waited;

	if (!waited)
		usleep(50000);
	waited = true;
}

void limit_rate(long rate)
{
	/* The rate can be set only while the kernel is free to lower it. */
	sysctl_set("perf_cpu_time_max_percent", 25);
	sysctl_set("perf_event_max_sample_rate", rate);
	sysctl_set("perf_cpu_time_max_percent", 0);
}

__u64 quick_period(void)
{
	/* More ops or cycles than a CPU gets through in a second. */
	__u64 speed = model_present() ? 2000000000 : 20000000000;

	if (model_present() && !geteuid())
		limit_rate(strtol(getenv("IBS_MODEL_RATE") ?: "1000000", NULL, 0));
	return (speed / sysctl_get("perf_event_max_sample_rate") + 255) & ~255ULL;
}
