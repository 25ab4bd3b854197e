// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pmu.h"
#include "system.h"

const char *pmu_file(const char *pmu, const char *file)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU_DEVICES "/%s/%s", pmu, file);
	return file_read(path);
}

int pmu_type(const char *pmu)
{
	const char *type = pmu_file(pmu, "type");

	return type ? atoi(type) : -1;
}

/* @format is "config1:0-11", "config:0-7,32-35" or a whole word, "config2". */
static bool set_field(struct perf_event_attr *attr, const char *format, __u64 value)
{
	const char *bits = strchr(format, ':') ?: ":0-63";
	__u64 *word = &attr->config;
	char *end;

	if (!strncmp(format, "config1", 7))
		word = &attr->config1;
	else if (!strncmp(format, "config2", 7))
		word = &attr->config2;

	for (; *bits; bits = end) {
		int bit = strtol(bits + 1, &end, 10);
		int last = *end == '-' ? strtol(end + 1, &end, 10) : bit;

		for (; bit <= last; bit++, value >>= 1)
			*word |= (value & 1) << bit;
	}
	return !value;
}

static bool set_terms(struct perf_event_attr *attr, const char *pmu, const char *list)
{
	char *terms = strdupa(list), *term, file[NAME_MAX];

	while ((term = strsep(&terms, ",")) && *term) {
		const char *name = strsep(&term, "="), *text = name;

		snprintf(file, sizeof(file), "format/%s", name);
		if (strncmp(name, "config", 6))
			text = pmu_file(pmu, file);
		if (text) {
			if (!set_field(attr, text, term ? strtoull(term, NULL, 0) : 1))
				errx(1, "%s=%s does not fit", name, term);
			continue;
		}

		snprintf(file, sizeof(file), "events/%s", name);
		text = pmu_file(pmu, file);
		if (!text || !set_terms(attr, pmu, text))
			return false;
	}
	return true;
}

static bool parse_spec(struct perf_event_attr *attr, const char *spec)
{
	char *modifiers = strdupa(spec);
	const char *pmu = strsep(&modifiers, "/");
	const char *terms = strsep(&modifiers, "/");
	int type = pmu_type(pmu);

	if (!modifiers)
		errx(1, "'%s' is not pmu/terms/modifiers", spec);

	if (strpbrk(modifiers, "uk")) {
		attr->exclude_user = !strchr(modifiers, 'u');
		attr->exclude_kernel = !strchr(modifiers, 'k');
	}
	for (; *modifiers; modifiers++)
		attr->precise_ip += *modifiers == 'p';

	attr->type = type;
	return type >= 0 && set_terms(attr, pmu, terms);
}

bool event_supported(const char *spec)
{
	struct perf_event_attr attr = {};

	return parse_spec(&attr, spec);
}

struct perf_event_attr event_attr(const char *spec, __u64 period, __u64 sample_type)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.sample_period	= period,
		.sample_type	= sample_type,
		.read_format	= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled	= 1,
	};

	if (!parse_spec(&attr, spec))
		errx(1, "sysfs does not offer %s", spec);
	return attr;
}
