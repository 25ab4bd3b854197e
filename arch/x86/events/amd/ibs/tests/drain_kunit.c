// SPDX-License-Identifier: GPL-2.0
/*
 * perf_drain(), over buffers whose records are nothing but their owner masks.
 */
#include <kunit/test.h>
#include <linux/perf_drain.h>
#include <linux/prandom.h>

#define SLOTS		64
#define MAX_RECORDS	BITS_PER_TYPE(u32)

/* What one slot was told. A set of records has a bit for each position. */
struct drain_told {
	u32		emitted;
	u32		finished;
	unsigned int	lost;
};

struct drain_run {
	struct kunit		*test;
	u64			records[MAX_RECORDS];
	unsigned int		nr_records;
	long			cursor;
	bool			may_have_stopped;
	struct drain_told	told[SLOTS];
	struct perf_drain_slot	slots[SLOTS];
};

static void *drain_next(void *ctx, void *rec)
{
	struct drain_run *run = ctx;
	u64 *next = (u64 *)rec + 1;

	return next < run->records + run->nr_records ? next : NULL;
}

static u64 drain_owners(void *ctx, void *rec)
{
	struct drain_run *run = ctx;
	long position = (u64 *)rec - run->records;

	KUNIT_EXPECT_GE_MSG(run->test, position, run->cursor, "there is only one pass");
	run->cursor = position;
	return *(u64 *)rec;
}

/* A slot's records come in the buffer's order, and nothing follows its last. */
static u32 drain_receive(struct drain_run *run, unsigned int slot, u64 *rec)
{
	u32 position = BIT(rec - run->records);

	KUNIT_EXPECT_GT(run->test, position, run->told[slot].emitted);
	KUNIT_EXPECT_EQ(run->test, run->told[slot].finished, 0);
	return position;
}

static void drain_emit(void *ctx, unsigned int slot, void *rec)
{
	struct drain_run *run = ctx;

	KUNIT_EXPECT_FALSE(run->test, run->may_have_stopped);
	run->told[slot].emitted |= drain_receive(run, slot, rec);
}

static void drain_lost(void *ctx, unsigned int slot, unsigned int count)
{
	struct drain_run *run = ctx;

	KUNIT_EXPECT_GT(run->test, count, 0);
	KUNIT_EXPECT_EQ(run->test, run->told[slot].lost, 0);
	KUNIT_EXPECT_EQ(run->test, run->told[slot].finished, 0);
	run->told[slot].lost = count;
	run->may_have_stopped = true;
}

static void drain_finish(void *ctx, unsigned int slot, void *rec, unsigned int count)
{
	struct drain_run *run = ctx;

	KUNIT_EXPECT_EQ(run->test, count, hweight32(run->told[slot].emitted) + 1);
	run->told[slot].finished = drain_receive(run, slot, rec);
	run->may_have_stopped = true;
}

static const struct perf_drain_ops buffer_ops = {
	.nr_slots	= SLOTS,
	.next		= drain_next,
	.owners		= drain_owners,
	.emit		= drain_emit,
	.lost		= drain_lost,
	.finish		= drain_finish,
};

/* As IBS has it. */
static const struct perf_drain_ops lone_ops = {
	.nr_slots	= SLOTS,
	.owners		= drain_owners,
	.finish		= drain_finish,
};

/* Drain @records, and check what holds for any buffer. */
static struct drain_told *drain(struct kunit *test, const struct perf_drain_ops *ops,
				const u64 *records, unsigned int nr, u64 enabled, bool exclusive)
{
	struct drain_run *run = test->priv;
	u64 served;

	memset(run, 0, sizeof(*run));
	memset(run->slots, 0xa5, sizeof(run->slots));
	memcpy(run->records, records, nr * sizeof(*records));
	run->nr_records = nr;
	run->test = test;

	served = perf_drain(ops, run, run->slots, run->records, enabled, exclusive);

	for (int slot = 0; slot < SLOTS; slot++)
		KUNIT_EXPECT_EQ(test, !!(served & BIT_ULL(slot)), !!run->told[slot].finished);
	return run->told;
}

static void expect_told(struct kunit *test, const struct drain_told *told, int slot,
			struct drain_told want)
{
	KUNIT_EXPECT_MEMEQ_MSG(test, &told[slot], &want, sizeof(want), "slot %d", slot);
}

