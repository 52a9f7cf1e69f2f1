/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The state of the pass in indexer.c, which turns records into entries. */
#ifndef HWCLOCK_TIMELINE_INDEXER_H
#define HWCLOCK_TIMELINE_INDEXER_H

#include "timeline/index.h"
#include "timeline/kvm-index.h"
#include "timeline/owners.h"
#include "timeline/same-chain.h"
#include "timeline/sched-events.h"

struct extent {
	uint64_t first, last;
};

struct indexer {
	struct hwclock_recording *recording;
	struct batcher entries;
	struct queue_index queues;
	struct sched_reader sched;
	struct kvm_index kvm;
	struct recent_chains chains;
	struct map counts; /* the last value of each counter in a group */
	const struct hwclock_evsel *switch_evsel;
	bool wants_owners, has_exits;
	bool wants_same_chains; /* it is the stacks of waits that repeat */
	struct extent records, maps;
	size_t holes_passed;
	uint64_t paused_at; /* the time of an edge that has not been closed */
	uint64_t nr_skipped;
	char first_skipped[PERFDATA_WHERE_MAX + 128];
};

static inline int add_entry(struct indexer *ix, struct entry *entry,
			    enum entry_type type)
{
	entry->type = type;
	if (type == ENTRY_SAMPLE)
		ix->recording->event_types[entry->evsel].has_samples = true;
	return entry_append(&ix->entries, entry);
}

static inline int add_owner(struct indexer *ix, const struct entry *entry,
			    struct task before, struct task after, bool leaves)
{
	struct handover owner;

	if (!ix->wants_owners || entry->cpu < 0)
		return 0;
	memset(&owner, 0, sizeof(owner)); /* the padding goes to a file */
	owner.ticks = hwclock_unwrap_time(ix->recording->time, entry->time);
	owner.time = entry->time;
	owner.pos = entry->pos;
	owner.cpu = entry->cpu;
	owner.before = before;
	owner.after = after;
	owner.leaves = leaves;
	return hwclock_table_add(&ix->recording->owners, &owner);
}

/* @entry has the sample's time, place and task. */
int hwclock_index_sample(struct indexer *ix, struct entry *entry,
			 const struct hwclock_sample *sample);

#endif /* HWCLOCK_TIMELINE_INDEXER_H */
