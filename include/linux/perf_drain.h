/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hand a buffer of hardware sample records to the events that own them.
 *
 * Each record names its owners as a mask of slots; what a slot is, and how a
 * record is laid out, is the driver's business. The buffer is read once.
 */
#ifndef _LINUX_PERF_DRAIN_H
#define _LINUX_PERF_DRAIN_H

#include <linux/bitmap.h>
#include <linux/compiler.h>
#include <linux/types.h>

/**
 * struct perf_drain_slot - scratch space for one slot; needs no initialising
 * @held: the slot's latest record, kept back in case it is the last
 * @count: records that the slot owns
 * @lost: records that it lost to collisions
 */
struct perf_drain_slot {
	void		*held;
	unsigned int	count;
	unsigned int	lost;
};

/**
 * struct perf_drain_ops - a driver's side of perf_drain()
 * @nr_slots: the number of slots, at most 64
 * @next: the record after @rec, or NULL
 * @owners: the slots that @rec names, enabled or not
 * @emit: deliver a record that is not its slot's last. Must not stop events.
 * @lost: report that @slot lost @count records to collisions
 * @finish: deliver the last of a slot's @count records, which alone may take
 *	the overflow path. Called after every @emit, so it may stop events.
 *
 * Make the table static const: perf_drain() then compiles to direct calls.
 * A driver that never asks for exclusive records needs no @lost. If it also
 * passes one record at a time, it needs no @next, @emit or scratch space.
 */
struct perf_drain_ops {
	unsigned int	nr_slots;
	void		*(*next)(void *ctx, void *rec);
	u64		(*owners)(void *ctx, void *rec);
	void		(*emit)(void *ctx, unsigned int slot, void *rec);
	void		(*lost)(void *ctx, unsigned int slot, unsigned int count);
	void		(*finish)(void *ctx, unsigned int slot, void *rec, unsigned int count);
};

/* One call of perf_drain(). All of it is inlined, so this is never in memory. */
struct perf_drain {
	const struct perf_drain_ops	*ops;
	void				*ctx;
	struct perf_drain_slot		*slots;
	u64				enabled;
	/* The slots that hold no record yet, and those that have lost none. */
	u64				empty;
	u64				intact;
};

/* A mask of slots as a bitmap, on 32-bit machines too. */
#define PERF_DRAIN_BITS(mask)	((const unsigned long []){ BITMAP_FROM_U64(mask) })

static __always_inline bool perf_drain_is_shared(u64 owners)
{
	return owners & (owners - 1);
}

static __always_inline u64 perf_drain_owners(const struct perf_drain *d, void *rec)
{
	return d->ops->owners(d->ctx, rec) & d->enabled;
}

static __always_inline void perf_drain_collide(struct perf_drain *d, u64 owners)
{
	unsigned long i;

	for_each_set_bit(i, PERF_DRAIN_BITS(owners & d->intact), 64)
		d->slots[i].lost = 0;
	for_each_set_bit(i, PERF_DRAIN_BITS(owners), 64)
		d->slots[i].lost++;
	d->intact &= ~owners;
}

/* Give @rec to the owners that hold nothing yet. Returns the others. */
static __always_inline u64 perf_drain_start(struct perf_drain *d, void *rec, u64 owners)
{
	u64 first = owners & d->empty;
	unsigned long i;

	if (likely(!first))
		return owners;

	for_each_set_bit(i, PERF_DRAIN_BITS(first), 64) {
		d->slots[i].held = rec;
		d->slots[i].count = 1;
	}
	d->empty ^= first;
	return owners ^ first;
}

/* @rec shows that the record held for @slot was not its last. */
static __always_inline void perf_drain_replace(struct perf_drain *d, unsigned long slot, void *rec)
{
	void *earlier = d->slots[slot].held;

	d->slots[slot].held = rec;
	d->slots[slot].count++;
	d->ops->emit(d->ctx, slot, earlier);
}

/*
 * Events of one period share record after record, so their mask is walked and
 * their slots are updated once for the whole run. Returns its last record.
 */
static __always_inline void *perf_drain_share(struct perf_drain *d, void *rec, u64 owners)
{
	u8 list[64] __uninitialized, *end = list, *slot;
	unsigned int more = 0;
	unsigned long i;
	void *next;

	for_each_set_bit(i, PERF_DRAIN_BITS(owners), 64) {
		perf_drain_replace(d, i, rec);
		*end++ = i;
	}

	while ((next = d->ops->next(d->ctx, rec)) && perf_drain_owners(d, next) == owners) {
		for (slot = list; slot < end; slot++)
			d->ops->emit(d->ctx, *slot, rec);
		rec = next;
		more++;
	}

	for (slot = list; more && slot < end; slot++) {
		d->slots[*slot].held = rec;
		d->slots[*slot].count += more;
	}
	return rec;
}

static __always_inline void perf_drain_buffer(struct perf_drain *d, void *rec, bool exclusive)
{
	unsigned long i;

	do {
		u64 owners = perf_drain_owners(d, rec);

		if (exclusive && perf_drain_is_shared(owners)) {
			perf_drain_collide(d, owners);
			continue;
		}

		owners = perf_drain_start(d, rec, owners);
		if (!exclusive && perf_drain_is_shared(owners))
			rec = perf_drain_share(d, rec, owners);
		else if (likely(owners))
			perf_drain_replace(d, __ffs64(owners), rec);
	} while ((rec = d->ops->next(d->ctx, rec)));

	for_each_set_bit(i, PERF_DRAIN_BITS(~(d->empty & d->intact)), 64) {
		if (exclusive && !(d->intact & BIT_ULL(i)))
			d->ops->lost(d->ctx, i, d->slots[i].lost);
		if (!exclusive || !(d->empty & BIT_ULL(i)))
			d->ops->finish(d->ctx, i, d->slots[i].held, d->slots[i].count);
	}
}

/**
 * perf_drain - deliver every record of a buffer to its owners
 * @ops: the driver's callbacks
 * @ctx: their first argument
 * @slots: scratch space for @ops->nr_slots slots
 * @rec: the first record
 * @enabled: the slots that have an event, all below @ops->nr_slots
 * @exclusive: a record with several owners is a collision, lost to them all
 *
 * Detach the buffer from the hardware first: stopping an event from
 * @ops->finish may drain again, and must find nothing.
 *
 * Return: the slots that were given a record.
 */
static __always_inline u64 perf_drain(const struct perf_drain_ops *ops, void *ctx,
				      struct perf_drain_slot *slots, void *rec,
				      u64 enabled, bool exclusive)
{
	struct perf_drain d = { ops, ctx, slots, enabled, .empty = ~0ULL, .intact = ~0ULL };
	u64 owners = perf_drain_owners(&d, rec);
	unsigned int i;

	if (ops->next && (ops->next(ctx, rec) || (exclusive && perf_drain_is_shared(owners)))) {
		perf_drain_buffer(&d, rec, exclusive);
		return ~d.empty;
	}

	/* A lone record is every owner's last, so there is nothing to hold. */
	for_each_set_bit(i, PERF_DRAIN_BITS(owners), ops->nr_slots)
		ops->finish(ctx, i, rec, 1);
	return owners;
}

#endif /* _LINUX_PERF_DRAIN_H */
