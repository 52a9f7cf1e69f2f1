// SPDX-License-Identifier: GPL-2.0
#include <errno.h>

#include "../host/call-probes.h"
#include "../host/thread-state.h"
#include "calls.h"

/* Go moves a stack when it grows, but keeps it aligned to this. */
#define GO_STACK_ALIGNMENT 2048

struct call_key {
	const struct span_stream *stream;
	uint64_t pid;
	uint64_t sp; /* for Go, its low bits */
	uint64_t goroutine, return_address; /* only for Go */
};

/* The state of the thread at a probe. */
struct frame {
	struct call_key key;
	uint64_t sp, top_of_stack;
};

enum call_state {
	CALL_GOES_ON,
	CALL_UNCERTAIN,
	CALL_IS_OVER,
	CALL_THREAD_GONE,
};

struct call {
	struct begun_span span;
	uint64_t sp, return_address;
	uint64_t goroutine; /* or 0 */
	bool has_panicked; /* and may or may not have recovered inside the call */
	bool has_jumped; /* to another function, which will return for it */
	bool has_looped; /* so the next hit of the entry is no new call */
	enum call_state state;
	uint64_t checked; /* the end of the pass that found @state, or 0 */
	uint64_t seen_going_on; /* the same for CALL_GOES_ON */
};

/* A sample has a word of raw data, the ABI, the registers, and the stack between two sizes. */
static struct frame frame_of(const struct calls *calls, const struct hit *hit)
{
	size_t nr_regs =
		__builtin_popcountll(hit->event->attr.sample_regs_user);
	const uint64_t *regs = (const uint64_t *)hit->data + 2;
	const uint64_t *stack = regs + nr_regs + 1;
	struct frame frame = {
		.key = { .stream = stream_of(calls->pairing, hit->event->span),
			 .pid = hit->pid,
			 .sp = regs[0] },
		.sp = regs[0],
		.top_of_stack = stack[1] ? stack[0] : 0,
	};

	if (nr_regs > 1) {
		frame.key.sp %= GO_STACK_ALIGNMENT;
		frame.key.goroutine = regs[1];
		frame.key.return_address = frame.top_of_stack;
	}
	return frame;
}

static void lose(struct calls *calls, struct call *call)
{
	span_lose(calls->pairing, &call->span);
	hwclock_map_remove(&calls->open, call);
}

static void end(struct calls *calls, struct call *call, const struct hit *hit)
{
	span_end(calls->pairing, &call->span, hit);
	hwclock_map_remove(&calls->open, call);
}

/* The call whose return address is on top of the stack, or NULL. */
static struct call *find_call(struct calls *calls, const struct frame *frame)
{
	struct call *call = map_find(&calls->open, frame->key);

	if (!call || call->return_address == frame->top_of_stack)
		return call;
	/* Another has taken its place, so it has been left without a return. */
	lose(calls, call);
	return NULL;
}

static struct call *enter(struct calls *calls, struct call *call,
			  const struct frame *frame, const struct hit *hit)
{
	struct span_stream *stream =
		stream_of(calls->pairing, hit->event->span);

	if (call && call->has_looped) {
		call->has_looped = false;
		call->sp = frame->sp;
		return call;
	}
	if (call)
		lose(calls, call);
	if (calls->open.count == MAX_OPEN_SPANS)
		lose(calls, hwclock_map_next(&calls->open, NULL));
	call = map_get(&calls->open, frame->key, struct call);
	if (!call) {
		pairing_count_unpaired(calls->pairing, stream);
		return NULL;
	}
	call->span = span_begin(calls->pairing, stream, hit);
	call->sp = frame->sp;
	call->return_address = frame->top_of_stack;
	call->goroutine = frame->key.goroutine;
	return call;
}

static void resume_caller(struct calls *calls, struct call_key key,
			  const struct hit *hit)
{
	struct call *call;

	key.sp -= sizeof(uint64_t);
	call = map_find(&calls->open, key);
	if (call && call->has_jumped && call->return_address == hit->ip)
		end(calls, call, hit);
}

