// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "base/batcher.h"

static size_t nr_filled(const struct batcher *batcher)
{
	return (batcher->next - batcher->filling) / batcher->item_size;
}

static int take_batch(struct side_job *job)
{
	struct batcher *batcher = container_of(job, struct batcher, taker);

	return batcher->take(batcher->context, batcher->taken,
			     batcher->nr_taken);
}

static int hand_over(struct batcher *batcher)
{
	char *spare = batcher->taken;
	int err = hwclock_side_job_wait(&batcher->taker);

	if (err)
		return err;
	batcher->taken = batcher->filling;
	batcher->nr_taken = nr_filled(batcher);
	batcher->next = batcher->end = batcher->filling = spare;
	batcher->taker.run = take_batch;
	batcher->taker.in_thread = true;
	return hwclock_side_job_start(&batcher->taker);
}

int hwclock_batcher_start_batch(struct batcher *batcher)
{
	int err = 0;

	if (batcher->filling && batcher->in_thread)
		err = hand_over(batcher);
	else if (batcher->filling)
		err = batcher->take(batcher->context, batcher->filling,
				    nr_filled(batcher));
	if (!err && !batcher->filling)
		err = hwclock_calloc(&batcher->filling, batcher->batch_items,
				     batcher->item_size);
	if (err)
		return err;
	batcher->next = batcher->filling;
	batcher->end =
		batcher->filling + batcher->batch_items * batcher->item_size;
	return 0;
}

int hwclock_batcher_finish(struct batcher *batcher)
{
	int err = hwclock_side_job_wait(&batcher->taker);

	if (!err && batcher->filling)
		err = batcher->take(batcher->context, batcher->filling,
				    nr_filled(batcher));
	hwclock_batcher_free(batcher);
	return err;
}

void hwclock_batcher_free(struct batcher *batcher)
{
	hwclock_side_job_close(&batcher->taker);
	free(batcher->filling);
	free(batcher->taken);
	batcher->next = batcher->end = batcher->filling = batcher->taken = NULL;
}
