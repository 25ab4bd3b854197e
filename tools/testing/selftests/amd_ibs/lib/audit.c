// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include <linux/amd_ibs.h>

#include "audit.h"

static const char *const names[MODEL_SAMPLERS] = { "fetch", "op" };

struct audit audit_begin(void)
{
	struct audit audit = { .kmsg = kmsg_open(false) };

	for (int i = 0; i < MODEL_SAMPLERS; i++)
		audit.driver[i] = driver_stats(names[i], -1);
	audit.hw = model_counters(MODEL_ALL_CPUS);
	return audit;
}

void audit_end(struct audit *audit)
{
	/* Other CPUs get on with theirs while we sleep. */
	for (int i = 0; i < 100 && model_counters(MODEL_ALL_CPUS).nmis_in_flight; i++)
		usleep(100);

	audit->hw = model_counters_since(MODEL_ALL_CPUS, &audit->hw);
	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		struct driver_stats now = driver_stats(names[i], -1), *then = &audit->driver[i];

		*then = (struct driver_stats) {
			.taken = now.taken - then->taken,
			.filtered = now.filtered - then->filtered,
			.lost = now.lost - then->lost,
			.late = now.late - then->late,
			.empty = now.empty - then->empty,
			.recovered = now.recovered - then->recovered,
		};
	}
	audit->unknown_nmis = kmsg_count(audit->kmsg, "NMI received for unknown reason");
	close(audit->kmsg);
}

static bool same(const char *sampler, const char *what, __u64 seen, __u64 expected)
{
	if (seen != expected)
		fprintf(stderr, "# %s: %s: %llu, not %llu\n", sampler, what, seen, expected);
	return seen == expected;
}

bool audit_clean(const struct audit *audit)
{
	static const char *const violations[MODEL_VIOLATIONS] = {
		[MODEL_BAD_PERIOD] = "periods below the minimum",
		[MODEL_BAD_START] = "start counts past the period",
		[MODEL_BAD_STOP] = "stops that set off erratum 420",
		[MODEL_BAD_MSR] = "bad MSR accesses",
	};
	bool clean = same("kernel", "unknown NMIs", audit->unknown_nmis, 0);
	bool has_dis = model_info().caps & AMD_IBS_CAP_CTL2_DIS;

	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		const struct model_truth *truth = &audit->hw.sampler[i];

		for (int v = 0; v < MODEL_VIOLATIONS; v++)
			clean &= same(names[i], violations[v], truth->violations[v], 0);
		clean &= same(names[i], "samplers left on", truth->enabled, 0);
		clean &= same(names[i], "samples read", audit->driver[i].taken,
			      audit_samples(audit, i));
		if (has_dis)
			clean &= same(names[i], "samples erased despite Dis", truth->erased, 0);
	}
	return clean;
}

static bool is_stuck(enum model_sampler sampler)
{
	struct model_counters now = model_counters(MODEL_THIS_CPU);

	return now.sampler[sampler].stalled && !now.nmis_in_flight;
}

void force_sample(enum model_sampler sampler, __u64 skid)
{
	struct model_fire fire = { .what = 1 << sampler, .skid = skid };

	/* A sample of the sampler's own may be in the way, or have lost its NMI already. */
	for (int tries = 0; tries < 1000; tries++) {
		model_fire(&fire);
		getppid();
		if (model_fire_result().fired || is_stuck(sampler))
			return;
	}
	errx(1, "the %s sampler is not counting", names[sampler]);
}
