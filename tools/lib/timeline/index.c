// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The pass over the records that opening makes. */
#include <inttypes.h>
#include <stdio.h>

#include "timeline/private.h"
#include "timeline/sched-switch.h"

#define PROGRESS_STEP (4 << 20)
/* These samples were not lost: perf record --filter left them out. */
#define MISC_FILTERED (1 << 15)

struct indexer {
	struct hwclock_timeline *timeline;
	struct queue_index queues;
	struct tid_map tids;
	bool wants_owners;
	uint64_t first_time, last_time;
	uint64_t nr_skipped;
	char first_skipped[PERFDATA_WHERE_MAX + 128];
};

static int compare_entries(const void *a, const void *b)
{
	const struct entry *x = a, *y = b;

	if (x->time != y->time)
		return x->time < y->time ? -1 : 1;
	if (x->pos != y->pos)
		return x->pos < y->pos ? -1 : 1;
	return y->kind - x->kind; /* out before in */
}

static int add_entry(struct indexer *ix, struct entry *entry, int kind)
{
	entry->kind = kind;
	return hwclock_table_add(&ix->timeline->entries, entry);
}

static int add_owner(struct indexer *ix, const struct entry *entry,
		     struct task before, struct task after, bool leaves)
{
	struct owner owner;

	if (!ix->wants_owners || entry->cpu < 0)
		return 0;
	memset(&owner, 0, sizeof(owner)); /* the padding goes to a file */
	owner.ticks =
		hwclock_file_time_to_ticks(ix->timeline->time, entry->time);
	owner.pos = entry->pos;
	owner.cpu = entry->cpu;
	owner.before = before;
	owner.after = after;
	owner.leaves = leaves;
	return hwclock_table_add(&ix->timeline->owners, &owner);
}

