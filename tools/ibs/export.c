// SPDX-License-Identifier: GPL-2.0
/* The report as CSV and as JSON. */

#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "util.h"

static void put_number(struct cell cell, enum column_kind kind)
{
	bool fraction = kind == COL_SHARE || kind == COL_RATE || kind == COL_MEAN;

	printf("%.*f", fraction ? 3 : 0, cell.value);
}

/* The ids of the row's figures that rest on few samples. */
static void put_marks(const struct table *table, const struct row *row, const char *quote,
		      const char *separator)
{
	const char *before = "";

	for (int i = 0; i < table->nr_columns; i++) {
		if (table_cell(table, row, i).few) {
			printf("%s%s%s%s", before, quote, table->layout->columns[i].id, quote);
			before = separator;
		}
	}
}

/* The ids of all tables' columns, each once, up to a NULL: CSV has one heading line. */
static const char **csv_columns(const struct request *request)
{
	const char **ids = must(calloc(request->nr_layouts * MAX_COLUMNS + 1, sizeof(*ids)));

	for (size_t i = 0; i < request->nr_layouts; i++) {
		for (const struct column *c = request->layouts[i]->columns; c->id; c++) {
			const char **id = ids;

			while (*id && strcmp(*id, c->id))
				id++;
			*id = c->id;
		}
	}
	return ids;
}

static void put_csv_cell(const struct table *table, const struct row *row, const char *id)
{
	for (int i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->layout->columns[i];
		struct cell cell;

		if (strcmp(column->id, id))
			continue;
		cell = table_cell(table, row, i);
		if (cell.state == CELL_VALUE)
			put_number(cell, column->kind);
		else if (cell.state == CELL_UNAVAILABLE)
			fputs("n/a", stdout);
	}
}

static void print_csv_row(const struct source *source, const struct table *table,
			  const struct row *row, const char **ids)
{
	put_text(stdout, source->name, QUOTE_CSV);
	printf(",%s,", table->layout->id);
	put_text(stdout, row->label.name, QUOTE_CSV);
	putchar(',');
	put_text(stdout, row->label.dso, QUOTE_CSV);
	for (; *ids; ids++) {
		putchar(',');
		put_csv_cell(table, row, *ids);
	}
	putchar(',');
	put_marks(table, row, "", " ");
	putchar('\n');
}

void print_csv(const struct report *report)
{
	const char **ids = csv_columns(report->request);

	fputs("event,table,name,dso", stdout);
	for (const char **id = ids; *id; id++)
		printf(",%s", *id);
	puts(",few_samples");

	for (size_t i = 0; i < report->nr_sources; i++) {
		const struct source *source = report->sources[i];

		for (size_t j = 0; j < source->nr_tables; j++) {
			const struct table *table = &source->tables[j];

			for (size_t k = 0; k < rows_shown(report, table); k++)
				print_csv_row(source, table, table->rows[k], ids);
			print_csv_row(source, table, table->total, ids);
			if (table->unavailable)
				complain("%s is not available on %s: %s", table->layout->id,
					 source->cpu.name, table->unavailable);
		}
	}
	for (size_t i = 0; i < report->nr_notes; i++)
		complain("%s", report->notes[i]);
	free(ids);
}

static void put_json(const char *before, const char *text)
{
	fputs(before, stdout);
	if (text)
		put_text(stdout, text, QUOTE_JSON);
	else
		fputs("null", stdout);
}

static void put_json_row(const struct table *table, const struct row *row)
{
	put_json("{\"name\": ", row->label.name);
	put_json(", \"dso\": ", *row->label.dso ? row->label.dso : NULL);
	for (int i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->layout->columns[i];
		struct cell cell = table_cell(table, row, i);

		printf(", \"%s\": ", column->id);
		if (cell.state == CELL_VALUE)
			put_number(cell, column->kind);
		else
			fputs("null", stdout);
	}
	fputs(", \"few_samples\": [", stdout);
	put_marks(table, row, "\"", ", ");
	fputs("]}", stdout);
}

static void put_json_table(const struct report *report, const struct table *table)
{
	put_json("\n    {\"table\": ", table->layout->id);
	put_json(", \"unavailable\": ", table->unavailable);
	fputs(",\n     \"total\": ", stdout);
	put_json_row(table, table->total);
	fputs(",\n     \"rows\": [", stdout);
	for (size_t i = 0; i < rows_shown(report, table); i++) {
		printf("%s\n      ", i ? "," : "");
		put_json_row(table, table->rows[i]);
	}
	fputs("]}", stdout);
}

void print_json(const struct report *report)
{
	put_json("{\"file\": ", report->request->path);
	put_json(", \"sort\": ", sort_names[report->request->sort_key]);
	put_json(",\n \"cpu\": {\"generation\": ", report->sources[0]->cpu.name);
	printf(", \"family\": %u, \"model\": %u},\n \"events\": [", report->family, report->model);

	for (size_t i = 0; i < report->nr_sources; i++) {
		const struct source *source = report->sources[i];

		put_json(i ? ",\n  {\"event\": " : "\n  {\"event\": ", source->name);
		printf(", \"samples\": %llu, \"estimate\": %.0f, \"unit\": \"%s\", \"tables\": [",
		       source->samples, source->periods, period_unit(source));
		for (size_t j = 0; j < source->nr_tables; j++) {
			fputs(j ? "," : "", stdout);
			put_json_table(report, &source->tables[j]);
		}
		fputs("]}", stdout);
	}

	fputs("],\n \"notes\": [", stdout);
	for (size_t i = 0; i < report->nr_notes; i++)
		put_json(i ? ", " : "", report->notes[i]);
	puts("]}");
}
