/* SPDX-License-Identifier: GPL-2.0 */
/* An explanation, as text, as JSON and as folded stacks. */
#ifndef HWCLOCK_EXPLAIN_EXPLAIN_H
#define HWCLOCK_EXPLAIN_EXPLAIN_H

#include <stdio.h>

#include "../reader.h"

struct explain {
	struct reader reader;
	struct reader baseline; /* its input is NULL if there is none */
	uint64_t top; /* or 0 */
	bool json, folded, all, requests;
	bool threads; /* are explained, by the option or for lack of marks */
	struct hwclock_explanation *found;
};

void explain_print(const struct explain *explain);
void explain_write_json(const struct explain *explain);
/* Gives an exit status. */
int explain_print_folded(const struct explain *explain);

static inline const char *state_name(enum hwclock_cause_state state)
{
	static const char *const names[] = { "running", "runnable", "blocked",
					     "unknown" };

	return names[state];
}

#endif /* HWCLOCK_EXPLAIN_EXPLAIN_H */
