/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Collects items in batches. Another thread can take one batch while the next is filled. */
#ifndef HWCLOCK_BASE_FEED_H
#define HWCLOCK_BASE_FEED_H

#include "base/side-job.h"

/* Set the first five, and zero the rest. */
struct feed {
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

int hwclock_feed_start_batch(struct feed *feed);

/* Room for one more item, which the caller writes at once. */
static inline int feed_append(struct feed *feed, void **room)
{
	if (unlikely(feed->next == feed->end)) {
		int err = hwclock_feed_start_batch(feed);

		if (err)
			return err;
	}
	*room = feed->next;
	feed->next += feed->item_size;
	return 0;
}

/* Have all the items taken, and free the feed. */
int hwclock_feed_finish(struct feed *feed);
/* For a feed that has not been finished. It does no harm after that. */
void hwclock_feed_free(struct feed *feed);

#endif /* HWCLOCK_BASE_FEED_H */
