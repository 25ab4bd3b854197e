// SPDX-License-Identifier: GPL-2.0
/* Wakeups, signals and event limits, which the direct output path must not miss. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>

#include "pair.h"

static bool readable(const struct event *ev)
{
	struct pollfd pfd = { .fd = ev->fd, .events = POLLIN };

	return poll(&pfd, 1, 0) > 0;
}

/* Sample in steps of under a period. Returns how many there were at the first wakeup. */
static size_t samples_to_wake(struct perf_event_attr attr, size_t pages)
{
	struct event ev = event_adopt(event_try(&attr, 0, -1, -1, 0), &attr, pages);
	size_t nr;

	event_enable(&ev);
	for (int i = 0; i < 10000 && !readable(&ev); i++)
		work_spin(attr.sample_period / 8);
	event_disable(&ev);
	nr = event_drain(&ev);
	event_close(&ev);
	return nr;
}

TEST_F(pair, wakeups)
{
	struct perf_event_attr attr = self->attr;

	/* Both come to 32 bytes. */
	attr.sample_period *= 8;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	for (int path = FAST; path <= CORE; path++) {
		attr.watermark = 0;
		attr.wakeup_events = 0;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 4096 / 2 / 32 + 1, 2));
		attr.wakeup_events = 20;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 20, 5));
		attr.watermark = 1;
		attr.wakeup_watermark = 30 * 32;
		EXPECT_TRUE(within(samples_to_wake(attr, 1), 31, 4));
		attr.sample_type ^= PERF_SAMPLE_TIME | PERF_SAMPLE_TRANSACTION;
	}
}

static sig_atomic_t signals, hangups;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	signals++;
	hangups += signal != SIGTRAP && info->si_code == POLL_HUP;
}

static void catch_signal(int signal)
{
	struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };

	sigaction(signal, &action, NULL);
}

static void signal_me(const struct event *ev)
{
	catch_signal(SIGRTMIN);
	fcntl(ev->fd, F_SETOWN, getpid());
	fcntl(ev->fd, F_SETSIG, SIGRTMIN);
	fcntl(ev->fd, F_SETFL, O_ASYNC);
}

TEST_F(pair, o_async_signals_each_sample_from_then_on)
{
	struct event ev;
	size_t before;

	self->attr.sample_period *= 16;
	ev = open_self(self->attr);
	run(&ev, work_spin, 20);
	before = ev.nr;
	signal_me(&ev);
	run(&ev, work_spin, 50);
	EXPECT_GT(ev.nr - before, 10);
	EXPECT_TRUE(within(signals, ev.nr - before, 5));
}

TEST_F(pair, sigtrap_signals_each_sample)
{
	struct event ev;

	self->attr.sample_period *= 16;
	self->attr.sigtrap = 1;
	self->attr.remove_on_exec = 1;
	catch_signal(SIGTRAP);
	ev = open_self(self->attr);
	run(&ev, work_spin, 50);
	EXPECT_GT(ev.nr, 10);
	EXPECT_TRUE(within(signals, ev.nr, 5));
}

TEST_F(pair, refresh_allows_so_many_samples)
{
	struct event ev;

	self->attr.sample_period *= 16;
	ev = open_self(self->attr);
	for (int round = 1; round <= 2; round++) {
		event_ioctl(&ev, PERF_EVENT_IOC_REFRESH, 7);
		work_spin(50 * ev.attr.sample_period);
		EXPECT_EQ(7 * round, event_drain(&ev));
		EXPECT_EQ(round - 1, hangups);
		signal_me(&ev);
	}
}

TEST_HARNESS_MAIN
