/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a recording again, in nanoseconds or in ticks. */
#ifndef HWCLOCK_CONVERT_REWRITE_H
#define HWCLOCK_CONVERT_REWRITE_H

#include "perfdata/reader.h"
#include "perfdata/writer.h"

struct rewrite {
	const struct hwclock_perfdata *file;
	struct hwclock_writer *writer;
	bool to_ticks;
	bool to_pipe;
	/* The input's, with the ratios to write; NULL without Intel PT. */
	const struct hwclock_pt_info *pt;

	uint64_t nr_times; /* that were converted */
	uint64_t nr_dropped; /* records whose time could not be found */
};

static inline bool rewrite_changes_unit(const struct rewrite *rewrite)
{
	return rewrite->to_ticks !=
	       hwclock_timebase_is_raw(&rewrite->file->time);
}

uint64_t rewrite_time(const struct rewrite *rewrite, uint64_t time);

/* These fail as the library does. The events and features come first. */
int rewrite_header(struct rewrite *rewrite);
int rewrite_records(struct rewrite *rewrite);

#endif /* HWCLOCK_CONVERT_REWRITE_H */
