// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/table-feed.h"

/* About what the table sorts at a time, so that neither thread waits long. */
#define BATCH_BYTES (6 << 20)

static void add_batch(struct pool_job *job, unsigned int thread __maybe_unused)
{
	struct table_feed *feed = container_of(job, struct table_feed, job);
	struct table *table = feed->table;
	const char *item = feed->sorting;
	int err = 0;

	for (size_t left = feed->nr_sorting; left && !err; left--) {
		err = hwclock_table_add(table, item);
		item += table->item_size;
	}
	if (!err)
		return;
	/* Each thread has its own message. */
	snprintf(feed->message, sizeof(feed->message), "%s", hwclock_error());
	feed->error = err;
}

static int finish_batch(struct table_feed *feed)
{
	if (feed->is_sorting && !hwclock_pool_claim(feed->pool, &feed->job))
		add_batch(&feed->job, 0);
	feed->is_sorting = false;
	return feed->error ? hwclock_fail(feed->error, "%s", feed->message) : 0;
}

static int hand_over(struct table_feed *feed)
{
	char *spare = feed->sorting;
	int err = finish_batch(feed);

	if (err)
		return err;
	feed->sorting = feed->filling;
	feed->nr_sorting = feed->nr_filling;
	feed->filling = spare;
	feed->nr_filling = 0;
	feed->job.run = add_batch;
	feed->is_sorting = true;
	hwclock_pool_submit(feed->pool, &feed->job);
	return 0;
}

int hwclock_feed_add(struct table_feed *feed, const void *item)
{
	size_t size;

	if (!feed->pool)
		return hwclock_table_add(feed->table, item);
	if (!feed->item_size)
		feed->item_size = feed->table->item_size;
	size = feed->item_size;
	if ((feed->nr_filling + 1) * size > BATCH_BYTES) {
		int err = hand_over(feed);

		if (err)
			return err;
	}
	if (!feed->filling && hwclock_calloc(&feed->filling, BATCH_BYTES, 1))
		return HWCLOCK_ESYS;
	memcpy(feed->filling + feed->nr_filling++ * size, item, size);
	return 0;
}

int hwclock_feed_finish(struct table_feed *feed)
{
	int err = feed->nr_filling ? hand_over(feed) : 0;

	if (!err)
		err = finish_batch(feed);
	free(feed->filling);
	free(feed->sorting);
	feed->filling = feed->sorting = NULL;
	return err;
}
