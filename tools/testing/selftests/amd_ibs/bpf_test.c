// SPDX-License-Identifier: GPL-2.0
/* A BPF program sees what the ring would, and decides what reaches it. */
#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "common.h"

/* What the program adds up. */
struct sums {
	__u64 calls, ip, addr, period;
};

static struct bpf_insn insn(__u8 code, __u8 dst, __u8 src, __s16 off, __s32 imm)
{
	return (struct bpf_insn) { code, dst, src, off, imm };
}

#define SET(reg, imm)	insn(BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, imm)
#define FIELD(name)	insn(BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_3, BPF_REG_1, \
			     offsetof(struct bpf_perf_event_data, name), 0)
#define ADD_TO(sum)	insn(BPF_STX | BPF_ATOMIC | BPF_DW, BPF_REG_2, BPF_REG_3, \
			     offsetof(struct sums, sum), BPF_ADD)

static int bpf(enum bpf_cmd cmd, union bpf_attr *attr)
{
	return syscall(SYS_bpf, cmd, attr, sizeof(*attr));
}

/* The program returns @verdict, and 0 keeps a sample out of the ring. */
static int load_program(int map, int verdict)
{
	const struct bpf_insn code[] = {
		insn(BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, 0, map), {},
		SET(BPF_REG_3, 1), ADD_TO(calls),
		FIELD(regs.rip), ADD_TO(ip),
		FIELD(addr), ADD_TO(addr),
		FIELD(sample_period), ADD_TO(period),
		SET(BPF_REG_0, verdict), insn(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.insns = (__u64)code;
	attr.license = (__u64)"GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

FIXTURE(bpf) {
	int map;
	const struct sums *sums;
};

FIXTURE_SETUP(bpf)
{
	union bpf_attr attr;

	REQUIRE_ROOT();
	model_reset();
	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_ARRAY;
	attr.key_size = sizeof(int);
	attr.value_size = sizeof(struct sums);
	attr.max_entries = 1;
	attr.map_flags = BPF_F_MMAPABLE;
	self->map = bpf(BPF_MAP_CREATE, &attr);
	REQUIRE(self->map >= 0, "bpf()");
	self->sums = mmap(NULL, sizeof(struct sums), PROT_READ, MAP_SHARED, self->map, 0);
	ASSERT_NE(MAP_FAILED, self->sums);
}

FIXTURE_TEARDOWN(bpf)
{
}

TEST_F(bpf, sees_the_fields_of_the_sample)
{
	static const char * const specs[] = { "ibs_op//", "ibs_op/load_filter/u", "ibs_fetch//" };
	struct sums due = {};

	for (size_t i = 0; i < ARRAY_SIZE(specs); i++) {
		struct event ev = open_self(ATTR(specs[i], SAMPLE_MEM | PERF_SAMPLE_PERIOD));

		event_ioctl(&ev, PERF_EVENT_IOC_SET_BPF, load_program(self->map, 1));
		run(&ev, work_mixed, 300);
		EXPECT_GT(ev.nr, 10);
		for_each_sample(&ev) {
			due.calls++;
			due.ip += s->ip;
			due.addr += s->addr;
			due.period += s->period;
		}
		EXPECT_EQ(due.calls, self->sums->calls);
		EXPECT_EQ(due.ip, self->sums->ip);
		EXPECT_EQ(due.addr, self->sums->addr);
		EXPECT_EQ(due.period, self->sums->period);
		event_close(&ev);
	}
}

TEST_F(bpf, can_be_attached_to_a_running_event)
{
	struct event ev = open_self(ATTR("ibs_op//", PERF_SAMPLE_IP));
	int program = load_program(self->map, 0);
	size_t before;

	event_enable(&ev);
	work_spin(100 * ev.attr.sample_period);
	event_ioctl(&ev, PERF_EVENT_IOC_SET_BPF, program);
	before = event_drain(&ev);
	work_spin(100 * ev.attr.sample_period);
	event_disable(&ev);

	EXPECT_GT(before, 10);
	EXPECT_EQ(before, event_drain(&ev));
	EXPECT_GT(self->sums->calls, before / 2);
}

TEST_HARNESS_MAIN
