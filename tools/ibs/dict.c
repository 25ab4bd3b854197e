// SPDX-License-Identifier: GPL-2.0
/* Keys hold copies of their strings: perf frees and reuses its own. */

#include <stdlib.h>
#include <string.h>

#include "dict.h"
#include "util.h"

#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

struct dict_entry {
	__u64	number;
	char	*name;
	char	*dso;
	__u32	hash;
	__u32	id;
};

static __u64 mix(__u64 hash, const char *text)
{
	while (*text)
		hash = hash * 33 + *text++;
	return hash;
}

/* An address tells keys apart well enough, and spares reading long names twice. */
static __u32 hash_key(__u64 number, const char *name, const char *dso)
{
	return (number ?: mix(mix(0, name), dso)) * GOLDEN_RATIO >> 32;
}

static struct dict_entry *probe(const struct dict *dict, const struct dict_entry *key)
{
	for (size_t i = key->hash; ; i++) {
		struct dict_entry *slot = &dict->slots[i & (dict->nr_slots - 1)];

		if (!slot->name || (slot->hash == key->hash && slot->number == key->number &&
				    !strcmp(slot->name, key->name) && !strcmp(slot->dso, key->dso)))
			return slot;
	}
}

static void rehash(struct dict *dict)
{
	struct dict old = *dict;

	dict->nr_slots = old.nr_slots * 2 ?: 64;
	dict->slots = must(calloc(dict->nr_slots, sizeof(*dict->slots)));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].name)
			*probe(dict, &old.slots[i]) = old.slots[i];
	free(old.slots);
}

__u32 *dict_find(struct dict *dict, __u64 number, const char *name, const char *dso)
{
	struct dict_entry *slot, key = {
		number, (char *)name, (char *)dso, hash_key(number, name, dso), DICT_NEW
	};

	if (dict->nr_used * 2 >= dict->nr_slots)
		rehash(dict);

	slot = probe(dict, &key);
	if (!slot->name) {
		*slot = key;
		slot->name = must(strdup(name));
		slot->dso = must(strdup(dso));
		dict->nr_used++;
	}
	return &slot->id;
}
