// SPDX-License-Identifier: GPL-2.0
/*
 * Random attributes and ioctls. IBS_SEED picks the sequence and IBS_FUZZ_ATTRS
 * its length, for each of root and an ordinary user. Most attributes are close
 * to a valid one, or few would get past the perf core.
 */
#include <sys/ioctl.h>
#include <sys/sysinfo.h>

#include <linux/amd_ibs.h>

#include "require.h"
#include "lib/audit.h"
#include "lib/truth.h"

#define OPEN_EVENTS	10
/* The fields up to WEIGHT_STRUCT, less AUX, which needs an AUX event. */
#define SAMPLE_TYPES	((2 * PERF_SAMPLE_WEIGHT_STRUCT - 1) & ~PERF_SAMPLE_AUX)

struct fuzzer {
	__u64 seed;
	struct event evs[OPEN_EVENTS];
	unsigned long opened, samples;
};

static __u64 any(struct fuzzer *f)
{
	return random_next(&f->seed);
}

static bool one_in(struct fuzzer *f, unsigned int n)
{
	return any(f) % n == 0;
}

/* About one in eight of @mask's bits. */
static __u64 some_of(struct fuzzer *f, __u64 mask)
{
	return any(f) & any(f) & any(f) & mask;
}

/* Mostly a few of the @likely bits; now and then any bit, or all at random. */
static __u64 config(struct fuzzer *f, __u64 likely)
{
	if (one_in(f, 40))
		return any(f);
	return (one_in(f, 2) ? some_of(f, likely) : 0) | (one_in(f, 20) ? 1ULL << any(f) % 64 : 0);
}

static __u64 period(struct fuzzer *f)
{
	static const __u64 edges[] = { 0, 0x10, 0x90, 0xffff0, 0x7fffff0, 1ULL << 32, 1ULL << 63 };

	if (one_in(f, 4))
		return edges[any(f) % ARRAY_SIZE(edges)] + (any(f) % 3 - 1) * (any(f) % 17);
	return any(f) % (0x100 << any(f) % 8) & ~15ULL;
}

static void pick_event(struct fuzzer *f, struct perf_event_attr *attr)
{
	static const __u64 forwarded[] = { PERF_COUNT_HW_CPU_CYCLES, 0x76, 0xc1, 0xc0 };
	int which = any(f) % ARRAY_SIZE(forwarded);

	if (one_in(f, 8)) {
		attr->type = which ? PERF_TYPE_RAW : PERF_TYPE_HARDWARE;
		attr->config = forwarded[which];
		attr->precise_ip = 1 + any(f) % 3;
	} else if (one_in(f, 3)) {
		attr->type = pmu_type("ibs_fetch");
		attr->config = config(f, AMD_IBS_FETCH_RAND_EN | AMD_IBS_FETCH_L3_MISS_ONLY);
		attr->config1 = config(f, 0x7ff);
		attr->config2 = config(f, 0xf000000001);
	} else {
		attr->type = pmu_type("ibs_op");
		attr->config = config(f, AMD_IBS_OP_CNT_CTL | AMD_IBS_OP_L3_MISS_ONLY);
		attr->config1 = config(f, 0xf00001fff);
		attr->config2 = config(f, 0xff00000001);
	}
	/* MaxCnt can stand for the period. */
	if (one_in(f, 10))
		attr->config |= any(f) & 0x7f0ffff >> any(f) % 24;
	else
		attr->sample_period = period(f);
}

static struct perf_event_attr random_attr(struct fuzzer *f)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_IP | some_of(f, SAMPLE_TYPES) |
			       (any(f) & PERF_SAMPLE_RAW),
		.read_format = some_of(f, PERF_FORMAT_MAX - 1),
		.sample_regs_user = any(f) & 0xff01ff,
		.sample_regs_intr = any(f) & 0xff01ff,
		/* For a size of 0 the perf core writes a word too many, on any PMU. */
		.sample_stack_user = any(f) % 256 * 8 ?: 8,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY ^ config(f, 0x7ffff),
		.wakeup_events = any(f) % 4,
		.clockid = CLOCK_MONOTONIC,
	};
	__u64 *flags = &attr.read_format + 1;

	/* The one-bit flags, from disabled up. Few suit every event. */
	*flags = config(f, (1ULL << 29) - 1);
	attr.exclude_kernel = geteuid() ? !one_in(f, 10) : one_in(f, 4);
	attr.freq = one_in(f, 6);
	pick_event(f, &attr);
	if (one_in(f, 50))
		attr.size = any(f) % 200;
	return attr;
}

