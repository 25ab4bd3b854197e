// SPDX-License-Identifier: GPL-2.0
/* Every field of every sample, against what the model says happened. */
#include "common.h"

#define HIT(level)	(PERF_MEM_LVL_##level | PERF_MEM_LVL_HIT)
#define MISS(level)	(PERF_MEM_LVL_##level | PERF_MEM_LVL_MISS)

#define FETCH_STATUS	(AMD_IBS_FETCH_LAT | AMD_IBS_FETCH_IC_MISS | AMD_IBS_FETCH_L1_TLB_MISS | \
			 AMD_IBS_FETCH_L2_TLB_MISS | AMD_IBS_FETCH_L2_MISS | \
			 AMD_IBS_FETCH_OC_MISS | AMD_IBS_FETCH_L3_MISS)

FIXTURE(truth) {
	struct model_info cpu;
	struct event ev;
	/* The model's account of each of ev's samples. */
	const struct model_sample **pairs;
};

FIXTURE_VARIANT(truth) {
	/* Leave much undefined, and fill that with rubbish. */
	bool hostile;
	enum model_level memory;
	__u32 cap;
};

FIXTURE_VARIANT_ADD(truth, plain) { false, MODEL_LEVEL_DRAM, AMD_IBS_CAP_VALID };
FIXTURE_VARIANT_ADD(truth, hostile) { true, MODEL_LEVEL_REMOTE_DRAM, AMD_IBS_CAP_VALID };
FIXTURE_VARIANT_ADD(truth, slow_dimm) { false, MODEL_LEVEL_SLOW_DIMM, AMD_IBS_CAP_ZEN4 };
FIXTURE_VARIANT_ADD(truth, cxl) { false, MODEL_LEVEL_CXL, AMD_IBS_CAP_ZEN4 };

FIXTURE_SETUP(truth)
{
	REQUIRE_MODEL();
	REQUIRE(has_cap(variant->cap), "Zen 4's data sources");
	self->cpu = model_info();
	model_set(MODEL_KNOB_MEMORY_LEVEL, variant->memory);
	if (variant->hostile) {
		model_set(MODEL_KNOB_STALE_MARKER, 1);
		model_set(MODEL_KNOB_RIP_INVALID_RATE, MODEL_ALWAYS / 8);
		model_set(MODEL_KNOB_ADDR_INVALID_RATE, MODEL_ALWAYS / 4);
		model_set(MODEL_KNOB_NO_MAB_RATE, MODEL_ALWAYS / 4);
		model_set_skid(0, 500);
	}
}

FIXTURE_TEARDOWN(truth)
{
	model_reset();
}

static void work_user_and_kernel(__u64 ops)
{
	work_mixed(ops * 3 / 4);
	work_syscalls(ops / 4);
}

static void work_fetches(__u64 ops)
{
	work_cold_code(ops / 2);
	work_user_and_kernel(ops);
}

static void record(struct __test_metadata *_metadata, FIXTURE_DATA(truth) * self,
		   enum model_sampler sampler, __u64 sample_type)
{
	struct perf_event_attr attr = ATTR(sampler == MODEL_OP ? "ibs_op//" : "ibs_fetch//",
					   sample_type | PERF_SAMPLE_IP);
	struct truth truth;

	if (!may_see_kernel())
		attr.sample_type &= ~PERF_SAMPLE_PHYS_ADDR;
	/* Fetches are fewer than ops. */
	if (sampler == MODEL_FETCH)
		attr.sample_period /= 2;
	self->ev = open_self(attr);
	truth_start();
	run(&self->ev, sampler == MODEL_OP ? work_user_and_kernel : work_fetches, 500);
	truth = truth_stop(sampler);
	self->pairs = truth_match(&truth, &self->ev, NULL, 0);
	ASSERT_NE(NULL, self->pairs);
	ASSERT_GT(self->ev.nr, 200);
}

/* Fields that hold an earlier sample's contents, which an ordinary user must not get. */
static void clear_stale_fetch_fields(const struct model_info *cpu, struct model_sample *m)
{
	__u64 *ctl = &m->regs[MODEL_FETCH_CTL];

	if (m->flags & MODEL_ABORTED)
		*ctl &= ~AMD_IBS_FETCH_L2_MISS;
	if (m->defined & BIT_ULL(MODEL_FETCH_PHYS))
		return;
	*ctl &= ~AMD_IBS_FETCH_PAGE_SIZE;
	if (cpu->caps & AMD_IBS_CAP_FETCHLAT)
		*ctl &= ~FETCH_STATUS;
}

