// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Which CPUs and threads the events were opened on. */
#include <stdlib.h>

#include "timeline/index.h"

/* 0 when the file does not say. */
static int online_cpus(const struct hwclock_perfdata *file, uint32_t *count)
{
	struct {
		uint32_t possible, online;
	} * cpus;
	size_t size;
	int err = hwclock_perfdata_feature(file, PERFDATA_FEAT_NRCPUS,
					   (void **)&cpus, &size);

	*count = !err && cpus && size >= sizeof(*cpus) ? cpus->online : 0;
	free(cpus);
	return err;
}

int hwclock_find_coverage(struct hwclock_recording *recording,
			  const struct queue_index *index,
			  const struct hwclock_evsel *evsel)
{
	struct switch_coverage *coverage = &recording->switches;
	bool follows_threads = false;
	struct map cpus = { 0 };
	uint32_t online;
	int err = online_cpus(recording->file, &online);

	for (size_t i = 0; !err && i < index->nr_ids; i++) {
		const struct perfdata_id_index_entry *id = &index->ids[i];

		if (hwclock_perfdata_evsel(recording->file, id->id) != evsel)
			continue;
		follows_threads |= (int32_t)id->cpu < 0;
		coverage->arrivals |= (int32_t)id->tid < 0;
		if (!map_get(&cpus, id->cpu, bool))
			err = HWCLOCK_ESYS;
	}
	/* With no ID_INDEX, an event has an ID for each CPU at the least. */
	coverage->every_cpu = follows_threads ||
			      (cpus.count ?: evsel->nr_ids) >= online;
	hwclock_map_free(&cpus);
	return err;
}

void hwclock_find_followed(struct hwclock_recording *recording,
			   const struct queue_index *index)
{
	const struct hwclock_machine *machine = &recording->machine;
	bool everything = true, inherit = false;

	for (size_t i = 0; i < recording->file->nr_evsels; i++)
		inherit |= recording->file->evsels[i]->attr.inherit;
	for (size_t i = 0; i < index->nr_ids; i++) {
		int32_t tid = index->ids[i].tid;
		const struct hwclock_thread *thread =
			hwclock_recording_find_thread(recording, tid, 0);

		everything &= tid < 0;
		if (thread)
			machine->threads[thread->index]->followed = true;
	}
	/* A parent nearly always has the lower index. */
	for (bool changed = true; changed;) {
		changed = false;
		for (size_t i = 0; i < machine->nr_threads; i++) {
			struct thread *thread = machine->threads[i];

			if (!thread->followed &&
			    (everything || thread->sampled ||
			     (inherit && thread->parent &&
			      thread->parent->followed)))
				changed = thread->followed = true;
		}
	}
}
