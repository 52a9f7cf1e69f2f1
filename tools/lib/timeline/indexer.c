// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The pass over the records that opening makes. */
#include <inttypes.h>
#include <stdio.h>

#include "timeline/code-records.h"
#include "timeline/indexer.h"
#include "timeline/mark-samples.h"
#include "timeline/note-samples.h"

#define LARGE_FILE (32 << 20)
#define PROGRESS_STEP (4 << 20)
/* In entries. The first is about what the table sorts at a time, so that neither thread waits long. */
#define THREAD_BATCH (96 << 10)
#define OWN_BATCH 64

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	if (x->time != y->time)
		return x->time < y->time ? -1 : 1;
	if (x->pos != y->pos)
		return x->pos < y->pos ? -1 : 1;
	return x->type != y->type ? x->type - y->type : x->evsel - y->evsel;
}

static int add_switch(struct indexer *ix, struct entry *entry,
		      const struct perf_event_header *header)
{
	const struct perfdata_switch_cpu_wide *wide = (const void *)header;
	struct task other = NO_TASK;

	ix->recording->switches.any = true;
	ix->recording->switches.arrivals = true;
	entry->sched.has_other = header->type == PERF_RECORD_SWITCH_CPU_WIDE;
	if (entry->sched.has_other)
		other = (struct task){ wide->next_prev_pid,
				       wide->next_prev_tid };
	entry->sched.other = other;
	if (!(header->misc & PERF_RECORD_MISC_SWITCH_OUT))
		return add_owner(ix, entry, other, entry->task, false) ?:
			       add_entry(ix, entry, ENTRY_SWITCH_IN);
	entry->sched.preempted = header->misc &
				 PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	return add_owner(ix, entry, entry->task, other, true) ?:
		       add_entry(ix, entry, ENTRY_SWITCH_OUT);
}

static int add_comm(struct indexer *ix, struct entry *entry,
		    const struct perfdata_comm *record, size_t size)
{
	size_t room = size > sizeof(*record) ? size - sizeof(*record) : 0;

	entry->comm.exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	entry->comm.own = entry->task.tid == (int32_t)record->tid;
	entry->task = (struct task){ record->pid, record->tid };
	return hwclock_machine_intern(&ix->recording->machine, record->comm,
				      room, &entry->comm.name) ?:
		       add_entry(ix, entry, ENTRY_COMM);
}

static int add_task(struct indexer *ix, struct entry *entry,
		    const struct perfdata_task *record)
{
	entry->task = (struct task){ record->pid, record->tid };
	entry->parent = (struct task){ record->ppid, record->ptid };
	return add_entry(ix, entry,
			 record->header.type == PERF_RECORD_FORK ? ENTRY_FORK :
								   ENTRY_EXIT);
}

static bool tells_of_loss(const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_LOST ||
	       (header->type == PERF_RECORD_LOST_SAMPLES &&
		!(header->misc & PERFDATA_MISC_FILTERED));
}

static int note_buffer(struct indexer *ix, const struct entry *entry,
		       const struct perf_event_header *header)
{
	struct loss_place place = { entry->cpu, entry->cpu };

	if (header->type == PERFDATA_RECORD_FINISHED_ROUND)
		hwclock_losses_end_round(&ix->recording->losses);
	if (!entry->time)
		return 0;
	/* With --per-thread the buffers are not the CPUs'. */
	if (ix->queues.nr_ids && (int32_t)ix->queues.ids->cpu < 0)
		place = (struct loss_place){ entry->task.tid, -1 };
	return hwclock_losses_add(&ix->recording->losses, place, entry->time,
				  tells_of_loss(header));
}

/* Our recorder says where it stopped recording, and where it went on. */
static int add_edge(struct indexer *ix, const struct entry *entry, bool resumes)
{
	struct hwclock_recording *recording = ix->recording;

	if (!resumes) {
		/* The recording's own beginning and end belong to no buffer. */
		if (entry->cpu >= 0 || entry->task.tid >= 0)
			ix->paused_at = entry->time;
		/* Anyone may have the CPU next. */
		return add_owner(ix, entry, NO_TASK, NO_TASK, false);
	}
	/* Each buffer has its own edges, and the time counts once. */
	if (ix->paused_at && entry->time > ix->paused_at) {
		recording->info.unrecorded_ns +=
			recording_ns_of(recording, entry->time) -
			recording_ns_of(recording, ix->paused_at);
		ix->queues.nr_pauses++;
	}
	ix->paused_at = 0;
	return 0;
}

