// SPDX-License-Identifier: GPL-2.0
/* Frequency mode behind a filter, on a simulated CPU of three ops a nanosecond. */

#include <kunit/test.h>
#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/prandom.h>

#include "../rate.h"

#define OPS_PER_NS	3
#define SAMPLES_DUE	1000

static const struct rate_case {
	const char	*name;
	u32		freq;
	/* Software keeps one record in @one_in. */
	u32		one_in;
} rate_cases[] = {
	{ "all kept", 4000, 1 },
	{ "half kept", 10000, 2 },
	{ "a quarter kept, slower than the tick", 99, 4 },
	{ "an eighth kept", 4000, 8 },
	{ "too rare for the rate", 4000, 100 },
};

KUNIT_ARRAY_PARAM_DESC(rate, rate_cases, name);

static void rate_test_delivers(struct kunit *test)
{
	const struct rate_case *c = test->param_value;
	u64 end = div_u64((u64)SAMPLES_DUE * NSEC_PER_SEC, c->freq), now = 0, tick = TICK_NSEC;
	unsigned int records = 0, samples = 0;
	struct ibs_rate rate = {};
	struct rnd_state seed;
	u64 period = 0x90;

	prandom_seed_state(&seed, 1);
	while (now < end) {
		bool kept = prandom_u32_state(&seed) % c->one_in == 0;

		period = max_t(u64, ibs_rate_period(&rate, period), 0x90);
		for (now += div_u64(period, OPS_PER_NS); tick < now; tick += TICK_NSEC)
			ibs_rate_elapse(&rate, c->freq, tick);

		ibs_rate_record(&rate, period, kept);
		ibs_rate_elapse(&rate, c->freq, now);
		records++;
		samples += kept;
	}

	KUNIT_EXPECT_LE(test, records, 10 * SAMPLES_DUE);
	if (c->one_in < 10) {
		KUNIT_EXPECT_GE(test, samples, SAMPLES_DUE * 95 / 100);
		KUNIT_EXPECT_LE(test, samples, SAMPLES_DUE * 105 / 100);
	} else {
		KUNIT_EXPECT_GE(test, records, 9 * SAMPLES_DUE);
	}
}

/* Time spent idle is not time in which samples were due. */
static void rate_test_idle(struct kunit *test)
{
	struct ibs_rate rate = {};
	u64 period = ibs_rate_period(&rate, 1000000);

	for (u64 ms = 1; ms <= 200; ms++) {
		ibs_rate_record(&rate, period, true);
		ibs_rate_elapse(&rate, 1000, ms * NSEC_PER_MSEC);
	}
	ibs_rate_elapse(&rate, 1000, 60ULL * NSEC_PER_SEC);

	KUNIT_EXPECT_GT(test, ibs_rate_period(&rate, period), period / 2);
}

static struct kunit_case rate_tests[] = {
	KUNIT_CASE_PARAM(rate_test_delivers, rate_gen_params),
	KUNIT_CASE(rate_test_idle),
	{}
};

static struct kunit_suite rate_suite = {
	.name		= "amd_ibs_rate",
	.test_cases	= rate_tests,
};

kunit_test_suite(rate_suite);
