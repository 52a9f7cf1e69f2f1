// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../spans/mark-event.h"
#include "add-marks.h"
#include "perfdata/sample.h"

/* Each step moves the file's features, so take many marks at once. */
#define STEP_BYTES (8 << 20)

/* What the recording's records say of a process. */
struct process {
	bool has_rings;
	uint64_t unshared; /* marks */
};

struct addition {
	struct mark_adder *adder;
	struct amendment *file;
	struct map processes;
	uint64_t last_time;
	int cpu; /* one that was recorded */

	struct own_event event;
	bool can_have_event, has_event;
	struct hwclock_bytes records; /* that have yet to be added */
};

static int note_map(struct addition *addition, struct process *process,
		    const struct perfdata_mmap2 *map)
{
	struct mark_notice notice = mark_notice_of(map);
	const int32_t key[] = { map->pid, notice.value };
	int32_t *tid;

	if (notice.kind == NOTICE_UNSHARED)
		process->unshared += notice.value;
	if (notice.kind != NOTICE_THREAD)
		return 0;
	process->has_rings = true;
	tid = map_get(&addition->adder->tids, key, int32_t);
	if (!tid)
		return HWCLOCK_ESYS;
	*tid = map->tid;
	return 0;
}

static int note_record(struct addition *addition,
		       const struct hwclock_perfdata *recording,
		       const struct hwclock_record *record)
{
	uint32_t type = record->header->type;
	struct hwclock_sample sample;
	struct process *process;

	if (hwclock_sample_parse(recording, record, &sample))
		return 0;
	if (sample.time < PERFDATA_FIRST_FALSE_TIME)
		addition->last_time = max_u64(addition->last_time, sample.time);
	if (type == PERF_RECORD_SAMPLE && sample.cpu >= 0)
		addition->cpu = sample.cpu;
	if (type != PERF_RECORD_COMM && type != PERF_RECORD_FORK &&
	    type != PERF_RECORD_MMAP2)
		return 0;

	/* Each of these starts with the process's ID. */
	process = hwclock_map_get(&addition->processes, record->header + 1,
				  sizeof(int32_t), sizeof(*process));
	if (!process)
		return HWCLOCK_ESYS;
	if (type != PERF_RECORD_MMAP2)
		return 0;
	return note_map(addition, process, (const void *)record->header);
}

static void choose_event(struct addition *addition,
			 const struct hwclock_perfdata *recording)
{
	const struct perf_event_attr *other = &recording->evsels[0]->attr;

	own_event_init(&addition->event, MARK_EVENT_ID, other, addition->cpu);
	addition->event.attr.use_clockid = other->use_clockid;
	addition->event.attr.clockid = other->clockid;
	addition->can_have_event = other->sample_id_all &&
				   other->sample_type & PERF_SAMPLE_IDENTIFIER;
}

static int survey(struct addition *addition, const char *path)
{
	struct hwclock_perfdata *recording;
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err = hwclock_perfdata_open(path, NULL, &recording);

	if (err)
		return err;
	hwclock_cursor_init(&cursor, recording, 0, recording->size);
	while (!err && !(err = hwclock_cursor_next(&cursor, &record)))
		err = note_record(addition, recording, &record);
	hwclock_cursor_close(&cursor);
	if (recording->nr_evsels)
		choose_event(addition, recording);
	hwclock_perfdata_close(recording);
	return err == HWCLOCK_END ? 0 : err;
}

static int write_records(struct addition *addition)
{
	int err;

	if (!addition->records.size && !addition->records.failed)
		return 0;
	if (!addition->can_have_event)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"cannot add marks to %s: that takes a perf with --sample-identifier; have the program write a CSV file",
			addition->file->path);
	if (!addition->has_event) {
		err = amend_add_event(addition->file, &addition->event.attr,
				      MARK_EVENT_NAME, MARK_EVENT_ID);
		if (err)
			return err;
		addition->has_event = true;
	}
	err = amend_add_records(addition->file, &addition->records);
	addition->records.size = 0;
	return err;
}

/* perf warns of a sample that is earlier than those before it, so all get the last time. */
static void add_record_of(struct addition *addition,
			  const struct mark_origin *origin,
			  const struct mark_sample *mark)
{
	mark_event_add(&addition->event, &addition->records,
		       addition->last_time, origin, mark);
}

static int take_mark(void *context, const struct mark_origin *spooled,
		     const struct mark_sample *mark)
{
	struct addition *addition = context;
	struct mark_adder *adder = addition->adder;
	struct mark_origin origin = *spooled;

	if (!map_find(&addition->processes, origin.pid))
		return 0;
	/* The thread had ended before we could look it up. */
	if (origin.tid < 0) {
		const int32_t key[] = { origin.pid, origin.own_tid };
		const int32_t *tid = map_find(&adder->tids, key);

		origin.tid = tid ? *tid : -1;
	}
	if (mark->kind == MARK_SAMPLE_LOST)
		adder->losses.overwritten += mark->id;
	add_record_of(addition, &origin, mark);
	if (addition->records.size < STEP_BYTES)
		return 0;
	return write_records(addition);
}

static void count_losses(struct addition *addition)
{
	struct mark_adder *adder = addition->adder;
	struct mark_sample lost = { .version = MARK_SAMPLE_VERSION,
				    .kind = MARK_SAMPLE_LOST };
	const struct process *process;

	map_for_each(&addition->processes, process) {
		const int32_t *pid = hwclock_map_key(process);
		struct mark_origin origin = { .pid = *pid, .tid = -1 };

		if (process->has_rings &&
		    !map_find(&adder->spool->programs, *pid))
			adder->losses.missed++;
		if (!process->unshared)
			continue;
		lost.id = process->unshared;
		adder->losses.unshared += lost.id;
		add_record_of(addition, &origin, &lost);
	}
}

static int add_surveyed(struct addition *addition, bool is_last)
{
	struct mark_adder *adder = addition->adder;
	uint64_t until = UINT64_MAX;
	int err;

	if (!is_last)
		until = hwclock_clock_to_ticks(adder->clock,
					       addition->last_time);
	err = mark_spool_take(adder->spool, until, take_mark, addition);
	if (err)
		return err;
	count_losses(addition);
	return write_records(addition);
}

int add_marks(struct mark_adder *adder, struct amendment *file,
	      const char *recording, bool is_last)
{
	struct addition addition = { .adder = adder, .file = file };
	int err;

	/* Reading it would unpack all of it to disk, only to look for losses. */
	if (!adder->spool->file.size &&
	    amend_has_feature(file, PERFDATA_FEAT_COMPRESSED))
		return 0;
	err = survey(&addition, recording);
	if (!err)
		err = add_surveyed(&addition, is_last);
	hwclock_map_free(&addition.processes);
	free(addition.records.data);
	return err;
}

void mark_adder_free(struct mark_adder *adder)
{
	hwclock_map_free(&adder->tids);
}
