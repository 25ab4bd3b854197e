// SPDX-License-Identifier: GPL-2.0
/* Observe what AMD's documents leave open, as far as perf_event_open() can. */
#include <linux/amd_ibs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/ibs.h"
#include "lib/truth.h"

#define SAMPLES		2000
#define SLED_BYTES	16384

static __u64 period;
static bool stock;

static struct event record(const char *spec, __u64 sample_type, void (*work)(__u64 ops))
{
	struct perf_event_attr attr = event_attr(spec, period, PERF_SAMPLE_IP | sample_type);
	struct event ev = event_open(&attr, 0, -1);

	/* In parts, so that the ring never fills. */
	for (int part = 0; part < 40 && ev.nr < SAMPLES; part++)
		events_run(&ev, 1, work, SAMPLES / 20 * period);
	return ev;
}

static int by_value(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void print_spread(const char *what, int *values, size_t nr)
{
	qsort(values, nr, sizeof(*values), by_value);
	if (nr)
		printf("%s: least %d, median %d, 99%% %d, most %d, of %zu\n", what, values[0],
		       values[nr / 2], values[nr * 99 / 100], values[nr - 1], nr);
	else
		printf("%s: no samples\n", what);
}

/* The driver assumes that whatever a sample leaves undefined keeps its old contents. */
static void print_stale_data(const struct event *ev)
{
	size_t others = 0, branch_bits = 0, no_access = 0, data3 = 0, addresses = 0;

	for_each_sample(ev) {
		const __u64 *r = s->raw;

		if (!(r[AMD_IBS_OP_DATA] & AMD_IBS_DATA_BRANCH)) {
			others++;
			branch_bits += !!(r[AMD_IBS_OP_DATA] & (AMD_IBS_DATA_TAKEN |
					  AMD_IBS_DATA_MISP | AMD_IBS_DATA_RETURN));
		}
		if (!(r[AMD_IBS_OP_DATA3] & (AMD_IBS_DATA3_LOAD | AMD_IBS_DATA3_STORE |
					     AMD_IBS_DATA3_LIN_VALID))) {
			no_access++;
			data3 += !!r[AMD_IBS_OP_DATA3];
			addresses += !!r[AMD_IBS_OP_LINADDR];
		}
	}
	printf("Branch bits set in ops that are not branches: %zu of %zu\n", branch_bits, others);
	printf("OpData3 not zero in ops with no access: %zu of %zu\n", data3, no_access);
	if (stock)
		printf("DcLinAd not zero in those: %zu of %zu\n", addresses, no_access);
	else
		puts("Untested: old addresses in undefined registers (only stock shows them)");
}

static void print_oddities(const struct event *ev)
{
	size_t no_rip = 0, only_phys = 0;

	for_each_sample(ev) {
		no_rip += !(s->record->misc & PERF_RECORD_MISC_EXACT_IP);
		only_phys += (s->raw[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_PHYS_VALID) &&
			     !(s->raw[AMD_IBS_OP_DATA3] & AMD_IBS_DATA3_LIN_VALID);
	}
	printf("Invalid RIP: %zu of %zu\n", no_rip, ev->nr);
	printf("A valid physical address without a linear one: %zu of %zu\n", only_phys, ev->nr);
}

/* Shows which reserved bits are live. */
static void print_bits_seen(const struct event *ev, const char *name, int reg)
{
	__u64 bits = 0;

	for_each_sample(ev)
		bits |= s->raw[reg];
	printf("Bits ever set in %s: %#018llx\n", name, bits);
}

/* 0 to 127 if the counter restarts at random on tagging, and runs until the op retires. */
static void print_count_at_val(const struct event *ev)
{
	int values[ev->nr + 1];
	size_t nr = 0;

	for_each_sample(ev)
		values[nr++] = AMD_IBS_FIELD(AMD_IBS_OP_CUR_CNT, s->raw[AMD_IBS_OP_CTL]) -
			       AMD_IBS_FIELD(AMD_IBS_DATA_TAG_TO_RET, s->raw[AMD_IBS_OP_DATA]);
	print_spread("CurCnt at Val=1, less tag-to-retire", values, nr);
}

static void probe_op_records(void)
{
	struct event ev = record("ibs_op//", PERF_SAMPLE_RAW, work_mixed);

	print_stale_data(&ev);
	print_oddities(&ev);
	print_count_at_val(&ev);
	print_bits_seen(&ev, "OpData", AMD_IBS_OP_DATA);
	print_bits_seen(&ev, "OpData2", AMD_IBS_OP_DATA2);
	print_bits_seen(&ev, "OpData3", AMD_IBS_OP_DATA3);
	event_close(&ev);
}

static struct range sled;

/* One-byte instructions, so that a distance in bytes is one in instructions. */
static void work_sled(__u64 ops)
{
	for (__u64 round = 0; round <= ops / SLED_BYTES; round++)
		asm volatile("1: .fill %c2, 1, 0x90\n"
			     "2: lea 1b(%%rip), %0; lea 2b(%%rip), %1"
			     : "=r" (sled.start), "=r" (sled.end) : "i" (SLED_BYTES));
}

/* On either driver a call chain starts where the NMI landed. */
static void probe_skid(void)
{
	struct event ev = record("ibs_op//", PERF_SAMPLE_CALLCHAIN, work_sled);
	int values[ev.nr + 1];
	size_t nr = 0;

	/* Ops in the sled's second half would too often have the loop's own code in their skid. */
	for_each_sample(&ev)
		if (s->ip - (__u64)sled.start < SLED_BYTES / 2 && s->nr_frames > 1 &&
		    in_range(sled, s->frames[1]))
			values[nr++] = (s->frames[1] - s->ip) % SLED_BYTES;
	print_spread("Instructions from an op to its NMI, modulo 16384", values, nr);
	event_close(&ev);
}

static double cycles_per_us(struct event *ev, void (*work)(__u64 ops), __u64 ops)
{
	__u64 start = clock_ns(CLOCK_MONOTONIC), count = event_count(ev).value;

	events_run(ev, 1, work, ops);
	return (event_count(ev).value - count) * 1000.0 / (clock_ns(CLOCK_MONOTONIC) - start);
}

static void work_sleep(__u64 us)
{
	usleep(us);
}

static void probe_halt(void)
{
	struct perf_event_attr attr = event_attr("ibs_op//", 4 * period, PERF_SAMPLE_IP);
	struct event ev = event_open(&attr, -1, pin_to_cpu(-1));

	printf("Cycles counted in a microsecond: %.0f busy, ",
	       cycles_per_us(&ev, work_spin, SAMPLES * period));
	printf("%.0f idle\n", cycles_per_us(&ev, work_sleep, 200000));
	event_close(&ev);
}

static void probe_fetch(void)
{
	struct event ev = record("ibs_fetch//", PERF_SAMPLE_RAW, work_cold_code);
	__u64 least = -1;

	print_bits_seen(&ev, "FetchCtl", AMD_IBS_FETCH_CTL);
	event_close(&ev);

	/* The new driver keeps the hardware's threshold below its own. */
	if (!stock || !(cpuid_ibs_caps() & AMD_IBS_CAP_FETCHLAT)) {
		puts("Untested: whether the fetch latency filter is > or >= (Zen 6, stock driver)");
		return;
	}
	ev = record("ibs_fetch/fetchlat=256/", PERF_SAMPLE_RAW, work_cold_code);
	for_each_sample(&ev)
		least = MIN(least, AMD_IBS_FIELD(AMD_IBS_FETCH_LAT, s->raw[AMD_IBS_FETCH_CTL]));
	printf("Least fetch latency past a filter of 256: %lld, of %zu\n", least, ev.nr);
	event_close(&ev);
}

static const char * const untested[] = {
	"whether IbsCtl is read-only, and whether reserved bits and absent MSRs fault",
	"whether a Val that software sets raises an NMI",
	"what a start count above MaxCnt does",
	"whether Val can become set after Dis, and whether re-arming needs a Dis edge",
	"whether a sample that arrives while the LVT entry is masked loses its NMI",
	"how the Zen 6 filters restart the counter",
	"why some Zen 3 parts lose NMIs (the driver's \"recovered\" count shows if this one did)",
	"the cost of one MSR access and of NMI delivery, apart from the overhead as a whole",
	"IBS in SEV guests, buffering and the memory profiler",
};

int main(void)
{
	period = quick_period();
	stock = !event_supported("ibs_op/load_filter/");
	pin_to_cpu(-1);

	probe_op_records();
	probe_skid();
	probe_halt();
	if (event_supported("ibs_fetch//"))
		probe_fetch();
	for (size_t i = 0; i < sizeof(untested) / sizeof(*untested); i++)
		printf("Untested: %s\n", untested[i]);
	return 0;
}
