// SPDX-License-Identifier: GPL-2.0
/* What clients rely on before they take a sample: sysfs, periods and errnos. */
#include <dirent.h>

#include "common.h"

#define OP	"ibs_op"
#define FETCH	"ibs_fetch"
#define ANY	AMD_IBS_CAP_VALID

static const struct sysfs_file {
	const char *pmu, *name, *text;
	__u32 cap;
} sysfs_files[] = {
	{ OP, "format/cnt_ctl", "config:19", AMD_IBS_CAP_OP_CNT_CTL },
	{ OP, "format/l3missonly", "config:16", AMD_IBS_CAP_ZEN4 },
	{ OP, "format/ldlat", "config1:0-11", ANY },
	{ OP, "format/strmst", "config1:12", AMD_IBS_CAP_STRMST },
	{ OP, "format/min_latency", "config1:32-47", ANY },
	{ OP, "format/swfilt", "config2:0", ANY },
	{ OP, "format/load_filter", "config2:32", ANY },
	{ OP, "format/store_filter", "config2:33", ANY },
	{ OP, "format/branch_filter", "config2:34", ANY },
	{ OP, "format/mispredict_filter", "config2:35", ANY },
	{ OP, "format/miss_filter", "config2:36-37", ANY },
	{ OP, "format/tlb_miss_filter", "config2:38", ANY },
	{ OP, "format/phys_addr_filter", "config2:39", ANY },
	{ OP, "caps/zen4_ibs_extensions", "1", AMD_IBS_CAP_ZEN4 },
	{ OP, "caps/ldlat", "1", ANY },
	{ OP, "caps/dtlb_pgsize", "1", AMD_IBS_CAP_DTLB_PGSIZE },
	{ OP, "caps/strmst", "1", AMD_IBS_CAP_STRMST },
	{ OP, "caps/rmtsocket", "1", AMD_IBS_CAP_STRMST },
	{ FETCH, "format/rand_en", "config:57", ANY },
	{ FETCH, "format/l3missonly", "config:59", AMD_IBS_CAP_ZEN4 },
	{ FETCH, "format/fetchlat", "config1:0-10", ANY },
	{ FETCH, "format/swfilt", "config2:0", ANY },
	{ FETCH, "format/miss_filter", "config2:36-37", ANY },
	{ FETCH, "format/tlb_miss_filter", "config2:38", ANY },
	{ FETCH, "format/phys_addr_filter", "config2:39", ANY },
	{ FETCH, "caps/zen4_ibs_extensions", "1", AMD_IBS_CAP_ZEN4 },
	{ FETCH, "caps/fetchlat", "1", AMD_IBS_CAP_FETCHLAT },
};

TEST(pmus_follow_cpuid)
{
	ASSERT_EQ(has_cap(AMD_IBS_CAP_OP), pmu_type(OP) >= 0);
	ASSERT_EQ(has_cap(AMD_IBS_CAP_FETCH), pmu_type(FETCH) >= 0);
	if (has_cap(AMD_IBS_CAP_FETCH))
		EXPECT_EQ(pmu_type(FETCH) + 1, pmu_type(OP));
}

FIXTURE(pmu) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(pmu) {
	const char *name, *spec;
	__u64 min_period;
};

FIXTURE_VARIANT_ADD(pmu, op) { OP, "ibs_op//", 0x90 };
FIXTURE_VARIANT_ADD(pmu, fetch) { FETCH, "ibs_fetch//", 0x10 };

FIXTURE_SETUP(pmu)
{
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP);
}

FIXTURE_TEARDOWN(pmu)
{
}

static int files_in(const char *pmu, const char *dir)
{
	struct dirent **names;
	char path[PATH_MAX];
	int nr;

	snprintf(path, sizeof(path), PMU_DEVICES "/%s/%s", pmu, dir);
	nr = scandir(path, &names, NULL, NULL);
	return nr < 0 ? 0 : nr - 2;
}

TEST_F(pmu, sysfs_follows_the_capabilities)
{
	int expected = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sysfs_files); i++) {
		const struct sysfs_file *f = &sysfs_files[i];

		if (strcmp(f->pmu, variant->name))
			continue;
		expected += has_cap(f->cap);
		EXPECT_STREQ(has_cap(f->cap) ? f->text : "", pmu_file(f->pmu, f->name) ?: "")
			TH_LOG("in %s", f->name);
	}
	EXPECT_EQ(expected, files_in(variant->name, "format") + files_in(variant->name, "caps"));
}

