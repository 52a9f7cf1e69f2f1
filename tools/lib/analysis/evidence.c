// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/calls.h"
#include "analysis/evidence.h"
#include "analysis/sample-stacks.h"
#include "analysis/thread-intervals.h"
#include "perfdata/sample-reader.h"

#define CPU_HISTORY 1024
#define THREAD_HISTORY 8
#define MAX_CHAIN 4
/* A CPU stays idle this long beside a runnable thread only if it may not run it. */
#define THROTTLE_NS 200000

struct thread_state {
	const struct window_list *windows;
	size_t first_window, first_instant;
	hwclock_record_t last_sample;
	uint64_t last_sample_time;
	/* A wait may be blocked and then runnable, and have several spans. */
	hwclock_record_t left;
	const struct known_stack *left_stack;
	size_t nr_blocks;
	struct hwclock_interval *blocks; /* a ring of the last few */
};

struct cpu_state {
	/* A ring of who had it. The thread is NULL for the idle task. */
	struct turn {
		uint64_t start, end;
		const struct hwclock_thread *thread;
	} turns[CPU_HISTORY];
	size_t nr_turns;
	uint64_t idle_since; /* or 0 */
	struct entry irqs[MAX_NESTED_IRQS];
	size_t nr_irqs;
	uint64_t irq_since;
};

struct gatherer {
	struct evidence *evidence;
	const struct hwclock_recording *recording;
	struct thread_state *threads;
	struct cpu_state **cpus;
	size_t nr_cpus;
	struct sample_reader samples;
	struct sample_stacks stacks;
	int error;
};

static struct thread_state *state_of(struct gatherer *gatherer,
				     const struct hwclock_thread *thread)
{
	struct thread_state *state = &gatherer->threads[thread->index];

	if (!state->windows)
		state->windows = hwclock_windows_of(
			&gatherer->evidence->windows, thread);
	return state;
}

static struct cpu_state *cpu_of(struct gatherer *gatherer, int32_t number)
{
	if (number < 0 || number >= TIMELINE_MAX_QUEUES ||
	    ((size_t)number >= gatherer->nr_cpus &&
	     hwclock_grow_zeroed(&gatherer->cpus, &gatherer->nr_cpus,
				 number + 1, sizeof(void *))))
		return NULL;
	if (!gatherer->cpus[number])
		gatherer->cpus[number] = calloc(1, sizeof(struct cpu_state));
	return gatherer->cpus[number];
}

/* NULL if it has none. */
static const struct known_stack *
stack_of(struct gatherer *gatherer, hwclock_record_t record, bool needs_chain)
{
	const struct hwclock_sample *sample = hwclock_sample_read(
		&gatherer->samples, gatherer->recording->file, record);
	const struct known_stack *stack = NULL;

	if (sample && !gatherer->error)
		gatherer->error =
			hwclock_sample_stack(&gatherer->stacks, sample, &stack);
	/* A tracepoint's own address says nothing. */
	return stack && stack->to_user.depth > needs_chain ? stack : NULL;
}

static void set_culprit(struct hwclock_cause *cause,
			const struct hwclock_thread *thread, uint64_t time,
			const struct known_stack *stack)
{
	cause->by_thread = thread;
	cause->by_name = hwclock_thread_name(thread, time);
	cause->by_stack = stack ? &stack->to_program : NULL;
}

static void find_waker(struct gatherer *gatherer,
		       const struct hwclock_interval *block,
		       struct hwclock_cause *cause)
{
	const struct known_stack *stack =
		stack_of(gatherer, block->woken, true);
	const struct hwclock_thread *waker = block->waker;
	const struct hwclock_sample *sample;

	if (block->woken_by_interrupt && stack && stack->by_own_softirq &&
	    (sample = hwclock_sample_read(&gatherer->samples,
					  gatherer->recording->file,
					  block->woken)))
		waker = hwclock_recording_find_thread(gatherer->recording,
						      sample->tid, block->end);
	if (waker && waker->tid) {
		set_culprit(cause, waker, block->end, stack);
	} else if (block->woken_by_interrupt) {
		cause->by_name = stack && stack->by_timer ? "timer" :
							    "interrupt";
		cause->by_stack =
			stack && stack->handler.depth ? &stack->handler : NULL;
	}
}

