// SPDX-License-Identifier: GPL-2.0
/* Hand each sample to its event's tables, and say what the reader should know of them. */

#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "util.h"

/* Label 0, ahead of the dlfilter's. perf puts such a sample where the NMI landed. */
#define NO_ADDRESS	"[no valid address]"
#define HOW_TO_RECORD	"record with: perf record -R %s -- COMMAND"

static const char * const pmu_names[] = { [IBS_FETCH] = "ibs_fetch", [IBS_OP] = "ibs_op" };
static const char * const record_options[] = {
	[_BITUL(IBS_FETCH)]			= "-e ibs_fetch//",
	[_BITUL(IBS_OP)]			= "-e ibs_op//",
	[_BITUL(IBS_FETCH) | _BITUL(IBS_OP)]	= "-e ibs_op// -e ibs_fetch//",
};

void request_layout(struct request *request, const struct layout *layout)
{
	size_t nr = request->nr_layouts;

	for (size_t i = 0; i < nr; i++)
		if (request->layouts[i] == layout)
			return;
	request->layouts = grow(request->layouts, nr, nr + 1, sizeof(layout));
	request->layouts[request->nr_layouts++] = layout;
}

void report_init(struct report *report, const struct request *request)
{
	*report = (struct report) { .request = request };
	report_add_label(report, NO_ADDRESS, "");
}

void report_add_label(struct report *report, const char *name, const char *dso)
{
	size_t nr = report->nr_labels++;

	/* Double the array each time that it is full. */
	if (!(nr & (nr - 1)))
		report->labels = grow(report->labels, nr, nr * 2 ?: 1, sizeof(*report->labels));
	report->labels[nr] = (struct label) { name, dso };
}

struct source *report_add_source(struct report *report, const char *name, enum ibs_unit unit)
{
	struct source *source = must(calloc(1, sizeof(*source)));
	const struct request *request = report->request;
	size_t nr = report->nr_sources++;

	source->name = name;
	source->unit = unit;
	source->tables = must(calloc(request->nr_layouts, sizeof(*source->tables)));
	for (size_t i = 0; i < request->nr_layouts; i++)
		if (request->layouts[i]->unit == unit)
			table_init(&source->tables[source->nr_tables++], request->layouts[i]);

	report->sources = grow(report->sources, nr, nr + 1, sizeof(source));
	report->sources[nr] = source;
	return source;
}

static void flush_batch(struct source *source)
{
	for (size_t i = 0; i < source->nr_tables; i++)
		table_add(&source->tables[i], &source->batch);
	source->batch.nr = 0;
}

void report_add_sample(struct report *report, struct source *source, const struct wire_sample *raw)
{
	struct sample *sample = &source->batch.samples[source->batch.nr];

	if (!source->samples)
		source->cpu = ibs_cpu_describe(report->family, report->model, raw->caps);
	if (!decode(&source->cpu, source->unit, raw->regs, raw->nr_regs, &sample->facts)) {
		source->unusable++;
		return;
	}

	sample->period = raw->period ?: 1;
	sample->label = raw->label + 1;
	if ((sample->facts.traits & T_NO_ADDRESS) && report->request->sort_key <= SORT_IP)
		sample->label = 0;

	source->samples++;
	source->periods += sample->period;
	source->seen |= sample->facts.traits;
	if (++source->batch.nr == BATCH_SAMPLES)
		flush_batch(source);
}

static void add_note(struct report *report, char *note)
{
	size_t nr = report->nr_notes;

	for (size_t i = 0; i < nr; i++)
		if (!strcmp(report->notes[i], note))
			return;
	report->notes = grow(report->notes, nr, nr + 1, sizeof(note));
	report->notes[report->nr_notes++] = note;
}

static void finish_source(struct report *report, struct source *source)
{
	flush_batch(source);
	if (source->seen & T_HW_FILTERED)
		add_note(report, format("%s: a hardware filter hid periods, so estimates are low",
					source->name));

	for (size_t i = 0; i < source->nr_tables; i++) {
		struct table *table = &source->tables[i];

		table_finish(table, report->labels, &source->cpu, source->seen);
		for (int j = 0; j < table->nr_columns && !table->unavailable; j++)
			if (table->column_unavailable[j])
				add_note(report, format("n/a on %s: %s", source->cpu.name,
							table->column_unavailable[j]));
	}
}

/* Ops ahead of fetches, whichever was sampled first. */
static int compare_sources(const void *first, const void *second)
{
	const struct source *a = *(struct source **)first, *b = *(struct source **)second;

	return (int)b->unit - (int)a->unit ?: strcmp(a->name, b->name);
}

/* Keep the events that have something to show; returns a bit for each of their units. */
static unsigned int keep_sources(struct report *report)
{
	unsigned int units = 0;
	size_t nr = 0;

	for (size_t i = 0; i < report->nr_sources; i++) {
		struct source *source = report->sources[i];

		if (source->unusable)
			add_note(report, format("%s: left out %llu invalid records",
						source->name, source->unusable));
		if (source->samples)
			units |= _BITUL(source->unit);
		if (source->samples && source->nr_tables)
			report->sources[nr++] = source;
	}
	report->nr_sources = nr;
	return units;
}

void report_finish(struct report *report)
{
	const struct request *request = report->request;
	unsigned int wanted = 0, units = keep_sources(report);

	for (size_t i = 0; i < request->nr_layouts; i++)
		wanted |= _BITUL(request->layouts[i]->unit);
	if (!report->nr_sources)
		die(EXIT_FAILURE, "%s has no raw %s samples; " HOW_TO_RECORD, request->path,
		    units ? pmu_names[request->layouts[0]->unit] : "IBS", record_options[wanted]);
	if (wanted & ~units)
		add_note(report, format("no %s samples; add %s to perf record for them",
					pmu_names[__builtin_ctz(wanted & ~units)],
					record_options[wanted & ~units]));

	qsort(report->sources, report->nr_sources, sizeof(*report->sources), compare_sources);
	for (size_t i = 0; i < report->nr_sources; i++)
		finish_source(report, report->sources[i]);
}

/* What the event's periods, and so its estimates, count. */
const char *period_unit(const struct source *source)
{
	if (source->unit == IBS_FETCH)
		return "fetches";
	return source->seen & T_COUNTS_OPS ? "ops" : "cycles";
}

size_t rows_shown(const struct report *report, const struct table *table)
{
	if (table->layout->grouping == BY_SORT_KEY && report->request->top < table->nr_rows)
		return report->request->top;
	return table->nr_rows;
}
