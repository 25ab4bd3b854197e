/* SPDX-License-Identifier: GPL-2.0 */
/* A fixture that makes it hard to tell a user's sample from the kernel's. */
#ifndef EXCLUDE_H
#define EXCLUDE_H

#include "common.h"

FIXTURE(exclude) {
	struct perf_event_attr attr;
};

FIXTURE_VARIANT(exclude) {
	const char *spec;
	enum model_sampler sampler;
};

FIXTURE_VARIANT_ADD(exclude, op) { "ibs_op//", MODEL_OP };
FIXTURE_VARIANT_ADD(exclude, op_swfilt) { "ibs_op/swfilt/", MODEL_OP };
FIXTURE_VARIANT_ADD(exclude, fetch) { "ibs_fetch//", MODEL_FETCH };

/* The NMI usually lands at the other privilege level, among stale registers. */
FIXTURE_SETUP(exclude)
{
	model_reset();
	model_make_hostile(600);
	self->attr = ATTR(variant->spec, PERF_SAMPLE_IP);
	if (variant->sampler == MODEL_FETCH)
		self->attr.sample_period /= 2;
}

FIXTURE_TEARDOWN(exclude)
{
	model_reset();
}

#endif
