// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "base/feed.h"

static size_t nr_filled(const struct feed *feed)
{
	return (feed->next - feed->filling) / feed->item_size;
}

static int take_batch(struct side_job *job)
{
	struct feed *feed = container_of(job, struct feed, taker);

	return feed->take(feed->context, feed->taken, feed->nr_taken);
}

static int hand_over(struct feed *feed)
{
	char *spare = feed->taken;
	int err = hwclock_side_job_wait(&feed->taker);

	if (err)
		return err;
	feed->taken = feed->filling;
	feed->nr_taken = nr_filled(feed);
	feed->next = feed->end = feed->filling = spare;
	feed->taker.run = take_batch;
	feed->taker.in_thread = true;
	return hwclock_side_job_start(&feed->taker);
}

int hwclock_feed_start_batch(struct feed *feed)
{
	int err = 0;

	if (feed->filling && feed->in_thread)
		err = hand_over(feed);
	else if (feed->filling)
		err = feed->take(feed->context, feed->filling, nr_filled(feed));
	if (!err && !feed->filling)
		err = hwclock_calloc(&feed->filling, feed->batch_items,
				     feed->item_size);
	if (err)
		return err;
	feed->next = feed->filling;
	feed->end = feed->filling + feed->batch_items * feed->item_size;
	return 0;
}

int hwclock_feed_finish(struct feed *feed)
{
	int err = hwclock_side_job_wait(&feed->taker);

	if (!err && feed->filling)
		err = feed->take(feed->context, feed->filling, nr_filled(feed));
	hwclock_feed_free(feed);
	return err;
}

void hwclock_feed_free(struct feed *feed)
{
	hwclock_side_job_close(&feed->taker);
	free(feed->filling);
	free(feed->taken);
	feed->next = feed->end = feed->filling = feed->taken = NULL;
}
