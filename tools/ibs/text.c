// SPDX-License-Identifier: GPL-2.0
/* The report for a person to read. */

#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "report.h"
#include "util.h"

#define FIGURES_PER_LINE	3
#define BAR_COLUMNS		30
/* Names line up if they are this short, and are never clipped shorter than half of it. */
#define NAME_COLUMNS		32

struct page_state {
	const struct report	*report;
	/* Of the terminal; INT_MAX for a file, where nothing is clipped */
	int			columns;
	bool			marked;
};

struct figure {
	char text[32];
};

static const char * const sort_headings[NR_SORT_KEYS] = {
	"Symbol", "Object", "Source line", "Instruction", "Command", "CPU"
};

static const char * const group_headings[] = {
	[BY_LEVEL] = "Level", [BY_PAGE] = "Page", [BY_LATENCY] = "Cycles",
};

static struct figure scaled(double value)
{
	const char *prefix = " kMGTPE";
	struct figure figure;

	if (value < 10000) {
		sprintf(figure.text, "%.0f", value);
		return figure;
	}
	for (; value >= 999.95 && prefix[1]; prefix++)
		value /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.1f%c", value, *prefix);
	return figure;
}

static struct figure figure_of(struct cell cell, enum column_kind kind)
{
	struct figure figure;

	if (cell.state != CELL_VALUE)
		sprintf(figure.text, "%s", cell.state == CELL_EMPTY ? "-" : "n/a");
	else if (kind == COL_ESTIMATE)
		figure = scaled(cell.value);
	else if (kind == COL_SHARE || kind == COL_RATE)
		sprintf(figure.text, "%.1f%%", cell.value);
	else
		sprintf(figure.text, "%.*f", kind == COL_MEAN, cell.value);
	return figure;
}

static int put_cell(struct page_state *page, const struct table *table, const struct row *row,
		    int column, int width)
{
	struct cell cell = table_cell(table, row, column);

	page->marked |= cell.few;
	return printf("%*s%c", width, figure_of(cell, table->layout->columns[column].kind).text,
		      cell.few ? '*' : ' ');
}

static void print_figures(struct page_state *page, const struct table *table)
{
	static const int widths[FIGURES_PER_LINE] = { 8, 17, 13 };

	for (int i = 0; i < table->nr_columns; i++) {
		const struct column *column = &table->layout->columns[i];

		printf("  %-*s", widths[i % FIGURES_PER_LINE], column->heading);
		put_cell(page, table, table->total, i, 7);
		fputs(column->kind == COL_MEAN ? "cycles" : "  ", stdout);
		if ((i + 1) % FIGURES_PER_LINE == 0)
			putchar('\n');
	}
}

/* No figure is wider than a percentage, a mean of 16-bit values or the total. */
static int column_width(const struct table *table, int i)
{
	const struct column *column = &table->layout->columns[i];
	struct figure total = figure_of(table_cell(table, table->total, i), column->kind);

	return 1 + MAX(MAX(strlen(column->heading), strlen(total.text)), strlen("100.0%"));
}

/* A path loses its directories. Code without a source line has its symbol for a name. */
static const char *brief(const struct page_state *page, const char *name)
{
	enum sort_key key = page->report->request->sort_key;
	bool path = (key == SORT_DSO || key == SORT_SRCLINE) && (*name == '/' || *name == '.');

	return path ? basename(name) : name;
}

static void put_label(const struct page_state *page, struct label label, int used, int width)
{
	int room = MAX(page->columns - used, NAME_COLUMNS / 2);
	const char *object = basename(label.dso);

	used = put_clipped(stdout, brief(page, label.name), room);
	width = MAX(width, used) + 2;
	if (*object && room - width >= (int)strlen("Object")) {
		printf("%*s", width - used, "");
		put_clipped(stdout, object, room - width);
	}
}

static void print_row(struct page_state *page, const struct table *table, const struct row *row,
		      int name_width)
{
	int used = 0;

	for (int i = 0; i < table->nr_columns; i++)
		used += put_cell(page, table, row, i, column_width(table, i));
	used += printf(" ");
	put_label(page, row->label, used, name_width);

	if (table->layout->grouping == BY_LATENCY && row != table->total) {
		int bar = table_cell(table, row, 0).value * BAR_COLUMNS / 100 + 0.5;

		if (bar)
			printf("%*s", name_width + 2 - (int)strlen(row->label.name), "");
		while (bar--)
			putchar('#');
	}
	putchar('\n');
}

static void print_rows(struct page_state *page, const struct table *table)
{
	enum sort_key key = page->report->request->sort_key;
	size_t shown = rows_shown(page->report, table);
	const struct layout *layout = table->layout;
	struct label heading = { group_headings[layout->grouping] ?: sort_headings[key], "" };
	int used = 0, name_width = strlen(heading.name);

	for (size_t i = 0; i < shown; i++) {
		const struct label *label = &table->rows[i]->label;
		int width = put_clipped(NULL, brief(page, label->name), NAME_COLUMNS);

		name_width = MAX(name_width, width);
		if (*label->dso)
			heading.dso = "Object";
	}

	for (int i = 0; i < table->nr_columns; i++)
		used += printf("%*s ", column_width(table, i), layout->columns[i].heading);
	used += printf(" ");
	put_label(page, heading, used, name_width);
	putchar('\n');

	for (size_t i = 0; i < shown; i++)
		print_row(page, table, table->rows[i], name_width);
	/* An untitled table follows its totals. */
	if (*layout->title && table->nr_rows > 1)
		print_row(page, table, table->total, name_width);
}

static void print_table(struct page_state *page, const struct source *source,
			const struct table *table)
{
	const struct layout *layout = table->layout;
	size_t shown = rows_shown(page->report, table);

	if (*layout->title) {
		putchar('\n');
		if (layout->derived)
			printf("%s: ", layout->id);
		fputs(layout->title, stdout);
		if (shown < table->nr_rows)
			printf(" (top %zu of %zu)", shown, table->nr_rows);
		putchar('\n');
	}

	if (table->unavailable)
		printf("  not available on %s: %s\n", source->cpu.name, table->unavailable);
	else if (layout->grouping == BY_NOTHING)
		print_figures(page, table);
	else if (!table->nr_rows)
		puts("  no samples");
	else
		print_rows(page, table);
}

void print_text(const struct report *report)
{
	struct page_state page = { .report = report, .columns = INT_MAX };
	struct winsize terminal;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) && terminal.ws_col)
		page.columns = terminal.ws_col;

	put_text(stdout, report->request->path, QUOTE_TERMINAL);
	printf(": recorded on %s (family %02Xh, model %02Xh)\n", report->sources[0]->cpu.name,
	       report->family, report->model);

	for (size_t i = 0; i < report->nr_sources; i++) {
		const struct source *source = report->sources[i];

		putchar('\n');
		put_text(stdout, source->name, QUOTE_TERMINAL);
		printf(": %llu samples stand for %s %s\n", source->samples,
		       scaled(source->periods).text, period_unit(source));
		for (size_t j = 0; j < source->nr_tables; j++)
			print_table(&page, source, &source->tables[j]);
	}

	if (page.marked || report->nr_notes)
		putchar('\n');
	if (page.marked)
		puts("* rests on few samples");
	for (size_t i = 0; i < report->nr_notes; i++) {
		put_text(stdout, report->notes[i], QUOTE_TERMINAL);
		putchar('\n');
	}
}
