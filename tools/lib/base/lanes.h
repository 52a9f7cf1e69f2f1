/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Many arrays, called lanes, that grow side by side and are then searched by time.
 * Together they take bounded memory: the rest is in a temporary file, where the
 * items of one lane and one stretch of time lie together.
 */
#ifndef HWCLOCK_BASE_LANES_H
#define HWCLOCK_BASE_LANES_H

#include "base/batcher.h"
#include "base/source.h"

/* Set the first three, and zero the rest. */
struct lanes {
	size_t item_size; /* a multiple of 8; an item starts with its time */
	size_t memory; /* of a batch; up to three are in memory */
	bool in_thread; /* another sorts and writes a batch while items are added */

	int error; /* the first failure to read, after which nothing is found */

	/* Private. */
	struct batcher added; /* each item has its lane's number behind it */
	struct lane *lanes;
	size_t nr_lanes;
	char *sorted;
	uint64_t nr_stored; /* in the file */
	bool spilled;
	struct hwclock_source file;
	char *pages;
	uint64_t *page_numbers; /* each plus one */
	size_t nr_pages; /* a power of two */
};

/* Append an item. Within a lane, times must not fall. */
int hwclock_lanes_add(struct lanes *lanes, uint32_t lane, const void *item);

void hwclock_lanes_start(struct lanes *lanes);

/* The same for an item that the caller then writes to *@room. */
static inline int lanes_append(struct lanes *lanes, uint32_t lane, void **room)
{
	int err;

	if (unlikely(!lanes->added.take))
		hwclock_lanes_start(lanes);
	err = batcher_append(&lanes->added, room);
	if (!err)
		*(uint64_t *)((char *)*room + lanes->item_size) = lane;
	return err;
}

int hwclock_lanes_finish(struct lanes *lanes);
void hwclock_lanes_free(struct lanes *lanes);

/*
 * After finishing: the lane's last item that is earlier than @time, or NULL. It
 * is valid until the next call. A search near the lane's last one is the fastest.
 */
const void *hwclock_lanes_before(struct lanes *lanes, uint32_t lane,
				 uint64_t time);

#endif /* HWCLOCK_BASE_LANES_H */
