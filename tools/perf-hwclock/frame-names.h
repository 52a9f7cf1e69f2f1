/* SPDX-License-Identifier: GPL-2.0 */
/* Functions' names as they stand in a stack, escaped once for each. */
#ifndef HWCLOCK_FRAME_NAMES_H
#define HWCLOCK_FRAME_NAMES_H

#include "perf-hwclock/symbols.h"

struct frame_name {
	const char *text;
	size_t size;
};

/* All zeros is none, for text that is not CSV. */
struct frame_names {
	bool csv; /* for the inside of a field in quotes */
	struct frame_name *list; /* by the function's index */
	size_t capacity;
	bool failed;
};

static inline const char *function_name(const struct hwclock_function *function)
{
	return function ? function->name : "[unknown]";
}

/* A ';' in the name becomes ':', since that is what separates frames. */
const struct frame_name *frame_name(struct frame_names *names,
				    const struct hwclock_function *function);
/* Gives an exit status, which says if there was no memory for a name. */
int frame_names_free(struct frame_names *names);

#endif /* HWCLOCK_FRAME_NAMES_H */
