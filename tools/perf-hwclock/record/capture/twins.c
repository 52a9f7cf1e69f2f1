// SPDX-License-Identifier: GPL-2.0
#include "twins.h"

bool twins_repeats(struct twins *twins, size_t event, size_t ring,
		   const struct perf_event_header *record)
{
	const struct sample_start *sample = (const void *)record;
	uint64_t id = record_event_id(record), *chosen;
	int32_t tid = record->type == PERF_RECORD_SAMPLE ?
			      sample->tid :
			      sample_id_of(record)->tid;

	if (record->type == PERF_RECORD_LOST)
		return false;
	chosen = hwclock_map_get(&twins->chosen, &tid, sizeof(tid),
				 twins->nr_events * twins->nr_rings *
					 sizeof(id));
	if (!chosen)
		return false;
	/* A second exit does no harm, and the thread's ID may be used again. */
	if (record->type == PERF_RECORD_EXIT) {
		hwclock_map_remove(&twins->chosen, chosen);
		return false;
	}
	chosen += event * twins->nr_rings + ring;
	if (!*chosen)
		*chosen = id;
	return *chosen != id;
}

void twins_free(struct twins *twins)
{
	hwclock_map_free(&twins->chosen);
}
