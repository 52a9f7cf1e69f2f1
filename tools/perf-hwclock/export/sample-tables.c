// SPDX-License-Identifier: GPL-2.0
/* Samples with their stacks, for Perfetto's flame graph, and what the counters counted. */
#include <inttypes.h>
#include <stdlib.h>

#include "../message.h"
#include "../text.h"
#include "exporter.h"

#define MAX_DEPTH 256
#define COUNTER_TRACK_BYTES 200

struct counter {
	uint64_t track, sum;
};

struct sample_writer {
	struct exporter *exporter;
	FILE *out; /* NULL while it only counts */
	uint64_t bytes;
	uint64_t stride, seen;
	/* What has been declared; each has its place in the map, from 1, as its ID. */
	struct map files, functions, stacks;
	struct map counters;
};

static void put(struct sample_writer *writer, Perfetto__Packet *packet)
{
	writer->bytes += packet_put(writer->out, packet, SEQUENCE_SAMPLES);
}

static void declare(struct sample_writer *writer, Perfetto__Names *names)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	packet.names = names;
	put(writer, &packet);
}

/* 0 after a failure. */
static uint64_t id_of(struct sample_writer *writer, struct map *map,
		      const void *key, size_t size, bool *is_new)
{
	uint64_t *id = hwclock_map_get(map, key, size, sizeof(*id));

	writer->exporter->tracks.no_memory |= !id;
	*is_new = id && !*id;
	if (*is_new)
		*id = map->count;
	return id ? *id : 0;
}

static uint64_t file_id(struct sample_writer *writer, const char *path)
{
	Perfetto__Name name = PERFETTO__NAME__INIT, *name_list = &name;
	Perfetto__Mapping mapping = PERFETTO__MAPPING__INIT,
			  *mapping_list = &mapping;
	Perfetto__Names names = PERFETTO__NAMES__INIT;
	char text[PACKET_TEXT_MAX];
	bool is_new;

	name.id = mapping.id =
		id_of(writer, &writer->files, path, strlen(path), &is_new);
	if (!is_new)
		return name.id;
	text_escape(text, sizeof(text), path + (*path == '/'));
	name.text = text;
	mapping.n_path = names.n_path = names.n_mapping = 1;
	mapping.path = &name.id;
	names.path = &name_list;
	names.mapping = &mapping_list;
	declare(writer, &names);
	return name.id;
}

static uint64_t frame_id(struct sample_writer *writer,
			 const struct hwclock_function *function)
{
	Perfetto__Name name = PERFETTO__NAME__INIT, *name_list = &name;
	Perfetto__Frame frame = PERFETTO__FRAME__INIT, *frame_list = &frame;
	Perfetto__Names names = PERFETTO__NAMES__INIT;
	uintptr_t key = (uintptr_t)function;
	char text[PACKET_TEXT_MAX];
	bool is_new;

	name.id = id_of(writer, &writer->functions, &key, sizeof(key), &is_new);
	if (!is_new)
		return name.id;
	text_escape(text, sizeof(text), function_name(function));
	name.text = text;
	frame.id = frame.function = frame.address = name.id;
	frame.mapping = file_id(writer, function ? function->dso : "[unknown]");
	names.n_function = names.n_frame = 1;
	names.function = &name_list;
	names.frame = &frame_list;
	declare(writer, &names);
	return name.id;
}

static int put_sample(struct sample_writer *writer,
		      const struct hwclock_event *event)
{
	const struct reader *reader = writer->exporter->reader;
	Perfetto__Stack stack = PERFETTO__STACK__INIT, *stack_list = &stack;
	Perfetto__Sample sample = PERFETTO__SAMPLE__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;
	Perfetto__Names names = PERFETTO__NAMES__INIT;
	const struct hwclock_frame *frames;
	uint64_t ids[MAX_DEPTH];
	bool is_new;
	int depth = hwclock_symbols_stack(
		reader->selection.symbols, event->sample.record,
		reader->inlined ? HWCLOCK_STACK_INLINE : 0, &frames);

	if (depth <= 0)
		return depth;
	for (int i = depth > MAX_DEPTH ? depth - MAX_DEPTH : 0; i < depth; i++)
		ids[stack.n_frame++] = frame_id(writer, frames[i].function);
	stack.frame = ids;
	sample.stack = stack.id = id_of(writer, &writer->stacks, ids,
					stack.n_frame * sizeof(*ids), &is_new);
	names.n_stack = 1;
	names.stack = &stack_list;
	sample.cpu = event->cpu < 0 ? 0 : event->cpu;
	sample.pid = event->pid;
	sample.tid = event->tid;
	packet.names = is_new ? &names : NULL;
	packet.sample = &sample;
	packet.has_timestamp = true;
	packet.timestamp = event->ns;
	put(writer, &packet);
	return 0;
}

