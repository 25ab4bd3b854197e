// SPDX-License-Identifier: GPL-2.0
/* Take in what perf makes of the recording, and put its failures into one line. */

#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf.h"
#include "util.h"

#define MAGIC		"PERFILE"
#define BAD_FORMAT	"incompatible file format"
#define TRUNCATED	"is truncated, or perf record did not finish it"

struct input {
	struct report	*report;
	struct perf	perf;
	/* For each of the dlfilter's events; NULL if it is not IBS */
	struct source	**sources;
	size_t		nr_sources;
	bool		progress_shown;
	bool		ended;
};

/* Words of perf's that mean a bad file, even where it then exits with success */
static const struct {
	const char *symptom;
	const char *meaning;
} diagnoses[] = {
	{ BAD_FORMAT,				"is truncated, or needs a newer perf (--perf)" },
	{ "/data: No such file",		"is a directory without a recording" },
	{ "unexpected end of event stream",	TRUNCATED },
	{ "data size field is 0",		TRUNCATED },
	{ "not owned by current user",		"belongs to another user; --force reads it" },
};

/* The value on the line of "perf script --header" that starts with @key. */
static const char *header_value(const char *header, const char *key)
{
	const char *line = strstr(header, key);

	return line ? line + strlen(key) : "";
}

static bool is_pmu(const char *header, const char *name, __u32 type)
{
	const char *list = header_value(header, "\n# pmu mappings:");
	char *entry = format(" %s = ", name);
	const char *value = header_value(list, entry);

	free(entry);
	return *value && strtoul(value, NULL, 10) == type;
}

static bool read_cpuid(const char *header, struct report *report)
{
	return sscanf(header_value(header, "\n# cpuid : "), "%*[^,\n],%3u,%3u",
		      &report->family, &report->model) == 2;
}

static void add_event(struct input *in, const struct wire_event *event, const char *name)
{
	char *header = perf_text(in->perf.output);
	/* The kernel hands precise core events to IBS; no other such event has raw data. */
	bool forwarded = event->precise &&
			 (event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_RAW);
	struct source *source = NULL;

	read_cpuid(header, in->report);
	if (forwarded || is_pmu(header, "ibs_op", event->type))
		source = report_add_source(in->report, name, IBS_OP);
	else if (is_pmu(header, "ibs_fetch", event->type))
		source = report_add_source(in->report, name, IBS_FETCH);
	free(header);

	in->sources = grow(in->sources, in->nr_sources, in->nr_sources + 1, sizeof(source));
	in->sources[in->nr_sources++] = source;
}

static void show_progress(struct input *in, const struct wire_progress *progress)
{
	if (!isatty(STDERR_FILENO))
		return;
	fprintf(stderr, "\r\033[KReading: %llu samples", progress->samples);
	if (progress->percent >= 0)
		fprintf(stderr, ", %d%%", progress->percent);
	in->progress_shown = true;
}

static bool read_message(struct input *in)
{
	struct message msg;
	char *text = NULL;

	if (!fread_unlocked(&msg, sizeof(msg), 1, in->perf.wire))
		return false;
	if (msg.text_bytes) {
		text = must(malloc(msg.text_bytes));
		if (!fread(text, msg.text_bytes, 1, in->perf.wire))
			return false;
	}

	switch (msg.type) {
	case MSG_SAMPLE:
		if (in->sources[msg.sample.event])
			report_add_sample(in->report, in->sources[msg.sample.event], &msg.sample);
		break;
	case MSG_EVENT:
		add_event(in, &msg.event, text);
		break;
	case MSG_LABEL:
		report_add_label(in->report, text, text + strlen(text) + 1);
		break;
	case MSG_PROGRESS:
		show_progress(in, &msg.progress);
		break;
	case MSG_END:
		in->ended = true;
	}
	return !in->ended;
}

static bool has_magic(const char *path)
{
	FILE *file = must(fopen(path, "r"));
	char start[sizeof(MAGIC)];
	bool found = fgets(start, sizeof(start), file) && !strcmp(start, MAGIC);

	fclose(file);
	return found;
}

/* Refuse what perf would misname, and return the path to give it. */
static const char *check_path(const char *path)
{
	struct stat st;

	if (!strcmp(path, "-"))
		return path;
	if (access(path, R_OK) || stat(path, &st))
		die(EXIT_FAILURE, "cannot read %s: %m", path);
	if (S_ISREG(st.st_mode) && !st.st_size)
		die(EXIT_FAILURE, "%s is empty", path);
	if (S_ISREG(st.st_mode) && !has_magic(path))
		die(EXIT_FAILURE, "%s is not a perf recording", path);
	/* perf 6.1 reads a pipe only as its standard input. */
	return S_ISFIFO(st.st_mode) && freopen(path, "r", stdin) ? "-" : path;
}

/*
 * A file ends in a table of sections, at @table, and those sections. Where they
 * are cut off, perf 6.1 says nothing and describes its own machine instead.
 */
static bool is_cut_short(const char *path, __u64 table)
{
	struct { __u64 offset, size; } section;
	__u64 table_end = table + 1;
	bool cut = false;
	struct stat st;
	int fd;

	if (!table || stat(path, &st) || !S_ISREG(st.st_mode))
		return false;

	fd = open(path, O_RDONLY);
	for (__u64 at = table; at < table_end && !cut; at += sizeof(section)) {
		cut = pread(fd, &section, sizeof(section), at) != sizeof(section) ||
		      section.offset + section.size > (__u64)st.st_size;
		if (at == table)
			table_end = section.offset;
	}
	close(fd);
	return cut;
}

static char *next_line(char **text)
{
	char *line;

	do {
		line = strsep(text, "\n");
	} while (line && !*line);
	return line;
}

static void check_outcome(struct input *in, int status)
{
	char *header = perf_text(in->perf.output), *errors = perf_text(in->perf.errors), *line;
	const char *path = in->report->request->path;

	if (is_cut_short(path, atoll(header_value(header, "\n# feat offset    : "))))
		die(EXIT_FAILURE, "%s " TRUNCATED, path);
	if (!strcmp(path, "-") && strstr(errors, BAD_FORMAT))
		die(EXIT_FAILURE, "the input is not what perf record -o - writes");
	for (size_t i = 0; i < ARRAY_SIZE(diagnoses); i++)
		if (strstr(errors, diagnoses[i].symptom))
			die(EXIT_FAILURE, "%s %s", path, diagnoses[i].meaning);

	if (WIFSIGNALED(status))
		die(EXIT_FAILURE, "perf died reading %s (%s); is it truncated or damaged?", path,
		    strsignal(WTERMSIG(status)));
	if (status || !in->ended)
		die(EXIT_FAILURE, "perf cannot read %s: %s", path,
		    next_line(&errors) ?: "it gave no reason");
	if (in->report->nr_sources && !in->report->family)
		die(EXIT_FAILURE, "%s does not name its CPU; is it truncated?", path);

	/* Lost samples and missing symbols */
	while ((line = next_line(&errors)))
		complain("perf: %s", line);
}

void read_recording(struct report *report)
{
	struct input in = { .report = report };

	perf_start(&in.perf, report->request, check_path(report->request->path));
	while (read_message(&in))
		;
	if (in.progress_shown)
		fputs("\r\033[K", stderr);
	check_outcome(&in, perf_wait(&in.perf));
}
