/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IBS_DICT_H
#define IBS_DICT_H

#include <linux/types.h>
#include <stddef.h>

#define DICT_NEW	(~0U)

/* A hash table from a number and two strings to an ID. It starts out zeroed. */
struct dict {
	struct dict_entry	*slots;
	size_t			nr_slots;
	size_t			nr_used;
};

/* The place of the key's ID, which is DICT_NEW until the caller sets it. */
__u32 *dict_find(struct dict *dict, __u64 number, const char *name, const char *dso);

#endif /* IBS_DICT_H */