/* Each thread has a track for each counter, with the sum of its samples' periods. */
static int add_count(struct sample_writer *writer,
		     const struct hwclock_event *event, bool shown)
{
	struct tracks *tracks = &writer->exporter->tracks;
	const uint64_t key[] = { event->thread->index, event->sample.type };
	struct counter *counter =
		map_get(&writer->counters, key, struct counter);
	struct owner *owner;
	char name[64];

	if (!counter)
		return HWCLOCK_ESYS;
	counter->sum += event->sample.period;
	if (!shown)
		return 0;
	writer->bytes += PACKET_BARE_BYTES + 9 +
			 (counter->track ? 0 : COUNTER_TRACK_BYTES);
	if (!writer->out) {
		counter->track = 1;
		return 0;
	}
	if (!counter->track) {
		owner = tracks_thread(tracks, event->thread);
		if (!owner)
			return HWCLOCK_ESYS;
		snprintf(name, sizeof(name), "%.48s count", event->name);
		counter->track = tracks_new_id(tracks, owner, name, true);
	}
	packet_counter(writer->out, counter->track, event->ns, counter->sum);
	return 0;
}

static int add_sample(struct sample_writer *writer,
		      const struct hwclock_event *event)
{
	const struct reader *reader = writer->exporter->reader;
	const struct hwclock_event_type *type = hwclock_recording_event_type(
		reader->recording, event->sample.type);
	bool shown;
	int err = 0;

	if (type->is_tracepoint || event->tid <= 0 || event->pid <= 0 ||
	    !(event->flags & HWCLOCK_HAS_NS) || event->ns > INT64_MAX)
		return 0;
	/* By a hash, since events that take turns would fall in step with a count. */
	shown = (++writer->seen * 0x9e3779b97f4a7c15 >> 32) % writer->stride ==
		0;
	if (!type->counts_ns)
		err = add_count(writer, event, shown);
	return err || !shown ||
			       (int32_t)event->sample.type !=
				       reader->info->main_event ?
		       err :
		       put_sample(writer, event);
}

static int write_all(struct sample_writer *writer)
{
	const struct reader *reader = writer->exporter->reader;
	struct hwclock_selection samples = reader->selection;
	const struct hwclock_event *event;
	struct hwclock_iterator *events;
	int err;

	samples.kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_SAMPLE);
	err = hwclock_iterator_open(&events, reader->recording, &samples);
	while (!err)
		err = hwclock_iterator_next(events, &event) ?:
			      add_sample(writer, event);
	hwclock_iterator_close(events);
	hwclock_map_free(&writer->files);
	hwclock_map_free(&writer->functions);
	hwclock_map_free(&writer->stacks);
	hwclock_map_free(&writer->counters);
	return err == HWCLOCK_END ? 0 : err;
}

int export_sample_tables(struct exporter *exporter, uint64_t *room)
{
	struct sample_writer writer = { .exporter = exporter, .stride = 1 };
	uint64_t share = *room / 2 + 1, wanted;
	int err = write_all(&writer);

	if (err || !writer.bytes)
		return err;
	/* The stacks shrink less than the samples do, so look again until it fits. */
	while (!err && writer.bytes > share) {
		wanted = writer.stride * (writer.bytes / share + 1);
		writer = (struct sample_writer){ .exporter = exporter,
						 .stride = wanted };
		err = write_all(&writer);
	}
	if (writer.stride > 1)
		pr_info("the flame graph and the counters have one sample in %" PRIu64,
			writer.stride);
	exporter->reduced |= writer.stride > 1;
	*room -= min_u64(writer.bytes, *room);
	packet_start_sequence(exporter->tracks.out, SEQUENCE_SAMPLES,
			      exporter->clock);
	writer = (struct sample_writer){ .exporter = exporter,
					 .out = exporter->tracks.out,
					 .stride = writer.stride };
	return err ?: write_all(&writer);
}