/* The bits of config word @word that this CPU's format files name. */
static __u64 format_bits(const char *pmu, int word)
{
	static const char * const words[] = { "config:", "config1:", "config2:" };
	__u64 bits = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sysfs_files); i++) {
		const struct sysfs_file *f = &sysfs_files[i];
		int length = strlen(words[word]), low, high;

		if (strcmp(f->pmu, pmu) || !has_cap(f->cap) ||
		    strncmp(f->text, words[word], length))
			continue;
		if (sscanf(f->text + length, "%d-%d", &low, &high) == 1)
			high = low;
		bits |= AMD_IBS_BITS(high, low);
	}
	return bits;
}

TEST_F(pmu, only_named_config_bits_are_accepted)
{
	for (int word = 0; word < 3; word++) {
		__u64 named = format_bits(variant->name, word);

		for (int bit = 0; bit < 64; bit++) {
			struct perf_event_attr attr = self->attr;
			__u64 *words[] = { &attr.config, &attr.config1, &attr.config2 };

			/* Which levels miss_filter takes is the filter test's business. */
			if (word == 2 && (bit == 36 || bit == 37))
				continue;
			*words[word] = BIT_ULL(bit);
			EXPECT_EQ(named & BIT_ULL(bit) ? 0 : EINVAL, event_errno(&attr))
				TH_LOG("bit %d of config word %d", bit, word);
		}
	}
	self->attr.config3 = 1;
	EXPECT_EQ(EINVAL, event_errno(&self->attr));
}

static int period_errno(struct perf_event_attr attr, __u64 period, __u64 config)
{
	attr.sample_period = period;
	attr.config = config;
	return event_errno(&attr);
}

TEST_F(pmu, period_limits_at_open)
{
	__u64 min = variant->min_period;

	EXPECT_EQ(EINVAL, period_errno(self->attr, 0, 0));
	EXPECT_EQ(EINVAL, period_errno(self->attr, 1, 0));
	EXPECT_EQ(EINVAL, period_errno(self->attr, min - 1, 0));
	EXPECT_EQ(0, period_errno(self->attr, min, 0));
	EXPECT_EQ(0, period_errno(self->attr, min + 1, 0));
	EXPECT_EQ(0, period_errno(self->attr, BIT_ULL(40), 0));
	EXPECT_EQ(EINVAL, period_errno(self->attr, BIT_ULL(63), 0));

	self->attr.freq = 1;
	EXPECT_EQ(0, period_errno(self->attr, 1, 0));
	EXPECT_EQ(EINVAL, period_errno(self->attr, 0, 0));
	EXPECT_EQ(EINVAL, period_errno(self->attr, 0, 0x100));
}

static void expect_period(struct __test_metadata *_metadata, struct perf_event_attr attr,
			  __u64 period)
{
	struct event ev;

	attr.sample_type = PERF_SAMPLE_PERIOD;
	ev = open_self(attr);
	events_run(&ev, 1, work_spin, 50 * period);
	EXPECT_GT(ev.nr, 0);
	for_each_sample(&ev) {
		ASSERT_EQ(period, s->period);
	}
}

TEST_F(pmu, open_drops_the_low_four_bits)
{
	__u64 period = self->attr.sample_period;

	self->attr.sample_period += 15;
	expect_period(_metadata, self->attr, period);
}

TEST_F(pmu, max_cnt_may_stand_for_the_period)
{
	bool extended = !strcmp(variant->name, OP) && has_cap(AMD_IBS_CAP_OP_CNT_EXT);
	__u64 min = variant->min_period;

	EXPECT_EQ(0, period_errno(self->attr, 0, min >> 4));
	EXPECT_EQ(EINVAL, period_errno(self->attr, 0, (min >> 4) - 1));
	EXPECT_EQ(EINVAL, period_errno(self->attr, min, min >> 4));
	EXPECT_EQ(extended ? 0 : EINVAL, period_errno(self->attr, 0, BIT_ULL(20)));

	self->attr.sample_period = 0;
	self->attr.config = 0x123;
	expect_period(_metadata, self->attr, 0x1230);
}

static int ioctl_errno(const struct event *ev, __u64 period)
{
	return ioctl(ev->fd, PERF_EVENT_IOC_PERIOD, &period) ? errno : 0;
}

