// SPDX-License-Identifier: GPL-2.0
/* Adding samples up. A row's size is fixed, however many samples it has seen. */

#include <stdlib.h>
#include <string.h>

#include "table.h"
#include "util.h"

/* Percentiles come from a histogram with 16 buckets for each power of two. */
#define STEP_BITS	4
#define STEPS		(_BITUL(STEP_BITS))
#define NR_BUCKETS	((16 - STEP_BITS + 1) * STEPS)
#define FEW_FOR_P99	100

static const char * const level_names[IBS_NR_LEVELS] = {
	[IBS_LEVEL_UNKNOWN]	= "unknown",
	[IBS_LEVEL_UNCACHED]	= "uncached",
	[IBS_LEVEL_L1]		= "L1",
	[IBS_LEVEL_PAST_L1]	= "beyond L1",
	[IBS_LEVEL_MAB]		= "an earlier miss",
	[IBS_LEVEL_L2]		= "L2",
	[IBS_LEVEL_PAST_L2]	= "beyond L2",
	[IBS_LEVEL_L3]		= "L3",
	[IBS_LEVEL_NODE_CACHE]	= "L3 or peer cache",
	[IBS_LEVEL_PAST_L3]	= "beyond L3",
	[IBS_LEVEL_NEAR_CACHE]	= "near cache",
	[IBS_LEVEL_FAR_CACHE]	= "cache",
	[IBS_LEVEL_DRAM]	= "DRAM",
	[IBS_LEVEL_PMEM]	= "slow DIMM",
	[IBS_LEVEL_CXL]		= "CXL",
	[IBS_LEVEL_PEER]	= "coherent device",
	[IBS_LEVEL_IO]		= "I/O",
};

static const char * const page_names[] = {
	[PAGE_4K]		= "4K",
	[PAGE_COALESCED]	= "4K, coalesced",
	[PAGE_2M]		= "2M",
	[PAGE_1G]		= "1G",
	[PAGE_UNKNOWN]		= "unknown",
};

static unsigned int bit_length(unsigned int value)
{
	return value ? 32 - __builtin_clz(value) : 0;
}

static unsigned int bucket_of(unsigned int cycles)
{
	unsigned int shift = bit_length(cycles >> (STEP_BITS + 1));

	return shift * STEPS + (cycles >> shift);
}

static unsigned int bucket_top(unsigned int bucket)
{
	unsigned int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((bucket - shift * STEPS + 1) << shift) - 1;
}

static bool has(const struct facts *facts, __u64 traits)
{
	return (facts->traits & traits) == traits;
}

static struct row *new_row(const struct table *table)
{
	return must(calloc(1, sizeof(struct row) + table->nr_tallies * sizeof(struct tally)));
}

static bool same_tally(const struct column *a, const struct column *b)
{
	return a->traits == b->traits && a->quantity == b->quantity && a->among == b->among &&
	       (a->kind == b->kind || (a->kind <= COL_MEAN && b->kind <= COL_MEAN));
}

static void add_column(struct table *table, const struct column *column)
{
	int i = 0;

	while (i < table->nr_tallies && !same_tally(table->feeds[i], column))
		i++;
	if (i == table->nr_tallies)
		table->feeds[table->nr_tallies++] = column;
	table->tally_of[table->nr_columns++] = i;
}

void table_init(struct table *table, const struct layout *layout)
{
	*table = (struct table) { .layout = layout };
	while (layout->columns[table->nr_columns].id)
		add_column(table, &layout->columns[table->nr_columns]);
	table->total = new_row(table);
	table->total->label = (struct label) { "[total]", "" };
}

static size_t row_id(enum grouping grouping, const struct facts *facts, size_t label)
{
	switch (grouping) {
	case BY_SORT_KEY:
		return label;
	case BY_LEVEL:
		return facts->level * 2 + has(facts, T_REMOTE);
	case BY_PAGE:
		return facts->page;
	case BY_LATENCY:
		return bit_length(facts->quantity[Q_LATENCY]);
	default:
		return 0;
	}
}

static struct label row_label(enum grouping grouping, size_t id, const struct label *labels)
{
	struct label label = { "", "" };

	if (grouping == BY_SORT_KEY)
		label = labels[id];
	else if (grouping == BY_LEVEL)
		label.name = format("%s%s", id % 2 ? "remote " : "", level_names[id / 2]);
	else if (grouping == BY_PAGE)
		label.name = page_names[id];
	else if (grouping == BY_LATENCY)
		label.name = format("%lu..%lu", _BITUL(id) / 2, _BITUL(id) - 1);
	return label;
}

static double *histogram(struct tally *tally)
{
	if (!tally->histogram)
		tally->histogram = must(calloc(NR_BUCKETS, sizeof(*tally->histogram)));
	return tally->histogram;
}

static void tally_add(struct tally *tally, const struct column *column, const struct facts *facts,
		      double period)
{
	unsigned int quantity = facts->quantity[column->quantity];
	bool match = has(facts, column->traits);

	if (column->kind >= COL_P99) {
		if (!match)
			return;
		tally->samples++;
		tally->sum += period;
		if (quantity > tally->max)
			tally->max = quantity;
		if (column->kind == COL_P99)
			histogram(tally)[bucket_of(quantity)] += period;
	} else {
		bool counts = column->kind == COL_RATE ? has(facts, column->among) : match;

		/* Multiply: whether a sample matches is as good as random. */
		tally->samples += counts;
		tally->base += period * counts;
		tally->sum += period * (quantity * (match & counts));
	}
}