static struct hwclock_cause cause_of_wait(struct gatherer *gatherer,
					  const struct hwclock_interval *wait)
{
	struct thread_state *state = state_of(gatherer, wait->thread);
	const struct known_stack *stack =
		state->left == wait->left ?
			state->left_stack :
			stack_of(gatherer, wait->left, true);
	struct hwclock_cause cause = { .state = HWCLOCK_CAUSE_RUNNABLE };

	state->left = wait->left;
	state->left_stack = stack;
	if (stack)
		cause_set_stack(&cause, &stack->to_program);
	if (wait->state != HWCLOCK_STATE_BLOCKED) {
		cause.reason = wait->state == HWCLOCK_STATE_WOKEN ?
				       HWCLOCK_REASON_WOKEN :
				       HWCLOCK_REASON_PREEMPTED;
		return cause;
	}
	cause.state = HWCLOCK_CAUSE_BLOCKED;
	cause.reason = stack ? stack->blocked : HWCLOCK_REASON_UNKNOWN;
	find_waker(gatherer, wait, &cause);
	return cause;
}

/* The block that took most of @start to @end in @thread, if that was a quarter or more. */
static const struct hwclock_interval *
main_block(struct gatherer *gatherer, const struct hwclock_thread *thread,
	   uint64_t start, uint64_t end)
{
	const struct thread_state *state = state_of(gatherer, thread);
	const struct hwclock_interval *best = NULL;
	uint64_t most = (end - start) / 4;

	for (size_t i = 0; i < min_u64(state->nr_blocks, THREAD_HISTORY); i++) {
		uint64_t shared = overlap_u64(start, end,
					      state->blocks[i].start,
					      state->blocks[i].end);

		if (shared > most) {
			most = shared;
			best = &state->blocks[i];
		}
	}
	return best;
}

/* Say what the waker was waiting for, and what its waker was, and so on. */
static void follow_chain(struct gatherer *gatherer, struct hwclock_cause *cause,
			 const struct hwclock_thread *waiter, uint64_t start,
			 uint64_t end)
{
	const struct hwclock_recording *recording = gatherer->recording;
	struct map *chains = &gatherer->evidence->chains;

	for (int depth = 0; depth < MAX_CHAIN && cause->by_thread &&
			    cause->by_thread != waiter;
	     depth++) {
		const struct hwclock_interval *block =
			main_block(gatherer, cause->by_thread, start, end);
		size_t key = chains->count;
		struct hwclock_cause *next =
			block ? map_get(chains, key, struct hwclock_cause) :
				NULL;

		if (!next)
			return;
		start = max_u64(start, block->start);
		end = min_u64(end, block->end);
		*next = cause_of_wait(gatherer, block);
		next->ns = recording_ns_of(recording, end) -
			   recording_ns_of(recording, start);
		cause->by_cause = next;
		cause = next;
	}
}

static int add_block(struct gatherer *gatherer, struct subject *subject,
		     const struct hwclock_interval *block, uint64_t start,
		     uint64_t end)
{
	struct hwclock_cause cause = cause_of_wait(gatherer, block), *leads;
	int err;

	cause.ns = end - start;
	err = hwclock_causes_add(&subject->waits, &cause, BY_STACKS, &leads);
	if (leads)
		follow_chain(gatherer, leads, block->thread, start, end);
	return err;
}

#define for_each_turn(turn, cpu, since)                                       \
	for (size_t back = 1;                                                 \
	     (cpu) && back <= min_u64((cpu)->nr_turns, CPU_HISTORY) &&        \
	     ((turn) = &(cpu)->turns[((cpu)->nr_turns - back) % CPU_HISTORY]) \
			     ->end > (since);                                 \
	     back++)

