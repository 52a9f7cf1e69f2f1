/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns a copy of the top of a user stack into a call chain while recording,
 * so that the copy and the registers never reach the file.
 */
#ifndef HWCLOCK_RECORD_UNWINDER_H
#define HWCLOCK_RECORD_UNWINDER_H

#include "symbols/unwind.h"
#include "tasks.h"

#define UNWINDER_MAX_FRAMES 512

struct unwinder;

/* NULL after hwclock_fail(). @tasks must be up to date with each sample. */
struct unwinder *unwinder_new(struct tasks *tasks);
void unwinder_free(struct unwinder *unwinder);

/*
 * The user frames of @sample, innermost first. @chain has those that the kernel
 * found by frame pointers. Gives how many.
 */
size_t unwinder_frames(struct unwinder *unwinder,
		       const struct hwclock_sample *sample,
		       struct call_chain chain,
		       uint64_t frames[UNWINDER_MAX_FRAMES]);

/* The same for a thread that is blocked now, from its memory. None if we may not read that. */
size_t unwinder_blocked_frames(struct unwinder *unwinder, struct task task,
			       uint64_t frames[UNWINDER_MAX_FRAMES]);

#endif /* HWCLOCK_RECORD_UNWINDER_H */
