// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/stat.h>

#include "timeline/sched-events.h"
#include "waiters.h"

#define SWITCH_TRACEPOINT "sched/sched_switch"
#define WAKEUP_TRACEPOINT "sched/sched_waking"
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

struct waiter {
	struct task task;
	bool waits;
	enum note_state state;
	uint64_t *chain;
	size_t length, capacity;
};

struct membership {
	struct own_sample sample;
	struct sched_note note;
};

static const struct perf_event_attr *find_attr(const struct events *events,
					       const char *tracepoint)
{
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];

		if (event->has_stack_event &&
		    !strcmp(event->tracepoint, tracepoint))
			return &event->attr;
	}
	return NULL;
}

int waiters_open(struct waiters *waiters, const struct scheduler *scheduler)
{
	struct waiter_format *format = &waiters->format;
	const struct events *events = &scheduler->capture->plan->events;
	struct stat namespace;

	format->scheduler = scheduler;
	format->switches = find_attr(events, SWITCH_TRACEPOINT);
	format->wakeups = find_attr(events, WAKEUP_TRACEPOINT);
	if (!format->switches)
		return 0;
	format->in_namespace = !stat("/proc/self/ns/pid", &namespace) &&
			       namespace.st_ino != FIRST_PID_NAMESPACE_INODE;
	if (tracefs_field(SWITCH_TRACEPOINT, "prev_pid", &format->prev_pid) ||
	    tracefs_field(SWITCH_TRACEPOINT, "prev_state",
			  &format->prev_state) ||
	    tracefs_field(SWITCH_TRACEPOINT, "next_pid", &format->next_pid))
		return HWCLOCK_ESYS;
	if (!format->wakeups)
		return 0;
	return tracefs_field(WAKEUP_TRACEPOINT, "pid", &format->woken_pid);
}

static void forget(struct waiters *waiters, int32_t key)
{
	struct waiter *waiter = map_find(&waiters->threads, key);

	if (waiter)
		free(waiter->chain);
	hwclock_map_remove(&waiters->threads, waiter);
}

static void forget_all(struct waiters *waiters)
{
	struct waiter *waiter;

	map_for_each(&waiters->threads, waiter)
		free(waiter->chain);
	hwclock_map_free(&waiters->threads);
}

static int set_waiting(struct waiters *waiters, int32_t key,
		       const struct own_sample *sample, enum note_state state)
{
	struct waiter *waiter = map_get(&waiters->threads, key, struct waiter);

	if (!waiter || hwclock_grow(&waiter->chain, &waiter->capacity,
				    sample->chain_length, sizeof(uint64_t)))
		return HWCLOCK_ESYS;
	waiter->task = sample->task;
	waiter->waits = true;
	waiter->state = state;
	waiter->length = sample->chain_length;
	if (waiter->length)
		memcpy(waiter->chain, sample->chain,
		       waiter->length * sizeof(uint64_t));
	return 0;
}

static void set_running(struct waiters *waiters, int32_t key)
{
	struct waiter *waiter = map_find(&waiters->threads, key);

	if (waiter)
		waiter->waits = false;
}

/* Until its first switch, a thread in a namespace is known only by its ID there. */
static int32_t key_of(const struct waiters *waiters, struct task task)
{
	return waiters->format.in_namespace ? -task.tid : task.tid;
}

static int take_switch(struct waiters *waiters, const struct own_sample *sample)
{
	const struct waiter_format *format = &waiters->format;
	uint64_t bits = tracepoint_value(sample->raw, format->prev_state);
	int32_t key = tracepoint_value(sample->raw, format->prev_pid);
	enum note_state state = NOTE_PREEMPTED;

	set_running(waiters, tracepoint_value(sample->raw, format->next_pid));
	if (format->in_namespace)
		forget(waiters, key_of(waiters, sample->task));
	/* It is not followed, or it has exited. */
	if (!sample->chain_length || bits & TASK_DEAD_OR_ZOMBIE) {
		forget(waiters, key);
		return 0;
	}
	if (bits & TASK_STATE_MASK)
		state = bits & TASK_STOPPED_OR_TRACED ? NOTE_STOPPED :
							NOTE_BLOCKED;
	return set_waiting(waiters, key, sample, state);
}

static void take_wakeup(struct waiters *waiters,
			const struct own_sample *sample)
{
	int32_t key = tracepoint_value(sample->raw, waiters->format.woken_pid);
	struct waiter *waiter = map_find(&waiters->threads, key);

	if (waiter && waiter->state != NOTE_PREEMPTED)
		waiter->state = NOTE_WOKEN;
}

static int take_note(struct waiters *waiters, const struct own_sample *sample)
{
	const struct sched_note *note = sample->raw;
	struct membership *membership;

	if (note->kind == NOTE_WAITING) {
		/* A survey takes a while, so the thread's own records are the newer. */
		int32_t key = key_of(waiters, sample->task);

		if (map_find(&waiters->threads, key))
			return 0;
		return set_waiting(waiters, key, sample, note->flags);
	}
	if (note->kind != NOTE_MEMBER)
		return 0;
	membership =
		map_get(&waiters->members, sample->task.tid, struct membership);
	if (!membership)
		return HWCLOCK_ESYS;
	*membership = (struct membership){
		{ .task = sample->task, .time = sample->time }, *note
	};
	/* The note of a thread that has exited has no process. */
	if (sample->task.pid < 0)
		hwclock_map_remove(&waiters->members, membership);
	return 0;
}

