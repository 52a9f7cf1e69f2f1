// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A thread is in one queue at a time. So each queue is followed until its thread changes
 * or its trace stops, and then the queue whose next step is the earliest has its turn.
 */
#include <stdlib.h>

#include "analysis/calls.h"
#include "analysis/stack-rules.h"

/* A thread still runs in the kernel for a while after its EXIT record. */
#define EXIT_TICKS (1ULL << 30)
#define MIN_SWEEP 64

struct lane {
	struct call_stack *stack; /* NULL unless the flow is known */
	uint64_t time; /* of its last step */
	uint64_t missing_since; /* where its trace broke off, or 0 */
	/* What the new thread's stack has still to be told, once it is that lane's turn again. */
	bool has_pending;
	struct flow_step pending;
};

struct follower {
	const struct hwclock_recording *recording;
	const struct filter *filter;
	const struct windows *windows;
	struct call_sink *sink;
	struct call_counts *counts;
	struct flow_tracks tracks;
	struct lane *lanes;
	struct map stacks;
	size_t next_sweep;
	uint64_t until;
};

/* Give back the memory of threads that have exited. */
static void sweep(struct follower *follower, uint64_t now)
{
	struct call_stack *stack;

	follower->next_sweep = follower->stacks.count +
			       max_u64(follower->stacks.count / 8, MIN_SWEEP);
	map_for_each(&follower->stacks, stack) {
		if (stack->capacity && stack->thread && stack->thread->died &&
		    now > stack->last_time + EXIT_TICKS &&
		    now > hwclock_unwrap_time(follower->recording->time,
					      stack->thread->died) +
				    EXIT_TICKS)
			hwclock_stack_end_era(stack, stack->last_time);
	}
}

static struct call_stack *stack_of(struct follower *follower,
				   const struct flow_track *track, uint64_t now)
{
	const struct hwclock_recording *recording = follower->recording;
	const struct hwclock_thread *thread = track->thread;
	/* The idle task and unknown threads run on several CPUs at once. */
	const void *key[] = { thread,
			      thread && thread->tid > 0 ? NULL : track };
	struct call_stack *stack =
		map_get(&follower->stacks, key, struct call_stack);

	if (!stack) {
		follower->sink->status = HWCLOCK_ESYS;
		return NULL;
	}
	if (!stack->sink) {
		stack->thread = thread;
		stack->sink = follower->sink;
		stack->windows =
			follower->windows ?
				hwclock_windows_of(follower->windows, thread) :
				NULL;
		stack->ignored = !filter_has_thread(follower->filter, thread);
	}
	if (follower->stacks.count > follower->next_sweep)
		sweep(follower, now);
	stack->cpu = track->queue->cpu;
	/*
	 * Where records are lost, it may have run on a CPU whose trace is lost too.
	 * Silences do not count: a trace goes on for long with no other record.
	 */
	if (unlikely(recording->losses.by_cpu.count) && stack->capacity) {
		uint64_t end = hwclock_recording_time_of(recording, now);

		if (hwclock_losses_search(&recording->losses, LOSS_ANY_CPU,
					  hwclock_recording_time_of(
						  recording, stack->last_time),
					  end) < end)
			hwclock_stack_end_era(stack, stack->last_time);
	}
	return stack;
}

/* Whoever had the CPU while its trace was missing may have made and ended any calls. */
static void forget_owners(struct follower *follower,
			  const struct flow_track *track, uint64_t from,
			  uint64_t until)
{
	while (from < until) {
		struct period owned = ALL_TIME;
		const void *key[] = { hwclock_owner_at(follower->recording,
						       track->queue, from,
						       &owned),
				      NULL };
		struct call_stack *stack = map_find(&follower->stacks, key);

		if (stack && stack->last_time <= from)
			hwclock_stack_end_era(stack, stack->last_time);
		from = owned.until;
	}
}

static const void *space_of(const struct follower *follower,
			    const struct call_stack *stack, uint64_t ticks)
{
	const struct hwclock_recording *recording = follower->recording;

	return stack->thread ?
		       hwclock_maps_space(&recording->maps, stack->thread->pid,
					  hwclock_recording_time_of(recording,
								    ticks),
					  &ALL_TIME) :
		       NULL;
}

/* The part of a step that concerns the thread that goes on after it. */
static void arrive(struct follower *follower, const struct flow_track *track,
		   struct lane *lane, const struct flow_step *step)
{
	struct call_stack *stack = lane->stack =
		stack_of(follower, track, step->time);

