/* SPDX-License-Identifier: GPL-2.0 */
/* The recording's table of build IDs. */
#ifndef HWCLOCK_RECORD_ID_TABLE_H
#define HWCLOCK_RECORD_ID_TABLE_H

#include "base/build-id.h"
#include "perfdata/writer.h"

/* Append a BUILD_ID record. @mode is PERF_RECORD_MISC_USER or PERF_RECORD_MISC_KERNEL. */
void id_table_add(struct hwclock_bytes *table, const char *name, uint16_t mode,
		  const struct build_id *id);

#endif /* HWCLOCK_RECORD_ID_TABLE_H */
