// SPDX-License-Identifier: GPL-2.0
/*
 * The part that runs inside "perf script". It names each raw sample's row, and
 * passes the registers on undecoded.
 */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>
struct perf_dlfilter_fns perf_dlfilter_fns;
#pragma GCC visibility pop

#include "dict.h"
#include "util.h"
#include "wire.h"

#define UNKNOWN		"[unknown]"
#define PROGRESS_EVERY	65536
/* What filter_event() returns to keep perf from printing the sample */
#define CONSUMED	1

static struct dict events, labels, places;
static __u32 nr_events, nr_labels;
static enum sort_key sort_key;
static __u64 nr_samples;
static FILE *wire;

static void send_message(const struct message *msg)
{
	fwrite_unlocked(msg, sizeof(*msg), 1, wire);
}

static void send_with_text(struct message *msg, const char *first, const char *second)
{
	msg->text_bytes = strlen(first) + strlen(second) + 2;
	send_message(msg);
	fprintf(wire, "%s%c%s%c", first, 0, second, 0);
}

static __u32 event_id(const struct perf_dlfilter_sample *sample, const struct perf_event_attr *attr)
{
	__u32 *id = dict_find(&events, (unsigned long)attr, "", "");

	if (*id == DICT_NEW) {
		struct message msg = { MSG_EVENT, .event = { attr->type, attr->precise_ip } };

		/* The reader looks at the file's header on getting this. */
		fflush(stdout);
		send_with_text(&msg, sample->event ?: UNKNOWN, "");
		*id = nr_events++;
	}
	return *id;
}

static __u32 new_label(const char *name, const char *dso)
{
	struct message msg = { MSG_LABEL };

	send_with_text(&msg, name, dso);
	return nr_labels++;
}

static __u32 label(__u64 number, const char *name, const char *dso)
{
	__u32 *id = dict_find(&labels, number, name, dso);

	if (*id == DICT_NEW)
		*id = new_label(name, dso);
	return *id;
}

/* The same for a name from format(), which it frees. */
static __u32 label_formatted(char *name, const char *dso)
{
	__u32 id = label(0, name, dso);

	free(name);
	return id;
}

static __u32 srcline_label(void *ctx, const char *sym, const char *dso)
{
	__u32 line = 0;
	const char *file = perf_dlfilter_fns.srcline(ctx, &line);

	if (!file || !line)
		return label(0, sym, dso);
	return label_formatted(format("%s:%u", file, line), dso);
}

static __u32 ip_label(__u64 ip, const struct perf_dlfilter_al *al, const char *dso)
{
	if (!al->sym)
		return label_formatted(format(UNKNOWN " %#llx", ip), dso);
	return label_formatted(format("%s+%#x %#llx", al->sym, al->symoff, ip), dso);
}

static __u32 label_id(const struct perf_dlfilter_sample *sample, void *ctx)
{
	static const struct perf_dlfilter_al unresolved;
	const struct perf_dlfilter_al *al = perf_dlfilter_fns.resolve_ip(ctx) ?: &unresolved;
	const char *sym = al->sym ?: UNKNOWN, *dso = al->dso ?: UNKNOWN;
	__u32 *id;

	switch (sort_key) {
	case SORT_SYMBOL:
		return label(al->sym_start, sym, dso);
	case SORT_DSO:
		return label(0, dso, "");
	case SORT_COMM:
		return label(0, al->comm ?: UNKNOWN, "");
	case SORT_CPU:
		id = dict_find(&places, sample->cpu, "", "");
		if (*id == DICT_NEW)
			*id = sample->cpu < 0 ? label(0, UNKNOWN, "") :
			      label_formatted(format("CPU %d", sample->cpu), "");
		return *id;
	default:
		/* Name each instruction once: finding its source line is slow. */
		id = dict_find(&places, al->addr, "", dso);
		if (*id == DICT_NEW)
			*id = sort_key == SORT_IP ? ip_label(sample->ip, al, dso) :
						    srcline_label(ctx, sym, dso);
		return *id;
	}
}

/*
 * perf maps the whole file and leaves all that it has read resident. Drop those
 * pages, which is harmless in a shared read-only mapping, and return how far
 * into it @cursor is. Piped and compressed samples are in no such mapping.
 */
static int release_input(const void *cursor)
{
	unsigned long first, end, at = (unsigned long)cursor;
	FILE *maps = fopen("/proc/self/maps", "re");
	int percent = -1;
	char mode[5];

	if (!maps)
		return percent;
	while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &first, &end, mode) == 3) {
		if (first <= at && at < end && !strcmp(mode, "r--s")) {
			madvise((void *)first, end - first, MADV_DONTNEED);
			percent = (at - first) * 100 / (end - first);
		}
	}
	fclose(maps);
	return percent;
}

static void send_progress(enum message_type type, int percent)
{
	struct message msg = { type, .progress = { nr_samples, percent } };

	send_message(&msg);
	fflush(wire);
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_event_attr *attr = perf_dlfilter_fns.attr(ctx);
	struct message msg = { MSG_SAMPLE };
	struct wire_sample *out = &msg.sample;
	size_t reg_bytes = sample->raw_size - sizeof(out->caps);

	if (++nr_samples % PROGRESS_EVERY == 0)
		send_progress(MSG_PROGRESS, release_input(sample->raw_data));

	if (sample->raw_size <= sizeof(out->caps) || attr->type == PERF_TYPE_TRACEPOINT)
		return CONSUMED;

	/* A later CPU may have more registers than we know. */
	if (reg_bytes > sizeof(out->regs))
		reg_bytes = sizeof(out->regs);
	memcpy(&out->caps, sample->raw_data, sizeof(out->caps));
	memcpy(out->regs, sample->raw_data + sizeof(out->caps), reg_bytes);
	out->nr_regs = reg_bytes / sizeof(*out->regs);
	out->period = sample->period;
	out->event = event_id(sample, attr);
	out->label = label_id(sample, ctx);
	send_message(&msg);
	return CONSUMED;
}

int start(void **data, void *ctx)
{
	static char buffer[WIRE_BUFFER_BYTES];
	int argc;
	char **argv = perf_dlfilter_fns.args(ctx, &argc);

	if (argc < 2)
		return -1;
	sort_key = atoi(argv[1]);
	wire = fdopen(atoi(argv[0]), "w");
	if (!wire)
		return -1;
	setvbuf(wire, buffer, _IOFBF, sizeof(buffer));
	/* perf may start addr2line, which must not hold the pipe open. */
	return fcntl(fileno(wire), F_SETFD, FD_CLOEXEC);
}

int stop(void *data, void *ctx)
{
	/* perf calls this after failures that come before start() too. */
	if (!wire)
		return 0;
	send_progress(MSG_END, 100);
	return fclose(wire);
}
