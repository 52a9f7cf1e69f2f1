// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "usdt-pairs.h"

/* An error can skip the END, so a thread may pile up BEGINs for ever. */
#define MAX_DEPTH 1024

struct nest_key {
	const struct span_stream *stream;
	int32_t pid, tid;
};

/* A thread's open spans of one --span, the innermost last. */
struct nest {
	struct begun_span *list;
	size_t count, capacity;
	bool is_fresh; /* the thread's last hit was the innermost's BEGIN */
	bool is_idle; /* it was empty at the last pass, and has had no hit since */
	bool is_gone; /* the thread had ended by the last pass */
	uint64_t seen_alive; /* the end of the pass that last found it, or 0 */
};

static void begin(struct pairing *pairing, struct nest *nest,
		  const struct hit *hit)
{
	struct span_stream *stream = stream_of(pairing, hit->event->span);

	if (nest->count == MAX_DEPTH) {
		span_lose(pairing, &nest->list[0]);
		memmove(nest->list, nest->list + 1,
			--nest->count * sizeof(*nest->list));
	}
	if (hwclock_grow(&nest->list, &nest->capacity, nest->count + 1,
			 sizeof(*nest->list))) {
		span_lose(pairing, &(struct begun_span){ .stream = stream });
		return;
	}
	/* It may go on around the new one, or may have been abandoned. */
	if (nest->count)
		span_hide(pairing, &nest->list[nest->count - 1]);
	nest->list[nest->count++] = span_begin(pairing, stream, hit);
}

void usdt_pairs_take(struct usdt_pairs *pairs, const struct hit *hit)
{
	struct nest_key key = { stream_of(pairs->pairing, hit->event->span),
				hit->pid, hit->tid };
	struct nest *nest = map_get(&pairs->nests, key, struct nest);

	if (!nest)
		return;
	nest->is_fresh = hit->event->starts_span;
	nest->is_idle = false;
	nest->seen_alive = 0;
	if (hit->event->starts_span)
		begin(pairs->pairing, nest, hit);
	else if (nest->count)
		span_end(pairs->pairing, &nest->list[--nest->count], hit);
}

static void remove_nest(struct usdt_pairs *pairs, struct nest *nest)
{
	free(nest->list);
	hwclock_map_remove(&pairs->nests, nest);
}

void usdt_pairs_overflow(struct usdt_pairs *pairs)
{
	struct nest *nest;

	while ((nest = hwclock_map_next(&pairs->nests, NULL))) {
		while (nest->count)
			span_overflow(pairs->pairing,
				      &nest->list[--nest->count]);
		remove_nest(pairs, nest);
	}
}

static void look_at_thread(struct pairing *pairing, struct nest *nest)
{
	struct begun_span *innermost = &nest->list[nest->count - 1];

	nest->is_gone = process_of(innermost->tid) != innermost->pid;
	if (nest->is_gone) {
		span_hide(pairing, innermost);
		return;
	}
	nest->seen_alive = pairing->pass->end;
	if (nest->is_fresh)
		span_show(pairing, innermost);
}

/* No END can come any more. */
static void settle(struct pairing *pairing, struct nest *nest)
{
	struct begun_span *innermost = &nest->list[nest->count - 1];

	if (innermost->is_shown) {
		nest->count--;
	} else if (nest->is_fresh && nest->seen_alive) {
		span_leave_open(pairing, innermost, nest->seen_alive);
		nest->count--;
	}
	while (nest->count)
		span_lose(pairing, &nest->list[--nest->count]);
}

static void check(struct usdt_pairs *pairs, struct nest *nest, bool is_last)
{
	struct pairing *pairing = pairs->pairing;
	/* Then all that the thread did has been read by now. */
	bool was_gone = nest->is_gone;

	if (!nest->count) {
		if (nest->is_idle)
			remove_nest(pairs, nest);
		else
			nest->is_idle = true;
		return;
	}
	if (!was_gone &&
	    (is_last || span_check_is_due(pairing, &nest->list[nest->count - 1],
					  nest->seen_alive)))
		look_at_thread(pairing, nest);
	if (was_gone || is_last) {
		settle(pairing, nest);
		remove_nest(pairs, nest);
	}
}

void usdt_pairs_end_pass(struct usdt_pairs *pairs, bool is_last)
{
	struct nest *nest, *next;

	for (nest = hwclock_map_next(&pairs->nests, NULL); nest; nest = next) {
		next = hwclock_map_next(&pairs->nests, nest);
		check(pairs, nest, is_last);
	}
}

void usdt_pairs_free(struct usdt_pairs *pairs)
{
	struct nest *nest;

	while ((nest = hwclock_map_next(&pairs->nests, NULL)))
		remove_nest(pairs, nest);
}