static void clear_stale_op_fields(const struct model_info *cpu, struct model_sample *m)
{
	bool translated = m->regs[MODEL_OP_DATA3] & AMD_IBS_DATA3_PHYS_VALID;
	__u64 *data3 = &m->regs[MODEL_OP_DATA3];

	if (!(m->flags & MODEL_BRANCH))
		m->regs[MODEL_OP_DATA] &= ~(AMD_IBS_DATA_RETURN | AMD_IBS_DATA_TAKEN |
					    AMD_IBS_DATA_MISP);
	if (!(m->flags & MEMORY_OP))
		*data3 = 0;
	if (!m->latency)
		*data3 &= ~AMD_IBS_DATA3_MISS_LAT;
	if (!translated && (cpu->caps & AMD_IBS_CAP_ZEN4))
		*data3 &= ~AMD_IBS_DATA3_TLB_REFILL_LAT;
	if (!translated && (cpu->caps & AMD_IBS_CAP_DTLB_PGSIZE))
		*data3 &= ~(AMD_IBS_DATA3_L1_TLB_MISS | AMD_IBS_DATA3_L2_TLB_MISS |
			    AMD_IBS_DATA3_PAGE_SIZE);
}

/* The truth about @s, less what the event's opener may not see. */
static struct model_sample due(const FIXTURE_DATA(truth) * self, const struct sample *s)
{
	struct model_sample m = *self->pairs[s - self->ev.samples];
	bool op = m.sampler == MODEL_OP;

	if (op && self->ev.attr.exclude_kernel && is_kernel_address(m.regs[MODEL_OP_TARGET]))
		m.regs[MODEL_OP_TARGET] = 0;
	if (!may_see_kernel()) {
		(op ? clear_stale_op_fields : clear_stale_fetch_fields)(&self->cpu, &m);
		m.regs[op ? MODEL_OP_PHYS : MODEL_FETCH_PHYS] = 0;
		m.phys = 0;
	}
	for (int reg = 0; reg < MODEL_REGS; reg++)
		if (!(m.defined & BIT_ULL(reg)))
			m.regs[reg] = 0;
	return m;
}

static union perf_mem_data_src level(__u64 lvl, __u64 number, bool remote, __u64 hops)
{
	return (union perf_mem_data_src) {
		.mem_lvl = lvl, .mem_lvl_num = number, .mem_remote = remote, .mem_hops = hops,
	};
}

#define LEVEL(lvl, number)	level(lvl, PERF_MEM_LVLNUM_##number, false, 0)
#define REMOTE(lvl, number)	level(lvl, PERF_MEM_LVLNUM_##number, true, PERF_MEM_HOPS_1)

/* Only a load that leaves the L2 learns where its data came from. */
static union perf_mem_data_src true_source(const struct model_info *cpu,
					   const struct model_sample *m)
{
	switch (m->level) {
	case MODEL_LEVEL_L3:
		if (cpu->caps & AMD_IBS_CAP_ZEN4)
			return LEVEL(HIT(L3), L3);
		return level(HIT(L3) | HIT(REM_CCE1), PERF_MEM_LVLNUM_ANY_CACHE, false,
			     PERF_MEM_HOPS_0);
	case MODEL_LEVEL_REMOTE_DRAM:
		if (!(cpu->traits & MODEL_ONE_NODE))
			return REMOTE(HIT(REM_RAM1), RAM);
		return LEVEL(HIT(LOC_RAM), RAM);
	case MODEL_LEVEL_SLOW_DIMM:
		return LEVEL(0, PMEM);
	case MODEL_LEVEL_CXL:
		return LEVEL(0, CXL);
	case MODEL_LEVEL_IO:
		return LEVEL(HIT(IO), IO);
	default:
		return LEVEL(HIT(LOC_RAM), RAM);
	}
}

static union perf_mem_data_src true_op_level(const struct model_info *cpu,
					     const struct model_sample *m)
{
	bool erratum = (cpu->traits & MODEL_ERRATUM_1293) &&
		       (m->flags & (MODEL_PREFETCH | MODEL_NO_MAB));
	bool l2_bit = cpu->traits & MODEL_RICH_OP_DATA;

	if (m->level == MODEL_LEVEL_L1)
		return LEVEL(HIT(L1), L1);
	if (m->level == MODEL_LEVEL_L2 && l2_bit && !erratum)
		return LEVEL(HIT(L2), L2);
	if (m->level > MODEL_LEVEL_L2 && (m->flags & MODEL_LOAD) && !erratum)
		return true_source(cpu, m);
	if (m->level == MODEL_LEVEL_IO)
		return LEVEL(HIT(UNC), UNC);
	if (m->flags & MODEL_NO_MAB)
		return LEVEL(HIT(LFB), LFB);
	return LEVEL(l2_bit ? PERF_MEM_LVL_NA : MISS(L1), NA);
}

