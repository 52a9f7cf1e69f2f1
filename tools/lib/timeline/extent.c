// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* When a recording's traces start and end, without decoding them all. */
#include "pt/decoder.h"
#include "timeline/index.h"

#define TAIL (32 << 10)

static void widen(struct hwclock_recording *recording, uint64_t tsc)
{
	struct hwclock_timeline_info *info = &recording->info;
	uint64_t ns = hwclock_recording_to_ns(recording, tsc);
	uint64_t ticks = hwclock_unwrap_tsc(recording->time, tsc);

	if (!info->first_tsc || ticks < recording->first_ticks) {
		recording->first_ticks = ticks;
		info->first_tsc = tsc;
		info->first_ns = info->has_ns ? ns : info->first_ns;
	}
	if (ticks > recording->last_ticks) {
		recording->last_ticks = ticks;
		if (info->has_tsc)
			recording->last_time =
				hwclock_recording_perf_time(recording, tsc);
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

/*
 * Where a file gives no top byte for the TSC, the trace starts with 0 there.
 * False if no run starts with a TSC.
 */
static bool set_references(struct pt_stream *stream, struct pt_window *window)
{
	uint64_t first = PT_NONE;

	for (size_t i = 0; i < stream->nr_runs; i++) {
		struct pt_run *run = &stream->runs[i];
		uint64_t tsc = first == PT_NONE ? first_tsc(window, run) :
						  PT_NONE;

		if (tsc != PT_NONE)
			first = pt_extend_tsc(tsc, run->reference ?: tsc);
		if (!run->reference && first != PT_NONE)
			run->reference = first;
	}
	return first != PT_NONE;
}

static int decode_rest(struct pt_decoder *decoder, struct pt_batch *batch)
{
	int err = 0;

	while (!err && decoder->state.mode != PT_DONE)
		err = hwclock_pt_decode(decoder, PT_NONE, TAIL, batch);
	return err;
}

/* The decoder judges a TSC by those around it. Gives PT_NONE if there is none. */
static int find_start(struct pt_decoder *decoder, struct pt_batch *batch,
		      uint64_t *first)
{
	int err = 0;

	*first = PT_NONE;
	decoder->state = (struct pt_state){ 0 };
	while (!err && decoder->state.mode != PT_DONE) {
		err = hwclock_pt_decode(decoder, PT_NONE, TAIL / 8, batch);
		for (size_t i = 0; !err && i < batch->nr_events; i++) {
			if (batch->events[i].flags & PT_TIMED) {
				*first = batch->events[i].time;
				return 0;
			}
		}
	}
	return err;
}

/* Go back as far as it takes to start from a time that can be trusted. */
static int find_end(struct pt_decoder *decoder, struct pt_batch *batch,
		    uint64_t first)
{
	const struct pt_stream *stream = decoder->window.stream;
	const struct pt_state *state = &decoder->state;
	uint64_t size = stream->size;

	for (uint64_t back = TAIL / 8; back < size; back *= 8) {
		if (hwclock_pt_decoder_guess(decoder, size - back, size,
					     batch) &&
		    state->timed &&
		    (pt_stream_covers(stream, state->time) ||
		     !pt_stream_covers(stream, first)))
			return decode_rest(decoder, batch);
	}
	decoder->state = (struct pt_state){ 0 };
	return decode_rest(decoder, batch);
}

static int add_stream(struct hwclock_recording *recording,
		      struct pt_decoder *decoder, struct pt_stream *stream)
{
	static const struct pt_request nothing;
	struct pt_event events[16 * PT_STEP_EVENTS];
	struct pt_batch batch = { .events = events,
				  .capacity = ARRAY_SIZE(events) };
	uint64_t first;
	int err;

	hwclock_pt_decoder_attach(decoder, stream, &nothing, TAIL);
	if (!set_references(stream, &decoder->side))
		return 0;
	err = find_start(decoder, &batch, &first);
	if (err || first == PT_NONE)
		return err;
	err = find_end(decoder, &batch, first);
	widen(recording, first);
	widen(recording, decoder->state.time);
	return err;
}

int hwclock_recording_find_extent(struct hwclock_recording *recording)
{
	uint64_t first_record = recording->info.first_tsc;
	struct pt_decoder decoder;
	int err = hwclock_pt_decoder_init(&decoder, &recording->setup.config,
					  recording->info.pt_bytes);

	for (size_t i = 0; !err && i < recording->nr_queues; i++) {
		struct pt_stream *stream = &recording->queues[i].stream;

		if (recording->time->nr_restarts)
			stream->latest = 0;
		if (first_record <= stream->latest)
			stream->earliest = first_record;
		err = add_stream(recording, &decoder, stream);
	}
	hwclock_pt_decoder_free(&decoder);
	return err;
}
