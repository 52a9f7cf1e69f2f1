/* SPDX-License-Identifier: GPL-2.0 */
/* A profile, in each of its forms. */
#ifndef HWCLOCK_FUNCTIONS_FUNCTIONS_H
#define HWCLOCK_FUNCTIONS_FUNCTIONS_H

#include <stdio.h>

#include "../reader.h"

struct functions {
	struct reader reader;
	int format; /* its option, or 0 for the table */
	uint64_t top; /* or 0 */
	uint32_t flags;
	struct hwclock_profile *profile;
	size_t nr_shown;
};

void functions_print_table(const struct functions *functions);
void functions_write_json(const struct functions *functions);
void functions_write_csv(const struct functions *functions);
/* Gives an exit status. */
int functions_print_folded(const struct functions *functions);

static inline bool functions_have_ns(const struct functions *functions)
{
	return functions->profile->has_ticks &&
	       (functions->reader.info->has_ns ||
		!functions->profile->from_trace);
}

/* Samples that count nanoseconds keep them as ticks where the TSC's rate is unknown. */
static inline uint64_t functions_ns(const struct functions *functions,
				    uint64_t ticks)
{
	return functions->reader.info->has_ns ?
		       hwclock_recording_duration_ns(
			       functions->reader.recording, ticks) :
		       ticks;
}

/* A call that is shorter than the resolution has no duration of its own. */
static inline bool
functions_resolve(const struct functions *functions,
		  const struct hwclock_function_totals *totals, uint64_t ticks)
{
	return functions->profile->has_ticks && totals->whole_calls &&
	       (functions->reader.info->pt_setup->places_cyc ||
		ticks >= functions->profile->resolution);
}

#endif /* HWCLOCK_FUNCTIONS_FUNCTIONS_H */