static union perf_mem_data_src true_fetch_level(const struct model_info *cpu,
						const struct model_sample *m)
{
	if (m->level <= MODEL_LEVEL_L2 && (cpu->traits & MODEL_ERRATUM_1238))
		return LEVEL(PERF_MEM_LVL_NA, NA);
	if (m->level == MODEL_LEVEL_L1)
		return LEVEL(HIT(L1), L1);
	if (!(cpu->traits & MODEL_FETCH_L2_MISS))
		return LEVEL(MISS(L1), NA);
	if (m->level == MODEL_LEVEL_L2)
		return LEVEL(HIT(L2), L2);
	if (!(cpu->caps & AMD_IBS_CAP_ZEN4))
		return LEVEL(MISS(L2), NA);
	return m->level == MODEL_LEVEL_L3 ? LEVEL(HIT(L3), L3) : LEVEL(MISS(L3), NA);
}

static __u64 true_tlb(const struct model_sample *m)
{
	if (m->flags & MODEL_L2_TLB_MISS)
		return PERF_MEM_TLB_L2 | PERF_MEM_TLB_MISS;
	if (m->flags & MODEL_L1_TLB_MISS)
		return PERF_MEM_TLB_L2 | PERF_MEM_TLB_HIT;
	return PERF_MEM_TLB_L1 | PERF_MEM_TLB_HIT;
}

static __u64 true_op_source(const struct model_info *cpu, const struct model_sample *m)
{
	union perf_mem_data_src src = true_op_level(cpu, m);
	__u64 no_tlb = MODEL_ADDR_INVALID;

	if (cpu->caps & AMD_IBS_CAP_DTLB_PGSIZE)
		no_tlb |= MODEL_PHYS_INVALID;

	if ((m->flags & MODEL_PREFETCH) && (cpu->traits & MODEL_RICH_OP_DATA))
		src.mem_op = PERF_MEM_OP_PFETCH;
	else
		src.mem_op = (m->flags & MODEL_LOAD ? PERF_MEM_OP_LOAD : 0) |
			     (m->flags & MODEL_STORE ? PERF_MEM_OP_STORE : 0);
	src.mem_snoop = PERF_MEM_SNOOP_NA;
	src.mem_lock = m->flags & MODEL_LOCKED ? PERF_MEM_LOCK_LOCKED : PERF_MEM_LOCK_NA;
	src.mem_dtlb = m->flags & no_tlb ? PERF_MEM_TLB_NA : true_tlb(m);
	return src.val;
}

static void describe(struct __test_metadata *_metadata, const struct model_sample *m)
{
	TH_LOG("sample at %#llx: flags %#llx, level %llu, registers %#llx %#llx %#llx %#llx",
	       m->rip, m->flags, m->level, m->regs[0], m->regs[2], m->regs[3], m->regs[4]);
}

static void check_common(struct __test_metadata *_metadata, const struct sample *s,
			 const struct model_sample *m)
{
	bool exact = !(m->flags & MODEL_RIP_INVALID);

	EXPECT_EQ(exact, !!(s->record->misc & PERF_RECORD_MISC_EXACT_IP));
	EXPECT_NE(MODEL_STALE_MARKER, s->ip);
	if (exact)
		EXPECT_EQ(m->cpl ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL, sample_mode(s));

	for (unsigned int reg = 0; reg < s->raw_size / 8; reg++) {
		EXPECT_EQ(m->regs[reg], s->raw[reg])
			TH_LOG("register %u", reg);
	}
}

static void check_op(struct __test_metadata *_metadata, const FIXTURE_DATA(truth) * self,
		     const struct sample *s, const struct model_sample *m)
{
	__u64 addr = m->flags & MODEL_ADDR_INVALID ? 0 : m->addr;

	if (!(m->flags & MEMORY_OP)) {
		EXPECT_EQ(PERF_MEM_OP_NA, (__u64)s->data_src.mem_op);
		EXPECT_EQ(PERF_MEM_LVL_NA, (__u64)s->data_src.mem_lvl);
		EXPECT_EQ(0, s->addr | s->phys_addr | s->weight.full | s->data_page_size);
		return;
	}
	EXPECT_EQ(true_op_source(&self->cpu, m), s->data_src.val);
	EXPECT_EQ(addr, s->addr);
	EXPECT_EQ(m->level == MODEL_LEVEL_IO ? 0 : m->latency, s->weight.var1_dw);
	EXPECT_EQ(m->tag_to_retire, s->weight.var2_w);
	if (addr && !(m->flags & MODEL_PHYS_INVALID))
		EXPECT_EQ(m->page_size, s->data_page_size);
	if (s->phys_addr || (m->defined & BIT_ULL(MODEL_OP_PHYS)))
		EXPECT_EQ(m->phys, s->phys_addr);
}

