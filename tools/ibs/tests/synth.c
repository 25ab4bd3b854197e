// SPDX-License-Identifier: GPL-2.0
/*
 * ibs-synth FILE CPUID CAPS OBJECT [COUNT FIRST END]
 *
 * Write a made-up perf.data in which two tasks have OBJECT mapped. Each line of
 * standard input makes samples; all numbers are as in C:
 *
 *	EVENT REPEAT PERIOD TASK OFFSET REGISTER...
 *
 * Task N runs on CPU N. With COUNT, make that many seeded random op and fetch
 * samples instead, at OBJECT's offsets from FIRST up to END.
 */

#include <err.h>
#include <linux/amd_ibs.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../util.h"

#define BASE		0x400000
#define FIRST_PID	100
#define NAME_BYTES	64
#define ROUND_SAMPLES	4096
#define RANDOM_PLACES	4096

/* perf's own numbers */
enum { FEAT_ARCH = 6, FEAT_NRCPUS, FEAT_CPUID = 9, FEAT_EVENT_DESC = 12, FEAT_PMU_MAPPINGS = 16 };
enum { RECORD_FINISHED_ROUND = 68 };
enum { TYPE_FETCH = 11, TYPE_OP, TYPE_OTHER };

enum { EVENT_OP, EVENT_FETCH };
static const struct {
	const char	*name;
	__u32		type;
	int		precise;
} events[] = {
	{ "ibs_op//", TYPE_OP },
	{ "ibs_fetch//", TYPE_FETCH },
	{ "ibs_op/load_filter/", TYPE_OP },
	{ "cycles:p", PERF_TYPE_HARDWARE, 1 },
	{ "cpu-clock", PERF_TYPE_SOFTWARE },
	{ "other//", TYPE_OTHER },
};

static const char * const tasks[] = { "first", "=second" };
static const int features[] = {
	FEAT_ARCH, FEAT_NRCPUS, FEAT_CPUID, FEAT_EVENT_DESC, FEAT_PMU_MAPPINGS
};

struct section {
	__u64 offset, size;
};

struct sample {
	__u64 event, period, task, offset, nr_regs, regs[16];
};

static FILE *out;
static __u32 caps;

static void put(const void *data, size_t size)
{
	fwrite_unlocked(data, size, 1, out);
}

static void put32(__u32 value)
{
	put(&value, sizeof(value));
}

static void put64(__u64 value)
{
	put(&value, sizeof(value));
}

static void put_padded(const char *text, size_t size)
{
	fprintf(out, "%s", text);
	for (size_t i = strlen(text); i < size; i++)
		fputc(0, out);
}

static void put_string(const char *text)
{
	put32(NAME_BYTES);
	put_padded(text, NAME_BYTES);
}

static void put_header(__u32 type, size_t payload)
{
	struct perf_event_header header = { type, PERF_RECORD_MISC_USER, sizeof(header) + payload };

	put(&header, sizeof(header));
}

static void put_attr(size_t event)
{
	struct perf_event_attr attr = {
		.type		= events[event].type,
		.size		= PERF_ATTR_SIZE_VER5,
		.precise_ip	= events[event].precise,
		.sample_period	= 0x1000,
		.sample_id_all	= 1,
		.sample_type	= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				  PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
				  PERF_SAMPLE_RAW,
	};

	put(&attr, attr.size);
}

static void put_pids(__u64 task)
{
	put32(FIRST_PID + task);
	put32(FIRST_PID + task);
}

/* The process, time and CPU, which come in this order in every record. */
static void put_context(__u64 task)
{
	static __u64 now;

	put_pids(task);
	put64(now += 1000);
	put64(task);
}

static void put_task(__u64 task, const char *object)
{
	size_t path_bytes = (strlen(object) | 7) + 1;

	put_header(PERF_RECORD_COMM, 5 * sizeof(__u64) + NAME_BYTES);
	put_pids(task);
	put_padded(tasks[task], NAME_BYTES);
	put_context(task);
	put64(1);

	put_header(PERF_RECORD_MMAP, 8 * sizeof(__u64) + path_bytes);
	put_pids(task);
	put64(BASE);
	put64(0x10000000);
	put64(0);
	put_padded(object, path_bytes);
	put_context(task);
	put64(1);
}

static void put_sample(const struct sample *sample)
{
	size_t reg_bytes = sample->nr_regs * sizeof(__u64);
	static __u64 count;

	put_header(PERF_RECORD_SAMPLE, 7 * sizeof(__u64) + reg_bytes);
	put64(sample->event + 1);
	put64(BASE + sample->offset);
	put_context(sample->task);
	put64(sample->period);
	put32(sizeof(caps) + reg_bytes);
	put32(reg_bytes ? caps : 0);
	put(sample->regs, reg_bytes);

	if (++count % ROUND_SAMPLES == 0)
		put_header(RECORD_FINISHED_ROUND, 0);
}

static __u64 next_number(char **text)
{
	return strtoull(*text, text, 0);
}