static bool is_throttled(const struct gatherer *gatherer,
			 const struct cpu_state *cpu,
			 const struct hwclock_interval *wait)
{
	const struct hwclock_recording *recording = gatherer->recording;
	const struct turn *turn;
	uint64_t idle = 0;

	if (wait->state != HWCLOCK_STATE_PREEMPTED)
		return false;
	for_each_turn(turn, cpu, wait->start)
		idle += turn->thread ? 0 :
				       overlap_u64(turn->start, turn->end,
						   wait->start, wait->end);
	if (cpu && cpu->idle_since)
		idle += overlap_u64(cpu->idle_since, wait->end, wait->start,
				    wait->end);
	return idle > (wait->end - wait->start) / 4 &&
	       recording_ns_of(recording, wait->start + idle) -
			       recording_ns_of(recording, wait->start) >
		       THROTTLE_NS;
}

/* Share a wait for a CPU out among those that had it. */
static int add_runnable(struct gatherer *gatherer, struct subject *subject,
			const struct hwclock_interval *wait, uint64_t start,
			uint64_t end)
{
	const struct cpu_state *cpu =
		cpu_of(gatherer, wait->state == HWCLOCK_STATE_PREEMPTED ?
					 wait->cpu :
					 wait->next_cpu);
	struct hwclock_cause cause = cause_of_wait(gatherer, wait);
	const struct turn *turn;
	int err = 0;

	cause.ns = end - start;
	if (is_throttled(gatherer, cpu, wait)) {
		cause.reason = HWCLOCK_REASON_THROTTLED;
		cpu = NULL;
	}
	for_each_turn(turn, cpu, start) {
		const struct thread_state *other =
			turn->thread ? state_of(gatherer, turn->thread) : NULL;
		struct hwclock_cause part = cause;

		part.ns =
			min_u64(overlap_u64(turn->start, turn->end, start, end),
				cause.ns);
		part.by_name = "idle";
		if (other && part.ns)
			set_culprit(&part, turn->thread, turn->end,
				    other->last_sample_time >= turn->start ?
					    stack_of(gatherer,
						     other->last_sample,
						     false) :
					    NULL);
		cause.ns -= part.ns;
		err = err   ?:
			      hwclock_causes_add(&subject->waits, &part,
						 BY_STACKS, NULL);
	}
	return err   ?:
		       hwclock_causes_add(&subject->waits, &cause, BY_STACKS,
					  NULL);
}

static void add_turn(struct cpu_state *cpu, struct turn turn)
{
	if (cpu)
		cpu->turns[cpu->nr_turns++ % CPU_HISTORY] = turn;
}

static int remember(struct gatherer *gatherer, struct thread_state *state,
		    const struct hwclock_interval *interval)
{
	if (interval->state == HWCLOCK_STATE_RUNNING)
		add_turn(cpu_of(gatherer, interval->cpu),
			 (struct turn){ interval->start, interval->end,
					interval->thread });
	if (interval->state != HWCLOCK_STATE_BLOCKED)
		return 0;
	if (!state->blocks &&
	    hwclock_calloc(&state->blocks, THREAD_HISTORY, sizeof(*interval)))
		return HWCLOCK_ESYS;
	state->blocks[state->nr_blocks++ % THREAD_HISTORY] = *interval;
	return 0;
}

static int add_interval(void *context, const struct thread_interval *whole)
{
	const struct hwclock_interval *interval = &whole->shown;
	struct gatherer *gatherer = context;
	struct thread_state *state = state_of(gatherer, interval->thread);
	const struct window *window;
	int err = 0;

	if (interval->state == HWCLOCK_STATE_UNKNOWN)
		return 0;
	windows_for_each(window, state->windows, &state->first_window,
			 interval->start, interval->end) {
		uint64_t start = max_u64(window->start, interval->start),
			 end = min_u64(window->end, interval->end);
		struct subject *subject = window->tag;

		if (err || end <= start)
			continue;
		if (interval->state == HWCLOCK_STATE_RUNNING) {
			subject->states[HWCLOCK_CAUSE_RUNNING] += end - start;
			subject->sampled_running +=
				thread_of(interval->thread)->sampled ?
					end - start :
					0;
		} else if (interval->state == HWCLOCK_STATE_BLOCKED) {
			subject->states[HWCLOCK_CAUSE_BLOCKED] += end - start;
			err = add_block(gatherer, subject, interval, start,
					end);
		} else {
			subject->states[HWCLOCK_CAUSE_RUNNABLE] += end - start;
			err = add_runnable(gatherer, subject, interval, start,
					   end);
		}
	}
	return err ?: gatherer->error ?: remember(gatherer, state, interval);
}

