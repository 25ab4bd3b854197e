// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "stats.h"

#define SIGMAS 4.5

double chi_square(const __u64 *seen, const double *weights, int bins)
{
	double total = 0, weight = 0, sum = 0;

	for (int i = 0; i < bins; i++) {
		total += seen[i];
		weight += weights[i];
	}
	/* Having no samples is not a fit. */
	if (!total)
		return INFINITY;

	for (int i = 0; i < bins; i++) {
		double expected = total * weights[i] / weight;

		if (expected || seen[i])
			sum += pow(seen[i] - expected, 2) / expected;
	}
	return sum;
}

/* Wilson and Hilferty: the cube root of the statistic is close to normal. */
double chi_square_limit(int bins)
{
	double freedom = bins - 1, variance = 2 / (9 * freedom);

	return freedom * pow(1 - variance + SIGMAS * sqrt(variance), 3);
}

static bool near(double seen, double expected, double margin)
{
	if (fabs(seen - expected) <= margin)
		return true;
	fprintf(stderr, "# %.0f is not within %.0f of %.0f\n", seen, margin, expected);
	return false;
}

bool within(double seen, double expected, double percent)
{
	return near(seen, expected, expected * percent / 100);
}

bool count_within(double seen, double expected, double percent)
{
	return near(seen, expected, expected * percent / 100 + SIGMAS * sqrt(expected));
}

__u64 test_seed(void)
{
	return strtoull(getenv("IBS_SEED") ?: "1", NULL, 0);
}

/* SplitMix64 */
__u64 random_next(__u64 *state)
{
	__u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}