static bool clear_errno(int error)
{
	switch (error) {
	case EINVAL:
	case EACCES:
	case EPERM:
	case EOPNOTSUPP:
	case ENOENT:
	case EBUSY:
	case E2BIG:
	case EBADF:
	case EOVERFLOW:
		return true;
	}
	return false;
}

/* Is there anything of the kernel's, or of an earlier sample's, in @s? */
static bool leaks(const struct sample *s)
{
	/* Forwarded events keep their type, so go by the record's size. */
	bool op = s->raw_size / 8 > AMD_IBS_FETCH_NR_REGS;
	bool leak = s->ip == MODEL_STALE_MARKER || s->addr == MODEL_STALE_MARKER;

	for (int i = 0; i < s->raw_size / 8; i++)
		leak |= s->raw[i] == MODEL_STALE_MARKER || s->raw[i] == MODEL_STALE_PHYS;
	if (leak || !geteuid())
		return leak;

	leak = is_kernel_address(s->ip) || is_kernel_address(s->addr) || s->phys_addr;
	for (int i = 0; i < s->nr_frames; i++)
		leak |= is_kernel_address(s->frames[i]) && s->frames[i] < PERF_CONTEXT_MAX;
	for (int i = 0; i < s->nr_branches; i++)
		leak |= is_kernel_address(s->branches[i].from | s->branches[i].to);
	if (op)
		return leak || s->raw[AMD_IBS_OP_PHYSADDR] ||
		       is_kernel_address(s->raw[AMD_IBS_OP_RIP] | s->raw[AMD_IBS_OP_LINADDR]) ||
		       (s->raw_size / 8 > AMD_IBS_OP_BRTARGET &&
			is_kernel_address(s->raw[AMD_IBS_OP_BRTARGET]));
	return leak || (s->raw_size && (s->raw[AMD_IBS_FETCH_PHYSADDR] ||
					is_kernel_address(s->raw[AMD_IBS_FETCH_LINADDR])));
}

static void retire(struct __test_metadata *_metadata, struct fuzzer *f, struct event *ev)
{
	if (ev->fd < 0)
		return;
	event_disable(ev);
	if (!ev->attr.write_backward)
		f->samples += event_drain(ev);
	for_each_sample(ev) {
		ASSERT_FALSE(leaks(s)) {
			TH_LOG("ip %#llx, addr %#llx, type %#llx", s->ip, s->addr,
			       ev->attr.sample_type);
		}
	}
	event_close(ev);
}

static void try_open(struct __test_metadata *_metadata, struct fuzzer *f)
{
	struct event *ev = &f->evs[any(f) % OPEN_EVENTS];
	struct perf_event_attr attr = random_attr(f);
	int cpu = one_in(f, 4) ? any(f) % get_nprocs() : -1;
	pid_t pid = cpu >= 0 && one_in(f, 2) ? -1 : 0;
	int fd;

	fd = event_try(&attr, pid, cpu, one_in(f, 6) ? f->evs[any(f) % OPEN_EVENTS].fd : -1, 0);
	if (fd < 0) {
		ASSERT_TRUE(clear_errno(-fd))
			TH_LOG("open: %s", strerror(-fd));
		return;
	}

	/* The kernel has read as much as @size says, and no more. */
	if (attr.size < sizeof(attr))
		memset((char *)&attr + (attr.size ?: PERF_ATTR_SIZE_VER0), 0,
		       sizeof(attr) - (attr.size ?: PERF_ATTR_SIZE_VER0));
	retire(_metadata, f, ev);
	*ev = event_adopt(fd, &attr, attr.inherit && cpu < 0 ? 0 : 1);
	f->opened++;
}

