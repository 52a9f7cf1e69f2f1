// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>

#include "timeline/note-samples.h"

bool hwclock_is_note_event(const struct hwclock_evsel *evsel)
{
	return evsel && evsel->attr.type == PERF_TYPE_SOFTWARE &&
	       evsel->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
	       !strcmp(evsel->name, NOTE_EVENT_NAME);
}

static int add_rise(struct rises *rises, struct rise rise)
{
	int err = hwclock_grow(&rises->list, &rises->capacity, rises->count + 1,
			       sizeof(rise));

	if (!err)
		rises->list[rises->count++] = rise;
	return err;
}

static int add_refill(struct noted *noted, struct refill refill)
{
	int err = hwclock_grow(&noted->refills, &noted->refills_capacity,
			       noted->nr_refills + 1, sizeof(refill));

	if (!err)
		noted->refills[noted->nr_refills++] = refill;
	return err;
}

static int add_member(struct noted *noted, const struct hwclock_sample *sample,
		      const struct sched_note *note, uint64_t since)
{
	struct membership member = { .since = since,
				     .noted = sample->time,
				     .tid = sample->tid };
	int err = hwclock_grow(&noted->members, &noted->members_capacity,
			       noted->nr_members + 1, sizeof(member));

	memcpy(member.quotas, note->quotas, sizeof(member.quotas));
	if (!err)
		noted->members[noted->nr_members++] = member;
	return err;
}

static int add_waiting(struct hwclock_recording *recording,
		       const struct hwclock_record *record,
		       const struct hwclock_sample *sample, uint64_t since)
{
	const struct sched_note *note = sample->raw;
	struct entry entry;

	if (note->flags > NOTE_WOKEN)
		return 0;
	memset(&entry, 0, sizeof(entry)); /* the padding goes to a file */
	entry.type = ENTRY_WAITING;
	entry.time = sample->time;
	entry.pos = record->pos;
	entry.task = (struct task){ sample->pid, sample->tid };
	entry.cpu = -1;
	entry.evsel = sample->evsel->index;
	entry.waiting.since = since;
	entry.waiting.cpu = note->waiting.cpu < 0 ? -1 : note->waiting.cpu;
	entry.waiting.state = note->flags;
	entry.waiting.has_stack = sample->chain_length;
	recording->noted.has_waiters = true;
	return entry_append(recording->batcher, &entry);
}

int hwclock_add_note(struct hwclock_recording *recording,
		     const struct hwclock_record *record,
		     const struct hwclock_sample *sample)
{
	const struct sched_note *note = sample->raw;
	struct noted *noted = &recording->noted;
	struct rise rise = { .time = sample->time };

	if (sample->raw_size < sizeof(*note) || note->version != NOTE_VERSION ||
	    !sample->time)
		return 0;
	rise.from = rise.time -
		    min_u64(recording_length_of_ns(recording, note->age_ns),
			    rise.time);
	rise.flags = note->flags;
	switch (note->kind) {
	case NOTE_WAITING:
		return add_waiting(recording, record, sample, rise.from);
	case NOTE_STEAL:
		rise.owner = note->steal.cpu;
		rise.unit =
			recording_length_of_ns(recording, note->steal.unit_ns);
		rise.amount = recording_length_of_ns(recording, note->steal.ns);
		return add_rise(&noted->steal, rise);
	case NOTE_MEMBER:
		return add_member(noted, sample, note, rise.from);
	case NOTE_QUOTA:
		rise.owner = note->quota.cgroup;
		rise.periods = note->quota.periods;
		rise.amount = recording_length_of_ns(recording,
						     note->quota.throttled_ns);
		return add_rise(&noted->throttling, rise);
	case NOTE_MOVES:
		return add_rise(&noted->moves, rise);
	case NOTE_REFILL:
		return add_refill(noted,
				  (struct refill){ sample->time,
						   note->refill.timer,
						   note->flags & NOTE_SLACK });
	default:
		return 0;
	}
}

const struct hwclock_evsel *
hwclock_expect_switches(struct hwclock_recording *recording)
{
	const struct hwclock_perfdata *file = recording->file;

	for (size_t i = 0; recording->noted.has_waiters && i < file->nr_evsels;
	     i++) {
		if (!file->evsels[i]->attr.context_switch)
			continue;
		recording->switches.any = recording->switches.arrivals = true;
		return file->evsels[i];
	}
	return NULL;
}

void hwclock_finish_notes(struct hwclock_recording *recording)
{
	struct noted *noted = &recording->noted;

	for (size_t i = 0; i < noted->nr_members; i++) {
		struct membership *member = &noted->members[i];

		member->thread = hwclock_recording_find_thread(
			recording, member->tid, member->noted);
	}
	hwclock_noted_sort(noted);
}
