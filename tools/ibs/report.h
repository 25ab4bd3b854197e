/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBS_REPORT_H
#define IBS_REPORT_H

#include "table.h"
#include "wire.h"

/* What the command line asks for */
struct request {
	const char		*path;
	const char		*perf;
	/* More arguments for perf script, up to a NULL */
	char			**perf_args;
	bool			force;
	enum sort_key		sort_key;
	/* Rows to print of a ranked table */
	size_t			top;
	const struct layout	**layouts;
	size_t			nr_layouts;
};

/* One IBS event of the recording. Events differ in filters and units, so they never add up. */
struct source {
	const char	*name;
	enum ibs_unit	unit;
	struct ibs_cpu	cpu;
	__u64		samples;
	__u64		unusable;
	double		periods;
	/* Every trait that some sample had */
	__u64		seen;
	struct table	*tables;
	size_t		nr_tables;
	struct batch	batch;
};

struct report {
	const struct request	*request;
	unsigned int		family;
	unsigned int		model;
	struct source		**sources;
	size_t			nr_sources;
	struct label		*labels;
	size_t			nr_labels;
	char			**notes;
	size_t			nr_notes;
};

extern const char * const sort_names[NR_SORT_KEYS];

/* views.c and oprofile.c: add tables to a request, or end with a usage error */
void request_view(struct request *request, const char *name);
void request_events(struct request *request, char *names);
void list_events(void);

/* input.c: feed the recording to the report, or end with the reason why not */
void read_recording(struct report *report);

/* report.c */
void request_layout(struct request *request, const struct layout *layout);
void report_init(struct report *report, const struct request *request);
void report_add_label(struct report *report, const char *name, const char *dso);
struct source *report_add_source(struct report *report, const char *name, enum ibs_unit unit);
void report_add_sample(struct report *report, struct source *source, const struct wire_sample *raw);
void report_finish(struct report *report);
const char *period_unit(const struct source *source);
size_t rows_shown(const struct report *report, const struct table *table);

/* text.c and export.c */
void print_text(const struct report *report);
void print_csv(const struct report *report);
void print_json(const struct report *report);

#endif /* IBS_REPORT_H */
