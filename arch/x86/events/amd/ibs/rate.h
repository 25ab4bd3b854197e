/* SPDX-License-Identifier: GPL-2.0 */
/* The period of a filtered event in frequency mode. Pure functions. */
#ifndef _AMD_IBS_RATE_H
#define _AMD_IBS_RATE_H

#include <linux/types.h>

/*
 * A period that ends before its own NMI has returned samples only that return.
 * A filter rejects it, which asks for a shorter period still. These stay clear.
 */
#define IBS_RATE_LEAST_OPS	4096
#define IBS_RATE_LEAST_FETCHES	512

/**
 * struct ibs_rate - sums over an event's recent past
 * @stamp: the time that @due runs up to
 * @due: the samples that it should have had, times %NSEC_PER_SEC
 * @seen: the ops that its records stood for, kept or not
 * @kept: the ops that its samples stood for
 * @least: the shortest period to choose
 * @tickless: it is a member of a group, and the tick visits only leaders
 * @samples: its samples since the sums were last halved
 */
struct ibs_rate {
	u64		stamp;
	u64		due;
	u64		seen;
	u64		kept;
	u32		least;
	bool		tickless;
	unsigned int	samples;
};

void ibs_rate_elapse(struct ibs_rate *rate, u64 freq, u64 now);
u64 ibs_rate_period(struct ibs_rate *rate, u64 guess);

static inline void ibs_rate_record(struct ibs_rate *rate, u64 period, bool kept)
{
	rate->seen += period;
	if (kept) {
		rate->kept += period;
		rate->samples++;
	}
}

#endif /* _AMD_IBS_RATE_H */
