/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a flight recorder must keep of the records that it drops: the names and maps of
 * tasks that are still there, the kernel's new code, and who is on each CPU.
 */
#ifndef HWCLOCK_RECORD_TASK_CONTEXT_H
#define HWCLOCK_RECORD_TASK_CONTEXT_H

#include "base/map.h"
#include "synth.h"

/* All zeros is empty. */
struct task_context {
	struct map processes, running;
	uint64_t serial;
};

/* Records must come in order of time. */
void task_context_add(struct task_context *context,
		      const struct perf_event_header *record);
bool task_context_wants(const struct perf_event_header *record);

/* Write the names and maps, which the file then has for good. */
int task_context_write(struct task_context *context,
		       struct hwclock_writer *writer);
/* Say again who is on each CPU, at @time. */
void task_context_write_running(struct task_context *context,
				struct hwclock_writer *writer, uint64_t time);

void task_context_free(struct task_context *context);

#endif /* HWCLOCK_RECORD_TASK_CONTEXT_H */
