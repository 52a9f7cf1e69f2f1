// SPDX-License-Identifier: GPL-2.0
/*
 * Each thread's calls as a flame chart. The longest are kept, as many as fit. A caller
 * is never shorter than its callee, so those that are kept still nest.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../duration.h"
#include "../message.h"
#include "exporter.h"

#define CALL_BYTES (2 * PACKET_BARE_BYTES + 2) /* and a name */
#define TRACK_BYTES 200

struct call {
	uint64_t start, end; /* ns */
	uint64_t number; /* in the order of ending, so a caller's is the higher */
	const struct hwclock_thread *thread;
	const char *name;
	int32_t cpu;
	uint32_t bytes;
	bool partial;
};

struct chart {
	struct exporter *exporter;
	struct call *calls;
	size_t count, capacity;
	uint64_t number, bytes, room;
	uint64_t least; /* no call this short is kept, once some have had to go */
	bool thinned;
};

static int longest_first(const void *a, const void *b)
{
	const struct call *x = a, *y = b;
	uint64_t left = x->end - x->start, right = y->end - y->start;

	return compare_leading_u64(&right, &left);
}

static int outermost_first(const void *a, const void *b)
{
	const struct call *x = a, *y = b;
	uint64_t left = x->thread ? x->thread->index + 1 : 0,
		 right = y->thread ? y->thread->index + 1 : 0;

	return compare_leading_u64(&left, &right)	     ?:
		       x->cpu - y->cpu			     ?:
		       compare_leading_u64(x, y)	     ?:
		       compare_leading_u64(&y->end, &x->end) ?:
		       compare_leading_u64(&y->number, &x->number);
}

static void drop_shortest(struct chart *chart)
{
	size_t kept = 0;

	if (chart->bytes <= chart->room)
		return;
	qsort(chart->calls, chart->count, sizeof(*chart->calls), longest_first);
	for (chart->bytes = 0;
	     chart->bytes + chart->calls[kept].bytes <= chart->room; kept++)
		chart->bytes += chart->calls[kept].bytes;
	chart->least = chart->calls[kept].end - chart->calls[kept].start;
	chart->thinned = true;
	for (; kept &&
	       !longest_first(&chart->calls[kept - 1], &chart->calls[kept]);
	     kept--)
		chart->bytes -= chart->calls[kept - 1].bytes;
	chart->count = kept;
}

static int add_call(void *context, const struct hwclock_call *ended)
{
	struct chart *chart = context;
	const struct exporter *exporter = chart->exporter;
	const struct hwclock_recording *recording = exporter->reader->recording;
	bool is_shared = !ended->thread || ended->thread->tid <= 0;
	struct call call = {
		.start = max_u64(hwclock_recording_to_ns(recording,
							 ended->start),
				 exporter->start),
		.end = min_u64(hwclock_recording_to_ns(recording, ended->end),
			       exporter->end),
		.thread = is_shared ? NULL : ended->thread,
		.cpu = is_shared ? ended->cpu : -1,
		.name = function_name(ended->function),
		.partial = ended->flags &
			   (HWCLOCK_CALL_NO_START | HWCLOCK_CALL_NO_END),
	};

	if (!ended->start || call.end < call.start)
		return 0;
	call.number = chart->number++;
	if (chart->thinned && call.end - call.start <= chart->least)
		return 0;
	call.bytes = CALL_BYTES + strnlen(call.name, PACKET_TEXT_MAX) +
		     (call.partial ? 16 : 0) + (ended->depth ? 0 : TRACK_BYTES);
	if (hwclock_grow(&chart->calls, &chart->capacity, chart->count + 1,
			 sizeof(call)))
		return HWCLOCK_ESYS;
	chart->calls[chart->count++] = call;
	chart->bytes += call.bytes;
	if (chart->bytes > chart->room + chart->room / 2)
		drop_shortest(chart);
	return 0;
}

/* The track's name says how exact its times are. */
static uint64_t new_track(const struct exporter *exporter,
			  struct tracks *tracks, const struct call *call)
{
	const struct hwclock_pt_setup *setup = exporter->reader->info->pt_setup;
	struct owner *owner = tracks_thread(tracks, call->thread) ?:
				      tracks_owner(tracks,
						   call->cpu < 0 ?
							   OWNER_RECORDING :
							   OWNER_CPU,
						   call->cpu);
	char name[64] = "calls (coarse times)";

	if (setup->places_cyc)
		strcpy(name, "calls (by CYC)");
	else if (setup->resolution)
		snprintf(name, sizeof(name), "calls (to %s)",
			 duration_of_ticks(exporter->reader->recording,
					   setup->resolution)
				 .text);
	return owner ? tracks_new_id(tracks, owner, name, false) : 0;
}

static int write_chart(struct chart *chart)
{
	struct tracks *tracks = &chart->exporter->tracks;
	uint64_t *ends = NULL, track = 0;
	size_t depth = 0, capacity = 0;
	int err = 0;

	qsort(chart->calls, chart->count, sizeof(*chart->calls),
	      outermost_first);
	for (const struct call *call = chart->calls;
	     !err && call < chart->calls + chart->count; call++) {
		bool is_new = call == chart->calls ||
			      call->thread != call[-1].thread ||
			      call->cpu != call[-1].cpu;
		struct packet_event event = { .ns = call->start,
					      .name = call->name };

		while (depth && (is_new || ends[depth - 1] <= call->start))
			packet_end(tracks->out, track, ends[--depth]);
		track = is_new ? new_track(chart->exporter, tracks, call) :
				 track;
		if (call->partial)
			packet_add_number(&event, "partial", 1);
		packet_begin(tracks->out, track, &event);
		err = hwclock_grow(&ends, &capacity, depth + 1, sizeof(*ends));
		if (!err) {
			ends[depth] =
				depth ? min_u64(call->end, ends[depth - 1]) :
					call->end;
			depth++;
		}
	}
	while (depth)
		packet_end(tracks->out, track, ends[--depth]);
	free(ends);
	return err;
}

int export_calls(struct exporter *exporter, uint64_t *room)
{
	const struct reader *reader = exporter->reader;
	struct chart chart = { .exporter = exporter, .room = *room / 2 };
	int err;

	if (!reader->info->nr_queues || !reader->info->has_ns ||
	    reader->info->pt_setup->no_branches)
		return 0;
	err = hwclock_calls_each(reader->recording, &reader->selection,
				 add_call, &chart);
	if (!err && chart.count) {
		drop_shortest(&chart);
		err = write_chart(&chart);
	}
	if (!err && chart.thinned)
		pr_info("calls: left out the %" PRIu64 " of %" PRIu64
			" that took %s or less",
			chart.number - chart.count, chart.number,
			duration_of_ns(chart.least).text);
	exporter->reduced |= chart.thinned;
	*room -= chart.bytes;
	free(chart.calls);
	return err;
}
