/* SPDX-License-Identifier: GPL-2.0 */
/* An explanation, as text and as JSON. */
#ifndef HWCLOCK_EXPLAIN_EXPLAIN_H
#define HWCLOCK_EXPLAIN_EXPLAIN_H

#include <stdio.h>

#include "../reader.h"

struct explain {
	struct reader reader;
	uint64_t top; /* or 0 */
	bool json, all;
	struct hwclock_explanation *found;
	size_t nr_shown; /* of its spans */
};

void explain_print(const struct explain *explain);
void explain_write_json(const struct explain *explain);

static inline const char *state_name(enum hwclock_cause_state state)
{
	static const char *const names[] = { "running", "runnable", "blocked",
					     "unknown" };

	return names[state];
}

#endif /* HWCLOCK_EXPLAIN_EXPLAIN_H */
