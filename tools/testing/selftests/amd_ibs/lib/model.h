/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The guest's side of model_abi.h. Anywhere but on the model these change
 * nothing: model_present() is false, and the others yield zeroes.
 */
#ifndef LIB_MODEL_H
#define LIB_MODEL_H

#include <stdbool.h>
#include <string.h>

#include "../model_abi.h"

static inline __u64 model_cpuid(__u64 command, __u64 a, const void *buf, __u64 b)
{
	__u64 ret = MODEL_LEAF;

	asm volatile("cpuid"
		     : "+a" (ret), "+b" (a), "+c" (command), "+d" (b)
		     : "S" (buf) : "memory");
	return ret;
}

/* A real CPUID clears the top half of RAX, so it cannot give the signature. */
static inline bool model_present(void)
{
	return model_cpuid(MODEL_CMD_DETECT, 0, NULL, 0) == MODEL_SIGNATURE;
}

static inline __u64 model_call(__u64 command, __u64 a, const void *buf, __u64 b)
{
	return model_present() ? model_cpuid(command, a, buf, b) : 0;
}

static inline void model_read(__u64 command, __u64 a, void *buf, size_t size)
{
	memset(buf, 0, size);
	model_call(command, a, buf, 0);
}

static inline struct model_info model_info(void)
{
	struct model_info info;

	model_read(MODEL_CMD_INFO, 0, &info, sizeof(info));
	return info;
}

/* Default knobs; no watch, log, profile or pending model_fire(). */
static inline void model_reset(void)
{
	model_call(MODEL_CMD_RESET, 0, NULL, 0);
}

static inline void model_set(enum model_knob knob, __u64 value)
{
	model_call(MODEL_CMD_SET, knob, NULL, value);
}

static inline __u64 model_get(enum model_knob knob)
{
	return model_call(MODEL_CMD_GET, knob, NULL, 0);
}

static inline void model_set_skid(__u64 min, __u64 max)
{
	model_set(MODEL_KNOB_SKID_MIN, min);
	model_set(MODEL_KNOB_SKID_MAX, max);
}

/* A snapshot of one instant; MODEL_ALL_CPUS gives sums. */
static inline struct model_counters model_counters(int cpu)
{
	struct model_counters counters;

	model_read(MODEL_CMD_COUNTERS, cpu, &counters, sizeof(counters));
	return counters;
}

/* What has been counted since @then. The fields marked "now" are as of now. */
static inline struct model_counters
model_counters_since(int cpu, const struct model_counters *then)
{
	struct model_counters now = model_counters(cpu), diff = now;

	for (size_t i = 0; i < sizeof(diff) / sizeof(__u64); i++)
		((__u64 *)&diff)[i] -= ((const __u64 *)then)[i];
	diff.nmis_in_flight = now.nmis_in_flight;
	for (int i = 0; i < MODEL_SAMPLERS; i++) {
		diff.sampler[i].enabled = now.sampler[i].enabled;
		diff.sampler[i].stalled = now.sampler[i].stalled;
	}
	return diff;
}

static inline __u64 model_violations(const struct model_counters *counters)
{
	__u64 sum = 0;

	for (int i = 0; i < MODEL_SAMPLERS; i++)
		for (int j = 0; j < MODEL_VIOLATIONS; j++)
			sum += counters->sampler[i].violations[j];
	return sum;
}

/* Zero the totals of @slot and count instructions in [start, end) into them. */
static inline void model_watch(unsigned int slot, __u64 start, __u64 end)
{
	__u64 range[] = { start, end };

	model_call(MODEL_CMD_WATCH, slot, range, 0);
}

static inline struct model_totals model_totals(unsigned int slot)
{
	struct model_totals totals;

	model_read(MODEL_CMD_TOTALS, slot, &totals, sizeof(totals));
	return totals;
}

/* Samples taken since the log started. It keeps the first MODEL_LOG_ENTRIES. */
static inline __u64 model_log_count(void)
{
	return model_call(MODEL_CMD_LOG_COUNT, 0, NULL, 0);
}

/* Copy up to @max samples, oldest first from number @first; returns how many. */
static inline size_t model_log_read(__u64 first, struct model_sample *buf, size_t max)
{
	return model_call(MODEL_CMD_LOG_READ, first, buf, max);
}

/*
 * Copy up to @max entries of the profile, in no order; returns how many. It has
 * an exact count for every kernel RIP. Stop it first.
 */
static inline size_t model_profile_read(struct model_profile_entry *buf, size_t max)
{
	return model_call(MODEL_CMD_PROFILE_READ, 0, buf, max);
}

static inline void model_fire(const struct model_fire *fire)
{
	model_call(MODEL_CMD_FIRE, 0, fire, 0);
}

/* Cancels this CPU's model_fire() if it is still waiting. */
static inline struct model_fire_result model_fire_result(void)
{
	struct model_fire_result result;

	model_read(MODEL_CMD_FIRE_RESULT, 0, &result, sizeof(result));
	return result;
}

/* An NMI on this CPU that no PMU raised, @skid instructions from now. */
static inline void model_foreign_nmi(__u64 skid)
{
	model_call(MODEL_CMD_NMI, 0, NULL, skid);
}

/* Access a PMU MSR of this CPU as the kernel would; false where it would fault. */
static inline bool model_rdmsr(__u32 msr, __u64 *value)
{
	*value = 0;
	return model_call(MODEL_CMD_RDMSR, msr, value, 0);
}

static inline bool model_wrmsr(__u32 msr, __u64 value)
{
	return model_call(MODEL_CMD_WRMSR, msr, NULL, value);
}

#endif
