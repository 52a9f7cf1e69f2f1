// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <string.h>

#include "marks/internal.h"
#include "marks/sample.h"
#include "timeline/mark-samples.h"

bool hwclock_is_mark_event(const struct hwclock_evsel *evsel)
{
	return evsel && evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !strcmp(evsel->name, MARK_EVENT_NAME);
}

/* What a span has in common with the samples that showed it open. */
struct span_key {
	uint64_t tsc;
	int32_t pid;
	char name[MARK_NAME_MAX + 1];
};

static size_t key_size(const struct span_key *key)
{
	return offsetof(struct span_key, name) + strlen(key->name);
}

/* Each save of a flight recorder may show the same span open. Keep the last. */
static int note_open_span(struct map *open_spans, const struct span_key *key,
			  const struct hwclock_mark *mark)
{
	struct hwclock_mark *open =
		hwclock_map_get(open_spans, key, key_size(key), sizeof(*open));

	if (!open)
		return HWCLOCK_ESYS;
	*open = *mark;
	open->name = (const char *)hwclock_map_key(open) +
		     offsetof(struct span_key, name);
	return 0;
}

int hwclock_add_mark_sample(struct hwclock_recording *recording,
			    const struct hwclock_sample *sample)
{
	struct map *open_spans = &recording->open_spans;
	const struct mark_sample *raw = sample->raw;
	struct span_key key = { .name = "?" };
	struct hwclock_mark mark;
	int err;

	if (sample->raw_size < sizeof(*raw) ||
	    raw->version != MARK_SAMPLE_VERSION ||
	    raw->kind > MARK_SAMPLE_OPEN ||
	    raw->name_size > sample->raw_size - sizeof(*raw) ||
	    raw->end < raw->tsc)
		return hwclock_fail(
			HWCLOCK_EDATA,
			"%s: a mark is damaged, or of a later release",
			recording->file->name);
	if (raw->kind == MARK_SAMPLE_LOST) {
		recording->info.lost_marks += raw->id;
		return 0;
	}
	if (!recording->marks) {
		err = hwclock_marks_create(&recording->marks,
					   recording->file->name);
		if (err)
			return err;
	}

	key.tsc = raw->tsc;
	key.pid = sample->pid;
	if (raw->name_size && raw->name[0])
		memcpy(key.name, raw->name, raw->name_size);
	mark = (struct hwclock_mark){
		.tsc = raw->tsc,
		.end = raw->end,
		.name = key.name,
		.tid = sample->tid < 0 ? -1 : sample->tid,
		.is_span = raw->kind != MARK_SAMPLE_INSTANT,
		.is_open = raw->kind == MARK_SAMPLE_OPEN,
		.id = raw->id,
	};
	if (mark.is_open)
		return note_open_span(open_spans, &key, &mark);
	if (mark.is_span && open_spans->count)
		hwclock_map_remove(open_spans,
				   hwclock_map_find(open_spans, &key,
						    key_size(&key)));
	return hwclock_marks_add(recording->marks, &mark);
}

/* The recorder notices an exit some time after it. */
static void cut_at_exit(const struct hwclock_recording *recording,
			struct hwclock_mark *open)
{
	const struct hwclock_thread *thread = hwclock_recording_find_thread(
		recording, open->tid,
		hwclock_recording_time_of(recording, open->tsc));
	uint64_t exit_tsc;

	if (!thread || !thread->died)
		return;
	exit_tsc = hwclock_file_time_to_ticks(recording->time, thread->died);
	if (exit_tsc >= open->tsc && exit_tsc < open->end)
		open->end = exit_tsc;
}

int hwclock_finish_mark_samples(struct hwclock_recording *recording)
{
	struct hwclock_mark *open;
	int err;

	if (recording->info.lost_marks)
		recording_warn(
			recording, OTHER,
			"%s: %" PRIu64
			" marks were lost, because they came faster than they were recorded, their program could not share them, or --span saw no end",
			recording->file->name, recording->info.lost_marks);
	map_for_each(&recording->open_spans, open) {
		cut_at_exit(recording, open);
		err = hwclock_marks_add(recording->marks, open);
		if (err)
			return err;
	}
	hwclock_map_free(&recording->open_spans);
	recording->info.marks = recording->marks;
	return recording->marks ? hwclock_marks_finish(recording->marks) : 0;
}
