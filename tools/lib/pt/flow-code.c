// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Finds the block at an address, in the code that was there at the time. A trace gives that
 * time only roughly. Where code was replaced between two known times, either version may
 * have run, and the block says so.
 */
#include "pt/flow-walk.h"

/* How far ahead a later time is looked for. */
#define MAX_LATER_EVENTS 4096

/* The first event of the batch whose time is @time or later, or the batch's end. */
static const struct pt_event *first_from(const struct flow_walk *walk,
					 uint64_t time)
{
	const struct pt_event *low = walk->first, *high = walk->end;

	while (low < high) {
		const struct pt_event *middle = low + (high - low) / 2;

		if (middle->time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The latest that it can really be, while the packets say @ticks. */
static uint64_t latest_time(const struct flow_walk *walk, uint64_t ticks)
{
	const struct flow_decoder *decoder = walk->decoder;
	const struct pt_event *later;

	if (decoder->places_cyc || decoder->mtc_ticks)
		return pt_add_or_max(ticks, decoder->mtc_ticks);
	later = first_from(walk, pt_add_or_max(ticks, 1));
	return later < walk->end ? later->time : UINT64_MAX - 1;
}

/* The reverse: from what time of the packets on it can really be @ticks. */
static uint64_t earliest_time(const struct flow_walk *walk, uint64_t ticks)
{
	const struct flow_decoder *decoder = walk->decoder;
	const struct pt_event *later;

	if (decoder->places_cyc || decoder->mtc_ticks)
		return ticks - min_u64(ticks, decoder->mtc_ticks);
	later = first_from(walk, ticks);
	return later > walk->first ? later[-1].time : 0;
}

static void find_view(struct flow_walk *walk, struct block_view *view,
		      bool kernel, struct period ticks)
{
	view->source = walk->code;
	view->mode = walk->state.mode;
	walk->code->find_image(walk->code, kernel, ticks, &view->image);
	if (hwclock_block_view_number(&walk->decoder->cache, view))
		walk->error = HWCLOCK_ESYS;
}

/* Make the decoder's view the one for the time @ticks. */
static void update_view(struct flow_walk *walk, bool kernel, uint64_t ticks)
{
	struct block_view *view = &walk->decoder->views[kernel];
	struct code_image *image = &view->image;
	/* The kernel changes its code in ways that keep the old code's flow valid. */
	uint64_t latest = kernel ? ticks : latest_time(walk, ticks);

	find_view(walk, view, kernel, (struct period){ ticks, latest });
	if (!kernel && image->next_change < UINT64_MAX)
		image->until = pt_clamp(earliest_time(walk, image->next_change),
					ticks + 1, image->until);
}

/* After a failure the walk ends before it looks at the block. */
static struct block *load(struct flow_walk *walk, const struct block_view *view,
			  uint64_t ip)
{
	static __thread struct block none;
	struct block *block =
		likely(!walk->error) ?
			block_at(&walk->decoder->cache, view, ip) :
			NULL;

	if (likely(block))
		return block;
	walk->error = HWCLOCK_ESYS;
	none = (struct block){ .kind = BLOCK_NO_CODE };
	return &none;
}

/* The block as it was at the anchor's very time, in a cache of its own for @function. */
static struct block *load_at_anchor(struct flow_walk *walk, uint64_t ip,
				    const void *function)
{
	uint64_t time = walk->state.anchor.time;
	struct block_view view = { .function = function };

	find_view(walk, &view, is_kernel_address(ip),
		  (struct period){ time, time });
	return load(walk, &view, ip);
}

struct block *hwclock_flow_look_up_at_psb(struct flow_walk *walk, uint64_t ip)
{
	return load_at_anchor(walk, ip, NULL);
}

struct block *hwclock_flow_look_up(struct flow_walk *walk, uint64_t ip)
{
	const struct block_view *view =
		&walk->decoder->views[is_kernel_address(ip)];
	const struct block *running = walk->block;
	struct block *block, *old;

	if (unlikely(walk->state.anchor.time >= view->image.until ||
		     view->mode != walk->state.mode))
		update_view(walk, is_kernel_address(ip),
			    walk->state.anchor.time);
	block = load(walk, view, ip);
	if (likely(block->kind != BLOCK_REPLACED) || !running ||
	    !running->function)
		return block;
	/* A function is not replaced while it runs. */
	old = load_at_anchor(walk, ip, running->function);
	return old->function == running->function ? old : block;
}

struct block *hwclock_flow_look_up_later_too(struct flow_walk *walk,
					     uint64_t ip)
{
	const struct block_view *view =
		&walk->decoder->views[is_kernel_address(ip)];
	const struct pt_event *later = walk->event;
	struct block *block = hwclock_flow_look_up(walk, ip);
	uint64_t until = view->image.space_until;

	if (block->function || block->kind != BLOCK_NO_CODE ||
	    until > walk->end[-1].time)
		return block;
	for (int i = 0; i < MAX_LATER_EVENTS && later + 1 < walk->end &&
			later->time <= walk->state.anchor.time;
	     i++)
		later++;
	if (later < walk->end && until <= later->time)
		update_view(walk, is_kernel_address(ip), until);
	return hwclock_flow_look_up(walk, ip);
}
