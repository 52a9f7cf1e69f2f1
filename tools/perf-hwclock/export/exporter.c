// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "../progress.h"
#include "exporter.h"
#include "base/util.h"

#define KIND(name) HWCLOCK_KIND_BIT(HWCLOCK_KIND_##name)

/* Readings of the cycle count beyond these many could not all be shown. */
#define MAX_READINGS(max_bytes) ((max_bytes) / 32 + 1)

typedef void event_fn(struct exporter *, const struct hwclock_event *);

uint64_t export_ns(const struct exporter *exporter, uint64_t time)
{
	uint64_t ns =
		hwclock_recording_time_to_ns(exporter->reader->recording, time);

	return ns <= INT64_MAX ? ns : 0;
}

void item_instant(struct item *item, const char *name, uint64_t ns)
{
	item->event.name = name;
	item->event.nr_args = 0;
	item->event.ns = item->end = ns;
	item->value = 0;
	item->is_slice = false;
}

void item_slice(struct item *item, const char *name, uint64_t start,
		uint64_t end)
{
	item_instant(item, name, start);
	item->end = end > start ? end : start;
	item->is_slice = true;
}

void export_item(struct exporter *exporter, struct owner *owner,
		 enum track_kind kind, struct item *item)
{
	if (item->end < exporter->start || item->event.ns > exporter->end)
		return;
	if (item->event.ns < exporter->start)
		item->event.ns = exporter->start;
	if (item->end > exporter->end)
		item->end = exporter->end;
	thinning_add(&exporter->thinning,
		     tracks_get(&exporter->tracks, owner, kind), item);
}

static struct owner *cpu_or_recording(struct tracks *tracks, int32_t cpu)
{
	return tracks_owner(tracks, cpu < 0 ? OWNER_RECORDING : OWNER_CPU, cpu);
}

static void take_sample(struct exporter *exporter,
			const struct hwclock_event *event)
{
	struct owner *owner = tracks_thread(&exporter->tracks, event->thread);
	bool tracepoint = event->flags & HWCLOCK_IS_TRACEPOINT;
	struct item item;

	if (event->ns < exporter->start || event->ns > exporter->end ||
	    !export_has_cpu(exporter, event->cpu) ||
	    !export_has_thread(exporter, event->thread))
		return;

	item_instant(&item, event->name ? event->name : "sample", event->ns);
	if (event->cpu >= 0)
		packet_add_number(&item.event, "cpu", event->cpu);
	if (event->flags & HWCLOCK_HAS_IP)
		packet_add_hex(&item.event, "ip", event->ip);
	if (event->flags & HWCLOCK_HAS_ADDR)
		packet_add_hex(&item.event, "addr", event->addr);
	if (tracepoint)
		packet_add_text(&item.event, "fields",
				hwclock_iterator_detail(exporter->events));
	else if (event->value)
		packet_add_number(&item.event, "period", event->value);

	if (!owner)
		owner = cpu_or_recording(&exporter->tracks, event->cpu);
	export_item(exporter, owner,
		    tracepoint ? TRACK_TRACEPOINTS : TRACK_SAMPLES, &item);
}

static void take_loss(struct exporter *exporter,
		      const struct hwclock_event *event)
{
	struct item item;

	if (event->cpu >= 0 && !export_has_cpu(exporter, event->cpu))
		return;
	item_instant(&item, "lost records", event->ns);
	packet_add_number(&item.event, "records", event->value);
	export_item(exporter, cpu_or_recording(&exporter->tracks, event->cpu),
		    TRACK_LOST, &item);
}

static void take_state(struct exporter *exporter,
		       const struct hwclock_event *event)
{
	if (event->queue >= 0)
		export_pt_state(exporter, event);
	else if (event->kind == HWCLOCK_KIND_SAMPLE)
		take_sample(exporter, event);
	else
		take_loss(exporter, event);
}

static int run_pass(struct exporter *exporter,
		    const struct hwclock_selection *selection, event_fn *take)
{
	int err = hwclock_iterator_open(&exporter->events,
					exporter->reader->recording, selection);
	const struct hwclock_event *event;

	exporter->untimed = 0;
	while (!err &&
	       !(err = hwclock_iterator_next(exporter->events, &event))) {
		/* The viewer's times are signed. */
		if (event->flags & HWCLOCK_HAS_NS && event->ns <= INT64_MAX)
			take(exporter, event);
		else
			exporter->untimed++;
	}
	hwclock_iterator_close(exporter->events);
	progress_clear();
	return err == HWCLOCK_END ? 0 : err;
}

