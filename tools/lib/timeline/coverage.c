// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Whether a thread can have run without a record of its switches. */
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
