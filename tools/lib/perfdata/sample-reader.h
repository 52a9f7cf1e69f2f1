/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Goes back to a sample's record, for the fields that its entry does not keep. */
#ifndef HWCLOCK_PERFDATA_SAMPLE_READER_H
#define HWCLOCK_PERFDATA_SAMPLE_READER_H

#include "perf-hwclock/timeline.h"
#include "perfdata/sample.h"

/* Records come in order of time from several places in the file, one for each CPU. */
#define SAMPLE_READER_CURSORS 16

/* Start with zeros. */
struct sample_reader {
	struct hwclock_cursor cursors[SAMPLE_READER_CURSORS];
	unsigned int next_victim;
	hwclock_record_t record; /* that @sample is of */
	struct hwclock_sample sample;
};

static inline hwclock_record_t record_at(uint64_t pos)
{
	return pos + 1;
}

/* Valid until the next call. NULL if @record is 0 or cannot be read. */
const struct hwclock_sample *
hwclock_sample_read(struct sample_reader *reader,
		    const struct hwclock_perfdata *file,
		    hwclock_record_t record);
void hwclock_sample_reader_free(struct sample_reader *reader);

#endif /* HWCLOCK_PERFDATA_SAMPLE_READER_H */
