// SPDX-License-Identifier: GPL-2.0
/* One row for each IBS generation. Nothing else tests a family or a model. */

#include "cpus.h"

#define PRE_ZEN		IBS_FORWARDING_BITS
#define PRE_KAVERI	(PRE_ZEN | IBS_SHORT_DATA3)
#define ONE_NODE	(IBS_NO_RMT_NODE | IBS_NO_HIT_STATE)
#define ZEN1		(IBS_FETCH_LOADS_ON_EDGE | IBS_FIRMWARE_SWITCH)
#define ZEN2		IBS_FETCH_LOADS_ON_EDGE
#define ZEN3		IBS_NO_HIT_STATE
#define ZEN6		IBS_FETCH_NEEDS_PHYS

/*
 * A row covers the models after the row above it, up to and including @last,
 * which is 0xFFMM for family FF, model MM. The final row takes all that follow.
 *
 * Erratum 1606 of Zen 5 needs no quirk: see ibs_filter_setup().
 */
static const struct ibs_generation {
	unsigned int	last;
	const char	*name;
	__u32		quirks;
} ibs_generations[] = {
	{ 0x10ff, "Family 10h",	PRE_KAVERI | IBS_RESYNC_BITS | IBS_LVT_UNASSIGNED |
				IBS_ERRATUM_420 },
	{ 0x12ff, "Family 12h",	PRE_KAVERI | IBS_RESYNC_BITS | ONE_NODE },
	{ 0x14ff, "Family 14h",	PRE_KAVERI | IBS_SPARSE_DATA3 | ONE_NODE },
	{ 0x150f, "Family 15h",	PRE_KAVERI | IBS_RESYNC_BITS | IBS_ERRATUM_717 |
				IBS_ERRATUM_718 },
	{ 0x151f, "Family 15h",	PRE_KAVERI | IBS_ERRATUM_718 | IBS_ERRATUM_719 },
	{ 0x152f, "Family 15h",	PRE_KAVERI },
	{ 0x15ff, "Family 15h",	PRE_ZEN },
	{ 0x16ff, "Family 16h",	PRE_ZEN | ONE_NODE | IBS_FETCH_LOADS_ON_EDGE },
	{ 0x172f, "Zen 1",	ZEN1 },
	{ 0x173f, "Zen 2",	ZEN2 | IBS_ERRATUM_1215 },
	{ 0x174f, "Zen 2",	ZEN2 },
	{ 0x175f, "Zen 1",	ZEN1 },
	{ 0x177f, "Zen 2",	ZEN2 | IBS_ERRATUM_1215 },
	{ 0x178f, "Zen 2",	ZEN2 },
	{ 0x179f, "Zen 2",	ZEN2 | IBS_ERRATUM_1215 },
	{ 0x17ff, "Zen 2",	ZEN2 },
	{ 0x18ff, "Hygon",	ZEN1 },
	{ 0x190f, "Zen 3",	ZEN3 | IBS_ERRATUM_1197 | IBS_ERRATUM_1238 |
				IBS_ERRATUM_1293 | IBS_ERRATUM_1347 },
	{ 0x191f, "Zen 4",	0 },
	{ 0x195f, "Zen 3",	ZEN3 },
	{ 0x19ff, "Zen 4",	0 },
	{ 0x1a4f, "Zen 5",	0 },
	{ 0x1a5f, "Zen 6",	ZEN6 },
	{ 0x1a7f, "Zen 5",	0 },
	{ 0x1acf, "Zen 6",	ZEN6 },
	{ 0x1ad7, "Zen 5",	0 },
	{ 0x1aff, "Zen 6",	ZEN6 },
	{ ~0U,	  "after Zen 6", ZEN6 },
};

/* The mask of a record that ends at position @last. */
static __u32 ibs_regs_up_to(unsigned int last)
{
	return (2U << last) - 1;
}

struct ibs_cpu ibs_cpu_describe(unsigned int family, unsigned int model, __u32 caps)
{
	unsigned int last_fetch = AMD_IBS_FETCH_PHYSADDR, last_op = AMD_IBS_OP_PHYSADDR;
	const struct ibs_generation *gen = ibs_generations;

	while (gen->last < (family << 8 | model))
		gen++;

	if (caps & AMD_IBS_CAP_FETCH_EXTD)
		last_fetch = AMD_IBS_FETCH_EXTD;
	if (caps & AMD_IBS_CAP_BR_TARGET)
		last_op = caps & AMD_IBS_CAP_OP_DATA4 ? AMD_IBS_OP_DATA4 : AMD_IBS_OP_BRTARGET;

	return (struct ibs_cpu) {
		.caps			= caps,
		.quirks			= gen->quirks,
		.regs[IBS_FETCH]	= ibs_regs_up_to(last_fetch),
		.regs[IBS_OP]		= ibs_regs_up_to(last_op),
		.name			= gen->name,
	};
}
