// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/schedule.h"

#define INTERVALS_MEMORY (6 << 20)
#define DETAILS_MEMORY (2 << 20)

struct thread_notes {
	uint64_t last_wakeup, last_activity;
};

struct cpu_notes {
	uint64_t reached; /* by the turns so far */
	uint64_t idle_since; /* or 0 */
	bool shows_idle; /* the records have shown the idle task leave */
	bool next_is_idle; /* by the last sched:sched_switch */
};

struct builder {
	struct schedule *schedule;
	bool details;
	struct thread_notes *threads;
	struct cpu_notes *cpus; /* TIMELINE_MAX_QUEUES of them */
};

static bool is_cpu(int32_t cpu)
{
	return cpu >= 0 && cpu < TIMELINE_MAX_QUEUES;
}

static int16_t short_cpu(int32_t cpu)
{
	return is_cpu(cpu) ? cpu : -1;
}

static int add_turn(struct builder *builder, int32_t cpu, struct turn turn)
{
	if (!is_cpu(cpu) || turn.start < builder->cpus[cpu].reached ||
	    turn.start == turn.end)
		return 0;
	builder->cpus[cpu].reached = turn.end;
	return hwclock_lanes_add(&builder->schedule->turns, cpu, &turn);
}

static int add_interval(void *context, const struct thread_interval *interval)
{
	struct builder *builder = context;
	const struct hwclock_interval *shown = &interval->shown;
	size_t thread = shown->thread->index;
	const struct thread_notes *notes = &builder->threads[thread];
	void *room;
	int err = lanes_append(&builder->schedule->intervals, thread, &room);

	if (err)
		return err;
	*(struct stored_interval *)room = (struct stored_interval){
		.start = shown->start,
		.end = shown->end,
		.left_stack = interval->left_stack,
		.state = shown->state,
		.source = interval->source,
		.stopped = interval->stopped,
		.wakes = notes->last_wakeup > shown->start,
		.has_activity = notes->last_activity >= shown->start,
		.woken_stack = interval->woken_stack,
		.cpu = short_cpu(shown->cpu),
		.on_cpu = interval->on_cpu ? interval->on_cpu->index + 1 : 0,
		.next_cpu = short_cpu(shown->next_cpu),
		.queue_cpu = short_cpu(shown->state == HWCLOCK_STATE_BLOCKED ?
					       shown->waker_cpu :
					       shown->queue_cpu),
	};
	builder->schedule->states[thread][shown->state] +=
		shown->end - shown->start;
	if (!builder->details || shown->state != HWCLOCK_STATE_RUNNING)
		return 0;
	return add_turn(builder, shown->cpu,
			(struct turn){ shown->start, shown->end,
				       shown->thread });
}

static int add_activity(struct builder *builder, const struct entry *entry,
			const struct activity *activity)
{
	struct schedule *schedule = builder->schedule;
	const struct hwclock_thread *thread = hwclock_machine_thread(
		&schedule->recording->machine, entry->task, entry->time);

	if (!thread || thread->tid <= 0 ||
	    activity->start < builder->threads[thread->index].last_activity)
		return 0;
	builder->threads[thread->index].last_activity = activity->end;
	return hwclock_lanes_add(&schedule->activities, thread->index,
				 activity);
}

/* The innermost handler has had the CPU since the last entry or exit. */
static int add_handler(struct builder *builder, const struct entry *entry,
		       const struct interrupts *interrupts)
{
	const struct handler *handler =
		&interrupts->handlers[interrupts->depth - 1];
	const struct activity activity = {
		.start = interrupts->since,
		.end = entry->time,
		.name = handler->name,
		.reason = handler->soft ? HWCLOCK_REASON_SOFTIRQ :
					  HWCLOCK_REASON_INTERRUPT,
	};

	if (activity.start == activity.end)
		return 0;
	return add_activity(builder, entry, &activity);
}

/* The latest time at which the period that @sample ends can have begun. */
static uint64_t start_of_period(const struct schedule *schedule,
				const struct activity *sample)
{
	uint64_t length = schedule->sample_clock == SAMPLES_OF_CYCLES ?
				  1 :
				  recording_length_of_ns(schedule->recording,
							 sample->period);

	return sample->end - min_u64(length, sample->end);
}

