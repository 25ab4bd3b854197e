// SPDX-License-Identifier: GPL-2.0
/* The exclude_* flags. */
#include "exclude.h"

TEST_F(exclude, every_flag_is_accepted)
{
	struct event ev;

	self->attr.exclude_kernel = 1;
	self->attr.exclude_hv = 1;
	self->attr.exclude_idle = 1;
	self->attr.exclude_guest = 1;
	ev = open_self(self->attr);
	run(&ev, work_spin, 200);
	EXPECT_GT(samples_in(&ev, spin_code), 10);
	event_close(&ev);

	self->attr.exclude_guest = 0;
	self->attr.exclude_host = 1;
	ev = open_self(self->attr);
	run(&ev, work_spin, 200);
	EXPECT_EQ(0, ev.nr);
}

static void expect_only(struct __test_metadata *_metadata, struct event *ev, size_t nr,
			enum model_sampler sampler)
{
	long switches = context_switches();
	struct truth truth;
	bool staggered;

	truth_start();
	run_group(ev, nr, work_syscalls, 600);
	truth = truth_stop(sampler);
	/* At a switch, a group's members start one after the other, in the kernel. */
	staggered = nr > 1 && switches != context_switches();

	for (; nr--; ev++) {
		bool kernel = ev->attr.exclude_user;

		EXPECT_GT(ev->nr, 10);
		for_each_sample(ev) {
			ASSERT_EQ(kernel, is_kernel_address(s->ip));
			ASSERT_EQ(kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
				  sample_mode(s));
		}
		if (model_present() && !(kernel && staggered))
			EXPECT_NE(NULL, truth_match(&truth, ev, NULL, 0));
	}
}

TEST_F(exclude, kernel)
{
	struct model_counters then = model_counters(MODEL_ALL_CPUS);
	struct event ev;

	self->attr.exclude_kernel = 1;
	ev = open_self(self->attr);
	expect_only(_metadata, &ev, 1, variant->sampler);

	/* Where the hardware can drop kernel samples, they cost no NMI. */
	if (model_present() && has_cap(AMD_IBS_CAP_BIT63))
		EXPECT_GT(model_counters_since(MODEL_ALL_CPUS, &then)
			  .sampler[variant->sampler].rejected, 10);
}

TEST_F(exclude, user)
{
	struct event ev;

	self->attr.exclude_user = 1;
	self->attr.exclude_kernel = 0;
	if (!may_see_kernel()) {
		EXPECT_EQ(EACCES, event_errno(&self->attr));
		return;
	}
	ev = open_self(self->attr);
	expect_only(_metadata, &ev, 1, variant->sampler);
}

TEST_F(exclude, user_and_kernel_side_by_side)
{
	struct event evs[2];

	REQUIRE(may_see_kernel(), "the right to sample the kernel");
	self->attr.exclude_kernel = 1;
	evs[0] = open_self(self->attr);
	self->attr.exclude_kernel = 0;
	self->attr.exclude_user = 1;
	evs[1] = open_member(self->attr, &evs[0]);
	expect_only(_metadata, evs, 2, variant->sampler);
}

static void work_naps(__u64 ops)
{
	for (__u64 i = 0; i < ops / 4000; i++)
		usleep(200);
}

static size_t idle_samples(const struct event *ev)
{
	size_t nr = 0;

	for_each_sample(ev)
		nr += !s->pid;
	return nr;
}

TEST_F(exclude, idle)
{
	int cpu = pin_to_cpu(-1);
	struct event evs[2];

	REQUIRE_ROOT();
	self->attr.sample_type |= PERF_SAMPLE_TID;
	evs[0] = event_open(&self->attr, -1, cpu);
	self->attr.exclude_idle = 1;
	evs[1] = event_open(&self->attr, -1, cpu);
	events_run(evs, 2, work_naps, 600000);

	EXPECT_GT(idle_samples(&evs[0]), 0);
	EXPECT_EQ(0, idle_samples(&evs[1]));
	EXPECT_TRUE(count_within(evs[1].nr, evs[0].nr - idle_samples(&evs[0]), 5));
}

TEST_HARNESS_MAIN
