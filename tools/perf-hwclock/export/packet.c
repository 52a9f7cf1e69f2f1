// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "../text.h"
#include "packet.h"

static void add_arg(struct packet_event *event, struct packet_arg arg)
{
	if (event->nr_args < PACKET_MAX_ARGS)
		event->args[event->nr_args++] = arg;
}

void packet_add_number(struct packet_event *event, const char *name,
		       uint64_t number)
{
	add_arg(event, (struct packet_arg){ name, NULL, number, false, false });
}

void packet_add_signed(struct packet_event *event, const char *name,
		       int64_t number)
{
	add_arg(event, (struct packet_arg){ name, NULL, number, false, true });
}

void packet_add_hex(struct packet_event *event, const char *name,
		    uint64_t number)
{
	add_arg(event, (struct packet_arg){ name, NULL, number, true, false });
}

void packet_add_text(struct packet_event *event, const char *name,
		     const char *text)
{
	if (*text)
		add_arg(event,
			(struct packet_arg){ name, text, 0, false, false });
}

/* Protobuf's strings must be UTF-8. */
static char *clean(char buf[PACKET_TEXT_MAX], const char *text)
{
	if (!text)
		return NULL;
	text_escape(buf, PACKET_TEXT_MAX, text);
	return buf;
}

size_t packet_put(FILE *out, Perfetto__Packet *packet,
		  enum packet_sequence sequence)
{
	/* The arguments' names and texts and a name, with room for all that is short. */
	uint8_t bytes[(2 * PACKET_MAX_ARGS + 2) * PACKET_TEXT_MAX];
	Perfetto__Trace trace = PERFETTO__TRACE__INIT;

	packet->sequence = sequence;
	trace.n_packet = 1;
	trace.packet = &packet;
	if (!out)
		return perfetto__trace__get_packed_size(&trace);
	return fwrite(bytes, 1, perfetto__trace__pack(&trace, bytes), out);
}

void packet_start_sequence(FILE *out, enum packet_sequence sequence,
			   Perfetto__ClockId clock)
{
	Perfetto__Defaults defaults = PERFETTO__DEFAULTS__INIT;
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	defaults.clock = clock;
	packet.defaults = &defaults;
	packet.has_sequence_flags = true;
	packet.sequence_flags = 1; /* nothing has been declared before this */
	packet_put(out, &packet, sequence);
}

static void put_track(FILE *out, uint64_t id, Perfetto__Track *track)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	track->id = id;
	packet.track = track;
	packet_put(out, &packet, SEQUENCE_TRACKS);
}

void packet_process(FILE *out, uint64_t id, int32_t pid, const char *name)
{
	Perfetto__Process process = PERFETTO__PROCESS__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	char buf[PACKET_TEXT_MAX];

	process.pid = pid;
	process.name = clean(buf, name);
	track.process = &process;
	put_track(out, id, &track);
}

void packet_thread(FILE *out, uint64_t id, int32_t pid, int32_t tid,
		   const char *name)
{
	Perfetto__Thread thread = PERFETTO__THREAD__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	char buf[PACKET_TEXT_MAX];

	thread.pid = pid;
	thread.tid = tid;
	thread.name = clean(buf, name);
	track.thread = &thread;
	put_track(out, id, &track);
}

void packet_track(FILE *out, uint64_t id, uint64_t parent, const char *name,
		  bool is_counter)
{
	Perfetto__Counter counter = PERFETTO__COUNTER__INIT;
	Perfetto__Track track = PERFETTO__TRACK__INIT;
	char buf[PACKET_TEXT_MAX];

	track.name = clean(buf, name);
	track.has_parent = parent != 0;
	track.parent = parent;
	track.counter = is_counter ? &counter : NULL;
	put_track(out, id, &track);
}

static void put_event(FILE *out, uint64_t track, uint64_t ns,
		      Perfetto__Event *event)
{
	Perfetto__Packet packet = PERFETTO__PACKET__INIT;

	event->track = track;
	packet.has_timestamp = true;
	packet.timestamp = ns;
	packet.event = event;
	packet_put(out, &packet, SEQUENCE_TRACKS);
}

static void put_named(FILE *out, uint64_t track, Perfetto__Event__Type type,
		      const struct packet_event *from)
{
	Perfetto__Argument args[PACKET_MAX_ARGS], *list[PACKET_MAX_ARGS];
	char name[PACKET_TEXT_MAX], names[PACKET_MAX_ARGS][PACKET_TEXT_MAX],
		texts[PACKET_MAX_ARGS][PACKET_TEXT_MAX];
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	for (int i = 0; i < from->nr_args; i++) {
		const struct packet_arg *arg = &from->args[i];

		perfetto__argument__init(&args[i]);
		args[i].name = clean(names[i], arg->name);
		args[i].text = clean(texts[i], arg->text);
		args[i].number = args[i].pointer = arg->number;
		args[i].has_number = !arg->text && !arg->hex && !arg->is_signed;
		args[i].signed_number = arg->number;
		args[i].has_signed_number = arg->is_signed;
		args[i].has_pointer = arg->hex;
		list[i] = &args[i];
	}
	event.type = type;
	event.name = clean(name, from->name);
	event.has_flow = from->flow != 0;
	event.flow = from->flow;
	event.n_argument = from->nr_args;
	event.argument = list;
	put_event(out, track, from->ns, &event);
}

void packet_instant(FILE *out, uint64_t track, const struct packet_event *event)
{
	put_named(out, track, PERFETTO__EVENT__TYPE__INSTANT, event);
}

void packet_begin(FILE *out, uint64_t track, const struct packet_event *event)
{
	put_named(out, track, PERFETTO__EVENT__TYPE__BEGIN, event);
}

void packet_end(FILE *out, uint64_t track, uint64_t ns)
{
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	event.type = PERFETTO__EVENT__TYPE__END;
	put_event(out, track, ns, &event);
}

void packet_counter(FILE *out, uint64_t track, uint64_t ns, uint64_t value)
{
	Perfetto__Event event = PERFETTO__EVENT__INIT;

	event.type = PERFETTO__EVENT__TYPE__COUNTER;
	event.has_counter = true;
	event.counter = value;
	put_event(out, track, ns, &event);
}

size_t packet_bytes(const struct packet_event *event)
{
	size_t bytes = PACKET_BARE_BYTES + 3 + strlen(event->name);

	for (int i = 0; i < event->nr_args; i++) {
		const struct packet_arg *arg = &event->args[i];

		bytes += 6 + strlen(arg->name);
		if (arg->text)
			bytes += 3 + strlen(arg->text);
		else /* seven bits to a byte */
			bytes += (63 - __builtin_clzll(arg->number | 1)) / 7;
	}
	return bytes;
}
