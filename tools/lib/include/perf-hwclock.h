/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* libperf-hwclock: perf records, Intel PT and rdtsc stamps on one timeline. */
#ifndef PERF_HWCLOCK_H
#define PERF_HWCLOCK_H

#include "perf-hwclock/analysis.h"
#include "perf-hwclock/base.h"
#include "perf-hwclock/calls.h"
#include "perf-hwclock/clock.h"
#include "perf-hwclock/explain.h"
#include "perf-hwclock/host.h"
#include "perf-hwclock/marks.h"
#include "perf-hwclock/pt.h"
#include "perf-hwclock/recording.h"
#include "perf-hwclock/symbols.h"
#include "perf-hwclock/timeline.h"

#endif /* PERF_HWCLOCK_H */