static int add_record(struct indexer *ix, const struct hwclock_record *record,
		      const struct hwclock_sample *sample)
{
	const void *body = record->header;
	const struct perfdata_itrace_start *start = body;
	struct entry entry;
	int err;

	memset(&entry, 0, sizeof(entry)); /* the padding goes to a file */
	entry.time = sample->time;
	entry.pos = record->pos;
	entry.cpu = hwclock_queues_cpu_of(&ix->queues, sample);
	entry.task = (struct task){ sample->pid, sample->tid };
	entry.evsel = sample->evsel ? sample->evsel->index : ENTRY_NO_EVSEL;
	err = note_buffer(ix, &entry, record->header);
	if (err)
		return err;
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		return sample->evsel ?
			       hwclock_index_sample(ix, &entry, sample) :
			       0;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		ix->switch_evsel = sample->evsel;
		return add_switch(ix, &entry, record->header);
	case PERF_RECORD_ITRACE_START:
		entry.task = (struct task){ start->pid, start->tid };
		return add_owner(ix, &entry, NO_TASK, entry.task, false) ?:
			       add_entry(ix, &entry, ENTRY_TRACE_START);
	case PERF_RECORD_COMM:
		return add_comm(ix, &entry, body, sample->body_size);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_task(ix, &entry, body);
	case PERF_RECORD_LOST:
		entry.lost = ((const struct perfdata_lost *)body)->lost;
		return add_entry(ix, &entry, ENTRY_LOST_RECORDS);
	case PERF_RECORD_LOST_SAMPLES:
		entry.lost = ((const struct perfdata_lost_samples *)body)->lost;
		if (!entry.lost)
			return add_edge(ix, &entry, tells_of_loss(body));
		if (!tells_of_loss(body))
			return 0;
		return add_entry(ix, &entry, ENTRY_LOST_SAMPLES);
	default:
		entry.task = NO_TASK;
		err = hwclock_code_record(&ix->recording->maps, body, sample,
					  &entry.mapping, &entry.task.pid);
		return err || entry.mapping == NO_MAPPING ?
			       err :
			       add_entry(ix, &entry, ENTRY_MAP);
	}
}

/*
 * "perf inject --guest-data" adds a guest's own records, whose IDs are of its
 * threads. A sample in guest mode is still one of a thread of the host's.
 */
static bool is_from_guest(const struct perf_event_header *header)
{
	int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return header->type != PERF_RECORD_SAMPLE &&
	       header->type < PERFDATA_RECORD_USER_START &&
	       (mode == PERF_RECORD_MISC_GUEST_KERNEL ||
		mode == PERF_RECORD_MISC_GUEST_USER);
}

static void widen(struct extent *extent, uint64_t time)
{
	if (time && (!extent->first || time < extent->first))
		extent->first = time;
	if (time > extent->last)
		extent->last = time;
}

/* Tell the losses of the holes in the file that lie before @pos. */
static int pass_holes(struct indexer *ix, uint64_t pos)
{
	const struct hwclock_perfdata *file = ix->recording->file;
	size_t before = ix->holes_passed;

	while (ix->holes_passed < file->nr_holes &&
	       file->holes[ix->holes_passed].start < pos)
		ix->holes_passed++;
	if (ix->holes_passed == before)
		return 0;
	return hwclock_losses_skip(&ix->recording->losses);
}

static int index_record(struct indexer *ix, const struct hwclock_record *record)
{
	uint32_t type = record->header->type;
	struct hwclock_sample sample;
	bool is_mark;
	int err;

	err = pass_holes(ix, record->pos);
	if (err || is_from_guest(record->header))
		return err;
	err = hwclock_sample_parse(ix->recording->file, record, &sample);
	is_mark = !err && type == PERF_RECORD_SAMPLE &&
		  hwclock_is_mark_event(sample.evsel);
	if (is_mark)
		err = hwclock_add_mark_sample(ix->recording, &sample);
	else if (!err && type == PERF_RECORD_SAMPLE &&
		 hwclock_is_note_event(sample.evsel))
		return hwclock_add_note(ix->recording, record, &sample);
	if (err == HWCLOCK_EDATA) {
		if (!ix->nr_skipped++)
			snprintf(ix->first_skipped, sizeof(ix->first_skipped),
				 "%s", hwclock_error());
		/* A mark says nothing of what its thread did. */
		if (is_mark)
			return 0;
		return hwclock_losses_skip(&ix->recording->losses);
	}
	if (err)
		return err;
	/* A map of JIT code can have the time at which that was compiled. */
	widen(type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ?
		      &ix->maps :
		      &ix->records,
	      sample.time);
	if (is_mark)
		return 0;
	err = hwclock_queues_add_record(ix->recording, &ix->queues, record,
					&sample);
	return err ?: add_record(ix, record, &sample);
}

static int read_records(struct indexer *ix)
{
	const struct hwclock_perfdata *file = ix->recording->file;
	uint64_t next_progress = PROGRESS_STEP;
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err;

	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!(err = hwclock_cursor_next(&cursor, &record) ?:
			       index_record(ix, &record))) {
		if (record.pos < next_progress)
			continue;
		recording_progress(ix->recording, record.pos, file->size);
		next_progress = record.pos + PROGRESS_STEP;
	}
	hwclock_cursor_close(&cursor);
	if (err != HWCLOCK_END)
		return err;
	if (file->cut_short)
		return hwclock_losses_skip(&ix->recording->losses);
	return pass_holes(ix, file->size);
}

