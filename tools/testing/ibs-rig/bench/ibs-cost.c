// SPDX-License-Identifier: GPL-2.0
/*
 * Exact costs from the model's counters. Each is the kernel instructions of a
 * workload with an event, less those of the same workload without it.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "rows.h"

#define SAMPLES		1200
/* Twice what the default perf_event_max_sample_rate allows on the model. */
#define PERIOD		30000
/* Frequency mode finds its period, and the timers that sleep put off fire. */
#define WARM_UP		10000000
#define ROUND_TRIPS	1000
#define OPENS		100
#define MAX_EVENTS	8
/* A period that a short run never reaches. */
#define NEVER		60000000
#define PROFILE_ENTRIES	65536

static void (*work)(__u64 ops) = work_plain;
static __u64 period = PERIOD;
static bool profile;

static struct model_counters measure(void (*fn)(__u64 ops), __u64 ops)
{
	struct model_counters start;

	model_set(MODEL_KNOB_PROFILE, profile);
	start = model_counters(MODEL_THIS_CPU);
	fn(ops);
	start = model_counters_since(MODEL_THIS_CPU, &start);
	model_set(MODEL_KNOB_PROFILE, 0);
	return start;
}

/* Let the kernel finish what boot, or the last event, left for later. */
static void calm_down(void)
{
	sleep(5);
}

static double all_insns(const struct model_counters *run)
{
	return run->kernel_insns + run->user_insns;
}

static double kernel_share(const struct model_counters *run)
{
	return run->kernel_insns / all_insns(run);
}

/* What ticks would have cost over the time that @run took. */
static double background(const struct model_counters *run)
{
	static double share;

	if (!share) {
		struct model_counters idle;

		calm_down();
		measure(work_plain, WARM_UP);
		idle = measure(work_plain, 40000000);
		share = kernel_share(&idle);
	}
	return share * all_insns(run);
}

static void print_profile(size_t samples)
{
	static struct model_profile_entry entries[PROFILE_ENTRIES];

	for (size_t i = model_profile_read(entries, PROFILE_ENTRIES); i--;)
		printf("@ %llx %.2f\n", entries[i].rip, (double)entries[i].count / samples);
}

/* Run @nr events like @row at once, and print their costs for each sample. */
static void sample_cost(const char *name, const struct row *row, int nr)
{
	__u64 ops = SAMPLES * (row->freq ? 1000000000 / FREQ / 2 : period * (row->loads ? 4 : 1));
	struct event evs[MAX_EVENTS];
	struct model_counters cost;
	size_t samples = 0;

	for (int i = 0; i < nr; i++)
		evs[i] = row_open(row, period);
	calm_down();
	for (int i = 0; i < nr; i++)
		event_enable(&evs[i]);
	work(WARM_UP);
	for (int i = 0; i < nr; i++)
		row_samples(row, &evs[i]);

	cost = measure(work, ops);

	for (int i = 0; i < nr; i++)
		event_disable(&evs[i]);
	for (int i = 0; i < nr; i++) {
		samples += row_samples(row, &evs[i]);
		if (evs[i].lost || evs[i].throttles)
			errx(1, "%s: samples were lost or throttled", name);
		event_close(&evs[i]);
	}
	if (!samples)
		errx(1, "%s: no samples", name);

	/* Divide by the loop's share of loads, not by the luck of this draw. */
	if (row->loads && work == work_plain) {
		if (!count_within(samples, cost.nmis / 4.0, 1))
			errx(1, "%s: one sample in four should be a load", name);
		samples = cost.nmis / 4;
	}

	if (profile)
		print_profile(samples);
	printf("%s %.0f %.2f %.2f %.2f\n", name, (cost.kernel_insns - background(&cost)) / samples,
	       (double)cost.msr_reads / samples, (double)cost.msr_writes / samples,
	       (double)cost.nmis / samples);
}

/* NMIs with a second, slower event beside the first, against those without it. */
static void follower_cost(void)
{
	struct event evs[] = { row_open(rows, period), row_open(rows, period * 7 / 2) };
	__u64 alone, both;

	event_enable(&evs[0]);
	alone = measure(work, SAMPLES * period).nmis;
	event_enable(&evs[1]);
	both = measure(work, SAMPLES * period).nmis;

	if (!event_drain(&evs[1]))
		errx(1, "the second event got no samples");
	printf("follower %.2f\n", (double)both / alone);
	event_close(&evs[0]);
	event_close(&evs[1]);
}

/* Shared with the workers, who each count their own part: forks and exits are noisy. */
static struct model_counters *parts;

static void work_on_cpu(__u64 cpu)
{
	pin_to_cpu(cpu);
	work(WARM_UP / 10);
	parts[cpu] = measure(work, SAMPLES * period);
}

static struct model_counters work_everywhere(int cpus)
{
	struct model_counters sum = {};
	pid_t workers[cpus];

	for (int cpu = 0; cpu < cpus; cpu++)
		workers[cpu] = spawn(work_on_cpu, cpu);
	for (int cpu = 0; cpu < cpus; cpu++) {
		reap(workers[cpu]);
		sum.kernel_insns += parts[cpu].kernel_insns;
		sum.user_insns += parts[cpu].user_insns;
		sum.nmis += parts[cpu].nmis;
	}
	return sum;
}

