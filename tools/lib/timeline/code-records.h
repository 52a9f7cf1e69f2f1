/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The records that say which code was where. */
#ifndef HWCLOCK_TIMELINE_CODE_RECORDS_H
#define HWCLOCK_TIMELINE_CODE_RECORDS_H

#include "machine/maps.h"
#include "perfdata/sample.h"

#define NO_MAPPING SIZE_MAX

/*
 * Tell @maps of a record, if it is one of those. If it is a mapping that is still to
 * be placed, *@mapping and *@pid say which and where.
 */
int hwclock_code_record(struct maps *maps,
			const struct perf_event_header *header,
			const struct hwclock_sample *sample, size_t *mapping,
			int32_t *pid);
/* The build IDs in the file's header. */
int hwclock_code_header(struct maps *maps, const struct hwclock_perfdata *file);

#endif /* HWCLOCK_TIMELINE_CODE_RECORDS_H */
