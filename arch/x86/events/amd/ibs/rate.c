// SPDX-License-Identifier: GPL-2.0
/*
 * The perf core sets a period from the inverse of each gap between samples.
 * Behind a filter the gaps are random, and the mean of their inverses is too
 * high: with one record in four kept, it delivers about half the rate asked
 * for. A ratio of sums has no such bias, so filtered events use that instead.
 */

#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "rate.h"

/* The sums are halved on reaching this many samples, due or taken. */
#define IBS_RATE_WINDOW		64
/* The first guess weighs one part in this many of a sample. */
#define IBS_RATE_PRIOR		8
/* A period of at least 13/128 of the unfiltered one: under ten NMIs for a sample due. */
#define IBS_RATE_FLOOR(seen)	((seen) * 13 / 128)
/* The samples that can fall due between two records of a busy CPU */
#define IBS_RATE_GAP		8
/* Keeps the product in ibs_rate_period() within 64 bits. */
#define IBS_RATE_SHIFT		10

void ibs_rate_elapse(struct ibs_rate *rate, u64 freq, u64 now)
{
	/* Each tick comes here, or else each record, so a longer gap was spent idle. */
	u64 longest = 2 * TICK_NSEC;

	if (rate->tickless)
		longest = max(longest, div64_u64((u64)IBS_RATE_GAP * NSEC_PER_SEC, freq));

	rate->due += freq * clamp_t(s64, now - rate->stamp, 0, longest);
	rate->stamp = now;

	while (rate->due > (u64)IBS_RATE_WINDOW * NSEC_PER_SEC ||
	       rate->samples >= IBS_RATE_WINDOW) {
		rate->due /= 2;
		rate->seen /= 2;
		rate->kept /= 2;
		rate->samples = 0;
	}
}

/* The period to use next. @guess seeds a new event. */
u64 ibs_rate_period(struct ibs_rate *rate, u64 guess)
{
	u64 period;

	if (!rate->due) {
		rate->due = NSEC_PER_SEC / IBS_RATE_PRIOR;
		rate->seen = guess / IBS_RATE_PRIOR;
		rate->kept = rate->seen;
	}

	period = div64_u64(max(rate->kept, IBS_RATE_FLOOR(rate->seen)) *
			   (NSEC_PER_SEC >> IBS_RATE_SHIFT), (rate->due >> IBS_RATE_SHIFT) + 1);
	return max_t(u64, period, rate->least);
}