	if (!stack)
		return;
	if (step->kind != FLOW_JUMP)
		hwclock_stack_arrive(stack, step,
				     space_of(follower, stack, step->time));
	else if (stack->top)
		hwclock_stack_jump(stack, step);
	else
		hwclock_stack_enter(stack, step->function, 0, FRAME_KERNEL,
				    step->time);
}

/* For the steps that the track has noted. True if the lane's turn is over. */
static bool take_rare(struct follower *follower, const struct flow_track *track,
		      struct lane *lane, const struct flow_step *step)
{
	struct call_stack *stack = lane->stack;

	follower->counts->gaps += step->kind == FLOW_GAP &&
				  step->size == FLOW_NO_DATA && stack &&
				  step + 1 < track->end;
	if (stack)
		stack->last_time = step->time;
	switch (step->kind) {
	case FLOW_START:
	case FLOW_SYNC:
		if (lane->missing_since)
			forget_owners(follower, track, lane->missing_since,
				      step->time);
		lane->missing_since = 0;
		if (!stack && track->running)
			arrive(follower, track, lane, step);
		return false;
	case FLOW_GAP:
		if (stack)
			hwclock_stack_gap(stack, step);
		if (step->size == FLOW_NO_DATA && !lane->missing_since)
			lane->missing_since = step->time;
		lane->stack = NULL;
		return true;
	case FLOW_STOP:
		if (stack && step->to)
			stack->expected = step->to;
		lane->stack = NULL;
		return true;
	case FLOW_RESUME:
		if (!stack)
			return false;
		hwclock_stack_leave_interrupt(stack, step);
		if (!step->to)
			return false;
		break;
	case FLOW_JUMP:
		break;
	default:
		return false;
	}
	if (stack && stack->thread == track->thread) {
		arrive(follower, track, lane, step);
		return false;
	}
	/* The other thread may still be busy in a queue that has not had its turn. */
	lane->stack = NULL;
	lane->has_pending = true;
	lane->pending = *step;
	return true;
}

static inline void take_common(struct call_stack *stack,
			       const struct flow_step *step)
{
	if (step->kind == FLOW_CALL)
		hwclock_stack_enter(stack, step->function,
				    step->from + step->size,
				    frame_side(step->to), step->time);
	else if (step->kind == FLOW_RETURN && stack->top &&
		 stack->top->resume == step->to &&
		 !(stack->top->flags & FRAME_BOUNDARY))
		hwclock_stack_leave(stack, 0, step->time);
	else if (step->kind == FLOW_RETURN)
		hwclock_stack_return(stack, step);
	else if (step->kind == FLOW_JUMP || step->kind == FLOW_RETURN_JUMP)
		hwclock_stack_jump(stack, step);
	else if (step->kind == FLOW_TRANSACTION)
		hwclock_stack_begin_transaction(stack);
	else if (step->kind == FLOW_ABORT)
		hwclock_stack_abort(stack, step);
	else if (step->kind == FLOW_INTERRUPT)
		hwclock_stack_enter(stack, step->function, step->from,
				    frame_side(step->to) | FRAME_BOUNDARY |
					    HWCLOCK_CALL_INTERRUPTS,
				    step->time);
}

static inline void spend(struct follower *follower, struct call_stack *stack,
			 uint64_t since, const struct flow_step *step)
{
	struct hwclock_costs costs = { step->kind == FLOW_WAKE ?
					       0 :
					       step->time - since,
				       step->work, step->instructions };
	bool counts = !stack->ignored;

	if (likely(!stack->windows && !stack->sink->stack && counts &&
		   stack->top)) {
		stack_credit(stack, costs);
	} else {
		costs = hwclock_stack_spend(stack, since, costs);
		counts &= !stack->windows || costs.instructions;
	}
	follower->counts->instructions += costs.instructions;
	follower->counts->calls +=
		counts && (step->kind == FLOW_CALL || step->kind == FLOW_PUSH);
}

/* Gives the first step from @step on that needs more than hwclock_stack_run() does. */
static inline const struct flow_step *run_plain(struct follower *follower,
						struct lane *lane,
						const struct flow_step *step,
						const struct flow_step *end)
{
	struct call_stack *stack = lane->stack;
	const struct flow_step *next;
	uint64_t before;

	if (!stack || !stack->top || stack->windows || stack->ignored ||
	    follower->sink->stack || follower->sink->call)
		return step;
	before = stack->instructions;
	next = hwclock_stack_run(stack, step, end, lane->time,
				 &follower->counts->calls);
	follower->counts->instructions += stack->instructions - before;
	if (next > step)
		lane->time = next[-1].time;
	return next;
}

