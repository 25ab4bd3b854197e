// SPDX-License-Identifier: GPL-2.0
/* ibs-report: turn the raw IBS samples of a perf recording into ranked tables. */

#include <ctype.h>
#include <getopt.h>
#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "util.h"

/* Default rows of a ranked table. A summary of one or two events fits 24 lines. */
#define VIEW_ROWS		15
#define SUMMARY_ROWS		10
#define SHARED_SUMMARY_ROWS	4

static const char usage[] =
"Usage: ibs-report [OPTION]... [-- PERF-SCRIPT-OPTION...]\n"
"Rank code by what AMD IBS samples say of it. Record them with:\n"
"  perf record -R -e ibs_op// -e ibs_fetch// -- COMMAND\n"
"\n"
"  -i, --input FILE    the recording; - is standard input (default: perf.data)\n"
"  -v, --view VIEW     summary (default), branch, memory, tlb or fetch\n"
"  -e, --events LIST   OProfile's derived events, separated by commas, or all\n"
"  -l, --list          describe those events\n"
"  -s, --sort KEY      rows: symbol (default), dso, srcline, ip, comm or cpu\n"
"  -n, --top N         rows of each ranked table; 0 is all\n"
"      --csv, --json   print the same data for a program, by default all rows\n"
"  -f, --force         read a file that belongs to another user\n"
"      --perf PROGRAM  the perf that reads the file (default: perf)\n"
"  -h, --help          print this\n"
"\n"
"Options after -- go to perf script: --comms, --cpu, --time, --symfs and so on.\n"
"Figures are weighted by period, and * marks one that rests on few samples.\n";

enum { OPT_CSV = 256, OPT_JSON, OPT_PERF };

static const struct option options[] = {
	{ "input",	required_argument,	NULL, 'i' },
	{ "view",	required_argument,	NULL, 'v' },
	{ "events",	required_argument,	NULL, 'e' },
	{ "list",	no_argument,		NULL, 'l' },
	{ "sort",	required_argument,	NULL, 's' },
	{ "top",	required_argument,	NULL, 'n' },
	{ "csv",	no_argument,		NULL, OPT_CSV },
	{ "json",	no_argument,		NULL, OPT_JSON },
	{ "force",	no_argument,		NULL, 'f' },
	{ "perf",	required_argument,	NULL, OPT_PERF },
	{ "help",	no_argument,		NULL, 'h' },
	{}
};

const char * const sort_names[NR_SORT_KEYS] = { "symbol", "dso", "srcline", "ip", "comm", "cpu" };

static struct request request = { .path = "perf.data", .perf = "perf" };
static void (*print)(const struct report *report) = print_text;

static enum sort_key parse_sort_key(const char *name)
{
	for (int key = 0; key < NR_SORT_KEYS; key++)
		if (!strcmp(sort_names[key], name))
			return key;
	die(EXIT_USAGE, "cannot sort by '%s'; choose symbol, dso, srcline, ip, comm or cpu", name);
}

static size_t parse_top(const char *text)
{
	char *end;
	size_t top = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end)
		die(EXIT_USAGE, "--top takes a number of rows, not '%s'", text);
	return top ?: SIZE_MAX;
}

static void choose_format(void (*printer)(const struct report *report))
{
	if (print != print_text && print != printer)
		die(EXIT_USAGE, "choose one of --csv and --json");
	print = printer;
}

static int finish_output(void)
{
	if (fflush(stdout) || ferror(stdout))
		die(EXIT_FAILURE, "cannot write the output: %m");
	return EXIT_SUCCESS;
}

static void take_option(int option)
{
	switch (option) {
	case 'i':
		request.path = optarg;
		break;
	case 'v':
		request_view(&request, optarg);
		break;
	case 'e':
		request_events(&request, optarg);
		break;
	case 's':
		request.sort_key = parse_sort_key(optarg);
		break;
	case 'n':
		request.top = parse_top(optarg);
		break;
	case 'f':
		request.force = true;
		break;
	case OPT_PERF:
		request.perf = optarg;
		break;
	case OPT_CSV:
		choose_format(print_csv);
		break;
	case OPT_JSON:
		choose_format(print_json);
		break;
	case 'l':
		list_events();
		exit(finish_output());
	case 'h':
		fputs(usage, stdout);
		exit(finish_output());
	case 1:
		die(EXIT_USAGE, "unexpected argument '%s'; name a recording with -i", optarg);
	default:
		/* getopt has said why. */
		exit(EXIT_USAGE);
	}
}

static size_t default_top(const struct report *report)
{
	if (print != print_text)
		return SIZE_MAX;
	if (request.layouts[0]->grouping != BY_NOTHING)
		return VIEW_ROWS;
	return report->nr_sources > 1 ? SHARED_SUMMARY_ROWS : SUMMARY_ROWS;
}

int main(int argc, char **argv)
{
	static struct report report;
	int option;

	/* Names are taken as UTF-8, and numbers keep their dot, in any locale. */
	setlocale(LC_CTYPE, "C.UTF-8");

	while ((option = getopt_long(argc, argv, "-i:v:e:ls:n:fh", options, NULL)) != -1)
		take_option(option);
	request.perf_args = argv + optind;
	if (!request.nr_layouts)
		request_view(&request, "summary");

	report_init(&report, &request);
	read_recording(&report);
	report_finish(&report);
	if (!request.top)
		request.top = default_top(&report);
	print(&report);
	return finish_output();
}
