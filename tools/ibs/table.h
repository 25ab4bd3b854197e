/* SPDX-License-Identifier: GPL-2.0 */
/* A table counts the samples of one perf event. Views and derived events are lists of them. */
#ifndef IBS_TABLE_H
#define IBS_TABLE_H

#include "decode.h"

#define MAX_COLUMNS	9
/* A rate or a mean that rests on fewer samples is marked; so is a p99 on under 100. */
#define FEW_SAMPLES	30

/* All but COL_SAMPLES and COL_MAX weigh each sample by its period. */
enum column_kind {
	COL_SAMPLES,
	COL_ESTIMATE,
	/* The row's part of the table's estimate, in percent */
	COL_SHARE,
	COL_MEAN,
	/* Of the samples with all of @among, the percentage with all of @traits */
	COL_RATE,
	COL_P99,
	COL_MAX,
};

struct column {
	/* In CSV and JSON */
	const char		*id;
	const char		*heading;
	enum column_kind	kind;
	__u64			traits;
	enum quantity		quantity;
	__u64			among;
};

enum grouping {
	/* What --sort names, ranked by the first column, then the second and so on */
	BY_SORT_KEY,
	BY_LEVEL,
	BY_PAGE,
	BY_LATENCY,
	/* Only the total */
	BY_NOTHING,
};

struct layout {
	const char	*id;
	const char	*title;
	enum ibs_unit	unit;
	/* It counts only samples with all of these. */
	__u64		traits;
	enum grouping	grouping;
	/* Up to the first without an id */
	struct column	columns[MAX_COLUMNS + 1];
	/* An OProfile event: people know it by its id. */
	bool		derived;
};

struct label {
	const char	*name;
	const char	*dso;
};

struct tally {
	__u64		samples;
	double		sum;
	union {
		/* What a rate or a mean divides by */
		double	base;
		double	*histogram;
	};
	__u16		max;
};

struct row {
	struct label	label;
	struct tally	tallies[];
};

struct table {
	const struct layout	*layout;
	int			nr_columns;
	/* Columns that count the same thing share a tally, which the first of them feeds. */
	int			nr_tallies;
	int			tally_of[MAX_COLUMNS];
	const struct column	*feeds[MAX_COLUMNS];
	/* By ID and with gaps, until table_finish() packs and orders them */
	struct row		**rows;
	size_t			nr_rows;
	struct row		*total;
	/* Why the CPU cannot fill the table, or a column */
	const char		*unavailable;
	const char		*column_unavailable[MAX_COLUMNS];
};

/* Tables take many samples at a time, so that one table's rows stay in the cache. */
#define BATCH_SAMPLES	4096

struct batch {
	size_t	nr;
	struct sample {
		struct facts	facts;
		__u32		label;
		double		period;
	} samples[BATCH_SAMPLES];
};

struct cell {
	enum { CELL_VALUE, CELL_EMPTY, CELL_UNAVAILABLE } state;
	bool	few;
	double	value;
};

void table_init(struct table *table, const struct layout *layout);
void table_add(struct table *table, const struct batch *batch);
void table_finish(struct table *table, const struct label *labels, const struct ibs_cpu *cpu,
		  __u64 seen);
struct cell table_cell(const struct table *table, const struct row *row, int column);

#endif /* IBS_TABLE_H */
