// SPDX-License-Identifier: GPL-2.0
/*
 * exclude_guest and exclude_host. IBS samples a guest like anything else, and
 * the guest's addresses here look just like those of the host's user space.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>

#include "common.h"

#define GUEST_BASE 0x8000

/* Real mode */
static const __u8 guest_text[] = {
	/* 1: dec %ecx; jnz 1b; hlt */
	0x66, 0x49, 0x75, 0xfc, 0xf4
};

static const struct range guest_code = {
	(const char *)GUEST_BASE, (const char *)GUEST_BASE + sizeof(guest_text)
};

static int vcpu;

static int kvm_call(int fd, unsigned long request, void *arg)
{
	int ret = ioctl(fd, request, arg);

	if (ret < 0)
		err(1, "KVM ioctl %#lx", _IOC_NR(request));
	return ret;
}

static void create_guest(int kvm)
{
	void *memory = aligned_alloc(4096, 4096);
	struct kvm_userspace_memory_region region = {
		.guest_phys_addr = GUEST_BASE,
		.memory_size = 4096,
		.userspace_addr = (__u64)memory,
	};
	int vm = kvm_call(kvm, KVM_CREATE_VM, NULL);
	struct kvm_sregs sregs;

	memcpy(memory, guest_text, sizeof(guest_text));
	kvm_call(vm, KVM_SET_USER_MEMORY_REGION, &region);
	vcpu = kvm_call(vm, KVM_CREATE_VCPU, NULL);
	kvm_call(vcpu, KVM_GET_SREGS, &sregs);
	sregs.cs.base = 0;
	sregs.cs.selector = 0;
	kvm_call(vcpu, KVM_SET_SREGS, &sregs);
}

static void work_guest_and_host(__u64 ops)
{
	for (int round = 0; round < 10; round++) {
		struct kvm_regs regs = { .rip = GUEST_BASE, .rcx = ops / 20 + 1, .rflags = 2 };

		kvm_call(vcpu, KVM_SET_REGS, &regs);
		kvm_call(vcpu, KVM_RUN, NULL);
		work_spin(ops / 10);
	}
}

FIXTURE(kvm) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(kvm) {
	const char *spec;
	enum model_sampler sampler;
};

FIXTURE_VARIANT_ADD(kvm, op) { "ibs_op//", MODEL_OP };
FIXTURE_VARIANT_ADD(kvm, user_op) { "ibs_op//u", MODEL_OP };
FIXTURE_VARIANT_ADD(kvm, fetch) { "ibs_fetch//", MODEL_FETCH };

FIXTURE_SETUP(kvm)
{
	int kvm = open("/dev/kvm", O_RDWR);

	REQUIRE(kvm >= 0, "/dev/kvm");
	model_reset();
	create_guest(kvm);
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP | PERF_SAMPLE_RAW);
	/* Long enough that the exit and re-entry after an NMI do not fill it. */
	self->attr.sample_period *= 4;
}

FIXTURE_TEARDOWN(kvm)
{
}

/* Both samplers have the sampled address second. */
static size_t raw_samples_in(const struct event *ev, struct range code)
{
	size_t nr = 0;

	for_each_sample(ev)
		nr += in_range(code, s->raw[1]);
	return nr;
}

static size_t guest_samples_taken(enum model_sampler sampler)
{
	struct truth truth = truth_stop(sampler);
	size_t nr = 0;

	for (size_t i = 0; i < truth.nr; i++)
		nr += !!(truth.samples[i].flags & MODEL_GUEST);
	return nr;
}

TEST_F(kvm, exclude_guest)
{
	struct event ev;

	self->attr.exclude_guest = 1;
	ev = open_self(self->attr);
	truth_start();
	run(&ev, work_guest_and_host, 200);
	if (model_present())
		EXPECT_GT(guest_samples_taken(variant->sampler), 20);
	EXPECT_GT(samples_in(&ev, spin_code), 20);
	EXPECT_EQ(0, raw_samples_in(&ev, guest_code));
	EXPECT_EQ(ev.nr, samples_in_mode(&ev, PERF_RECORD_MISC_USER) +
			 samples_in_mode(&ev, PERF_RECORD_MISC_KERNEL));
}

/* The guest runs at CPL 0, so exclude_kernel leaves nothing of it. */
static void expect_guest(struct __test_metadata *_metadata, const struct event *ev,
			 enum model_sampler sampler)
{
	size_t taken = guest_samples_taken(sampler);

	if (ev->attr.exclude_kernel) {
		EXPECT_EQ(0, raw_samples_in(ev, guest_code));
		return;
	}
	EXPECT_GT(samples_in(ev, guest_code), 20);
	if (model_present())
		EXPECT_TRUE(within(samples_in(ev, guest_code), taken, 3));
	for_each_sample(ev) {
		if (in_range(guest_code, s->ip))
			ASSERT_EQ(PERF_RECORD_MISC_GUEST_KERNEL, sample_mode(s));
	}
}

TEST_F(kvm, exclude_host)
{
	struct event ev;

	self->attr.exclude_host = 1;
	ev = open_self(self->attr);
	truth_start();
	run(&ev, work_guest_and_host, 200);
	expect_guest(_metadata, &ev, variant->sampler);
	/* A host op just before an entry can pass for the guest's. */
	EXPECT_LE(ev.nr - raw_samples_in(&ev, guest_code), ev.nr / 20);
	EXPECT_EQ(0, raw_samples_in(&ev, spin_code));
}

TEST_F(kvm, both_are_told_apart)
{
	struct event ev = open_self(self->attr);

	truth_start();
	run(&ev, work_guest_and_host, 200);
	expect_guest(_metadata, &ev, variant->sampler);
	EXPECT_GT(samples_in(&ev, spin_code), 20);
	for_each_sample(&ev) {
		if (in_range(spin_code, s->ip))
			ASSERT_EQ(PERF_RECORD_MISC_USER, sample_mode(s));
	}
}

TEST_HARNESS_MAIN
