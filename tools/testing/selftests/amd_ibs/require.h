/* SPDX-License-Identifier: GPL-2.0 */
/* kselftest_harness.h, the library, and reasons to skip a test. */
#ifndef REQUIRE_H
#define REQUIRE_H

#include "../kselftest_harness.h"
#include "lib/ibs.h"

static inline void require(struct __test_metadata *_metadata, bool met, const char *what)
{
	if (!met)
		SKIP(_exit(KSFT_SKIP), "needs %s", what);
}

/* Also puts the model back to its defaults. */
static inline void require_model(struct __test_metadata *_metadata)
{
	require(_metadata, model_present(), "the rig's model");
	model_reset();
	await_quiet();
}

static inline void require_event(struct __test_metadata *_metadata, const char *spec)
{
	require(_metadata, event_supported(spec), spec);
	await_quiet();
}

#define REQUIRE(met, what)	require(_metadata, met, what)
#define REQUIRE_ROOT()		REQUIRE(!geteuid(), "root")
#define REQUIRE_MODEL()		require_model(_metadata)
#define REQUIRE_EVENT(spec)	require_event(_metadata, spec)

#endif