/* With --waits, every sample has a call chain. */
static struct own_sample parse(const struct perf_event_attr *attr,
			       const struct sample_start *start)
{
	const uint64_t *chain = &start->id + attr_fixed_words(attr);

	return (struct own_sample){
		.task = { start->pid, start->tid },
		.time = start->time,
		.chain = chain + 1,
		.chain_length = *chain,
		.raw = (const uint32_t *)(chain + 1 + *chain) + 1,
	};
}

static bool is_same_event(const struct perf_event_attr *a,
			  const struct perf_event_attr *b)
{
	return b && a->type == b->type && a->config == b->config;
}

static int take_sample(struct waiters *waiters,
		       const struct sample_start *start)
{
	const struct perf_event_attr context_switches = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
	};
	const struct waiter_format *format = &waiters->format;
	struct perf_event_attr stored;
	const struct origin *origin;
	struct own_sample sample;

	if (start->id == NOTE_EVENT_ID) {
		sample = parse(&format->scheduler->notes.event.attr, start);
		return take_note(waiters, &sample);
	}
	origin = counters_origin(&format->scheduler->capture->counters,
				 start->id);
	if (!origin || origin->event->attr.sample_type & PERF_SAMPLE_READ)
		return 0;
	/* Most samples are of other events. */
	if (!origin->event->has_stack_event && !origin->event->gives_stacks &&
	    format->switches)
		return 0;
	stored = event_stored_attr(origin->event);
	sample = parse(&stored, start);
	if (is_same_event(&stored, format->switches))
		return take_switch(waiters, &sample);
	if (is_same_event(&stored, format->wakeups))
		take_wakeup(waiters, &sample);
	if (!format->switches && is_same_event(&stored, &context_switches))
		return set_waiting(waiters, start->tid, &sample, NOTE_BLOCKED);
	return 0;
}

/* Without the tracepoints, this follows the sample that has the thread's stack. */
static void take_switch_record(struct waiters *waiters,
			       const struct perf_event_header *record)
{
	struct waiter *waiter =
		map_find(&waiters->threads, sample_id_of(record)->tid);

	if (!waiter || waiters->format.switches)
		return;
	waiter->waits = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
	waiter->state = record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
				NOTE_PREEMPTED :
				NOTE_BLOCKED;
}

static int take_record(struct waiters *waiters,
		       const struct perf_event_header *record)
{
	const struct perfdata_task *exit = (const void *)record;

	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		return take_sample(waiters, (const void *)record);
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		take_switch_record(waiters, record);
		return 0;
	case PERF_RECORD_EXIT:
		forget(waiters,
		       key_of(waiters, (struct task){ exit->pid, exit->tid }));
		return 0;
	case PERF_RECORD_LOST:
		forget_all(waiters);
		return 0;
	default:
		return 0;
	}
}

int waiters_advance(struct waiters *waiters, const struct pass *pass)
{
	if (!waiters->format.scheduler)
		return 0;
	for_each_record(record, &pass->records) {
		int err = take_record(waiters, record);

		if (err)
			return err;
	}
	return 0;
}

static struct own_sample sample_of(const struct waiter *waiter, uint64_t time)
{
	return (struct own_sample){ .task = waiter->task,
				    .time = time,
				    .chain = waiter->chain,
				    .chain_length = waiter->length };
}

int waiters_copy(struct waiters *copy, const struct waiters *waiters)
{
	const struct membership *membership;
	const struct waiter *waiter;

	copy->format = waiters->format;
	map_for_each(&waiters->threads, waiter) {
		const int32_t *key = hwclock_map_key(waiter);
		struct own_sample sample = sample_of(waiter, 0);
		int err = set_waiting(copy, *key, &sample, waiter->state);

		if (err)
			return err;
		if (!waiter->waits)
			set_running(copy, *key);
	}
	map_for_each(&waiters->members, membership) {
		struct own_sample sample = membership->sample;
		int err;

		sample.raw = &membership->note;
		err = take_note(copy, &sample);
		if (err)
			return err;
	}
	return 0;
}

void waiters_free(struct waiters *waiters)
{
	forget_all(waiters);
	hwclock_map_free(&waiters->members);
}

void waiters_describe_quotas(const struct waiters *waiters, uint64_t since,
			     struct hwclock_bytes *records)
{
	const struct membership *membership;

	map_for_each(&waiters->members, membership) {
		if (membership->sample.time >= since)
			note_add(&waiters->format.scheduler->notes.event,
				 records, membership->sample, membership->note);
	}
}

void waiters_describe(const struct waiters *waiters, uint64_t time,
		      struct hwclock_bytes *records)
{
	struct sched_note note = { .kind = NOTE_WAITING };
	const struct waiter *waiter;

	note.waiting.cpu = -1;
	map_for_each(&waiters->threads, waiter) {
		note.flags = waiter->state;
		if (waiter->waits)
			note_add(&waiters->format.scheduler->notes.event,
				 records, sample_of(waiter, time), note);
	}
}