/* Every CPU busy and sampled at once. */
static void all_cpus_cost(void)
{
	struct perf_event_attr attr = event_attr(rows->spec, period, rows->sample_type);
	int cpus = get_nprocs();
	struct model_counters bare, cost;
	struct event evs[cpus];
	size_t samples = 0;

	parts = mmap(NULL, cpus * sizeof(*parts), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (parts == MAP_FAILED)
		err(1, "mmap");
	for (int cpu = 0; cpu < cpus; cpu++)
		evs[cpu] = event_open(&attr, -1, cpu);
	calm_down();
	work_everywhere(cpus);
	bare = work_everywhere(cpus);

	for (int cpu = 0; cpu < cpus; cpu++)
		event_enable(&evs[cpu]);
	cost = work_everywhere(cpus);

	for (int cpu = 0; cpu < cpus; cpu++) {
		samples += event_drain(&evs[cpu]);
		event_close(&evs[cpu]);
	}
	if (samples < cost.nmis)
		errx(1, "all-cpus: each NMI should have been a sample");
	printf("all-cpus %.0f\n",
	       (cost.kernel_insns - kernel_share(&bare) * all_insns(&cost)) / cost.nmis);
}

static struct partner partner;

static void rally(__u64 trips)
{
	while (trips--)
		partner_switch(&partner);
}

static double round_trip(const struct row *row, bool inherit)
{
	struct event ev = { .fd = -1 };
	double insns;

	partner = partner_start(work_spin, 0);
	if (row) {
		struct perf_event_attr attr = event_attr(row->spec, NEVER, row->sample_type);

		attr.inherit = inherit;
		ev = event_open(&attr, row->cpu_wide ? -1 : 0, pin_to_cpu(-1));
		event_enable(&ev);
	}
	rally(1);
	insns = measure(rally, ROUND_TRIPS).kernel_insns;
	if (profile && row)
		print_profile(ROUND_TRIPS);

	event_close(&ev);
	partner_stop(&partner);
	return insns / ROUND_TRIPS;
}

static void switch_cost(const char *name)
{
	static const struct row task = { .spec = "ibs_op//", .sample_type = BASIC };
	static const struct row cpu = { .spec = "ibs_op//", .sample_type = BASIC, .cpu_wide = 1 };
	const struct row *row;
	double bare;

	/* Without wake-up preemption, each round trip is exactly two switches. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}))
		err(1, "sched_setscheduler");

	/* After any per-task event, the scheduler's perf hooks stay in for a second. */
	calm_down();
	bare = round_trip(NULL, false);
	row = strstr(name, "cpu") ? &cpu : &task;
	printf("%s %.0f\n", name, round_trip(row, strstr(name, "inherit")) - bare);
}

static void open_and_close(__u64 times)
{
	struct perf_event_attr attr = event_attr("ibs_op//", NEVER, RAW);

	attr.disabled = 0;
	while (times--) {
		if (event_errno(&attr))
			errx(1, "cannot open ibs_op");
	}
}

/* The first event of all patches the scheduler's hooks in, so keep one open. */
static void open_cost(void)
{
	struct event first = row_open(rows, NEVER);

	printf("open %.0f\n", (double)measure(open_and_close, OPENS).kernel_insns / OPENS);
	if (profile)
		print_profile(OPENS);
	event_close(&first);
}

/*
 * For use under perf record: the kernel instructions and NMIs of a fixed job,
 * long enough that one tick more or less hardly shows.
 */
static void job_cost(void)
{
	struct model_counters cost;

	calm_down();
	work(2 * WARM_UP);
	cost = measure(work, 200000000);
	printf("%llu %llu\n", cost.kernel_insns, cost.nmis);
}

static void run(const char *name)
{
	int nr;

	for (const struct row *row = rows; row->name; row++) {
		if (strcmp(name, row->name))
			continue;
		/* Stock 6.12 cannot filter by privilege. */
		if (!event_supported(row->spec))
			return (void)printf("%s cannot\n", name);
		return sample_cost(name, row, 1);
	}

	if (sscanf(name, "shared-%d", &nr) == 1 && nr > 0 && nr <= MAX_EVENTS)
		sample_cost(name, rows, nr);
	else if (!strcmp(name, "follower"))
		follower_cost();
	else if (!strncmp(name, "switch", strlen("switch")))
		switch_cost(name);
	else if (!strcmp(name, "all-cpus"))
		all_cpus_cost();
	else if (!strcmp(name, "open"))
		open_cost();
	else if (!strcmp(name, "job"))
		job_cost();
	else
		errx(2, "no such measurement: %s", name);
}

int main(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "c:mp")) != -1) {
		if (option == 'c')
			period = strtoull(optarg, NULL, 0);
		else if (option == 'm')
			work = work_mixed;
		else if (option == 'p')
			profile = true;
		else
			errx(2, "usage: [-c PERIOD] [-m(ixed workload)] [-p(rofile)] NAME...");
	}
	if (!model_present())
		errx(1, "this needs the rig's model; on real hardware, run ibs-overhead");

	pin_to_cpu(-1);
	work(0);
	while (optind < argc)
		run(argv[optind++]);
	return 0;
}
