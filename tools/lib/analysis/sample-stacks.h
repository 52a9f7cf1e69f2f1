/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From samples to known stacks, which are remembered. */
#ifndef HWCLOCK_ANALYSIS_SAMPLE_STACKS_H
#define HWCLOCK_ANALYSIS_SAMPLE_STACKS_H

#include "analysis/reasons.h"
#include "perfdata/sample-reader.h"

/* Set the first two, and zero the rest. */
struct sample_stacks {
	const struct hwclock_perfdata *file;
	struct hwclock_symbols *symbols;

	int error; /* the first failure */
	struct known_stacks known;

	/* Private. */
	struct sample_reader samples;
	struct remembered_stack *slots;
	const struct hwclock_function **functions;
	size_t capacity;
};

/* What the call chain of @record stood for at @time. NULL if it has none, or after a failure. */
const struct known_stack *hwclock_sample_stack(struct sample_stacks *stacks,
					       hwclock_record_t record,
					       uint64_t time);
/* Read the kernel's symbols ahead of time, from any thread. */
void hwclock_sample_stacks_prepare(struct sample_stacks *stacks);
void hwclock_sample_stacks_free(struct sample_stacks *stacks);

#endif /* HWCLOCK_ANALYSIS_SAMPLE_STACKS_H */
