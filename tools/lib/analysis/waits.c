// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "analysis/waits.h"

/* The last stretch of a thread that was found to hold only timed waits at one stack. */
struct polling {
	uint64_t start, end;
	const struct hwclock_thread *awaited; /* that ended the wait after them */
};

struct waker {
	enum wake_source source; /* never WAKE_SOFTIRQ */
	const struct hwclock_thread
		*thread; /* NULL unless a known thread did it */
	const struct known_stack *stack;
};

struct kernel_loader {
	struct side_job job;
	struct sample_stacks *stacks;
};

static int load_kernel(struct side_job *job)
{
	hwclock_sample_stacks_prepare(
		container_of(job, struct kernel_loader, job)->stacks);
	return 0;
}

/* For a large file, another thread reads the kernel's symbols meanwhile. */
static int build_schedule(struct waits *waits,
			  const struct hwclock_recording *recording,
			  const struct hwclock_marks *marks)
{
	struct kernel_loader loader = {
		.job = { .run = load_kernel, .in_thread = true },
		.stacks = waits->stacks,
	};
	int err = 0;

	if (recording->opts.threads > 1 && recording->entries.spilled)
		err = hwclock_side_job_start(&loader.job);
	if (!err)
		err = hwclock_schedule_build(waits->schedule, recording, marks,
					     true);
	hwclock_side_job_close(&loader.job);
	return err;
}

int hwclock_waits_open(struct waits *waits,
		       const struct hwclock_recording *recording,
		       struct hwclock_symbols *symbols,
		       const struct hwclock_marks *marks)
{
	int err;

	if (hwclock_calloc(&waits->schedule, 1, sizeof(*waits->schedule)) ||
	    hwclock_calloc(&waits->stacks, 1, sizeof(*waits->stacks)) ||
	    hwclock_calloc(&waits->polling, recording->machine.nr_threads,
			   sizeof(*waits->polling)))
		return HWCLOCK_ESYS;
	waits->stacks->file = recording->file;
	waits->stacks->symbols = symbols;
	err = build_schedule(waits, recording, marks);
	if (err)
		return err;
	err = hwclock_throttling_find(&waits->throttling, waits->schedule);
	if (err)
		return err;
	return hwclock_steal_find(&waits->steal, waits->schedule);
}

int hwclock_waits_error(const struct waits *waits)
{
	if (!waits->stacks)
		return 0;
	if (waits->stacks->error)
		return waits->stacks->error;
	return hwclock_schedule_error(waits->schedule);
}

void hwclock_waits_close(struct waits *waits)
{
	hwclock_throttling_free(&waits->throttling);
	hwclock_steal_free(&waits->steal);
	if (waits->stacks)
		hwclock_sample_stacks_free(waits->stacks);
	if (waits->schedule)
		hwclock_schedule_free(waits->schedule);
	free(waits->stacks);
	free(waits->schedule);
	free(waits->polling);
}

static const struct known_stack *stack_of(struct waits *waits,
					  const struct stored_interval *wait)
{
	return hwclock_sample_stack(waits->stacks, wait->left_stack,
				    wait->start);
}

/* Where the records leave the source open, the wake-up's kernel frames may tell it. */
static struct waker waker_of(struct waits *waits,
			     const struct stored_interval *block,
			     bool needs_stack)
{
	struct waker waker = { .source = block->source };

	if (needs_stack || waker.source != WAKE_THREAD)
		waker.stack = hwclock_sample_stack(
			waits->stacks, block->woken_stack, block->end);
	if (waker.source == WAKE_SOFTIRQ)
		waker.source = waker.stack && waker.stack->by_own_softirq ?
				       WAKE_THREAD :
				       WAKE_INTERRUPT;
	if (waker.source == WAKE_INTERRUPT && waker.stack &&
	    waker.stack->by_timer)
		waker.source = WAKE_TIMER;
	if (waker.source == WAKE_THREAD && block->on_cpu)
		waker.thread = hwclock_recording_thread(
			waits->schedule->recording, block->on_cpu - 1);
	return waker;
}

static void set_waker(struct hwclock_cause *cause, struct waker waker,
		      uint64_t time)
{
	if (waker.thread) {
		cause->by_thread = waker.thread;
		cause->by_name = hwclock_thread_name(waker.thread, time);
		if (waker.stack)
			cause->by_stack = &waker.stack->to_program.stack;
	} else if (waker.source == WAKE_TIMER ||
		   waker.source == WAKE_INTERRUPT) {
		cause->by_name = waker.source == WAKE_TIMER ? "timer" :
							      "interrupt";
		if (waker.stack && waker.stack->handler.stack.depth)
			cause->by_stack = &waker.stack->handler.stack;
	}
}

