/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing what was sampled with what happened. */
#ifndef LIB_STATS_H
#define LIB_STATS_H

#include <linux/types.h>
#include <stdbool.h>

/* Pearson's statistic for @bins counts that should be in proportion to @weights. */
double chi_square(const __u64 *seen, const double *weights, int bins);

/* A value that a fair sampler exceeds less than once in 100,000 runs. */
double chi_square_limit(int bins);

/* Is @seen within @percent of @expected? Prints both if not. */
bool within(double seen, double expected, double percent);

/* The same for a random count, which is allowed 4.5 standard deviations more. */
bool count_within(double seen, double expected, double percent);

/* $IBS_SEED, or 1. */
__u64 test_seed(void);

/* The next number of the sequence that *@state seeds. */
__u64 random_next(__u64 *state);

#endif
