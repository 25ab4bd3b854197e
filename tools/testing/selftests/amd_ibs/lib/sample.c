// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>

#include "sample.h"

struct cursor {
	const __u64 *next, *end;
	__u64 sample_type;
};

static const void *take(struct cursor *c, __u64 words)
{
	const __u64 *start = c->next;

	if (words > (__u64)(c->end - start))
		errx(1, "a sample of type %#llx is too short", c->sample_type);
	c->next += words;
	return start;
}

/* The next word if the sample has @field, else 0. */
static __u64 word(struct cursor *c, __u64 field)
{
	return c->sample_type & field ? *(const __u64 *)take(c, 1) : 0;
}

static const __u64 *take_read(struct cursor *c, __u64 format)
{
	int value = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
	int times = __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						   PERF_FORMAT_TOTAL_TIME_RUNNING));
	const __u64 *start = c->next;
	__u64 events = format & PERF_FORMAT_GROUP ? word(c, PERF_SAMPLE_READ) : 1;

	take(c, times + events * value);
	return start;
}

static void take_raw(struct cursor *c, struct sample *s)
{
	__u64 head = word(c, PERF_SAMPLE_RAW);

	s->raw_size = head;
	s->raw_caps = head >> 32;
	s->raw = take(c, s->raw_size / 8);
}

static void take_branches(struct cursor *c, struct sample *s, __u64 type)
{
	s->nr_branches = word(c, PERF_SAMPLE_BRANCH_STACK);
	if (type & PERF_SAMPLE_BRANCH_HW_INDEX)
		word(c, PERF_SAMPLE_BRANCH_STACK);
	s->branches = take(c, s->nr_branches * sizeof(*s->branches) / 8);
}

static struct sample_regs take_regs(struct cursor *c, __u64 field, __u64 mask)
{
	struct sample_regs r = { .abi = word(c, field) };

	if (r.abi)
		r.regs = take(c, __builtin_popcountll(mask));
	return r;
}

static void take_stack(struct cursor *c, struct sample *s)
{
	__u64 size = word(c, PERF_SAMPLE_STACK_USER);

	if (size) {
		s->stack = take(c, size / 8);
		s->stack_size = word(c, PERF_SAMPLE_STACK_USER);
	}
}

void sample_parse(struct sample *s, const struct perf_event_attr *attr,
		  const struct perf_event_header *record)
{
	const __u64 *words = (const __u64 *)record;
	struct cursor c = { words + 1, words + record->size / 8, attr->sample_type };
	__u64 ids;

	memset(s, 0, sizeof(*s));
	s->record = record;
	s->identifier = word(&c, PERF_SAMPLE_IDENTIFIER);
	s->ip = word(&c, PERF_SAMPLE_IP);
	ids = word(&c, PERF_SAMPLE_TID);
	s->pid = ids;
	s->tid = ids >> 32;
	s->time = word(&c, PERF_SAMPLE_TIME);
	s->addr = word(&c, PERF_SAMPLE_ADDR);
	s->id = word(&c, PERF_SAMPLE_ID);
	s->stream_id = word(&c, PERF_SAMPLE_STREAM_ID);
	s->cpu = word(&c, PERF_SAMPLE_CPU);
	s->period = word(&c, PERF_SAMPLE_PERIOD);
	if (c.sample_type & PERF_SAMPLE_READ)
		s->read = take_read(&c, attr->read_format);
	s->nr_frames = word(&c, PERF_SAMPLE_CALLCHAIN);
	s->frames = take(&c, s->nr_frames);
	take_raw(&c, s);
	take_branches(&c, s, attr->branch_sample_type);
	s->user = take_regs(&c, PERF_SAMPLE_REGS_USER, attr->sample_regs_user);
	take_stack(&c, s);
	s->weight.full = word(&c, PERF_SAMPLE_WEIGHT_TYPE);
	s->data_src.val = word(&c, PERF_SAMPLE_DATA_SRC);
	s->transaction = word(&c, PERF_SAMPLE_TRANSACTION);
	s->intr = take_regs(&c, PERF_SAMPLE_REGS_INTR, attr->sample_regs_intr);
	s->phys_addr = word(&c, PERF_SAMPLE_PHYS_ADDR);
	s->cgroup = word(&c, PERF_SAMPLE_CGROUP);
	s->data_page_size = word(&c, PERF_SAMPLE_DATA_PAGE_SIZE);
	s->code_page_size = word(&c, PERF_SAMPLE_CODE_PAGE_SIZE);
	take(&c, word(&c, PERF_SAMPLE_AUX) / 8);

	if (c.next != c.end || record->size % 8)
		errx(1, "a sample of type %#llx is too long", c.sample_type);
}