static void put_line(char *line)
{
	const char *name = strsep(&line, " ");
	struct sample sample = {};
	__u64 repeat;

	while (!line || strcmp(events[sample.event].name, name))
		if (++sample.event == ARRAY_SIZE(events))
			errx(EXIT_USAGE, "unknown event %s", name);

	repeat = next_number(&line);
	sample.period = next_number(&line);
	sample.task = next_number(&line);
	sample.offset = next_number(&line);
	while (line[strspn(line, " \t\n")] && sample.nr_regs < ARRAY_SIZE(sample.regs))
		sample.regs[sample.nr_regs++] = next_number(&line);
	while (repeat--)
		put_sample(&sample);
}

static __u64 random64(void)
{
	return (__u64)mrand48() << 32 ^ mrand48();
}

static void put_random(__u64 first, __u64 end)
{
	struct sample sample = { .event = lrand48() % 4 ? EVENT_OP : EVENT_FETCH };

	sample.period = 0x1000 + lrand48() % 0x100 * 0x10;
	sample.task = lrand48() % ARRAY_SIZE(tasks);
	sample.offset = first + (end - first) * (lrand48() % RANDOM_PLACES) / RANDOM_PLACES;
	sample.nr_regs = sample.event == EVENT_OP ? AMD_IBS_OP_DATA4 : AMD_IBS_FETCH_NR_REGS;
	for (size_t i = 0; i < sample.nr_regs; i++)
		sample.regs[i] = random64();

	if (sample.event == EVENT_OP) {
		sample.regs[AMD_IBS_OP_CTL] = AMD_IBS_OP_EN | AMD_IBS_OP_VAL;
		sample.regs[AMD_IBS_OP_DATA] &= ~AMD_IBS_DATA_RIP_INVALID;
	} else {
		sample.regs[AMD_IBS_FETCH_CTL] |= AMD_IBS_FETCH_EN | AMD_IBS_FETCH_VAL;
		sample.regs[AMD_IBS_FETCH_CTL] &= ~AMD_IBS_FETCH_L3_MISS_ONLY;
	}
	put_sample(&sample);
}

static void put_feature(int feature, const char *cpuid)
{
	switch (feature) {
	case FEAT_ARCH:
		put_string("x86_64");
		break;
	case FEAT_NRCPUS:
		put32(ARRAY_SIZE(tasks));
		put32(ARRAY_SIZE(tasks));
		break;
	case FEAT_CPUID:
		put_string(cpuid);
		break;
	case FEAT_EVENT_DESC:
		put32(ARRAY_SIZE(events));
		put32(PERF_ATTR_SIZE_VER5);
		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			put_attr(i);
			put32(1);
			put_string(events[i].name);
			put64(i + 1);
		}
		break;
	case FEAT_PMU_MAPPINGS:
		put32(3);
		for (int type = TYPE_FETCH; type <= TYPE_OTHER; type++) {
			static const char * const names[] = { "ibs_fetch", "ibs_op", "other" };

			put32(type);
			put_string(names[type - TYPE_FETCH]);
		}
	}
}

/* A table of sections, and then the sections. Returns a bit for each. */
static __u64 put_features(const char *cpuid)
{
	struct section sections[ARRAY_SIZE(features)];
	long table = ftell(out);
	__u64 present = 0;

	fseek(out, sizeof(sections), SEEK_CUR);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		sections[i].offset = ftell(out);
		put_feature(features[i], cpuid);
		sections[i].size = ftell(out) - sections[i].offset;
		present |= _BITULL(features[i]);
	}
	fseek(out, table, SEEK_SET);
	put(sections, sizeof(sections));
	return present;
}

int main(int argc, char **argv)
{
	struct {
		char magic[8];
		__u64 size, attr_size;
		struct section attrs, data, event_types;
		__u64 features[4];
	} header = { "PERFILE2", sizeof(header), PERF_ATTR_SIZE_VER5 + sizeof(struct section) };
	char line[1024];

	if (argc != 5 && argc != 8)
		errx(EXIT_USAGE, "usage: ibs-synth FILE CPUID CAPS OBJECT [COUNT FIRST END]");
	out = fopen(argv[1], "w");
	if (!out)
		err(EXIT_FAILURE, "%s", argv[1]);
	caps = next_number(&argv[3]);

	put(&header, sizeof(header));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		put64(i + 1);
	header.attrs = (struct section) { ftell(out), ARRAY_SIZE(events) * header.attr_size };
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		put_attr(i);
		put64(sizeof(header) + i * sizeof(__u64));
		put64(sizeof(__u64));
	}

	header.data.offset = ftell(out);
	for (size_t task = 0; task < ARRAY_SIZE(tasks); task++)
		put_task(task, argv[4]);
	if (argc == 8) {
		__u64 first = next_number(&argv[6]), end = next_number(&argv[7]);

		srand48(1);
		for (__u64 count = next_number(&argv[5]); count; count--)
			put_random(first, end);
	} else {
		while (fgets(line, sizeof(line), stdin))
			put_line(line);
	}
	header.data.size = ftell(out) - header.data.offset;

	header.features[0] = put_features(argv[2]);
	rewind(out);
	put(&header, sizeof(header));
	if (ferror(out) || fclose(out))
		err(EXIT_FAILURE, "%s", argv[1]);
	return 0;
}