TEST_F(pmu, period_limits_in_the_ioctl)
{
	struct event ev = open_self(self->attr);
	__u64 min = variant->min_period;

	EXPECT_EQ(EINVAL, ioctl_errno(&ev, 0));
	EXPECT_EQ(EINVAL, ioctl_errno(&ev, min - 16));
	EXPECT_EQ(EINVAL, ioctl_errno(&ev, min + 1));
	EXPECT_EQ(0, ioctl_errno(&ev, min));
	EXPECT_EQ(0, ioctl_errno(&ev, BIT_ULL(40)));

	/* These are frequencies, which need not be multiples of anything. */
	set_frequency(&self->attr);
	ev = open_self(self->attr);
	EXPECT_EQ(EINVAL, ioctl_errno(&ev, 0));
	EXPECT_EQ(0, ioctl_errno(&ev, 1));
	EXPECT_EQ(0, ioctl_errno(&ev, 1001));
}

TEST_F(pmu, any_precise_level_opens)
{
	for (int level = 0; level <= 3; level++) {
		self->attr.precise_ip = level;
		EXPECT_EQ(0, event_errno(&self->attr));
	}
}

TEST_F(pmu, raw_record_has_the_capabilities_and_every_register)
{
	bool op = !strcmp(variant->name, OP);
	__u64 live = op ? AMD_IBS_OP_EN | AMD_IBS_OP_VAL : AMD_IBS_FETCH_EN | AMD_IBS_FETCH_VAL;
	int regs = op ? 7 + has_cap(AMD_IBS_CAP_BR_TARGET) + has_cap(AMD_IBS_CAP_OP_DATA4) :
			3 + has_cap(AMD_IBS_CAP_FETCH_EXTD);
	struct event ev;

	self->attr.sample_type = PERF_SAMPLE_RAW;
	ev = open_self(self->attr);
	run(&ev, work_spin, 100);
	EXPECT_GT(ev.nr, 0);
	for_each_sample(&ev) {
		ASSERT_EQ(4 + 8 * regs, s->raw_size);
		ASSERT_EQ(cpuid_ibs_caps(), s->raw_caps);
		ASSERT_EQ(live, s->raw[0] & live);
	}
}

TEST(aliases_are_the_filters_they_name)
{
	static const char * const pairs[][2] = {
		{ "ibs_op/mem-loads/", "ibs_op/load_filter/" },
		{ "ibs_op/mem-stores/", "ibs_op/store_filter/" },
		{ "ibs_op/mem-ops/", "ibs_op/load_filter,store_filter/" },
	};

	REQUIRE_EVENT("ibs_op//");
	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		struct perf_event_attr alias = event_attr(pairs[i][0], 0, 0);
		struct perf_event_attr terms = event_attr(pairs[i][1], 0, 0);

		EXPECT_EQ(0, memcmp(&alias, &terms, sizeof(alias)))
			TH_LOG("%s", pairs[i][0]);
	}
	/* Any other name might capture one of perf's own, such as branch-misses. */
	EXPECT_EQ(ARRAY_SIZE(pairs), files_in(OP, "events") + files_in(FETCH, "events"));
}

FIXTURE(core_event) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(core_event) {
	__u32 type;
	__u64 config;
	/* What it takes to forward the event; 0 if IBS has nothing like it. */
	__u32 cap;
};

FIXTURE_VARIANT_ADD(core_event, cycles) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, ANY };
FIXTURE_VARIANT_ADD(core_event, r076) { PERF_TYPE_RAW, 0x76, ANY };
FIXTURE_VARIANT_ADD(core_event, r0c1) { PERF_TYPE_RAW, 0xc1, AMD_IBS_CAP_OP_CNT_CTL };
FIXTURE_VARIANT_ADD(core_event, instructions) { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS };
FIXTURE_VARIANT_ADD(core_event, r012) { PERF_TYPE_RAW, 0x12 };

FIXTURE_SETUP(core_event)
{
	self->attr = ATTR("ibs_op//", PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	self->attr.type = variant->type;
	self->attr.config = variant->config;
}

FIXTURE_TEARDOWN(core_event)
{
}

TEST_F(core_event, goes_to_ibs_at_precise_1_and_2)
{
	for (int level = 1; level <= 2; level++) {
		struct event ev;

		self->attr.precise_ip = level;
		ASSERT_EQ(has_cap(variant->cap), !event_errno(&self->attr));
		if (!has_cap(variant->cap))
			continue;

		ev = open_self(self->attr);
		run(&ev, work_spin, 50);
		EXPECT_GT(samples_in(&ev, spin_code), 0);
		for_each_sample(&ev) {
			ASSERT_EQ(cpuid_ibs_caps(), s->raw_caps);
			ASSERT_EQ(variant->config == 0xc1, !!(s->raw[0] & AMD_IBS_OP_CNT_CTL));
		}
		event_close(&ev);
	}
	self->attr.precise_ip = 3;
	EXPECT_EQ(EOPNOTSUPP, event_errno(&self->attr));
}

TEST_HARNESS_MAIN
