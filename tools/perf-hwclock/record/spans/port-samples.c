// SPDX-License-Identifier: GPL-2.0
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "port-samples.h"

#define NR_THREAD_SLOTS 65536
/*
 * TCP drops a duplicate within this time of its arrival, even if an interrupt comes
 * between. If the drop was another port's, a request is counted as lost.
 */
#define DROP_NS 2000000

static const char *const field_names[NR_PORT_EVENTS][NR_PORT_FIELDS] = {
	[PORT_ARRIVAL] = { [FIELD_PORT] = "sport",
			   [FIELD_COOKIE] = "sock_cookie",
			   [FIELD_SEQUENCE] = "snd_nxt" },
	[PORT_DUPLICATE] = { [FIELD_PACKET] = "skbaddr" },
	[PORT_READ] = { [FIELD_PORT] = "sport",
			[FIELD_COOKIE] = "sock_cookie",
			[FIELD_ADDRESS] = "skaddr" },
	[PORT_STATE] = { [FIELD_ADDRESS] = "skaddr", [FIELD_STATE] = "newstate" },
	[PORT_DESTROY] = { [FIELD_COOKIE] = "sock_cookie",
			   [FIELD_ADDRESS] = "skaddr" },
	[PORT_SEND] = { [FIELD_ADDRESS] = "sk", [FIELD_SIZE] = "ret" },
	[PORT_SYSCALL] = { [FIELD_SYSCALL] = "id", [FIELD_ARGUMENTS] = "args" },
};

static int prepare_event(struct port_samples *samples,
			 const struct event *event)
{
	const char *const *names = field_names[event->port_role];
	struct tracepoint_field *fields = samples->fields[event->port_role];
	int err = 0;

	for (size_t i = 0; i < NR_PORT_FIELDS && !err; i++) {
		if (names[i])
			err = tracefs_field(event->tracepoint, names[i],
					    &fields[i]);
	}
	/* Older kernels lack this one. */
	if (event->port_role == PORT_ARRIVAL && !err)
		tracefs_field(event->tracepoint, "skbaddr",
			      &fields[FIELD_PACKET]);
	if (err || event->port_role != PORT_SYSCALL)
		return err;
	return hwclock_calloc(&samples->syscalls, NR_THREAD_SLOTS,
			      sizeof(*samples->syscalls));
}

int port_samples_open(struct port_samples *samples, const struct events *events)
{
	const struct pairing *pairing = samples->connections.pairing;
	const struct span_options *spans = &pairing->options->spans;
	int err = hwclock_calloc(&samples->ports, spans->count,
				 sizeof(*samples->ports));

	for (size_t i = 0; i < spans->count && !err; i++) {
		if (spans->list[i].source == SPAN_PORT)
			samples->ports[samples->nr_ports++].stream =
				&pairing->streams[i];
	}
	for (size_t i = 0; i < events->count && !err; i++) {
		const struct event *event = &events->list[i];

		if (event->span && event->span->source == SPAN_PORT)
			err = prepare_event(samples, event);
	}
	return err;
}

void port_samples_close(struct port_samples *samples)
{
	connections_free(&samples->connections);
	free(samples->ports);
	free(samples->syscalls);
}

static uint64_t value(const struct port_samples *samples, const struct hit *hit,
		      enum port_field name)
{
	return tracepoint_value(hit_raw_data(hit),
				samples->fields[hit->event->port_role][name]);
}

static int argument(const struct port_samples *samples, const struct hit *hit,
		    int index)
{
	struct tracepoint_field field =
		samples->fields[PORT_SYSCALL][FIELD_ARGUMENTS];

	field.offset += index * field.size;
	return tracepoint_value(hit_raw_data(hit), field);
}

static struct port *find_port(const struct port_samples *samples, int number)
{
	for (size_t i = 0; i < samples->nr_ports; i++) {
		if (samples->ports[i].stream->option->port == number)
			return &samples->ports[i];
	}
	return NULL;
}

static struct thread_syscall *slot_of(const struct port_samples *samples,
				      const struct hit *hit)
{
	return &samples->syscalls[(uint32_t)hit->tid % NR_THREAD_SLOTS];
}

/* A read happens inside a system call, which tells the connection's descriptor. */
static int descriptor_of_read(const struct port_samples *samples,
			      const struct hit *hit)
{
	if (!samples->syscalls)
		return DESCRIPTOR_NOT_NEEDED;
	if (slot_of(samples, hit)->tid != hit->tid)
		return DESCRIPTOR_UNKNOWN;
	return slot_of(samples, hit)->descriptor;
}

static void take_syscall(struct port_samples *samples, const struct hit *hit)
{
	uint64_t number = value(samples, hit, FIELD_SYSCALL);
	int written = syscall_write_argument(number);
	int first = argument(samples, hit, 0);

	if (number == SYS_io_uring_enter || first < 0)
		first = DESCRIPTOR_UNKNOWN;
	*slot_of(samples, hit) = (struct thread_syscall){ hit->tid, first };
	if (written >= 0)
		connections_write(&samples->connections, hit,
				  argument(samples, hit, written));
}

static struct arrival *last_arrival(struct port_samples *samples,
				    const struct hit *hit)
{
	return &samples->arrivals[hit->cpu % ARRAY_SIZE(samples->arrivals)];
}

static void take_arrival(struct port_samples *samples, const struct hit *hit,
			 const struct socket_id *id)
{
	*last_arrival(samples, hit) =
		(struct arrival){ hit->ticks, id->cookie,
				  value(samples, hit, FIELD_PACKET) };
	connections_arrive(&samples->connections, hit, id,
			   value(samples, hit, FIELD_SEQUENCE));
}

/* Nobody will read a duplicate, so a span from it would last until the next request's answer. */
static void take_duplicate(struct port_samples *samples, const struct hit *hit)
{
	struct connections *all = &samples->connections;
	const struct arrival *last = last_arrival(samples, hit);
	bool is_same;

	if (last->packet)
		is_same = last->packet == value(samples, hit, FIELD_PACKET);
	else
		is_same = pairing_ns_between(all->pairing, last->ticks,
					     hit->ticks) < DROP_NS;
	if (is_same)
		connections_drop(all, last->cookie, last->ticks);
}

void port_samples_take(struct port_samples *samples, const struct hit *hit)
{
	struct connections *all = &samples->connections;
	struct socket_id id = {
		.port = find_port(samples, value(samples, hit, FIELD_PORT)),
		.cookie = value(samples, hit, FIELD_COOKIE),
		.address = value(samples, hit, FIELD_ADDRESS),
	};

	switch (hit->event->port_role) {
	case PORT_ARRIVAL:
		take_arrival(samples, hit, &id);
		break;
	case PORT_DUPLICATE:
		take_duplicate(samples, hit);
		break;
	case PORT_READ:
		connections_read(all, hit, &id,
				 descriptor_of_read(samples, hit));
		break;
	case PORT_STATE:
		if (value(samples, hit, FIELD_STATE) == TCP_ESTABLISHED)
			connections_establish(all, hit, &id);
		else
			connections_shut(all, hit, &id);
		break;
	case PORT_DESTROY:
		connections_destroy(all, hit, &id);
		break;
	case PORT_SEND:
		connections_send(all, hit, &id,
				 value(samples, hit, FIELD_SIZE));
		break;
	default:
		take_syscall(samples, hit);
		break;
	}
}

void port_samples_overflow(struct port_samples *samples)
{
	connections_overflow(&samples->connections);
	if (samples->syscalls)
		memset(samples->syscalls, 0,
		       NR_THREAD_SLOTS * sizeof(*samples->syscalls));
}
