// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* When a recording's traces start and end, without decoding them all. */
#include "timeline/private.h"

#define TAIL (32 << 10)

static void widen(struct hwclock_timeline *timeline, uint64_t tsc)
{
	struct hwclock_timeline_info *info = &timeline->info;
	uint64_t ns = hwclock_timeline_to_ns(timeline, tsc);

	if (!info->first_tsc || tsc < info->first_tsc) {
		info->first_tsc = tsc;
		info->first_ns = info->has_ns ? ns : info->first_ns;
	}
	if (tsc > info->last_tsc) {
		info->last_tsc = tsc;
		info->last_ns = info->has_ns ? ns : info->last_ns;
	}
}

static uint64_t first_tsc(struct pt_window *window, const struct pt_run *run)
{
	uint64_t psb = hwclock_pt_find_psb(window, run->start, run->end);

	return psb == PT_NONE ? PT_NONE :
				hwclock_pt_psb_tsc(window, psb, run->end);
}

/* Where a file gives no top byte for the TSC, the trace starts with 0 there. */
static void find_start(struct hwclock_timeline *timeline,
		       struct pt_stream *stream, struct pt_window *window)
{
	uint64_t first = PT_NONE;

	for (size_t i = 0; i < stream->nr_runs; i++) {
		struct pt_run *run = &stream->runs[i];
		uint64_t tsc = first == PT_NONE ? first_tsc(window, run) :
						  PT_NONE;

		if (tsc != PT_NONE) {
			first = pt_extend_tsc(tsc, run->reference ?: tsc);
			widen(timeline, first);
		}
		if (!run->reference && first != PT_NONE)
			run->reference = first;
	}
}

static int find_end(struct hwclock_timeline *timeline,
		    struct pt_decoder *decoder)
{
	uint64_t size = decoder->window.stream->size, back = TAIL / 8;
	struct pt_event events[16 * PT_STEP_EVENTS];
	struct pt_batch batch = { .events = events,
				  .capacity = ARRAY_SIZE(events) };
	int err = 0;

	while (!hwclock_pt_decoder_guess(decoder, back < size ? size - back : 0,
					 size, &batch)) {
		if (back >= size)
			return 0;
		back *= 8;
	}
	while (!err && decoder->state.mode != PT_DONE)
		err = hwclock_pt_decode(decoder, PT_NONE, TAIL, &batch);
	if (decoder->state.timed)
		widen(timeline, decoder->state.time);
	return err;
}

int hwclock_timeline_find_extent(struct hwclock_timeline *timeline)
{
	static const struct pt_request nothing;
	struct pt_decoder decoder;
	int err = hwclock_pt_decoder_init(&decoder, &timeline->setup.config);

	for (size_t i = 0; !err && i < timeline->nr_queues; i++) {
		struct pt_stream *stream = &timeline->queues[i].stream;

		hwclock_pt_decoder_attach(&decoder, stream, &nothing, TAIL);
		find_start(timeline, stream, &decoder.side);
		err = find_end(timeline, &decoder);
	}
	hwclock_pt_decoder_free(&decoder);
	return err;
}
