// SPDX-License-Identifier: GPL-2.0
/*
 * The wall-clock cost of a sample, for real hardware and either driver: the time
 * that an event adds to a fixed loop, over the samples it delivers.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "rows.h"

/* Short enough for a visible cost, long enough to escape throttling. */
#define PERIOD		200000
#define SAMPLES		1000

static int by_value(const void *a, const void *b)
{
	const double *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static double time_work(__u64 ops)
{
	__u64 start = clock_ns(CLOCK_MONOTONIC);

	work_plain(ops);
	return clock_ns(CLOCK_MONOTONIC) - start;
}

/* Rounds alternate with and without the event, so that a drifting clock speed cancels. */
static void measure(const struct row *row, __u64 ops, int rounds)
{
	struct event ev = row_open(row, PERIOD);
	double cost[rounds];

	for (int i = 0; i < rounds; i++) {
		double added = -time_work(ops);
		size_t samples;

		event_enable(&ev);
		added += time_work(ops);
		event_disable(&ev);

		samples = row_samples(row, &ev);
		if (!samples)
			errx(1, "%s: no samples", row->name);
		cost[i] = added / samples;
	}

	qsort(cost, rounds, sizeof(*cost), by_value);
	printf("%-10s %8.0f %8.0f %8.0f %8zu%s\n", row->name, cost[rounds / 2], cost[rounds / 4],
	       cost[rounds * 3 / 4], ev.nr, ev.throttles || ev.lost ? "  (throttled or lost)" : "");
	event_close(&ev);
}

int main(int argc, char **argv)
{
	/* The model is a hundred times slower than a CPU, and has little noise. */
	bool model = model_present();
	__u64 ops = (__u64)PERIOD * (model ? SAMPLES / 40 : SAMPLES);

	if (argc > 1)
		errx(2, "takes no arguments");
	if (pmu_type("ibs_op") < 0)
		errx(1, "this machine has no ibs_op PMU");
	if (geteuid())
		errx(1, "run as root: the stock driver offers little to others");

	printf("Nanoseconds added for each sample, %s driver, %s\n",
	       pmu_file("ibs_op", "format/load_filter") ? "new" : "stock",
	       model ? "on the model (not silicon)" : "on this machine");
	printf("%-10s %8s %8s %8s %8s\n", "event", "median", "25%", "75%", "samples");

	pin_to_cpu(-1);
	for (const struct row *row = rows; row->name; row++) {
		if (event_supported(row->spec))
			measure(row, ops, model ? 3 : 21);
	}
	return 0;
}
