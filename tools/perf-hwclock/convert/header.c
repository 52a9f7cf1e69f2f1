// SPDX-License-Identifier: GPL-2.0
/* The events and features of a converted recording. */
#include <stdlib.h>
#include <string.h>

#include "rewrite.h"

static void set_clock(const struct rewrite *rewrite,
		      struct perf_event_attr *attr)
{
	const struct hwclock_perfdata *file = rewrite->file;
	char *word = (char *)attr + ATTR_FLAGS_OFFSET;
	uint64_t flags;

	/* Unless it has its later meaning, this bit makes older perf warn. */
	if (hwclock_timebase_is_ours(&file->time) &&
	    !file->counts[PERFDATA_RECORD_CALLCHAIN_DEFERRED]) {
		memcpy(&flags, word, sizeof(flags));
		flags &= ~ATTR_NS_CLOCKID_2022;
		memcpy(word, &flags, sizeof(flags));
	}
	if (rewrite_changes_unit(rewrite)) {
		attr->use_clockid = 1;
		attr->clockid = rewrite->to_ticks ? CLOCK_PERF_HW_CLOCK :
						    CLOCK_PERF_HW_CLOCK_NS;
	}
}

static int add_event(struct rewrite *rewrite, const struct hwclock_evsel *evsel)
{
	size_t size = evsel->stored_size + sizeof(struct perf_event_attr);
	struct perf_event_attr *attr = calloc(1, size);
	int err;

	if (!attr)
		return hwclock_fail_errno("cannot copy an event");
	memcpy(attr, evsel->stored_attr, evsel->stored_size);
	set_clock(rewrite, attr);
	err = hwclock_writer_add_event(rewrite->writer, attr, size, evsel->name,
				       evsel->ids, evsel->nr_ids);
	free(attr);
	return err;
}

static bool keeps_feature(const struct rewrite *rewrite, unsigned int feature)
{
	switch (feature) {
	case PERFDATA_FEAT_DIR_FORMAT:
	case PERFDATA_FEAT_COMPRESSED:
		return false;
	/* perf adds a time to the wall clock's as if it were nanoseconds. */
	case PERFDATA_FEAT_CLOCK_DATA:
	case PERFDATA_FEAT_CLOCKID:
		return !rewrite_changes_unit(rewrite);
	default:
		return true;
	}
}

static int copy_feature(struct rewrite *rewrite, unsigned int feature)
{
	size_t size;
	void *data;
	int err;

	err = hwclock_perfdata_feature(rewrite->file, feature, &data, &size);
	if (err || !data)
		return err;
	if (feature == PERFDATA_FEAT_SAMPLE_TIME) {
		uint64_t *times = data;

		for (size_t i = 0; i < size / sizeof(*times); i++)
			times[i] = rewrite_time(rewrite, times[i]);
	}
	/* perf tells this one's version by its size, which a pipe rounds up. */
	if (feature != PERFDATA_FEAT_CPU_TOPOLOGY || !rewrite->to_pipe ||
	    size % 8 == 0)
		err = hwclock_writer_set_feature(rewrite->writer, feature, data,
						 size);
	free(data);
	return err;
}

int rewrite_header(struct rewrite *rewrite)
{
	const struct hwclock_perfdata *file = rewrite->file;
	int err = 0;

	for (size_t i = 0; !err && i < file->nr_evsels; i++)
		err = add_event(rewrite, file->evsels[i]);
	/* A later feature than these crashes "perf inject" 6.1 and 6.12. */
	for (unsigned int i = PERFDATA_FEAT_TRACING_DATA;
	     !err && i <= PERFDATA_FEAT_PMU_CAPS; i++) {
		if (keeps_feature(rewrite, i))
			err = copy_feature(rewrite, i);
	}
	return err ? err : hwclock_writer_begin(rewrite->writer);
}
