/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The Intel PT ratios in perf's configuration files. */
#ifndef HWCLOCK_PERFDATA_CONFIG_H
#define HWCLOCK_PERFDATA_CONFIG_H

#include "base/util.h"

/* Zero where a variable is not set. */
struct hwclock_pt_config {
	uint32_t tsc_ctc_n, tsc_ctc_d; /* intel-pt.tsc_art_ratio */
	uint32_t max_nonturbo_ratio; /* intel-pt.max_nonturbo_ratio */
};

/*
 * Read $PERF_CONFIG alone if it is set, and otherwise /etc/perfconfig and
 * ~/.perfconfig. A malformed value is HWCLOCK_EDATA, and the message has the
 * file, the line and the variable.
 */
int hwclock_pt_config_read(struct hwclock_pt_config *config);

/* From 1 to 255. */
bool hwclock_parse_nonturbo_ratio(const char *text, uint32_t *ratio);

#endif /* HWCLOCK_PERFDATA_CONFIG_H */
