// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The marks header's functions as plain symbols, for other languages to call. */
#define HWMARK__API __attribute__((visibility("default")))
#include "perf-hwclock-marks.h"