static int add_switch(struct indexer *ix, struct entry *entry,
		      const struct perf_event_header *header)
{
	bool wide = header->type == PERF_RECORD_SWITCH_CPU_WIDE;
	bool out = header->misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct task self = { entry->pid, entry->tid }, other = NO_TASK;
	int err;

	if (wide) {
		const struct perfdata_switch_cpu_wide *record =
			(const void *)header;

		other = (struct task){ record->next_prev_pid,
				       record->next_prev_tid };
		entry->other = other;
		entry->flags |= ENTRY_HAS_OTHER;
	}
	if (out && header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
		entry->flags |= HWCLOCK_IS_PREEMPTED;
	ix->timeline->has_switches = true;
	if (out)
		err = add_owner(ix, entry, self, other, true);
	else
		err = add_owner(ix, entry, other, self, false);
	if (err)
		return err;
	return add_entry(ix, entry,
			 out ? HWCLOCK_KIND_SWITCH_OUT :
			       HWCLOCK_KIND_SWITCH_IN);
}

static int infer_switch(struct indexer *ix, struct entry *entry,
			const struct hwclock_sample *sample)
{
	const struct hwclock_perfdata *file = ix->timeline->file;
	struct task self = { entry->pid, entry->tid };
	struct sched_switch sched;
	int err;

	if (file->counts[PERF_RECORD_SWITCH] ||
	    file->counts[PERF_RECORD_SWITCH_CPU_WIDE])
		return 0;
	err = hwclock_sched_switch_parse(file, &ix->tids, sample, &sched);
	if (err)
		return err == HWCLOCK_END ? 0 : err;
	ix->timeline->has_switches = true;
	entry->flags = ENTRY_INFERRED | ENTRY_HAS_OTHER |
		       (sched.preempted ? HWCLOCK_IS_PREEMPTED : 0);
	entry->other = sched.next;
	err = add_owner(ix, entry, self, sched.next, false);
	if (!err)
		err = add_entry(ix, entry, HWCLOCK_KIND_SWITCH_OUT);
	if (err || sched.next.tid < 0)
		return err;

	entry->flags = ENTRY_INFERRED | ENTRY_HAS_OTHER;
	entry->pid = sched.next.pid;
	entry->tid = sched.next.tid;
	entry->other = self;
	return add_entry(ix, entry, HWCLOCK_KIND_SWITCH_IN);
}

static int add_sample(struct indexer *ix, struct entry *entry,
		      const struct hwclock_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->attr;
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	int err;

	entry->ip = sample->ip;
	entry->addr = sample->addr;
	entry->value = sample->period;
	if (!(sample->fields & PERF_SAMPLE_PERIOD) && !attr->freq)
		entry->value = attr->sample_period;
	entry->flags =
		(sample->fields & PERF_SAMPLE_IP ? HWCLOCK_HAS_IP : 0) |
		(sample->fields & PERF_SAMPLE_ADDR ? HWCLOCK_HAS_ADDR : 0) |
		(is_tracepoint ? HWCLOCK_IS_TRACEPOINT : 0);
	err = add_entry(ix, entry, HWCLOCK_KIND_SAMPLE);
	return err || !is_tracepoint ? err : infer_switch(ix, entry, sample);
}

static int add_comm(struct indexer *ix, struct entry *entry,
		    const struct perfdata_comm *record, size_t size)
{
	size_t room = size > sizeof(*record) ? size - sizeof(*record) : 0;
	int err = hwclock_threads_name(&ix->timeline->threads, record->comm,
				       room, &entry->comm);

	entry->pid = record->pid;
	entry->tid = record->tid;
	return err ?: add_entry(ix, entry, ENTRY_COMM);
}

static int add_task(struct indexer *ix, struct entry *entry,
		    const struct perfdata_task *record)
{
	entry->pid = record->pid;
	entry->tid = record->tid;
	entry->other = (struct task){ record->ppid, record->ptid };
	return add_entry(ix, entry,
			 record->header.type == PERF_RECORD_FORK ?
				 ENTRY_FORK :
				 HWCLOCK_KIND_EXIT);
}

static int add_record(struct indexer *ix, const struct hwclock_record *record,
		      const struct hwclock_sample *sample)
{
	const void *body = record->header;
	const struct perfdata_itrace_start *start = body;
	struct entry entry;

	memset(&entry, 0, sizeof(entry)); /* the padding goes to a file */
	entry.time = sample->time;
	entry.pos = record->pos;
	entry.cpu = hwclock_queues_cpu_of(&ix->queues, sample);
	entry.pid = sample->pid;
	entry.tid = sample->tid;
	entry.evsel = sample->evsel ? sample->evsel->index : ENTRY_NO_EVSEL;
	switch (record->header->type) {
	case PERF_RECORD_SAMPLE:
		return sample->evsel ? add_sample(ix, &entry, sample) : 0;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return add_switch(ix, &entry, record->header);
	case PERF_RECORD_ITRACE_START:
		return add_owner(ix, &entry, NO_TASK,
				 (struct task){ start->pid, start->tid },
				 false);
	case PERF_RECORD_COMM:
		return add_comm(ix, &entry, body, sample->body_size);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return add_task(ix, &entry, body);
	case PERF_RECORD_LOST:
		entry.value = ((const struct perfdata_lost *)body)->lost;
		return add_entry(ix, &entry, HWCLOCK_KIND_LOST);
	case PERF_RECORD_LOST_SAMPLES:
		if (record->header->misc & MISC_FILTERED)
			return 0;
		entry.value =
			((const struct perfdata_lost_samples *)body)->lost;
		entry.flags = ENTRY_LOST_SAMPLES;
		return add_entry(ix, &entry, HWCLOCK_KIND_LOST);
	default:
		return 0;
	}
}

static int index_record(struct indexer *ix, const struct hwclock_record *record)
{
	struct hwclock_sample sample;
	int err = hwclock_sample_parse(ix->timeline->file, record, &sample);

	if (err == HWCLOCK_EDATA) {
		if (!ix->nr_skipped++)
			snprintf(ix->first_skipped, sizeof(ix->first_skipped),
				 "%s", hwclock_error());
		return 0;
	}
	if (err)
		return err;
	if (sample.time && (!ix->first_time || sample.time < ix->first_time))
		ix->first_time = sample.time;
	if (sample.time > ix->last_time)
		ix->last_time = sample.time;
	err = hwclock_queues_add_record(ix->timeline, &ix->queues, record,
					&sample);
	return err ?: add_record(ix, record, &sample);
}

static int read_records(struct indexer *ix)
{
	const struct hwclock_perfdata *file = ix->timeline->file;
	uint64_t next_progress = PROGRESS_STEP;
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err;

	hwclock_cursor_init(&cursor, file, 0, file->size);
	while (!(err = hwclock_cursor_next(&cursor, &record) ?:
			       index_record(ix, &record))) {
		if (record.pos < next_progress)
			continue;
		timeline_progress(ix->timeline, record.pos, file->size);
		next_progress = record.pos + PROGRESS_STEP;
	}
	hwclock_cursor_close(&cursor);
	return err == HWCLOCK_END ? 0 : err;
}

static void finish(const struct indexer *ix)
{
	struct hwclock_timeline *timeline = ix->timeline;
	struct hwclock_timeline_info *info = &timeline->info;

	info->first_tsc =
		hwclock_file_time_to_ticks(timeline->time, ix->first_time);
	info->last_tsc =
		hwclock_file_time_to_ticks(timeline->time, ix->last_time);
	info->first_ns = timeline_record_ns(timeline, ix->first_time);
	info->last_ns = timeline_record_ns(timeline, ix->last_time);
	if (ix->nr_skipped == 1)
		timeline_warn(timeline, "%s; skipped it", ix->first_skipped);
	else if (ix->nr_skipped)
		timeline_warn(timeline, "%s; skipped it and %" PRIu64 " more",
			      ix->first_skipped, ix->nr_skipped - 1);
}

int hwclock_index_records(struct hwclock_timeline *timeline)
{
	struct indexer ix = {
		.timeline = timeline,
		.wants_owners = timeline->file->pt && timeline->info.has_tsc,
	};
	int err;

	timeline->entries.item_size = sizeof(struct entry);
	timeline->entries.compare = compare_entries;
	timeline->owners.item_size = sizeof(struct owner);
	timeline->owners.compare = hwclock_owners_compare;
	err = read_records(&ix) ?: hwclock_table_sort(&timeline->entries);
	if (!err)
		err = hwclock_queues_assemble(timeline, &ix.queues) ?:
			      hwclock_owners_index(timeline);
	if (!err)
		finish(&ix);
	hwclock_queue_index_free(&ix.queues);
	hwclock_tid_map_free(&ix.tids);
	return err;
}

int hwclock_entry_apply(struct hwclock_timeline *timeline,
			const struct entry *entry, struct thread **thread)
{
	struct threads *threads = &timeline->threads;
	struct thread *parent;
	int err;

	*thread = NULL;
	if (entry->tid < 0)
		return 0;
	err = hwclock_threads_get(threads, entry->pid, entry->tid, thread);
	if (!err && entry->kind == ENTRY_COMM)
		(*thread)->comm = entry->comm;
	if (err || entry->kind != ENTRY_FORK || entry->other.tid < 0)
		return err;
	err = hwclock_threads_get(threads, entry->other.pid, entry->other.tid,
				  &parent);
	/* A made-up FORK may follow the COMM of a thread that ran already. */
	if (!err && (entry->time || !(*thread)->comm))
		(*thread)->comm = parent->comm;
	return err;
}