static int take_turn(struct follower *follower, struct flow_track *track)
{
	struct lane *lane = &follower->lanes[track - follower->tracks.list];
	bool over = false;
	int err = 0;

	if (lane->has_pending)
		arrive(follower, track, lane, &lane->pending);
	lane->has_pending = false;
	while (!err && !over && track->next && lane->time <= follower->until) {
		const struct flow_step *step = track->next;

		for (; !over && step < track->end; step++) {
			struct call_stack *stack = lane->stack;

			step = run_plain(follower, lane, step, track->end - 1);
			if (likely(stack))
				spend(follower, stack, lane->time, step);
			lane->time = step->time;
			if (flow_track_note(track, step))
				over = take_rare(follower, track, lane, step);
			else if (likely(stack))
				take_common(stack, step);
		}
		track->next = step;
		err = follower->sink->status ?:
			      step == track->end ?
			      hwclock_flow_track_refill(track) :
			      0;
	}
	if (lane->stack)
		lane->stack->last_time = lane->time;
	if (!err)
		hwclock_flow_tracks_reorder(&follower->tracks,
					    lane->time > follower->until);
	return err;
}

int hwclock_follow_calls(const struct hwclock_recording *recording,
			 const struct filter *filter,
			 const struct windows *windows, uint64_t until,
			 struct call_sink *sink, struct call_counts *counts)
{
	struct follower follower = { recording, filter, windows,
				     sink,	counts, .until = until };
	struct flow_tracks *tracks = &follower.tracks;
	struct call_stack *stack;
	int err = hwclock_flow_tracks_open(tracks, recording, filter) ?:
			  hwclock_calloc(&follower.lanes, tracks->count,
					 sizeof(*follower.lanes));

	while (!err && tracks->heap_size)
		err = take_turn(&follower, tracks->heap[0]);
	sink->status = err;
	map_for_each(&follower.stacks, stack)
		hwclock_stack_end_era(stack, stack->last_time);
	for (size_t i = 0; i < tracks->count; i++)
		counts->errors += tracks->list[i].errors;
	counts->waits = tracks->waits;
	hwclock_map_free(&follower.stacks);
	hwclock_flow_tracks_close(tracks);
	free(follower.lanes);
	return sink->status;
}

uint64_t hwclock_work_to_cycles(const struct hwclock_recording *recording,
				uint64_t work)
{
	const struct pt_config *config = &recording->setup.config;

	if (config->cyc)
		return work;
	return config->nonturbo ? work / config->nonturbo : 0;
}

struct visitor {
	const struct hwclock_recording *recording;
	int (*visit)(void *context, const struct hwclock_call *call);
	void *context;
};

static int show_call(void *context, const struct ended_call *ended)
{
	const struct visitor *visitor = context;
	const struct call_frame *frame = ended->frame;
	struct hwclock_call call = {
		.function = frame->function ? &frame->function->shown : NULL,
		.thread = ended->stack->thread,
		.cpu = ended->stack->cpu,
		.flags = frame->flags &
			 (HWCLOCK_CALL_NO_START | HWCLOCK_CALL_NO_END |
			  HWCLOCK_CALL_INTERRUPTS),
		.depth = ended->stack->depth,
		.start = frame->start,
		.end = ended->end,
		.self = frame->self,
		.total = ended->total,
	};

	call.self.cycles =
		hwclock_work_to_cycles(visitor->recording, call.self.cycles);
	call.total.cycles =
		hwclock_work_to_cycles(visitor->recording, call.total.cycles);
	return visitor->visit(visitor->context, &call);
}

int hwclock_calls_each(const struct hwclock_recording *recording,
		       const struct hwclock_selection *selection,
		       int (*visit)(void *context,
				    const struct hwclock_call *call),
		       void *context)
{
	struct visitor visitor = { recording, visit, context };
	struct call_sink sink = { .call = show_call, .context = &visitor };
	struct call_counts counts = {};
	struct windows windows = {};
	struct filter filter;
	bool all;
	int err = hwclock_filter_init(&filter, recording, selection) ?:
			  hwclock_windows_select(&windows, recording, &filter,
						 &all);

	err = err   ?:
		      hwclock_follow_calls(recording, &filter,
					   all ? NULL : &windows, filter.end,
					   &sink, &counts);
	hwclock_windows_free(&windows);
	return err;
}