void hwclock_describe_wait(struct waits *waits,
			   const struct hwclock_thread *thread,
			   const struct stored_interval *wait,
			   struct hwclock_cause *cause)
{
	const struct known_stack *stack = stack_of(waits, wait);

	cause->state = HWCLOCK_CAUSE_RUNNABLE;
	cause_set_thread(cause, thread, wait->end);
	if (stack)
		cause_set_stack(cause, &stack->to_program);
	if (wait->state == HWCLOCK_STATE_PREEMPTED) {
		cause->reason = HWCLOCK_REASON_PREEMPTED;
	} else if (wait->state == HWCLOCK_STATE_WOKEN) {
		cause->reason = HWCLOCK_REASON_WOKEN;
	} else {
		cause->state = HWCLOCK_CAUSE_BLOCKED;
		if (wait->stopped)
			cause->reason = HWCLOCK_REASON_STOPPED;
		else if (stack)
			cause->reason = stack->blocked;
		set_waker(cause, waker_of(waits, wait, true), wait->end);
	}
}

/*
 * @waker, unless the schedule contradicts that it made a wake-up at @time. So any
 * wait of its own ended before @time, which is why a path has no circles.
 */
static const struct hwclock_thread *
confirmed(struct waits *waits, const struct hwclock_thread *waker,
	  uint64_t time)
{
	struct stored_interval interval;

	if (waker->tid <= 0)
		return NULL;
	interval = hwclock_schedule_interval(waits->schedule, waker, time);
	if (interval.state == HWCLOCK_STATE_UNKNOWN ||
	    (interval.state == HWCLOCK_STATE_RUNNING && interval.wakes))
		return waker;
	return NULL;
}

/*
 * Go forward from the timed wait @first over those that repeat it. Polling ends at
 * another stack, in another span, or when the thread does something for another.
 */
static struct polling find_polling(struct waits *waits,
				   const struct hwclock_thread *thread,
				   const struct stored_interval *first)
{
	const struct polling *known = &waits->polling[thread->index];
	const struct known_stack *stack = stack_of(waits, first);
	struct polling polling = { first->start, first->end, NULL };
	struct schedule *schedule = waits->schedule;

	while (stack && polling.end < UINT64_MAX) {
		struct stored_interval next = hwclock_schedule_interval(
			schedule, thread, polling.end + 1);
		struct waker waker;

		if (next.state == HWCLOCK_STATE_UNKNOWN || next.wakes)
			break;
		if (next.state != HWCLOCK_STATE_BLOCKED) {
			polling.end = next.end;
			continue;
		}
		if (stack_of(waits, &next) != stack ||
		    hwclock_schedule_span(schedule, thread, next.start + 1)
				    .start > first->start)
			break;
		if (next.start == known->start)
			return (struct polling){ first->start, known->end,
						 known->awaited };
		waker = waker_of(waits, &next, false);
		if (waker.thread)
			polling.awaited =
				confirmed(waits, waker.thread, next.end);
		if (waker.source != WAKE_TIMER)
			break;
		polling.end = next.end;
	}
	return polling;
}

const struct hwclock_thread *
hwclock_awaited_thread(struct waits *waits, const struct hwclock_thread *thread,
		       const struct stored_interval *interval)
{
	struct polling *polling = &waits->polling[thread->index];
	struct stored_interval block = *interval;
	struct waker waker;

	/* The wait for a CPU between two polls is part of the whole wait. */
	while (block.state == HWCLOCK_STATE_WOKEN && block.start)
		block = hwclock_schedule_interval(waits->schedule, thread,
						  block.start);
	if (block.state != HWCLOCK_STATE_BLOCKED)
		return NULL;
	waker = waker_of(waits, &block, false);
	if (waker.thread && interval->state == HWCLOCK_STATE_BLOCKED)
		return confirmed(waits, waker.thread, block.end);
	if (waker.source != WAKE_TIMER)
		return NULL;
	if (block.start < polling->start || block.start >= polling->end)
		*polling = find_polling(waits, thread, &block);
	return polling->awaited;
}