static void note_panic(struct calls *calls, const struct call_key *key)
{
	struct call *call;

	map_for_each(&calls->open, call) {
		if (call->goroutine != key->goroutine ||
		    (uint64_t)call->span.pid != key->pid)
			continue;
		call->has_panicked = true;
		call->state = CALL_UNCERTAIN;
		call->seen_going_on = 0;
		span_hide(calls->pairing, &call->span);
	}
}

void calls_take(struct calls *calls, const struct hit *hit)
{
	uint32_t steps = *(const uint32_t *)hit_raw_data(hit);
	struct frame frame = frame_of(calls, hit);
	struct call *call;

	if (steps & CALL_PANICS)
		note_panic(calls, &frame.key);
	if (steps & CALL_RESUMES_CALLER)
		resume_caller(calls, frame.key, hit);
	call = find_call(calls, &frame);
	if (steps & CALL_ENTERS)
		call = enter(calls, call, &frame, hit);
	if (!call)
		return;
	if (steps & CALL_LOOPS)
		call->has_looped = true;
	if (steps & CALL_JUMPS_AWAY)
		call->has_jumped = true;
	if (steps & CALL_RETURNS ||
	    (steps & CALL_TAIL_RETURNS && call->has_jumped))
		end(calls, call, hit);
}

void calls_overflow(struct calls *calls)
{
	struct call *call;

	map_for_each(&calls->open, call)
		span_overflow(calls->pairing, &call->span);
	hwclock_map_free(&calls->open);
}

/* No probe sees an exception or a longjmp() leave a call, so look at the stack. */
static enum call_state look_at(const struct call *call)
{
	int32_t tid = call->span.tid;
	uint64_t word, sp, ip;

	if (thread_read_memory(tid, call->sp, &word, sizeof(word)) !=
	    sizeof(word))
		return errno == ESRCH ? CALL_THREAD_GONE : CALL_UNCERTAIN;
	if (call->goroutine)
		return call->has_panicked || call->has_jumped ? CALL_UNCERTAIN :
								CALL_GOES_ON;
	if (word != call->return_address)
		return CALL_IS_OVER;
	/* The thread may only be on another coroutine's stack. */
	if (thread_user_position(tid, &sp, &ip) && sp > call->sp)
		return CALL_UNCERTAIN;
	return CALL_GOES_ON;
}

/* Its exit, if it had one, was in a buffer by the time of the last look. */
static void give_up(struct calls *calls, struct call *call)
{
	if (call->state != CALL_THREAD_GONE || !call->seen_going_on) {
		lose(calls, call);
		return;
	}
	span_leave_open(calls->pairing, &call->span, call->seen_going_on);
	hwclock_map_remove(&calls->open, call);
}

static void check(struct calls *calls, struct call *call, bool is_last)
{
	struct pairing *pairing = calls->pairing;
	enum call_state earlier = call->state;

	if (earlier == CALL_IS_OVER || earlier == CALL_THREAD_GONE) {
		give_up(calls, call);
		return;
	}
	if (!is_last && !span_check_is_due(pairing, &call->span, call->checked))
		return;
	call->state = look_at(call);
	call->checked = pairing->pass->end;
	if (call->state != CALL_THREAD_GONE)
		call->seen_going_on = 0;
	if (call->state == CALL_GOES_ON) {
		call->seen_going_on = call->checked;
		span_show(pairing, &call->span);
		return;
	}
	span_hide(pairing, &call->span);
	/* Otherwise it may have returned since the probes were switched off. */
	if (is_last &&
	    (call->state == CALL_THREAD_GONE || earlier == CALL_UNCERTAIN))
		give_up(calls, call);
}

void calls_end_pass(struct calls *calls, bool is_last)
{
	struct call *call, *next;

	for (call = hwclock_map_next(&calls->open, NULL); call; call = next) {
		next = hwclock_map_next(&calls->open, call);
		check(calls, call, is_last);
	}
}

void calls_free(struct calls *calls)
{
	hwclock_map_free(&calls->open);
}