static void set_extent(struct hwclock_recording *recording,
		       struct extent extent)
{
	struct hwclock_timebase *time = &recording->file->time;
	struct hwclock_timeline_info *info = &recording->info;

	if (!hwclock_timebase_set_extent(time, extent.first, extent.last)) {
		recording->file->damaged = true;
		recording_warn(
			recording, DAMAGE,
			"%s: the TSC went back during the recording, as after a migration; ticks are ambiguous",
			recording->file->name);
	}
	recording->first_time = extent.first;
	recording->last_time = extent.last;
	recording->first_ticks = hwclock_unwrap_time(time, extent.first);
	recording->last_ticks = hwclock_unwrap_time(time, extent.last);
	info->first_tsc = hwclock_file_time_to_ticks(time, extent.first);
	info->last_tsc = hwclock_file_time_to_ticks(time, extent.last);
	info->first_ns = recording_ns_of(recording, extent.first);
	info->last_ns = recording_ns_of(recording, extent.last);
}

static void finish(const struct indexer *ix)
{
	struct hwclock_recording *recording = ix->recording;

	set_extent(recording, ix->records.first ? ix->records : ix->maps);
	if (ix->nr_skipped == 1)
		recording_warn(recording, DAMAGE, "%s; skipped it",
			       ix->first_skipped);
	else if (ix->nr_skipped)
		recording_warn(recording, DAMAGE,
			       "%s; skipped it and %" PRIu64 " more",
			       ix->first_skipped, ix->nr_skipped - 1);
}

/* For a large file, a second thread sorts the entries, and a third writes them. */
static int make_entries(struct indexer *ix)
{
	struct hwclock_recording *recording = ix->recording;
	struct table *table = &recording->entries;
	int err;

	table->in_thread = recording->opts.threads > 1 &&
			   recording->file->size >= LARGE_FILE;
	ix->entries = (struct batcher){
		.item_size = sizeof(struct entry),
		.batch_items = table->in_thread ? THREAD_BATCH : OWN_BATCH,
		.take = hwclock_table_add_all,
		.context = table,
		.in_thread = table->in_thread,
	};
	recording->batcher = &ix->entries;
	err = read_records(ix);
	if (!err)
		err = hwclock_batcher_finish(&ix->entries);
	hwclock_batcher_free(&ix->entries);
	recording->batcher = NULL;
	if (err)
		return err;
	return hwclock_table_sort(table);
}

int hwclock_index_records(struct hwclock_recording *recording)
{
	struct indexer ix = {
		.recording = recording,
		.wants_same_chains =
			hwclock_has_tracepoint(recording->file, "sched_switch"),
		.has_exits =
			hwclock_has_tracepoint(recording->file, "kvm_exit"),
		.wants_owners = recording->file->pt && recording->info.has_tsc,
	};
	int err;

	recording->entries.item_size = sizeof(struct entry);
	recording->entries.compare = compare_entries;
	/* perf ends a file with records of lost samples that have no time. */
	recording->entries.max_late = 4096;
	recording->kvm_landmarks.item_size = sizeof(struct kvm_landmark);
	recording->kvm_landmarks.compare = compare_entries;
	recording->owners.item_size = sizeof(struct handover);
	recording->owners.compare = hwclock_owners_compare;
	err = hwclock_sched_reader_init(&ix.sched, recording->file);
	if (!err)
		err = hwclock_kvm_reader_open(&ix.kvm.reader, recording);
	if (!err)
		err = make_entries(&ix);
	if (!err)
		err = hwclock_table_sort(&recording->kvm_landmarks);
	if (!err)
		err = hwclock_queues_assemble(recording, &ix.queues) ?:
			      hwclock_owners_index(recording)	     ?:
			      hwclock_find_threads(recording);
	err = err ?: hwclock_find_pauses(recording);
	err = err ?: hwclock_losses_finish(&recording->losses);
	if (!ix.switch_evsel)
		ix.switch_evsel = hwclock_expect_switches(recording);
	if (!err && ix.switch_evsel)
		err = hwclock_find_coverage(recording, &ix.queues,
					    ix.switch_evsel);
	if (!err) {
		hwclock_find_followed(recording, &ix.queues);
		finish(&ix);
		hwclock_finish_notes(recording);
		err = hwclock_finish_mark_samples(recording);
	}
	hwclock_queue_index_free(&ix.queues);
	hwclock_sched_reader_free(&ix.sched);
	hwclock_kvm_index_free(&ix.kvm);
	hwclock_recent_chains_free(&ix.chains);
	hwclock_map_free(&ix.counts);
	return err;
}
