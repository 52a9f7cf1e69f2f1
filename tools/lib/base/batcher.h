/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Collects items in batches. Another thread can take one batch while the next is filled. */
#ifndef HWCLOCK_BASE_BATCHER_H
#define HWCLOCK_BASE_BATCHER_H

#include "base/side-job.h"

/* Set the first five, and zero the rest. */
struct batcher {
	size_t item_size, batch_items;
	int (*take)(void *context, const char *items, size_t count);
	void *context;
	bool in_thread;

	/* Private. */
	char *filling, *next, *end;
	char *taken;
	size_t nr_taken;
	struct side_job taker;
};

int hwclock_batcher_start_batch(struct batcher *batcher);

/* Room for one more item, which the caller writes at once. */
static inline int batcher_append(struct batcher *batcher, void **room)
{
	if (unlikely(batcher->next == batcher->end)) {
		int err = hwclock_batcher_start_batch(batcher);

		if (err)
			return err;
	}
	*room = batcher->next;
	batcher->next += batcher->item_size;
	return 0;
}

/* Have all the items taken, and free the batcher. */
int hwclock_batcher_finish(struct batcher *batcher);
/* For a batcher that has not been finished. It does no harm after that. */
void hwclock_batcher_free(struct batcher *batcher);

#endif /* HWCLOCK_BASE_BATCHER_H */