static int add_sample(struct builder *builder, const struct entry *entry)
{
	struct schedule *schedule = builder->schedule;
	const struct activity activity = {
		.start = entry->time,
		.end = entry->time,
		.stack = entry_stack(entry),
		.period = max_u64(entry->sample.period, 1),
	};

	schedule->sample_period =
		max_u64(schedule->sample_period, activity.period);
	if (unlikely(schedule->sampled_since == UINT64_MAX))
		schedule->sampled_since = start_of_period(schedule, &activity);
	return add_activity(builder, entry, &activity);
}

static int add_idle(struct builder *builder, int32_t cpu, uint64_t start,
		    uint64_t end)
{
	const struct losses *losses = &builder->schedule->recording->losses;

	if (!start || !builder->cpus[cpu].shows_idle)
		return 0;
	end = hwclock_losses_first(losses, cpu, start, end);
	return add_turn(builder, cpu, (struct turn){ start, end, NULL });
}

/*
 * Only the tracepoint tells idle time. In all other records, a task of another
 * PID namespace has the idle task's ID.
 */
static int add_switch(struct builder *builder, const struct entry *entry)
{
	struct cpu_notes *cpu = &builder->cpus[entry->cpu];
	bool leaves = entry->type == ENTRY_SWITCH_OUT;
	struct task previous = leaves ? entry->task : entry->sched.other;
	uint64_t idle_since = cpu->idle_since;

	if (!leaves && !entry->task.tid)
		return 0;
	cpu->idle_since = 0;
	if (leaves &&
	    (entry->sched.inferred ? entry->sched_flags & SCHED_TO_IDLE :
				     cpu->next_is_idle))
		cpu->idle_since = entry->time;
	cpu->next_is_idle = false;
	if (previous.tid)
		return 0;
	cpu->shows_idle = true;
	return add_idle(builder, entry->cpu, idle_since, entry->time);
}

static void note_wakeup(struct builder *builder, struct task waker,
			uint64_t time)
{
	const struct hwclock_thread *thread = hwclock_machine_thread(
		&builder->schedule->recording->machine, waker, time);

	if (thread)
		builder->threads[thread->index].last_wakeup = time;
}

static int add_entry(void *context, const struct entry *entry,
		     const struct interrupts *interrupts)
{
	struct builder *builder = context;
	enum wake_source source;

	switch (entry->type) {
	case ENTRY_SWITCH_OUT:
	case ENTRY_SWITCH_IN:
		return is_cpu(entry->cpu) ? add_switch(builder, entry) : 0;
	case ENTRY_SAMPLE:
		if (entry->sched_flags & SCHED_TO_IDLE && is_cpu(entry->cpu))
			builder->cpus[entry->cpu].next_is_idle = true;
		/* A handler's time is measured, so its samples do not count. */
		if (entry->evsel != builder->schedule->sampled_event ||
		    interrupts->depth)
			return 0;
		return add_sample(builder, entry);
	case ENTRY_IRQ_ENTRY:
	case ENTRY_IRQ_EXIT:
		return interrupts->depth ?
			       add_handler(builder, entry, interrupts) :
			       0;
	case ENTRY_WAKEUP:
		source = hwclock_wake_source(interrupts, entry);
		if (source == WAKE_THREAD || source == WAKE_SOFTIRQ)
			note_wakeup(builder, entry->task, entry->time);
		return 0;
	case ENTRY_FORK:
		note_wakeup(builder, entry->parent, entry->time);
		return 0;
	default:
		return 0;
	}
}

static enum sample_clock clock_of(const struct hwclock_evsel *evsel,
				  const struct hwclock_event_type *type)
{
	const struct perf_event_attr *attr = &evsel->attr;

	if (type->is_tracepoint)
		return SAMPLES_ARE_NOT_TIME;
	if (!type->counts_ns)
		return strstr(type->name, "cycles") &&
				       !strstr(type->name, "stall") &&
				       !attr->exclude_kernel &&
				       !attr->exclude_user ?
			       SAMPLES_OF_CYCLES :
			       SAMPLES_ARE_NOT_TIME;
	if (attr->exclude_kernel)
		return SAMPLES_OF_USER_TIME;
	return attr->exclude_user ? SAMPLES_OF_KERNEL_TIME :
				    SAMPLES_OF_ALL_TIME;
}