static struct row *row_of(struct table *table, const struct sample *sample)
{
	size_t id = row_id(table->layout->grouping, &sample->facts, sample->label);

	if (id >= table->nr_rows) {
		table->rows = grow(table->rows, table->nr_rows, id * 2 + 1, sizeof(*table->rows));
		table->nr_rows = id * 2 + 1;
	}
	if (!table->rows[id])
		table->rows[id] = new_row(table);
	return table->rows[id];
}

void table_add(struct table *table, const struct batch *batch)
{
	__u64 traits = table->layout->traits;
	const struct sample *matches[BATCH_SAMPLES];
	struct tally *tallies[BATCH_SAMPLES];
	size_t nr = 0;

	/* No branch here: with dozens of tables, its mispredicts would be the main cost. */
	for (size_t i = 0; i < batch->nr; i++) {
		matches[nr] = &batch->samples[i];
		nr += has(&batch->samples[i].facts, traits);
	}
	for (size_t i = 0; i < nr; i++) {
		tallies[i] = row_of(table, matches[i])->tallies;
		__builtin_prefetch(tallies[i], 1);
	}
	for (int j = 0; j < table->nr_tallies; j++)
		for (size_t i = 0; i < nr; i++)
			tally_add(&tallies[i][j], table->feeds[j], &matches[i]->facts,
				  matches[i]->period);
}

static void tally_merge(struct tally *total, const struct tally *part, enum column_kind kind)
{
	total->samples += part->samples;
	total->sum += part->sum;
	if (part->max > total->max)
		total->max = part->max;

	if (kind != COL_P99)
		total->base += part->base;
	else if (part->histogram)
		for (size_t i = 0; i < NR_BUCKETS; i++)
			histogram(total)[i] += part->histogram[i];
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct row *a = *(struct row **)first, *b = *(struct row **)second;
	const struct table *table = context;

	for (int column = 0; column < table->nr_columns; column++) {
		int i = table->tally_of[column];

		if (!table->column_unavailable[column] && a->tallies[i].sum != b->tallies[i].sum)
			return a->tallies[i].sum < b->tallies[i].sum ? 1 : -1;
	}
	return strverscmp(a->label.name, b->label.name) ?: strcmp(a->label.dso, b->label.dso);
}

void table_finish(struct table *table, const struct label *labels, const struct ibs_cpu *cpu,
		  __u64 seen)
{
	const struct layout *layout = table->layout;
	size_t nr = 0;

	table->unavailable = why_unavailable(cpu, layout->unit, seen, layout->traits);
	for (int i = 0; i < table->nr_columns; i++)
		table->column_unavailable[i] = table->unavailable ?:
			why_unavailable(cpu, layout->unit, seen, layout->columns[i].traits);

	for (size_t id = 0; id < table->nr_rows; id++) {
		struct row *row = table->rows[id];

		if (!row)
			continue;
		row->label = row_label(layout->grouping, id, labels);
		for (int i = 0; i < table->nr_tallies; i++)
			tally_merge(&table->total->tallies[i], &row->tallies[i],
				    table->feeds[i]->kind);
		table->rows[nr++] = row;
	}

	table->nr_rows = table->unavailable || layout->grouping == BY_NOTHING ? 0 : nr;
	if (layout->grouping == BY_SORT_KEY && table->nr_rows)
		qsort_r(table->rows, table->nr_rows, sizeof(*table->rows), compare_rows, table);
}

static unsigned int p99(const struct tally *tally)
{
	unsigned int bucket = bucket_of(tally->max);
	double above = tally->histogram[bucket];

	while (bucket && above * 100 <= tally->sum)
		above += tally->histogram[--bucket];
	return bucket_top(bucket) < tally->max ? bucket_top(bucket) : tally->max;
}

static struct cell ratio(double sum, double base, bool few)
{
	if (!base)
		return (struct cell) { CELL_EMPTY };
	return (struct cell) { .few = few, .value = sum / base };
}

struct cell table_cell(const struct table *table, const struct row *row, int column)
{
	const struct tally *total = &table->total->tallies[table->tally_of[column]];
	const struct tally *tally = &row->tallies[table->tally_of[column]];
	enum column_kind kind = table->layout->columns[column].kind;

	if (table->column_unavailable[column])
		return (struct cell) { CELL_UNAVAILABLE };
	if (kind >= COL_P99 && !tally->samples)
		return (struct cell) { CELL_EMPTY };

	switch (kind) {
	case COL_SAMPLES:
		return (struct cell) { .value = tally->samples };
	case COL_ESTIMATE:
		return (struct cell) { .value = tally->sum };
	case COL_SHARE:
		return ratio(100 * tally->sum, total->sum, total->samples < FEW_SAMPLES);
	case COL_RATE:
		return ratio(100 * tally->sum, tally->base, tally->samples < FEW_SAMPLES);
	case COL_MEAN:
		return ratio(tally->sum, tally->base, tally->samples < FEW_SAMPLES);
	case COL_P99:
		return (struct cell) { .few = tally->samples < FEW_FOR_P99, .value = p99(tally) };
	default:
		return (struct cell) { .value = tally->max };
	}
}