static const struct drain_case {
	const char		*name;
	u64			records[4];
	u64			enabled;
	bool			exclusive;
	/* Slots 0 and 1. */
	struct drain_told	want[2];
} drain_cases[] = {
	{ "only the last record finishes", { 1, 1, 1, 1 }, 3, false, { { 0x7, 0x8 } } },
	{ "each slot has its own last", { 1, 2, 1, 2 }, 3, false, { { 0x1, 0x4 }, { 0x2, 0x8 } } },
	{ "each owner gets a record", { 3, 1, 3, 0 }, 3, false, { { 0x3, 0x4 }, { 0x1, 0x4 } } },
	{ "a disabled slot gets nothing", { 3, 2, 1, 2 }, 1, false, { { 0x1, 0x4 } } },
	{ "no owner at all", { 0, 4, 0, 4 }, 3, true },
	{ "each loses a collision", { 1, 3, 2, 3 }, 3, true, { { 0, 0x1, 2 }, { 0, 0x4, 2 } } },
	{ "nothing but collisions", { 3, 3, 3, 3 }, 3, true, { { 0, 0, 4 }, { 0, 0, 4 } } },
	{ "a disabled slot cannot collide", { 5, 5, 6, 0 }, 3, true, { { 0x1, 0x2 }, { 0, 0x4 } } },
};

KUNIT_ARRAY_PARAM_DESC(drain, drain_cases, name);

static void drain_test_buffer(struct kunit *test)
{
	const struct drain_case *c = test->param_value;
	struct drain_told *told;

	told = drain(test, &buffer_ops, c->records, ARRAY_SIZE(c->records), c->enabled,
		     c->exclusive);
	expect_told(test, told, 0, c->want[0]);
	expect_told(test, told, 1, c->want[1]);
}

/* The plain way to the same answer: scan the buffer once for each slot. */
static void expect_rescan(struct kunit *test, const struct perf_drain_ops *ops,
			  const u64 *records, unsigned int nr, u64 enabled, bool exclusive)
{
	struct drain_told *told = drain(test, ops, records, nr, enabled, exclusive);

	for (int slot = 0; slot < SLOTS; slot++) {
		struct drain_told want = {};

		for (int i = 0; i < nr; i++) {
			u64 owners = records[i] & enabled;

			if (!(owners & BIT_ULL(slot)))
				continue;
			if (exclusive && hweight64(owners) > 1) {
				want.lost++;
			} else {
				want.emitted |= want.finished;
				want.finished = BIT(i);
			}
		}
		expect_told(test, told, slot, want);
	}
}

/* Up to three slots from each end of each half of the mask. */
static u64 random_slots(struct rnd_state *rnd)
{
	static const u8 edges[] = { 0, 1, 31, 32, 33, 63 };
	u64 slots = 0;

	for (int n = prandom_u32_state(rnd) % 4; n; n--)
		slots |= BIT_ULL(edges[prandom_u32_state(rnd) % ARRAY_SIZE(edges)]);
	return slots;
}

static void drain_test_random(struct kunit *test)
{
	u64 records[MAX_RECORDS];
	struct rnd_state rnd;

	prandom_seed_state(&rnd, 1);
	for (int round = 0; round < 200; round++) {
		unsigned int nr = 1 + prandom_u32_state(&rnd) % MAX_RECORDS;
		u64 enabled = ~random_slots(&rnd);

		/* Half of the records continue a run. */
		for (int i = 0; i < nr; i++)
			records[i] = i && prandom_u32_state(&rnd) & 1 ? records[i - 1] :
									random_slots(&rnd);
		expect_rescan(test, &buffer_ops, records, nr, enabled, round & 1);
		expect_rescan(test, &lone_ops, records, 1, enabled, false);
	}
}

static int drain_test_init(struct kunit *test)
{
	test->priv = kunit_kmalloc(test, sizeof(struct drain_run), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

static struct kunit_case drain_tests[] = {
	KUNIT_CASE_PARAM(drain_test_buffer, drain_gen_params),
	KUNIT_CASE(drain_test_random),
	{}
};

static struct kunit_suite drain_suite = {
	.name		= "perf_drain",
	.init		= drain_test_init,
	.test_cases	= drain_tests,
};

kunit_test_suite(drain_suite);
