// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <linux/amd_ibs.h>

#include "audit.h"

static const char *const names[MODEL_SAMPLERS] = { "fetch", "op" };

int kmsg_open(bool from_start)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	if (fd < 0 || lseek(fd, 0, from_start ? SEEK_SET : SEEK_END) < 0)
		err(1, "/dev/kmsg");
	return fd;
}

unsigned int kmsg_count(int kmsg, const char *text)
{
	unsigned int count = 0;
	char line[2048];
	ssize_t size;

	while ((size = read(kmsg, line, sizeof(line) - 1)) > 0) {
		line[size] = 0;
		count += !!strstr(line, text);
	}
	if (errno != EAGAIN)
		err(1, "reading /dev/kmsg");
	return count;
}

struct audit audit_begin(void)
{
	struct audit audit = { .kmsg = kmsg_open(false) };

	for (int i = 0; i < MODEL_SAMPLERS; i++)
		audit.driver[i] = driver_stats(names[i], -1);
	audit.hw = model_counters(MODEL_ALL_CPUS);
	return audit;
}

void audit_end(struct audit *audit)
{
	/* Other CPUs get on with theirs while we sleep. */
	for (int i = 0; i < 100 && model_counters(MODEL_ALL_CPUS).nmis_in_flight; i++)
		usleep(100);

	audit->hw = model_counters_since(MODEL_ALL_CPUS, &audit->hw);
	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		struct driver_stats now = driver_stats(names[i], -1), *then = &audit->driver[i];

		*then = (struct driver_stats) {
			.taken = now.taken - then->taken,
			.filtered = now.filtered - then->filtered,
			.lost = now.lost - then->lost,
			.late = now.late - then->late,
			.empty = now.empty - then->empty,
			.recovered = now.recovered - then->recovered,
		};
	}
	audit->unknown_nmis = kmsg_count(audit->kmsg, "NMI received for unknown reason");
	close(audit->kmsg);
}

static bool same(const char *sampler, const char *what, __u64 seen, __u64 expected)
{
	if (seen != expected)
		fprintf(stderr, "# %s: %s: %llu, not %llu\n", sampler, what, seen, expected);
	return seen == expected;
}

bool audit_clean(const struct audit *audit)
{
	static const char *const violations[MODEL_VIOLATIONS] = {
		[MODEL_BAD_PERIOD] = "periods below the minimum",
		[MODEL_BAD_START] = "start counts past the period",
		[MODEL_BAD_STOP] = "stops that set off erratum 420",
		[MODEL_BAD_MSR] = "bad MSR accesses",
	};
	bool clean = same("kernel", "unknown NMIs", audit->unknown_nmis, 0);
	bool has_dis = model_info().caps & AMD_IBS_CAP_CTL2_DIS;

	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		const struct model_truth *truth = &audit->hw.sampler[i];

		for (int v = 0; v < MODEL_VIOLATIONS; v++)
			clean &= same(names[i], violations[v], truth->violations[v], 0);
		clean &= same(names[i], "samplers left on", truth->enabled, 0);
		clean &= same(names[i], "samples read", audit->driver[i].taken,
			      audit_samples(audit, i));
		if (has_dis)
			clean &= same(names[i], "samples erased despite Dis", truth->erased, 0);
	}
	return clean;
}

struct range kernel_code(const char *prefix)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "r");
	struct range range = {};
	bool inside = false;
	char name[512], type;
	void *addr;

	while (kallsyms && fscanf(kallsyms, "%p %c %511s%*[^\n]", &addr, &type, name) == 3) {
		if (inside)
			range.end = addr;
		/* One directory's code is together, apart from its init code. */
		if (range.end && (const char *)addr > range.end + 0x10000)
			break;
		inside = !strncmp(name, prefix, strlen(prefix));
		if (inside && !range.start)
			range.start = addr;
	}
	if (!range.start)
		errx(1, "no %s* in /proc/kallsyms", prefix);
	fclose(kallsyms);
	return range;
}

__u64 test_seed(void)
{
	return strtoull(getenv("IBS_SEED") ?: "1", NULL, 0);
}

static bool is_stuck(enum model_sampler sampler)
{
	struct model_counters now = model_counters(MODEL_THIS_CPU);

	return now.sampler[sampler].stalled && !now.nmis_in_flight;
}

void force_sample(enum model_sampler sampler, __u64 skid)
{
	struct model_fire fire = { .what = 1 << sampler, .skid = skid };

	/* A sample of the sampler's own may be in the way, or have lost its NMI already. */
	for (int tries = 0; tries < 1000; tries++) {
		model_fire(&fire);
		getppid();
		if (model_fire_result().fired || is_stuck(sampler))
			return;
	}
	errx(1, "the %s sampler is not counting", names[sampler]);
}

struct partner partner_start(void (*work)(__u64 ops), __u64 ops)
{
	int to[2], from[2];
	char byte;
	pid_t pid;

	pin_to_cpu(-1);
	if (pipe(to) || pipe(from))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		close(to[1]);
		while (read(to[0], &byte, 1) == 1) {
			work(ops);
			if (write(from[1], &byte, 1) != 1)
				_exit(1);
		}
		_exit(0);
	}
	close(to[0]);
	close(from[1]);
	return (struct partner) { pid, to[1], from[0] };
}

void partner_switch(const struct partner *partner)
{
	char byte = 0;

	if (write(partner->to, &byte, 1) != 1 || read(partner->from, &byte, 1) != 1)
		err(1, "switching to the partner");
}

void partner_stop(const struct partner *partner)
{
	close(partner->to);
	close(partner->from);
	reap(partner->pid);
}
