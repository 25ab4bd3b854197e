// SPDX-License-Identifier: GPL-2.0
/*
 * pebs-cost [ROWS]: what a PEBS record costs the kernel. Each row is a line
 * "row NAME EVENTS RECORDS NMI_INSTRUCTIONS", then the kernel's profile as
 * "ADDRESS COUNT". pebs.awk makes figures of them.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "lib/ibs.h"
#include "pebs_loop.h"

#define MSR_GLOBAL_CONTROL	0x38f
#define MAX_EVENTS		4
#define PERIOD			601

static const struct row {
	const char *name;
	int events;
	/* A PMI for each record; every record names every event. */
	bool single, together;
} rows[] = {
	{ "buffered", 1 },
	{ "buffered", 4 },
	{ "together", 4, .together = true },
	{ "single", 1, .single = true },
	{ "single", 4, .single = true },
};

static void start(const struct row *row, struct event *evs)
{
	bool exact = atoi(pmu_file("cpu", "caps/max_precise")) > 1;
	struct perf_event_attr attr = event_attr(exact ? "cpu/instructions/upp" :
							 "cpu/instructions/up",
						 PERIOD, PERF_SAMPLE_IP | PERF_SAMPLE_TID);

	/* A record does not tell the time on this clock, so it cannot wait. */
	if (row->single) {
		attr.sample_type |= PERF_SAMPLE_TIME;
		attr.use_clockid = 1;
		attr.clockid = CLOCK_MONOTONIC;
	}
	for (int i = 0; i < row->events; i++) {
		int leader = i && row->together ? evs[0].fd : -1;

		evs[i] = event_adopt(event_try(&attr, 0, -1, leader, 0), &attr, RING_PAGES);
	}
	/* Events that start apart take turns, and a group starts with its leader. */
	for (int i = row->events; i--;) {
		event_enable(&evs[i]);
		work_spin(PERIOD / 8);
	}
}

static void print_profile(void)
{
	static struct model_profile_entry profile[1 << 16];
	size_t nr = model_profile_read(profile, sizeof(profile) / sizeof(*profile));

	for (size_t i = 0; i < nr; i++)
		printf("%016llx %llu\n", profile[i].rip, profile[i].count);
}

static void measure(const struct row *row)
{
	/* Enough for two buffers of the smallest records. */
	__u64 wanted = row->single ? 400 : 4200, owners = row->together ? row->events : 1;
	__u64 records = 0, insns = model_counters(MODEL_THIS_CPU).nmi_insns;
	struct event evs[MAX_EVENTS];

	start(row, evs);
	model_set(MODEL_KNOB_PROFILE, 1);
	work_spin(wanted * owners / row->events * PERIOD);
	/* Stop behind the kernel's back, so that only what PMIs drained is counted. */
	model_wrmsr(MSR_GLOBAL_CONTROL, 0);
	model_set(MODEL_KNOB_PROFILE, 0);
	insns = model_counters(MODEL_THIS_CPU).nmi_insns - insns;
	for (int i = 0; i < row->events; i++)
		event_ioctl(&evs[i], PERF_EVENT_IOC_PAUSE_OUTPUT, 1);

	for (int i = 0; i < row->events; i++) {
		records += event_drain(&evs[i]);
		records += evs[i].lost_samples;
		if (evs[i].lost || evs[i].throttles)
			errx(1, "%s: %llu lost to the ring, %llu throttles", row->name,
			     evs[i].lost, evs[i].throttles);
	}
	for (int i = 0; i < row->events; i++)
		event_close(&evs[i]);

	printf("row %s %d %llu %llu\n", row->name, row->events, records / owners, insns);
	print_profile();
}

int main(int argc, char **argv)
{
	size_t nr = sizeof(rows) / sizeof(*rows);

	if (argc > 1)
		nr = MIN(nr, strtoul(argv[1], NULL, 0));
	if (model_info().family != 6)
		errx(1, "needs one of the model's Intel CPUs");
	model_reset();
	model_set_skid(0, 0);
	quick_period();
	pebs_run_alone();
	/* Or the NMI that drains a buffer of small records would stop to complain. */
	file_write("/sys/kernel/debug/x86/nmi_longest_ns", "1000000000");

	for (size_t i = 0; i < nr; i++)
		measure(&rows[i]);
	return 0;
}
