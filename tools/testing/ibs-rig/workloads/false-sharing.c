// SPDX-License-Identifier: GPL-2.0
/* Two threads, on CPUs 0 and 1, each count in their own half of the same cache lines. */

#include <pthread.h>
#include <sched.h>

#define LINES	64
#define ROUNDS	300

static struct {
	long count[2];
	char rest_of_line[48];
} counters[LINES];

static pthread_barrier_t barrier;

static void *count_in_shared_lines(void *arg)
{
	long self = (long)arg;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(self, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);

	/* The barrier makes them alternate even on an emulator that runs one CPU at a time. */
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < LINES; i++)
			__atomic_fetch_add(&counters[i].count[self], 1, __ATOMIC_RELAXED);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	pthread_barrier_init(&barrier, NULL, 2);
	if (pthread_create(&other, NULL, count_in_shared_lines, (void *)1))
		return 1;
	count_in_shared_lines(NULL);
	return pthread_join(other, NULL);
}
