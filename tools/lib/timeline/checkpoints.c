// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "timeline/checkpoints.h"

#define CHECKPOINT_BYTES (1 << 20)

int hwclock_checkpoints_add(struct checkpoints *to,
			    const struct pt_track *track, uint64_t time,
			    const void *note, size_t note_size)
{
	uint64_t last =
		to->count ?
			to->list[to->count - 1].track.batch_state.cursor.pos :
			0;
	int err;

	if (track->batch_state.cursor.pos - last < CHECKPOINT_BYTES)
		return 0;
	err = hwclock_grow(&to->list, &to->capacity, to->count + 1, sizeof(*to->list)) ?:
		      hwclock_grow(&to->notes, &to->notes_capacity,
				   to->count + 1, note_size);
	if (err)
		return err;
	memcpy((char *)to->notes + to->count * note_size, note, note_size);
	to->list[to->count++] = (struct checkpoint){ time, *track };
	return 0;
}

const struct checkpoint *
hwclock_checkpoint_before(const struct hwclock_index *index, size_t queue,
			  uint64_t ticks)
{
	const struct checkpoints *own = index ? &index->queues[queue] : NULL;

	if (!own || !own->count || own->list->time >= ticks)
		return NULL;
	return &own->list[last_at_most(own->list, own->count,
				       sizeof(*own->list), ticks - 1)];
}

void hwclock_index_free(struct hwclock_index *index)
{
	for (size_t i = 0; i < index->nr_queues; i++) {
		free(index->queues[i].list);
		free(index->queues[i].notes);
	}
	free(index->queues);
}