static int add_running(struct causes *causes, const struct known_stack *stack,
		       uint64_t amount, bool estimated)
{
	struct hwclock_cause cause = { .state = HWCLOCK_CAUSE_RUNNING,
				       .ns = amount,
				       .estimated = estimated };

	if (stack) {
		cause.reason = stack->running;
		cause_set_stack(&cause,
				cause.reason == HWCLOCK_REASON_COMPUTING ?
					&stack->to_user :
					&stack->to_program);
	}
	return hwclock_causes_add(causes, &cause, BY_STACKS, NULL);
}

static int add_sample(struct gatherer *gatherer,
		      const struct hwclock_thread *thread,
		      const struct entry *entry)
{
	struct thread_state *state = state_of(gatherer, thread);
	const struct window *window;
	int err = 0;

	state->last_sample = record_at(entry->pos);
	state->last_sample_time = entry->time;
	if (gatherer->recording->event_types[entry->evsel].counts_ns)
		gatherer->evidence->sample_period = entry->sample.period;
	windows_for_each(window, state->windows, &state->first_instant,
			 entry->time, entry->time) {
		struct subject *subject = window->tag;

		if (err || entry->time > window->end)
			continue;
		subject->nr_samples++;
		err = add_running(&subject->samples,
				  stack_of(gatherer, state->last_sample, false),
				  entry->sample.period ?: 1, true);
	}
	return err ?: gatherer->error;
}

/* The innermost interrupt has had the CPU since the last entry or exit. */
static int add_irq(struct gatherer *gatherer, struct cpu_state *cpu,
		   const struct hwclock_thread *thread,
		   const struct entry *entry)
{
	struct thread_state *state =
		thread && cpu->nr_irqs ? state_of(gatherer, thread) : NULL;
	const struct window *window;
	int err = 0;

	if (state) {
		const struct entry *irq = &cpu->irqs[cpu->nr_irqs - 1];

		windows_for_each(window, state->windows, &state->first_instant,
				 cpu->irq_since, entry->time) {
			const struct hwclock_cause cause = {
				.state = HWCLOCK_CAUSE_RUNNING,
				.reason = irq->irq.soft ?
						  HWCLOCK_REASON_SOFTIRQ :
						  HWCLOCK_REASON_INTERRUPT,
				.ns = overlap_u64(window->start, window->end,
						  cpu->irq_since, entry->time),
				.by_name = irq->irq.name,
			};

			err = err   ?:
				      hwclock_causes_add(
					      &((struct subject *)window->tag)
						       ->interrupts,
					      &cause, BY_STACKS, NULL);
		}
	}
	cpu->irq_since = entry->time;
	if (entry->type == ENTRY_IRQ_EXIT)
		cpu->nr_irqs -= cpu->nr_irqs > 0;
	else if (cpu->nr_irqs < MAX_NESTED_IRQS)
		cpu->irqs[cpu->nr_irqs++] = *entry;
	return err;
}

static void note_switch(struct cpu_state *cpu, const struct entry *entry)
{
	if (cpu->idle_since &&
	    (entry->type == ENTRY_SWITCH_OUT || entry->task.tid)) {
		add_turn(cpu,
			 (struct turn){ cpu->idle_since, entry->time, NULL });
		cpu->idle_since = 0;
	}
	if (entry->type == ENTRY_SWITCH_OUT && entry->sched.has_other &&
	    !entry->sched.other.tid)
		cpu->idle_since = entry->time;
	cpu->nr_irqs = 0;
}

