// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The entries that a sample makes: its own, and those of what its tracepoint means. */
#include "timeline/indexer.h"

static int infer_switch(struct indexer *ix, struct entry *entry,
			const struct entry *out,
			const struct hwclock_evsel *evsel)
{
	const struct hwclock_perfdata *file = ix->recording->file;

	entry->sample_of_switch = true;
	if (file->counts[PERF_RECORD_SWITCH] ||
	    file->counts[PERF_RECORD_SWITCH_CPU_WIDE])
		return 0;
	ix->switch_evsel = evsel;
	ix->recording->switches.any = true;
	/* Only an event on a whole CPU sees the idle task leave. */
	ix->recording->switches.arrivals |= !entry->task.tid;
	entry->fold = out->sched.preempted ? FOLD_PREEMPTION : FOLD_BLOCK;
	entry->sample.other = out->sched.other;
	return add_owner(ix, entry, entry->task, out->sched.other, false);
}

/* Fold what the tracepoint means into @entry, or else add that. */
static int add_tracepoint(struct indexer *ix, struct entry *entry,
			  const struct hwclock_sample *sample)
{
	struct entry meant;
	int err;

	if (!hwclock_sched_has_meaning(&ix->sched, sample->evsel))
		return 0;
	memset(&meant, 0, sizeof(meant)); /* the padding goes to a file */
	err = hwclock_sched_parse(&ix->sched, &ix->recording->machine, sample,
				  &meant);
	if (err)
		return err == HWCLOCK_END ? 0 : err;
	entry->sched_flags = meant.sched_flags;
	if (meant.type == ENTRY_SWITCH_OUT)
		return infer_switch(ix, entry, &meant, sample->evsel);
	if (meant.type != ENTRY_WAKEUP) {
		meant.time = entry->time;
		meant.pos = entry->pos;
		meant.task = entry->task;
		meant.cpu = entry->cpu;
		meant.evsel = entry->evsel;
		return add_entry(ix, &meant, meant.type);
	}
	ix->recording->info.has_wakeups = true;
	entry->fold = FOLD_WAKEUP;
	entry->sample.other = meant.wakeup.task;
	return 0;
}

/* For a sample that needs the room itself, or has others' entries behind its own. */
static int add_unfolded(struct indexer *ix, struct entry *entry)
{
	struct entry list[ENTRY_MAX_UNFOLDED];
	size_t count;
	int err = 0;

	entry->type = ENTRY_SAMPLE;
	count = entry_unfold(entry, list);
	for (size_t i = 0; !err && i < count; i++) {
		if (list[i].type != ENTRY_SAMPLE)
			err = add_entry(ix, &list[i], list[i].type);
	}
	entry->fold = FOLD_NONE;
	return err;
}

/*
 * With ":S" only a group's leader takes samples, and each has the counts of the
 * others. Every one of those that has counted since is a sample too.
 */
static int add_members(struct indexer *ix, struct entry entry,
		       const struct hwclock_sample *sample)
{
	int err = 0;

	entry.flags &= ~HWCLOCK_IS_TRACEPOINT;
	for (size_t i = 0; !err && i < sample->nr_counts; i++) {
		struct hwclock_count count = hwclock_sample_count(sample, i);
		const struct hwclock_evsel *member =
			hwclock_perfdata_evsel(ix->recording->file, count.id);
		/* Threads that inherit a counter each count for themselves. */
		const uint64_t key[] = { count.id, sample->evsel->attr.inherit ?
							   sample->tid :
							   0 };
		uint64_t *last;

		if (!member || member == sample->evsel)
			continue;
		last = map_get(&ix->counts, key, uint64_t);
		if (!last)
			return HWCLOCK_ESYS;
		entry.evsel = member->index;
		entry.sample.period = count.value - *last;
		if (count.value > *last)
			err = add_entry(ix, &entry, ENTRY_SAMPLE);
		*last = count.value;
	}
	return err;
}

int hwclock_index_sample(struct indexer *ix, struct entry *entry,
			 const struct hwclock_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->attr;
	bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;
	int err = 0;

	if (ix->wants_same_chains &&
	    (!is_tracepoint ||
	     hwclock_sched_has_meaning(&ix->sched, sample->evsel)))
		err = hwclock_find_same_chain(&ix->chains, sample, entry);
	if (!err && is_tracepoint)
		err = add_tracepoint(ix, entry, sample);
	entry->sample_of_switch |= attr->type == PERF_TYPE_SOFTWARE &&
				   attr->config ==
					   PERF_COUNT_SW_CONTEXT_SWITCHES;
	if (!err && entry->fold && (sample->addr || sample->nr_counts))
		err = add_unfolded(ix, entry);
	if (!entry->fold)
		entry->sample.addr = sample->addr;
	entry->type = ENTRY_SAMPLE;
	if (!err && ix->has_exits && !sample->nr_counts)
		err = hwclock_kvm_index_add(
			&ix->kvm, &ix->recording->kvm_landmarks, sample, entry);
	entry->sample.ip = sample->ip;
	entry->sample.period = sample->period;
	if (!(sample->fields & PERF_SAMPLE_PERIOD) && !attr->freq)
		entry->sample.period = attr->sample_period;
	entry->flags =
		(sample->fields & PERF_SAMPLE_IP ? HWCLOCK_HAS_IP : 0) |
		(sample->fields & PERF_SAMPLE_ADDR ? HWCLOCK_HAS_ADDR : 0) |
		(is_tracepoint ? HWCLOCK_IS_TRACEPOINT : 0);
	err = err ?: add_entry(ix, entry, ENTRY_SAMPLE);
	return err || !sample->nr_counts ? err :
					   add_members(ix, *entry, sample);
}
