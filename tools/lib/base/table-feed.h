/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Adds items to a table in batches, which another thread sorts meanwhile. */
#ifndef HWCLOCK_BASE_TABLE_FEED_H
#define HWCLOCK_BASE_TABLE_FEED_H

#include "base/table.h"

struct table_feed {
	struct table *table;
	struct pool *pool; /* NULL to add each item at once */

	/* Private. */
	size_t item_size; /* a copy, away from what the other thread writes */
	char *filling, *sorting;
	size_t nr_filling, nr_sorting;
	struct pool_job job;
	bool is_sorting;
	int error;
	char message[HWCLOCK_MESSAGE_MAX];
};

/* Start with the first fields set and the others zero. */
int hwclock_feed_add(struct table_feed *feed, const void *item);
/* Give the table the rest, and free the batches. Call it after a failure too. */
int hwclock_feed_finish(struct table_feed *feed);

#endif /* HWCLOCK_BASE_TABLE_FEED_H */