static int add_entry(void *context, const struct entry *entry,
		     const struct interrupts *interrupts __maybe_unused)
{
	struct gatherer *gatherer = context;
	const struct hwclock_recording *recording = gatherer->recording;
	bool is_irq = entry->type == ENTRY_IRQ_ENTRY ||
		      entry->type == ENTRY_IRQ_EXIT;
	const struct hwclock_thread *thread;
	struct cpu_state *cpu;

	if (!is_irq && !entry_is_switch(entry) &&
	    (entry->type != ENTRY_SAMPLE ||
	     entry->evsel != recording->info.main_event ||
	     entry->flags & HWCLOCK_IS_TRACEPOINT || entry->sample_of_switch))
		return 0;
	cpu = cpu_of(gatherer, entry->cpu);
	if (entry_is_switch(entry)) {
		if (cpu)
			note_switch(cpu, entry);
		return 0;
	}
	thread = hwclock_machine_thread(&recording->machine, entry->task,
					entry->time);
	if (is_irq)
		return cpu ? add_irq(gatherer, cpu, thread, entry) : 0;
	/* That time has been counted already. */
	return !thread || (cpu && cpu->nr_irqs) ?
		       0 :
		       add_sample(gatherer, thread, entry);
}

static int add_traced(void *context, void *tag,
		      const struct hwclock_function *const *functions,
		      size_t depth, const struct hwclock_costs *self)
{
	struct evidence *evidence = context;
	const struct known_stack *stack =
		hwclock_know_stack(&evidence->stacks, functions, depth);

	return stack ? add_running(&((struct subject *)tag)->traced, stack,
				   self->ticks, false) :
		       HWCLOCK_ESYS;
}

static int read_trace(struct evidence *evidence)
{
	const struct hwclock_recording *recording = evidence->recording;
	struct call_sink sink = { .stack = add_traced, .context = evidence };
	struct filter filter = *evidence->filter;
	struct window_list *list;
	uint64_t last = 0;

	if (!recording->nr_queues || !recording->info.has_ns ||
	    recording->setup.found.no_branches)
		return 0;
	map_for_each(&evidence->windows.threads, list) {
		for (struct window *window = list->items;
		     window < list->items + list->count; window++) {
			window->start = hwclock_unwrap_time(recording->time,
							    window->start);
			window->end = hwclock_unwrap_time(recording->time,
							  window->end);
			last = max_u64(last, window->end);
		}
	}
	filter.selection.nr_cpus = 0;
	return hwclock_follow_calls(recording, &filter, &evidence->windows,
				    last, &sink, &(struct call_counts){});
}

int hwclock_gather_evidence(struct evidence *evidence)
{
	const struct hwclock_recording *recording = evidence->recording;
	const struct hwclock_event_type *sampled = hwclock_recording_event_type(
		recording, recording->info.main_event);
	struct gatherer gatherer = {
		.evidence = evidence,
		.recording = recording,
		.stacks = { .symbols = evidence->filter->selection.symbols,
			    .known = &evidence->stacks }
	};
	size_t count = recording->machine.nr_threads;
	int err = hwclock_calloc(&gatherer.threads, count,
				 sizeof(*gatherer.threads));

	if (err)
		return err;
	if (sampled && sampled->frequency)
		evidence->sample_period = NSEC_PER_SEC / sampled->frequency;
	hwclock_windows_finish(&evidence->windows, false);
	err = hwclock_sweep_threads(
		recording,
		&(struct thread_visitor){ add_interval, add_entry, &gatherer });
	if (hwclock_timebase_is_raw(recording->time))
		evidence->sample_period = hwclock_recording_ticks_in(
			recording, evidence->sample_period);
	for (size_t i = 0; i < count; i++)
		free(gatherer.threads[i].blocks);
	hwclock_sample_reader_free(&gatherer.samples);
	for (size_t i = 0; i < gatherer.nr_cpus; i++)
		free(gatherer.cpus[i]);
	free(gatherer.cpus);
	free(gatherer.threads);
	hwclock_sample_stacks_free(&gatherer.stacks);
	return err ?: read_trace(evidence);
}

void hwclock_evidence_free(struct evidence *evidence)
{
	hwclock_windows_free(&evidence->windows);
	hwclock_map_free(&evidence->stacks);
	hwclock_map_free(&evidence->chains);
}

void hwclock_subject_free(struct subject *subject)
{
	hwclock_map_free(&subject->waits.tallies);
	hwclock_map_free(&subject->interrupts.tallies);
	hwclock_map_free(&subject->samples.tallies);
	hwclock_map_free(&subject->traced.tallies);
}
