// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <err.h>
#include <linux/amd_ibs.h>
#include <stdio.h>
#include <stdlib.h>

#include "truth.h"

#define CPUID_IBS 0x400

__u32 cpuid_ibs_caps(void)
{
	unsigned int eax, ebx, ecx, edx;

	if (!__get_cpuid(0x80000001, &eax, &ebx, &ecx, &edx) || !(ecx & CPUID_IBS))
		return 0;
	if (__get_cpuid(0x8000001b, &eax, &ebx, &ecx, &edx) && (eax & AMD_IBS_CAP_VALID))
		return eax;
	return AMD_IBS_CAP_VALID | AMD_IBS_CAP_FETCH | AMD_IBS_CAP_OP;
}

void model_make_hostile(__u64 max_skid)
{
	model_set_skid(0, max_skid);
	model_set(MODEL_KNOB_STALE_MARKER, 1);
	model_set(MODEL_KNOB_RIP_INVALID_RATE, MODEL_ALWAYS / 16);
	model_set(MODEL_KNOB_ADDR_INVALID_RATE, MODEL_ALWAYS / 8);
}

void truth_start(void)
{
	model_set(MODEL_KNOB_LOG, 1);
}

struct truth truth_stop(enum model_sampler sampler)
{
	struct truth truth = {};
	size_t nr;

	model_set(MODEL_KNOB_LOG, 0);
	nr = model_log_count();
	truth.samples = calloc(nr + 1, sizeof(*truth.samples));
	if (!truth.samples || model_log_read(0, truth.samples, nr) != nr)
		errx(1, "cannot read %zu samples of the model's log", nr);

	for (const struct model_sample *m = truth.samples; nr--; m++)
		if (m->sampler == sampler && !(m->flags & MODEL_ERASED))
			truth.samples[truth.nr++] = *m;
	return truth;
}

/* Would a sample, by its fields or by passing a filter, tell of the op's memory access? */
static bool shows_memory(const struct perf_event_attr *attr)
{
	/* ldlat and strmst; the load, store, miss, TLB and physical address filters */
	return (attr->config1 & 0x1fff) || (attr->config2 & 0xf3ULL << 32) ||
	       (attr->sample_type & (PERF_SAMPLE_RAW | PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR |
				     PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_TYPE |
				     PERF_SAMPLE_DATA_PAGE_SIZE));
}

bool truth_visible(const struct perf_event_attr *attr, const struct model_sample *m)
{
	if (m->sampler == MODEL_FETCH && (m->flags & MODEL_SPOILED))
		return false;
	if (m->flags & MODEL_RIP_INVALID)
		return !attr->exclude_user && !attr->exclude_kernel;
	if (attr->exclude_kernel && m->sampler == MODEL_OP && shows_memory(attr) &&
	    is_kernel_address(m->addr) && !(m->flags & MODEL_ADDR_INVALID))
		return false;
	return m->cpl == 3 ? !attr->exclude_user : !attr->exclude_kernel;
}

const struct model_sample **truth_match(const struct truth *truth, const struct event *ev,
					truth_test wanted, __u64 arg)
{
	const struct model_sample **pairs = calloc(truth->nr + 1, sizeof(*pairs));
	size_t nr = 0;

	if (!pairs)
		err(1, "calloc");
	for (const struct model_sample *m = truth->samples; m < truth->samples + truth->nr; m++)
		if (truth_visible(&ev->attr, m) && (!wanted || wanted(m, arg)))
			pairs[nr++] = m;

	for (size_t i = 0; i < nr && i < ev->nr; i++) {
		const struct model_sample *m = pairs[i];

		if (m->rip == ev->samples[i].ip || (m->flags & MODEL_RIP_INVALID))
			continue;
		fprintf(stderr, "# sample %zu is at %#llx, not %#llx (flags %#llx, level %llu)\n",
			i, ev->samples[i].ip, m->rip, m->flags, m->level);
		goto differ;
	}
	if (nr == ev->nr)
		return pairs;
differ:
	fprintf(stderr, "# %zu samples delivered, %zu due, %zu taken\n", ev->nr, nr, truth->nr);
	free(pairs);
	return NULL;
}