/*
 * What is in progress when --time starts, or crosses the edge of -C or --tid,
 * shows only in events outside them. So only the frequent PT events, which
 * stand alone, are left to the timeline to select.
 */
static int run_passes(struct exporter *exporter)
{
	struct hwclock_selection readings = exporter->reader->selection;
	const struct hwclock_selection states = {
		.sz = sizeof(states),
		.kinds = KIND(SAMPLE) | KIND(LOST) | KIND(ERROR) | KIND(OVF) |
			 KIND(CBR),
		.no_pt_ips = true,
	};
	int err = 0;

	readings.kinds = HWCLOCK_KINDS_TIMING | KIND(PGD) | KIND(PTW) |
			 KIND(POWER);
	readings.timing_interval = exporter->timing_interval;
	if (exporter->reader->info->nr_queues)
		err = run_pass(exporter, &readings, export_pt_reading);
	err = err ?: run_pass(exporter, &states, take_state);
	memset(exporter->queues, 0,
	       exporter->reader->info->nr_queues * sizeof(*exporter->queues));
	return err ?: export_sched(exporter) ?: export_pt_traced(exporter);
}

/* --time is in perf's unit, which for a raw-clock file is the tick. */
static uint64_t perf_time_to_ns(const struct hwclock_recording *recording,
				uint64_t time)
{
	uint64_t tsc = hwclock_recording_info(recording)->last_tsc;

	if (!hwclock_recording_info(recording)->has_ns ||
	    hwclock_recording_perf_time(recording, tsc) ==
		    hwclock_recording_to_ns(recording, tsc))
		return time;
	time = hwclock_recording_to_ns(recording, time);
	return time > INT64_MAX ? 0 : time;
}

/* Have the decoder thin out timing packets, unless they are few. */
static int choose_timing_interval(struct exporter *exporter, uint64_t limit)
{
	const struct hwclock_recording *recording = exporter->reader->recording;
	struct hwclock_iterator *events;
	const struct hwclock_timeline_info *info =
		hwclock_recording_info(recording);
	struct hwclock_selection selection = exporter->reader->selection;
	uint64_t first = 0, last = info->last_tsc, count = 0;
	const struct hwclock_event *event;
	int err;

	if (!info->has_ns || info->pt_bytes < limit)
		return 0;
	selection.kinds = HWCLOCK_KINDS_TIMING;
	selection.no_pt_ips = true;
	err = hwclock_iterator_open(&events, recording, &selection);
	while (!err && count < limit &&
	       !(err = hwclock_iterator_next(events, &event))) {
		if (!count++)
			first = event->tsc;
	}
	hwclock_iterator_close(events);
	if (err)
		return err == HWCLOCK_END ? 0 : err;

	if (exporter->end < hwclock_recording_to_ns(recording, last))
		last = hwclock_recording_to_tsc(recording, exporter->end);
	if (last > first && count)
		exporter->timing_interval =
			(last - first) / count * info->nr_queues;
	return 0;
}

int export_recording(struct exporter *exporter, FILE *out, uint64_t max_bytes)
{
	const struct hwclock_selection *wanted = &exporter->reader->selection;
	const struct hwclock_recording *recording = exporter->reader->recording;
	int err;

	exporter->tracks.out = out;
	exporter->tracks.recording = recording;
	exporter->thinning.tracks = &exporter->tracks;
	if (wanted->start)
		exporter->start = perf_time_to_ns(recording, wanted->start);
	exporter->end = wanted->end ? perf_time_to_ns(recording, wanted->end) :
				      INT64_MAX;
	exporter->queues =
		calloc(hwclock_recording_info(recording)->nr_queues + 1,
		       sizeof(*exporter->queues));
	if (!exporter->queues)
		return hwclock_fail_errno("cannot export");

	err = choose_timing_interval(exporter, MAX_READINGS(max_bytes)) ?:
		      run_passes(exporter)				?:
		      thinning_choose(&exporter->thinning, max_bytes);
	if (err)
		return err;
	err = run_passes(exporter);
	thinning_flush(&exporter->thinning);
	if (!err && exporter->tracks.no_memory)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the tracks");
	return err;
}

void exporter_free(struct exporter *exporter)
{
	tracks_free(&exporter->tracks);
	free(exporter->queues);
}
