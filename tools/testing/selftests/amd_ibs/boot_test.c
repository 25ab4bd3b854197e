// SPDX-License-Identifier: GPL-2.0
/* What the driver made of this machine's firmware, or of the kernel before it. */
#include <linux/amd_ibs.h>

#include "require.h"
#include "lib/audit.h"

static bool firmware_is_broken(const struct model_info *info)
{
	return info->traits & MODEL_LVT_INVALID ||
	       (info->traits & (MODEL_LVT0_TAKEN | MODEL_PCI_LVT)) == MODEL_LVT0_TAKEN;
}

TEST(pmus_appear_only_if_usable)
{
	struct model_info info;
	__u64 caps;

	REQUIRE_MODEL();
	info = model_info();
	caps = firmware_is_broken(&info) ? 0 : info.caps;
	EXPECT_EQ(pmu_type("ibs_op") >= 0, !!(caps & AMD_IBS_CAP_OP));
	EXPECT_EQ(pmu_type("ibs_fetch") >= 0, !!(caps & AMD_IBS_CAP_FETCH));
}

TEST(one_line_says_why)
{
	struct model_info info;

	REQUIRE_ROOT();
	REQUIRE_MODEL();
	info = model_info();
	REQUIRE(firmware_is_broken(&info), "broken firmware");
	EXPECT_EQ(kmsg_count(kmsg_open(true), "IBS"), 1);
	EXPECT_EQ(kmsg_count(kmsg_open(true), "LVT entry"), 1);
}

TEST(core_counters_work_without_ibs)
{
	struct perf_event_attr attr;
	struct event ev;

	REQUIRE_ROOT();
	REQUIRE_MODEL();
	REQUIRE(pmu_type("ibs_op") < 0, "a machine without usable IBS");
	attr = event_attr("cpu/event=0x76/p", 20000, PERF_SAMPLE_IP);
	EXPECT_NE(event_errno(&attr), 0);

	attr.precise_ip = 0;
	ev = event_open(&attr, 0, -1);
	events_run(&ev, 1, work_spin, 1000000);
	EXPECT_GT(ev.nr, 50);
	EXPECT_EQ(model_counters(MODEL_ALL_CPUS).msr_writes, 0);
}

TEST(samplers_start_off)
{
	struct model_counters hw;

	REQUIRE_MODEL();
	hw = model_counters(MODEL_ALL_CPUS);
	EXPECT_EQ(model_violations(&hw), 0);
	for (int i = 0; i < MODEL_SAMPLERS; i++)
		EXPECT_EQ(hw.sampler[i].enabled, 0);
}

TEST(every_cpu_samples)
{
	struct perf_event_attr attr;
	struct audit audit;
	struct event ev;

	REQUIRE_ROOT();
	REQUIRE_MODEL();
	REQUIRE_EVENT("ibs_op//");
	attr = event_attr("ibs_op//", quick_period(), PERF_SAMPLE_IP);
	ev = event_open(&attr, 0, -1);
	audit = audit_begin();
	for (int cpu = 0; cpu < model_info().cpus; cpu++) {
		size_t before = ev.nr;

		pin_to_cpu(cpu);
		events_run(&ev, 1, work_spin, 100 * attr.sample_period);
		EXPECT_GT(ev.nr - before, 100);
	}
	audit_end(&audit);
	EXPECT_TRUE(audit_clean(&audit));
	EXPECT_EQ(ev.nr, audit_samples(&audit, MODEL_OP));
}

TEST_HARNESS_MAIN
