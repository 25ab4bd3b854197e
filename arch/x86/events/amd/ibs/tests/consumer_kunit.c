// SPDX-License-Identifier: GPL-2.0
/* What an in-kernel counter is handed. This suite alone needs IBS, and skips without it. */

#include <linux/io.h>
#include <linux/unaligned.h>

#include "../ibs.h"
#include "fixtures.h"

#define FIELDS		(PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR |	\
			 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_RAW)
#define WANTED		20

struct consumer {
	unsigned int	of_target;
	unsigned int	wrong;
	unsigned long	target;
};

static void consumer_overflow(struct perf_event *event, struct perf_sample_data *data,
			      struct pt_regs *regs)
{
	struct consumer *c = event->overflow_handler_context;
	const u64 *raw;

	if ((data->sample_flags & FIELDS) != FIELDS) {
		c->wrong++;
		return;
	}
	if (data->addr != (unsigned long)&c->target)
		return;

	raw = data->raw->frag.data + sizeof(u32);
	if (data->phys_addr != virt_to_phys(&c->target) || regs->ip != data->ip ||
	    data->data_src.mem_op != PERF_MEM_OP_LOAD ||
	    get_unaligned(&raw[AMD_IBS_OP_LINADDR]) != data->addr)
		c->wrong++;
	WRITE_ONCE(c->of_target, c->of_target + 1);
}

static void consumer_test_loads(struct kunit *test)
{
	struct consumer *c = kunit_kzalloc(test, sizeof(*c), GFP_KERNEL);
	struct perf_event_attr attr = {
		.type		= ibs_pmus[IBS_OP].pmu.type,
		.size		= sizeof(attr),
		.config2	= LOADS,
		.sample_period	= 50000,
		.sample_type	= FIELDS,
	};
	unsigned long deadline = jiffies + 2 * HZ;
	struct perf_event *event;

	if (!(get_ibs_caps() & AMD_IBS_CAP_OP))
		kunit_skip(test, "this CPU has no IBS");
	KUNIT_ASSERT_NOT_NULL(test, c);

	event = perf_event_create_kernel_counter(&attr, -1, current, consumer_overflow, c);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);

	while (READ_ONCE(c->of_target) < WANTED && time_before(jiffies, deadline)) {
		for (unsigned int i = 0; i < 1000; i++)
			READ_ONCE(c->target);
	}
	perf_event_release_kernel(event);

	KUNIT_EXPECT_GE(test, c->of_target, WANTED);
	KUNIT_EXPECT_EQ(test, c->wrong, 0);
}

static struct kunit_case consumer_tests[] = {
	KUNIT_CASE(consumer_test_loads),
	{}
};

static struct kunit_suite consumer_suite = {
	.name		= "amd_ibs_consumer",
	.test_cases	= consumer_tests,
};

kunit_test_suite(consumer_suite);
