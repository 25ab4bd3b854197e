/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the dlfilter, inside perf, sends to ibs-report. The two are built and
 * shipped as one file, so the format needs no version.
 */
#ifndef IBS_WIRE_H
#define IBS_WIRE_H

#include <linux/amd_ibs.h>

/* The filter's two --dlarg values are a pipe's descriptor and one of these. */
enum sort_key {
	/* Up to SORT_IP, they go by the sample's address. */
	SORT_SYMBOL,
	SORT_DSO,
	SORT_SRCLINE,
	SORT_IP,
	SORT_COMM,
	SORT_CPU,
	NR_SORT_KEYS
};

/* Events and labels are each numbered from 0, in the order they are sent. */
enum message_type {
	/* Followed by the event's name */
	MSG_EVENT,
	/* Followed by a row's name and its object file */
	MSG_LABEL,
	MSG_SAMPLE,
	MSG_PROGRESS,
	MSG_END,
};

#define WIRE_BUFFER_BYTES	(64 << 10)

struct wire_event {
	__u32	type;
	__u32	precise;
};

struct wire_sample {
	__u32	event;
	__u32	label;
	__u64	period;
	__u32	nr_regs;
	__u32	caps;
	__u64	regs[AMD_IBS_OP_NR_REGS];
};

/* @percent is negative when the input's length is unknown. */
struct wire_progress {
	__u64	samples;
	int	percent;
};

struct message {
	enum message_type type;
	/* Of the strings that follow, with their terminators */
	__u32 text_bytes;
	union {
		struct wire_event	event;
		struct wire_sample	sample;
		struct wire_progress	progress;
	};
};

#endif /* IBS_WIRE_H */
