// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kernel.h"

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

struct range driver_code(void)
{
	FILE *kallsyms = fopen("/proc/kallsyms", "r");
	bool inside = false, found = false;
	struct range range = {};
	char name[512], type;
	void *addr;

	while (kallsyms && fscanf(kallsyms, "%p %c %511s%*[^\n]", &addr, &type, name) == 3) {
		if (inside)
			range.end = addr;
		/* One directory's code is together, apart from its cold and init code. */
		if (range.end && (const char *)addr > range.end + 0x10000) {
			if (found)
				break;
			range = (struct range){};
		}
		inside = !strncmp(name, "ibs_", strlen("ibs_"));
		found |= !strcmp(name, "ibs_nmi_handler");
		if (inside && !range.start)
			range.start = addr;
	}
	if (!found || !range.start)
		errx(1, "/proc/kallsyms does not show the driver");
	fclose(kallsyms);
	return range;
}

struct driver_stats driver_stats(const char *sampler, int cpu)
{
	FILE *file = fopen(DRIVER_STATS, "r");
	struct driver_stats sum = {}, row;
	char line[256], name[16];
	int row_cpu;

	if (!file)
		err(1, DRIVER_STATS);
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "%d %15s %llu %llu %llu %llu %llu %llu", &row_cpu, name,
			   &row.taken, &row.filtered, &row.lost, &row.late, &row.empty,
			   &row.recovered) != 8 ||
		    strcmp(name, sampler) || (cpu >= 0 && cpu != row_cpu))
			continue;
		sum.taken += row.taken;
		sum.filtered += row.filtered;
		sum.lost += row.lost;
		sum.late += row.late;
		sum.empty += row.empty;
		sum.recovered += row.recovered;
	}
	fclose(file);
	return sum;
}
