/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples that are stored in another form than the kernel gives them: with a
 * stack that is unwound, or with the fields that a lean event leaves out.
 */
#ifndef HWCLOCK_RECORD_STACK_SAMPLES_H
#define HWCLOCK_RECORD_STACK_SAMPLES_H

#include "../events/event.h"
#include "unwinder.h"

/* The parts of a sample, which point into its record. */
struct stack_sample {
	const struct sample_start *start;
	struct hwclock_evsel evsel;
	struct hwclock_sample fields;
	struct call_chain kernel, user;
	bool has_user_chain;
	const char *chain, *raw, *copy, *rest,
		*end; /* each ends the one before */
};

void stack_sample_parse(struct stack_sample *sample, const struct event *event,
			const struct perf_event_header *record);
/* Append it as event_stored_attr() describes it. */
void stack_sample_store(const struct stack_sample *sample,
			const struct event *event, struct unwinder *unwinder,
			struct hwclock_bytes *records);
/* The same for a lean event that has no stacks. */
void lean_sample_store(const struct perf_event_header *record,
		       const struct event *event,
		       struct hwclock_bytes *records);

#endif /* HWCLOCK_RECORD_STACK_SAMPLES_H */
