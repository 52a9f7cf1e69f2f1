/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The steps of opening a recording. Only they may change it. */
#ifndef HWCLOCK_TIMELINE_INDEX_H
#define HWCLOCK_TIMELINE_INDEX_H

#include "perfdata/sample.h"
#include "timeline/recording.h"

/* indexer.c */
int hwclock_index_records(struct hwclock_recording *recording);

/* index-threads.c: tell the machine and the maps of every entry, once those are sorted. */
int hwclock_find_threads(struct hwclock_recording *recording);

/* queues.c */
struct queue_index {
	uint64_t nr_pauses; /* of the recording, so far */
	struct table pieces;
	struct perfdata_id_index_entry *ids;
	size_t nr_ids, nr_sorted, ids_capacity;
	struct aux_loss *losses;
	size_t nr_losses, losses_capacity;
};

int hwclock_queues_add_record(struct hwclock_recording *recording,
			      struct queue_index *index,
			      const struct hwclock_record *record,
			      const struct hwclock_sample *sample);
/* The CPU that a sample's event was opened on, or -1. */
int32_t hwclock_queues_cpu_of(struct queue_index *index,
			      const struct hwclock_sample *sample);
int hwclock_queues_add_raw(struct hwclock_recording *recording);
int hwclock_queues_assemble(struct hwclock_recording *recording,
			    struct queue_index *index);
void hwclock_queue_index_free(struct queue_index *index);
void hwclock_queues_free(struct hwclock_recording *recording);

/* coverage.c: where the event that gave the switches was opened. */
int hwclock_find_coverage(struct hwclock_recording *recording,
			  const struct queue_index *index,
			  const struct hwclock_evsel *evsel);
/* Which threads the recording was asked to follow. */
void hwclock_find_followed(struct hwclock_recording *recording,
			   const struct queue_index *index);

/* pauses.c: add the times in which perf may have paused to the losses. */
int hwclock_find_pauses(struct hwclock_recording *recording);

/* extent.c */
int hwclock_recording_find_extent(struct hwclock_recording *recording);

#endif /* HWCLOCK_TIMELINE_INDEX_H */