static void check_fetch(struct __test_metadata *_metadata, const FIXTURE_DATA(truth) * self,
			const struct sample *s, const struct model_sample *m)
{
	union perf_mem_data_src src = true_fetch_level(&self->cpu, m);
	bool phys_valid = m->defined & BIT_ULL(MODEL_FETCH_PHYS);

	EXPECT_EQ(PERF_MEM_OP_EXEC, (__u64)s->data_src.mem_op);
	if (!phys_valid) {
		/* The kernel may then look the page up for itself. */
		EXPECT_TRUE(!s->phys_addr || s->phys_addr % 4096 == m->rip % 4096);
		EXPECT_TRUE(!s->weight.full || s->weight.full == m->latency);
		return;
	}
	EXPECT_EQ(m->phys, s->phys_addr);
	EXPECT_EQ(m->latency, s->weight.full);
	EXPECT_EQ(true_tlb(m), (__u64)s->data_src.mem_dtlb);
	/* An aborted fetch may have learnt less, but nothing else. */
	if ((m->flags & MODEL_ABORTED) && s->data_src.mem_lvl_num == PERF_MEM_LVLNUM_NA)
		return;
	EXPECT_EQ((__u64)src.mem_lvl, (__u64)s->data_src.mem_lvl);
	EXPECT_EQ((__u64)src.mem_lvl_num, (__u64)s->data_src.mem_lvl_num);
}

/* Returns a bit for each level that was seen, and in *@flags all the flags. */
static __u64 check_all(struct __test_metadata *_metadata, const FIXTURE_DATA(truth) * self,
		       __u64 *flags)
{
	__u64 levels = 0;

	for_each_sample(&self->ev) {
		const struct model_sample truth = due(self, s), *m = &truth;

		check_common(_metadata, s, m);
		(m->sampler == MODEL_OP ? check_op : check_fetch)(_metadata, self, s, m);
		ASSERT_TRUE(__test_passed(_metadata))
			describe(_metadata, m);
		levels |= BIT_ULL(m->level);
		*flags |= m->flags;
	}
	return levels;
}

#define NEAR_LEVELS (BIT_ULL(MODEL_LEVEL_L1) | BIT_ULL(MODEL_LEVEL_L2) | BIT_ULL(MODEL_LEVEL_L3))

TEST_F(truth, op)
{
	__u64 kinds = MEMORY_OP | MODEL_PREFETCH | MODEL_LOCKED | MODEL_BRANCH | MODEL_L2_TLB_MISS;
	__u64 levels = NEAR_LEVELS | BIT_ULL(variant->memory), flags = 0;

	record(_metadata, self, MODEL_OP,
	       SAMPLE_MEM | PERF_SAMPLE_RAW | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE);
	EXPECT_EQ(levels, check_all(_metadata, self, &flags) & levels);
	EXPECT_EQ(kinds, flags & kinds);
}

TEST_F(truth, fetch)
{
	__u64 levels = NEAR_LEVELS | BIT_ULL(variant->memory), flags = 0;

	record(_metadata, self, MODEL_FETCH, PERF_SAMPLE_RAW | PERF_SAMPLE_PHYS_ADDR |
	       PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC);
	EXPECT_EQ(levels, check_all(_metadata, self, &flags) & levels);
	EXPECT_TRUE(flags & MODEL_L2_TLB_MISS);
}

/* Each field must bring in the registers it needs, with no help from the others. */
TEST_F(truth, op_fields_alone)
{
	static const __u64 fields[] = {
		PERF_SAMPLE_ADDR, PERF_SAMPLE_PHYS_ADDR, PERF_SAMPLE_DATA_SRC, PERF_SAMPLE_WEIGHT,
		PERF_SAMPLE_WEIGHT_STRUCT, PERF_SAMPLE_DATA_PAGE_SIZE,
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		record(_metadata, self, MODEL_OP, fields[i]);
		for_each_sample(&self->ev) {
			const struct model_sample truth = due(self, s), *m = &truth;
			const __u64 values[][2] = {
				{ m->addr, s->addr },
				{ m->phys, s->phys_addr },
				{ true_op_source(&self->cpu, m), s->data_src.val },
				{ m->latency, s->weight.full },
				{ m->latency | m->tag_to_retire << 32, s->weight.full },
				{ m->page_size, s->data_page_size },
			};

			if (!(m->flags & MEMORY_OP) || m->level == MODEL_LEVEL_IO ||
			    (m->flags & (MODEL_ADDR_INVALID | MODEL_PHYS_INVALID)))
				continue;
			ASSERT_EQ(values[i][0], values[i][1]) {
				TH_LOG("sample type %#llx", fields[i]);
				describe(_metadata, m);
			}
		}
		event_close(&self->ev);
	}
}

TEST_HARNESS_MAIN
