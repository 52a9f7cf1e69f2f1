/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Places in the traces from which decoding can start again. */
#ifndef HWCLOCK_TIMELINE_CHECKPOINTS_H
#define HWCLOCK_TIMELINE_CHECKPOINTS_H

#include "timeline/track.h"

/* All zeros is none. */
struct checkpoints {
	struct checkpoint {
		uint64_t time; /* of the last event before it */
		struct pt_track track;
	} * list;
	size_t count, capacity;
	/* What the pass that made them knew at each; only that pass reads it. */
	void *notes;
	size_t notes_capacity;
};

struct hwclock_index {
	struct checkpoints *queues;
	size_t nr_queues;
};

/* Keep @track, which is at a batch's start, and @note, if the last is far behind. */
int hwclock_checkpoints_add(struct checkpoints *checkpoints,
			    const struct pt_track *track, uint64_t time,
			    const void *note, size_t note_size);
/* The last one before @ticks, or NULL. @index may be NULL. */
const struct checkpoint *
hwclock_checkpoint_before(const struct hwclock_index *index, size_t queue,
			  uint64_t ticks);
void hwclock_index_free(struct hwclock_index *index);

#endif /* HWCLOCK_TIMELINE_CHECKPOINTS_H */