/*
 * Whether an event was on as soon as switches were recorded. Any other was turned on
 * at a time that the file does not give, which is late after perf record --delay.
 */
static bool is_on_from_start(const struct perf_event_attr *attr)
{
	return !attr->disabled || attr->enable_on_exec || attr->context_switch;
}

static void choose_event(struct schedule *schedule, bool has_samples)
{
	const struct hwclock_recording *recording = schedule->recording;

	for (size_t i = 0;
	     !schedule->sample_clock && i < recording->file->nr_evsels; i++) {
		const struct hwclock_evsel *evsel = recording->file->evsels[i];
		const struct perf_event_attr *attr = &evsel->attr;
		enum sample_clock clock =
			clock_of(evsel, &recording->event_types[i]);

		if (!clock ||
		    recording->event_types[i].has_samples != has_samples)
			continue;
		/* Only of a timer in user code does the lack of samples say anything. */
		if (!has_samples) {
			if (clock != SAMPLES_OF_USER_TIME ||
			    !attr->sample_period)
				continue;
			schedule->sample_period =
				attr->freq ? NSEC_PER_SEC / attr->sample_freq :
					     attr->sample_period;
		}
		schedule->sample_clock = clock;
		schedule->sampled_event = i;
		if (!is_on_from_start(attr))
			schedule->sampled_since = UINT64_MAX;
	}
}

static void choose_samples(struct schedule *schedule)
{
	const struct hwclock_recording *recording = schedule->recording;
	const struct hwclock_thread *thread;
	size_t nr_sampled = 0;

	choose_event(schedule, true);
	choose_event(schedule, false);
	for (size_t i = 0; (thread = hwclock_recording_thread(recording, i));
	     i++) {
		if (thread->tid > 0 && thread_of(thread)->sampled)
			schedule->only_sampled = nr_sampled++ ? NULL : thread;
	}
}

static int sweep(struct schedule *schedule, bool details)
{
	struct builder builder = { schedule, details, NULL, NULL };
	const struct thread_visitor visitor = { add_interval,
						details ? add_entry : NULL,
						&builder };
	int err = hwclock_calloc(&builder.threads,
				 schedule->recording->machine.nr_threads,
				 sizeof(*builder.threads));

	if (!err)
		err = hwclock_calloc(&builder.cpus, TIMELINE_MAX_QUEUES,
				     sizeof(*builder.cpus));
	if (!err)
		err = hwclock_calloc(&schedule->states,
				     schedule->recording->machine.nr_threads,
				     sizeof(*schedule->states));
	if (!err)
		err = hwclock_sweep_threads(schedule->recording, &visitor);
	for (int32_t cpu = 0; !err && cpu < TIMELINE_MAX_QUEUES; cpu++)
		err = add_idle(&builder, cpu, builder.cpus[cpu].idle_since,
			       schedule->recording->last_time);
	free(builder.threads);
	free(builder.cpus);
	return err;
}

int hwclock_schedule_build(struct schedule *schedule,
			   const struct hwclock_recording *recording,
			   const struct hwclock_marks *marks, bool details)
{
	struct lanes *const all[] = { &schedule->intervals,
				      &schedule->activities, &schedule->spans,
				      &schedule->turns };
	int err;

	*schedule = (struct schedule){
		.recording = recording,
		.intervals = { .item_size = sizeof(struct stored_interval),
			       .memory = INTERVALS_MEMORY },
		.activities = { .item_size = sizeof(struct activity),
				.memory = DETAILS_MEMORY },
		.spans = { .item_size = sizeof(struct innermost_span),
			   .memory = DETAILS_MEMORY },
		.turns = { .item_size = sizeof(struct turn),
			   .memory = DETAILS_MEMORY },
		.sampled_event = -1,
	};
	choose_samples(schedule);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++)
		all[i]->in_thread = recording->opts.threads > 1;
	err = sweep(schedule, details);
	if (!err && marks)
		err = hwclock_find_innermost_spans(recording, marks,
						   &schedule->spans);
	for (size_t i = 0; !err && i < ARRAY_SIZE(all); i++)
		err = hwclock_lanes_finish(all[i]);
	return err;
}