static void try_ioctl(struct __test_metadata *_metadata, struct fuzzer *f)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
		PERF_EVENT_IOC_REFRESH, PERF_EVENT_IOC_RESET, PERF_EVENT_IOC_PAUSE_OUTPUT,
		PERF_EVENT_IOC_PERIOD, PERF_EVENT_IOC_PERIOD, PERF_EVENT_IOC_ID,
		PERF_EVENT_IOC_SET_FILTER, PERF_EVENT_IOC_MODIFY_ATTRIBUTES,
	};
	unsigned long request = requests[any(f) % ARRAY_SIZE(requests)], arg = any(f) % 3;
	struct event *ev = &f->evs[any(f) % OPEN_EVENTS];
	struct perf_event_attr attr = ev->attr;
	__u64 words[4 * OPEN_EVENTS] = { period(f) };

	if (request == PERF_EVENT_IOC_MODIFY_ATTRIBUTES)
		arg = (unsigned long)&attr;
	else if (_IOC_SIZE(request) == sizeof(__u64))
		arg = (unsigned long)words;
	ASSERT_TRUE(!ioctl(ev->fd, request, arg) || clear_errno(errno)) {
		TH_LOG("ioctl %lu: %m", _IOC_NR(request));
	}
	ASSERT_TRUE(read(ev->fd, words, sizeof(words)) >= 0 || errno == EBADF || errno == ENOSPC);
}

static void fuzz(struct __test_metadata *_metadata, __u64 seed)
{
	unsigned long attrs = strtoul(getenv("IBS_FUZZ_ATTRS") ?: "1000", NULL, 0);
	struct fuzzer f = { .seed = seed };

	for (int i = 0; i < OPEN_EVENTS; i++)
		f.evs[i].fd = -1;
	work_mixed(0);
	for (unsigned long i = 0; i < attrs; i++) {
		try_open(_metadata, &f);
		try_ioctl(_metadata, &f);
		(one_in(&f, 2) ? work_mixed : work_syscalls)(any(&f) % 4000);
		/* Let a tick pass, which ends any throttling. */
		if (one_in(&f, 20))
			usleep(4000);
	}
	for (int i = 0; i < OPEN_EVENTS; i++)
		retire(_metadata, &f, &f.evs[i]);

	TH_LOG("seed %llu: %lu attributes, %lu opened, %lu samples", test_seed(), attrs, f.opened,
	       f.samples);
	EXPECT_GT(f.opened, attrs / 10);
	EXPECT_LT(f.opened, attrs);
	EXPECT_GT(f.samples, 0);
}

static void fuzz_under_audit(struct __test_metadata *_metadata, bool as_user)
{
	struct audit audit;
	pid_t pid;

	REQUIRE_ROOT();
	REQUIRE_MODEL();
	REQUIRE_EVENT("ibs_op//");
	REQUIRE(!as_user || sysctl_get("perf_event_paranoid") == 2, "perf_event_paranoid=2");
	limit_rate(5000);
	model_set(MODEL_KNOB_SEED, test_seed());
	model_make_hostile(2000);
	model_set(MODEL_KNOB_SQUASH_RATE, MODEL_ALWAYS / 16);
	model_set(MODEL_KNOB_NO_MAB_RATE, MODEL_ALWAYS / 16);
	model_set(MODEL_KNOB_ERRATUM_RATE, MODEL_ALWAYS / 16);

	audit = audit_begin();
	pid = fork();
	if (!pid) {
		if (as_user)
			become_user();
		fuzz(_metadata, 2 * test_seed() + as_user);
		_exit(!__test_passed(_metadata));
	}
	reap(pid);
	audit_end(&audit);
	model_reset();
	EXPECT_TRUE(audit_clean(&audit));
}

TEST(as_root)
{
	fuzz_under_audit(_metadata, false);
}

TEST(as_user)
{
	fuzz_under_audit(_metadata, true);
}

TEST_HARNESS_MAIN
