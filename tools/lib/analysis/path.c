// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/path.h"

/* What is left to walk in a thread. */
struct visit {
	const struct hwclock_thread *thread;
	uint64_t start, end;
	const struct hwclock_cause *via;
};

/* A path can go through every thread in turn, which is too deep for recursion. */
struct walk {
	struct waits *waits;
	const struct path_visitor *visitor;
	struct visit *waiting; /* the threads to go back to */
	size_t depth, capacity;
};

/* Take the last piece of @at, or enter the thread that this piece waits for. */
static int step(struct walk *walk, struct visit *at)
{
	const struct path_visitor *visitor = walk->visitor;
	const struct stored_interval interval = hwclock_schedule_interval(
		walk->waits->schedule, at->thread, at->end);
	const struct piece piece = {
		at->thread, max_u64(at->start, interval.start),
		at->end,    &interval,
		at->via,    1
	};
	const struct hwclock_thread *awaited = NULL;
	int err;

	at->end = piece.start;
	if (!visitor->stays)
		awaited = hwclock_awaited_thread(walk->waits, at->thread,
						 &interval);
	if (!awaited)
		return visitor->piece(visitor->context, &piece);
	if (at->end > at->start) {
		err = hwclock_grow(&walk->waiting, &walk->capacity,
				   walk->depth + 1, sizeof(*at));
		if (err)
			return err;
		walk->waiting[walk->depth++] = *at;
	}
	*at = (struct visit){ awaited, piece.start, piece.end, NULL };
	if (!visitor->enter)
		return 0;
	return visitor->enter(visitor->context, &piece, awaited, &at->via);
}

int hwclock_walk_path(struct waits *waits, const struct hwclock_thread *thread,
		      uint64_t start, uint64_t end,
		      const struct path_visitor *visitor)
{
	struct walk walk = { .waits = waits, .visitor = visitor };
	struct visit at = { thread, start, end, NULL };
	int err = 0;

	while (!err && at.end > at.start) {
		err = step(&walk, &at);
		if (at.end == at.start && walk.depth)
			at = walk.waiting[--walk.depth];
	}
	free(walk.waiting);
	return err;
}
