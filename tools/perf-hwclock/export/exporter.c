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
	item->event.flow = 0;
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

/* The format does not say which numbers are addresses, but their names and values do. */
static bool is_address(const struct hwclock_field *field)
{
	static const char *const words[] = { "addr", "ptr", "call_site",
					     "function", "ip" };

	for (size_t i = 0;
	     field->kind == HWCLOCK_FIELD_UNSIGNED &&
	     field->size == sizeof(uint64_t) && i < ARRAY_SIZE(words);
	     i++) {
		if (strstr(field->name, words[i]) ||
		    (int64_t)field->value < -4096)
			return true;
	}
	return field->kind == HWCLOCK_FIELD_POINTER;
}

/* @texts has room for the strings, which do not end in a zero where they are. */
static void add_fields(struct exporter *exporter, struct packet_event *event,
		       char texts[PACKET_MAX_ARGS][PACKET_TEXT_MAX])
{
	struct hwclock_field field = {};

	while (event->nr_args < PACKET_MAX_ARGS &&
	       hwclock_iterator_field(exporter->events, &field)) {
		char *text = texts[event->nr_args];

		if (is_address(&field)) {
			packet_add_hex(event, field.name, field.value);
		} else if (field.kind == HWCLOCK_FIELD_SIGNED) {
			packet_add_signed(event, field.name, field.value);
		} else if (field.kind == HWCLOCK_FIELD_UNSIGNED) {
			packet_add_number(event, field.name, field.value);
		} else if (field.kind == HWCLOCK_FIELD_STRING) {
			snprintf(text, PACKET_TEXT_MAX, "%.*s", (int)field.size,
				 field.data);
			packet_add_text(event, field.name, text);
		}
	}
}

static void take_sample(struct exporter *exporter,
			const struct hwclock_event *event)
{
	struct owner *owner = tracks_thread(&exporter->tracks, event->thread);
	bool tracepoint = event->flags & HWCLOCK_IS_TRACEPOINT;
	char texts[PACKET_MAX_ARGS][PACKET_TEXT_MAX];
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

	add_fields(exporter, &item.event, texts);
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
	export_paths(exporter);
	err = err ?: run_pass(exporter, &states, take_state);
	memset(exporter->queues, 0,
	       exporter->reader->info->nr_queues * sizeof(*exporter->queues));
	if (!err)
		err = export_host(exporter);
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

static void add_reading(Perfetto__Clocks *clocks, Perfetto__Reading *readings,
			Perfetto__ClockId clock, uint64_t value)
{
	Perfetto__Reading *reading = &readings[clocks->n_reading];

	perfetto__reading__init(reading);
	reading->clock = clock;
	reading->timestamp = value;
	clocks->reading[clocks->n_reading++] = reading;
}

/*
 * Say which clock the times are on, so that the viewer can merge this trace with
 * others. Of further clocks it says only what the recording has measured.
 */
static void name_clock(struct exporter *exporter)
{
	static const struct {
		const char *name;
		Perfetto__ClockId id;
	} known[] = {
		{ "default", PERFETTO__CLOCK_ID__PERF },
		{ "monotonic", PERFETTO__CLOCK_ID__MONOTONIC },
		{ "monotonic_raw", PERFETTO__CLOCK_ID__MONOTONIC_RAW },
		{ "boottime", PERFETTO__CLOCK_ID__BOOTTIME },
		{ "realtime", PERFETTO__CLOCK_ID__REALTIME },
	};
	const struct hwclock_timeline_info *info = exporter->reader->info;
	uint64_t ns = info->wall_ns ? export_ns(exporter, info->wall_time) :
				      info->first_ns;
	Perfetto__Clocks clocks = PERFETTO__CLOCKS__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__Reading readings[3], *list[3];

	clocks.primary = PERFETTO__CLOCK_ID__OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(info->clock, known[i].name))
			clocks.primary = known[i].id;
	}
	clocks.reading = list;
	add_reading(&clocks, readings, clocks.primary, ns);
	if (info->wall_ns && clocks.primary != PERFETTO__CLOCK_ID__REALTIME)
		add_reading(&clocks, readings, PERFETTO__CLOCK_ID__REALTIME,
			    info->wall_ns);
	add_reading(&clocks, readings, PERFETTO__CLOCK_ID__KERNEL_EVENTS, ns);
	exporter->clock = clocks.primary;
	packet.clocks = &clocks;
	packet_put(exporter->tracks.out, &packet, SEQUENCE_TRACKS);
	packet_start_sequence(exporter->tracks.out, SEQUENCE_TRACKS,
			      exporter->clock);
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

	err = paths_find(exporter);
	if (err)
		return err;
	name_clock(exporter);
	err = export_calls(exporter, &max_bytes)		 ?:
		      export_sched_tables(exporter, &max_bytes)	 ?:
		      export_sample_tables(exporter, &max_bytes) ?:
		      choose_timing_interval(exporter, MAX_READINGS(max_bytes)) ?:
		      run_passes(exporter) ?:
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
	paths_free(&exporter->paths);
	hwclock_map_free(&exporter->tabled);
	free(exporter->queues);
}
