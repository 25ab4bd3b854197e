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
 * A driver that passes one record at a time needs no @next or @emit, and one
 * that never asks for exclusive records needs no @lost.
 */
struct perf_drain_ops {
	unsigned int	nr_slots;
	void		*(*next)(void *ctx, void *rec);
	u64		(*owners)(void *ctx, void *rec);
	void		(*emit)(void *ctx, unsigned int slot, void *rec);
	void		(*lost)(void *ctx, unsigned int slot, unsigned int count);
	void		(*finish)(void *ctx, unsigned int slot, void *rec, unsigned int count);
};

/**
 * perf_drain - deliver every record of a buffer to its owners
 * @ops: the driver's callbacks
 * @ctx: their first argument
 * @slots: scratch space for @ops->nr_slots slots
 * @rec: the first record
 * @enabled: the slots that have an event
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
	u64 holding = 0, collided = 0;
	DECLARE_BITMAP(walk, 64);
	unsigned int i;

	do {
		u64 owners = ops->owners(ctx, rec) & enabled;

		bitmap_from_u64(walk, owners);
		if (exclusive && (owners & (owners - 1))) {
			for_each_set_bit(i, walk, ops->nr_slots)
				slots[i].lost = collided & BIT_ULL(i) ? slots[i].lost + 1 : 1;
			collided |= owners;
			continue;
		}

		/* A lone record is every owner's last, so there is nothing to hold. */
		if (!ops->next) {
			for_each_set_bit(i, walk, ops->nr_slots)
				ops->finish(ctx, i, rec, 1);
			return owners;
		}

		for_each_set_bit(i, walk, ops->nr_slots) {
			if (holding & BIT_ULL(i)) {
				ops->emit(ctx, i, slots[i].held);
				slots[i].count++;
			} else {
				slots[i].count = 1;
			}
			slots[i].held = rec;
		}
		holding |= owners;
	} while (ops->next && (rec = ops->next(ctx, rec)));

	bitmap_from_u64(walk, holding | collided);
	for_each_set_bit(i, walk, ops->nr_slots) {
		if (collided & BIT_ULL(i))
			ops->lost(ctx, i, slots[i].lost);
		if (!collided || (holding & BIT_ULL(i)))
			ops->finish(ctx, i, slots[i].held, slots[i].count);
	}

	return holding;
}

#endif /* _LINUX_PERF_DRAIN_H */
