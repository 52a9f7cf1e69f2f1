/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Read an application's rdtsc stamps from a table. perf-hwclock-marks.h is the
 * header that writes one.
 */
#ifndef PERF_HWCLOCK_MARKS_READER_H
#define PERF_HWCLOCK_MARKS_READER_H

#include "base.h"

/* Later releases may append fields. */
struct hwclock_mark {
	uint64_t tsc;
	uint64_t end; /* of a span, never before tsc; otherwise equal to tsc */
	const char *name; /* the user's text: escape it before showing it */
	uint32_t name_id; /* equal for equal names, counted from 0 */
	uint32_t line; /* in the file */
	int32_t tid; /* -1 when the row has none */
	bool is_span;
	uint64_t id; /* ties spans together, as of one request; or 0 */
};

struct hwclock_marks;

/*
 * Load the table at @path, which may be a pipe. Its header names the columns
 * "tsc" and "name", and perhaps "end", "tid" and "id". A bad row fails the load with
 * HWCLOCK_EDATA and "FILE:LINE: cause". @warn may be NULL.
 */
HWCLOCK_API int hwclock_marks_load(struct hwclock_marks **marks,
				   const char *path, hwclock_warn_fn *warn,
				   void *context);

/* Takes NULL too. */
HWCLOCK_API void hwclock_marks_free(struct hwclock_marks *marks);

/* 0 for NULL. */
HWCLOCK_API size_t hwclock_marks_count(const struct hwclock_marks *marks);

/*
 * The marks in order of tsc; on a tie the later end comes first, then the name
 * and the tid decide. NULL past the last. Valid until hwclock_marks_free().
 */
HWCLOCK_API const struct hwclock_mark *
hwclock_marks_get(const struct hwclock_marks *marks, size_t index);

/*
 * Call @visit for each mark in that order, until it gives anything but 0. Unlike
 * getting them all, this takes a few megabytes however many there are.
 */
HWCLOCK_API int
hwclock_marks_each(const struct hwclock_marks *marks,
		   int (*visit)(void *context, const struct hwclock_mark *mark),
		   void *context);

/*
 * Count the marks that lie wholly outside a recording that runs from
 * @first_tsc to @last_tsc and, if there are any, pass @warn the likely cause.
 * @conv is the recording's conversion from ticks to nanoseconds.
 */
HWCLOCK_API size_t hwclock_marks_check(const struct hwclock_marks *marks,
				       uint64_t first_tsc, uint64_t last_tsc,
				       const struct hwclock_conv *conv,
				       hwclock_warn_fn *warn, void *context);

#endif /* PERF_HWCLOCK_MARKS_READER_H */
