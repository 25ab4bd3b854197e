/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The library behind the tests and the benchmark. A function with no way to
 * report failure prints why and exits with 1, which fails the calling test.
 */
#ifndef LIB_IBS_H
#define LIB_IBS_H

#include "event.h"
#include "kernel.h"
#include "model.h"
#include "partner.h"
#include "pmu.h"
#include "sample.h"
#include "stats.h"
#include "system.h"
#include "workload.h"

#endif