void hwclock_schedule_free(struct schedule *schedule)
{
	free(schedule->states);
	hwclock_lanes_free(&schedule->intervals);
	hwclock_lanes_free(&schedule->activities);
	hwclock_lanes_free(&schedule->spans);
	hwclock_lanes_free(&schedule->turns);
}

int hwclock_schedule_error(const struct schedule *schedule)
{
	const int errors[] = { schedule->intervals.error,
			       schedule->activities.error,
			       schedule->spans.error, schedule->turns.error };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		if (errors[i])
			return errors[i];
	}
	return 0;
}

struct stored_interval
hwclock_schedule_interval(struct schedule *schedule,
			  const struct hwclock_thread *thread, uint64_t time)
{
	const struct thread *parent = thread_of(thread)->parent;
	const struct stored_interval *stored;

	if (unlikely(time <= thread->born && parent))
		return (struct stored_interval){
			.end = thread->born,
			.state = HWCLOCK_STATE_BLOCKED,
			.source = WAKE_THREAD,
			.on_cpu = parent->shown.index + 1,
			.unborn = true,
			.cpu = -1,
			.next_cpu = -1,
		};
	stored =
		hwclock_lanes_before(&schedule->intervals, thread->index, time);
	if (likely(stored && stored->end >= time))
		return *stored;
	if (stored)
		return (struct stored_interval){ .start = stored->end,
						 .end = time };
	return (struct stored_interval){ .start = parent ? thread->born : 0,
					 .end = time };
}

static void add_states(struct schedule *schedule,
		       const struct hwclock_thread *thread, uint64_t start,
		       uint64_t end, uint64_t times[HWCLOCK_STATES_MAX])
{
	while (end > start) {
		struct stored_interval interval =
			hwclock_schedule_interval(schedule, thread, end);
		uint64_t from = max_u64(interval.start, start);

		times[interval.unborn ? HWCLOCK_STATE_UNKNOWN :
					interval.state] += end - from;
		end = from;
	}
}

void hwclock_schedule_states(struct schedule *schedule,
			     const struct hwclock_thread *thread,
			     uint64_t start, uint64_t end,
			     uint64_t times[HWCLOCK_STATES_MAX])
{
	const struct hwclock_recording *recording = schedule->recording;
	uint64_t outside[HWCLOCK_STATES_MAX] = {}, known = 0;

	if (end - start < (recording->last_time - recording->first_time) / 2) {
		add_states(schedule, thread, start, end, times);
		return;
	}
	/* For most of a recording, it is quicker to take the rest from the whole. */
	add_states(schedule, thread, 0, start, outside);
	add_states(schedule, thread, end, UINT64_MAX, outside);
	for (int state = HWCLOCK_STATE_RUNNING; state < HWCLOCK_STATES_MAX;
	     state++) {
		uint64_t time =
			schedule->states[thread->index][state] - outside[state];

		times[state] += time;
		known += time;
	}
	times[HWCLOCK_STATE_UNKNOWN] += end - start - known;
}

struct innermost_span hwclock_schedule_span(struct schedule *schedule,
					    const struct hwclock_thread *thread,
					    uint64_t time)
{
	const struct innermost_span *span =
		hwclock_lanes_before(&schedule->spans, thread->index, time);

	if (span && span->end >= time)
		return *span;
	return (struct innermost_span){ .start = span ? span->end : 0,
					.end = time };
}

const struct hwclock_thread *
hwclock_schedule_thread_of(const struct schedule *schedule, int32_t tid,
			   uint64_t time)
{
	if (tid < 0)
		return schedule->only_sampled;
	return hwclock_recording_find_thread(schedule->recording, tid, time);
}
