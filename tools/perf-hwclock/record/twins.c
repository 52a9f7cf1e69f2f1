// SPDX-License-Identifier: GPL-2.0
#include "synth.h"
#include "twins.h"

int twins_start(struct twins *twins, const struct events *events,
		size_t nr_rings)
{
	twins->nr_events = events->count;
	twins->nr_rings = nr_rings;
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		for (size_t j = 0; j < event->nr_counters && !event->every_task;
		     j++) {
			size_t *index = map_get(&twins->events,
						event->counters[j].id, size_t);

			if (!index)
				return HWCLOCK_ESYS;
			*index = i;
		}
	}
	return 0;
}

bool twins_repeats(struct twins *twins, size_t ring,
		   const struct perf_event_header *record)
{
	const struct sample_start *sample = (const void *)record;
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const size_t *event;
	uint64_t id, *chosen;
	int32_t tid;

	if (!twins->nr_events || record->type == PERF_RECORD_LOST)
		return false;
	id = is_sample ? sample->id : sample_id_of(record)->id;
	tid = is_sample ? sample->tid : sample_id_of(record)->tid;
	event = map_find(&twins->events, id);
	chosen = event ? hwclock_map_get(&twins->chosen, &tid, sizeof(tid),
					 twins->nr_events * twins->nr_rings *
						 sizeof(id)) :
			 NULL;
	if (!chosen)
		return false;
	/* A second one does no harm, and the ID may come again with other counters. */
	if (record->type == PERF_RECORD_EXIT) {
		hwclock_map_remove(&twins->chosen, chosen);
		return false;
	}
	chosen += *event * twins->nr_rings + ring;
	*chosen = *chosen ?: id;
	return *chosen != id;
}

void twins_free(struct twins *twins)
{
	hwclock_map_free(&twins->events);
	hwclock_map_free(&twins->chosen);
}
