// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "connections.h"

/* Clients wait at least so long before they give up on a request. */
#define ABANDONED_NS 50000000

struct descriptor_key {
	int32_t pid, descriptor;
};

struct connection {
	struct port *port;
	uint64_t cookie;
	struct begun_span request; /* read, at least in part, and not answered */
	struct begun_span unread; /* from the first arrival since the last read */
	/* Of the last read; 0 before the first. */
	int32_t reader_pid, reader_tid;
	/* Its key in by_descriptor, unless the pid is 0. */
	struct descriptor_key descriptor;
	bool is_foreign; /* its reader is not followed */
	bool is_active;
	bool has_answered;
	bool has_request_without_arrival; /* it came along with the one before */

	/* A send is reported when it returns, which the client may not wait for. */
	bool knows_sequence;
	uint32_t sent_until; /* the sequence number after the reported sends */
	uint64_t answered_by; /* ticks, if the answer to @request has left; or 0 */
	uint32_t transmitted; /* the sequence number at the last arrival */
	bool skips_answer; /* the next send may be of either request */
};

struct socket {
	struct connection *connection; /* NULL until its first read */
	uint64_t established; /* ticks, or 0 */
};

static struct connection *get_connection(struct connections *all,
					 const struct socket_id *id)
{
	struct connection *connection =
		map_get(&all->by_cookie, id->cookie, struct connection);

	if (connection) {
		connection->port = id->port;
		connection->cookie = id->cookie;
	}
	return connection;
}

static struct connection *connection_at(const struct connections *all,
					uint64_t address)
{
	const struct socket *socket = map_find(&all->by_address, address);

	return socket ? socket->connection : NULL;
}

static void activate(struct connections *all, struct connection *connection)
{
	if (connection->is_active ||
	    hwclock_grow(&all->active, &all->active_capacity,
			 all->nr_active + 1, sizeof(*all->active)))
		return;
	all->active[all->nr_active++] = connection->cookie;
	connection->is_active = true;
}

void connections_establish(struct connections *all, const struct hit *hit,
			   const struct socket_id *id)
{
	struct socket *socket =
		map_get(&all->by_address, id->address, struct socket);

	if (socket)
		*socket = (struct socket){ .established = hit->ticks };
}

/* See whether more has been transmitted than the sends that were reported. */
static void note_sequence(struct connection *connection, const struct hit *hit,
			  uint32_t next_sequence)
{
	bool is_ahead = (int32_t)(next_sequence - connection->sent_until) > 0;

	connection->transmitted = next_sequence;
	if (connection->answered_by)
		return;
	if (connection->knows_sequence && is_ahead &&
	    connection->request.stream)
		connection->answered_by = hit->ticks;
	else if (!connection->knows_sequence || is_ahead)
		connection->sent_until = next_sequence;
	connection->knows_sequence = true;
}

void connections_arrive(struct connections *all, const struct hit *hit,
			const struct socket_id *id, uint32_t next_sequence)
{
	struct connection *connection = get_connection(all, id);

	if (!connection || connection->is_foreign)
		return;
	/* Writes that are told by their descriptor are reported before they start. */
	if (!connection->descriptor.pid)
		note_sequence(connection, hit, next_sequence);
	if (connection->unread.stream)
		return;
	connection->unread = span_begin(all->pairing, id->port->stream, hit);
	activate(all, connection);
}

void connections_drop(struct connections *all, uint64_t cookie,
		      uint64_t arrived)
{
	struct connection *connection = map_find(&all->by_cookie, cookie);

	if (connection && connection->unread.tsc == arrived)
		span_forget(all->pairing, &connection->unread);
}

static void forget_descriptor(struct connections *all,
			      struct connection *connection)
{
	struct connection **known =
		map_find(&all->by_descriptor, connection->descriptor);

	if (known && *known == connection)
		hwclock_map_remove(&all->by_descriptor, known);
	connection->descriptor.pid = 0;
}

static void set_descriptor(struct connections *all,
			   struct connection *connection, int32_t pid,
			   int descriptor)
{
	struct descriptor_key key = { pid, descriptor };
	struct connection **known;

	if (connection->descriptor.pid != pid ||
	    connection->descriptor.descriptor != descriptor)
		forget_descriptor(all, connection);
	known = map_get(&all->by_descriptor, key, struct connection *);
	if (!known)
		return;
	*known = connection;
	connection->descriptor = key;
}

static void forget_requests(struct connections *all,
			    struct connection *connection)
{
	span_forget(all->pairing, &connection->request);
	span_forget(all->pairing, &connection->unread);
	connection->has_request_without_arrival = false;
	connection->answered_by = 0;
}

/* The server has read what had arrived. */
static void take_unread(struct connections *all, struct connection *connection)
{
	/* Its answer went by a way that we do not see, or is yet to be reported. */
	if (connection->answered_by) {
		span_lose(all->pairing, &connection->request);
		connection->answered_by = 0;
		connection->sent_until = connection->transmitted;
		connection->skips_answer = true;
	}
	if (connection->request.stream) {
		span_forget(all->pairing, &connection->unread);
		return;
	}
	span_hide(all->pairing, &connection->unread);
	connection->request = connection->unread;
	connection->unread.stream = NULL;
	connection->has_request_without_arrival = false;
	activate(all, connection);
}

void connections_read(struct connections *all, const struct hit *hit,
		      const struct socket_id *id, int descriptor)
{
	struct connection *connection = get_connection(all, id);
	struct socket *socket =
		map_get(&all->by_address, id->address, struct socket);

	if (!connection || !socket)
		return;
	port_note_reader(id->port, hit);
	socket->connection = connection;
	connection->is_foreign = !hit->is_followed;
	if (connection->is_foreign) {
		forget_requests(all, connection);
		return;
	}
	connection->reader_pid = hit->pid;
	connection->reader_tid = hit->tid;
	/* Bytes that end the handshake, as with TCP_DEFER_ACCEPT, have no arrival. */
	if (socket->established && !connection->unread.stream) {
		connection->unread =
			span_begin(all->pairing, id->port->stream, hit);
		connection->unread.tsc = socket->established;
	}
	socket->established = 0;
	if (connection->unread.stream)
		take_unread(all, connection);
	else if (!connection->request.stream)
		connection->has_request_without_arrival =
			connection->has_answered;

	if (descriptor >= 0)
		set_descriptor(all, connection, hit->pid, descriptor);
	else if (descriptor == DESCRIPTOR_UNKNOWN && connection->request.stream)
		span_lose(all->pairing, &connection->request);
}

static void answer(struct connections *all, struct connection *connection,
		   const struct hit *hit)
{
	struct hit end = *hit;

	if (connection->answered_by)
		end.ticks = connection->answered_by;
	if (connection->request.stream && connection->skips_answer)
		span_lose(all->pairing, &connection->request);
	else if (connection->request.stream)
		span_end(all->pairing, &connection->request, &end);
	else if (connection->has_request_without_arrival)
		pairing_count_unpaired(all->pairing, connection->port->stream);
	connection->answered_by = 0;
	connection->has_request_without_arrival = connection->skips_answer =
		false;
	connection->has_answered = true;
}

void connections_send(struct connections *all, const struct hit *hit,
		      const struct socket_id *id, uint32_t size)
{
	struct connection *connection = connection_at(all, id->address);

	if (!connection)
		return;
	if (!connection->skips_answer)
		connection->sent_until += size;
	answer(all, connection, hit);
}

void connections_write(struct connections *all, const struct hit *hit,
		       int descriptor)
{
	struct descriptor_key key = { hit->pid, descriptor };
	struct connection **known = map_find(&all->by_descriptor, key);

	if (known)
		answer(all, *known, hit);
}

/* An open request is shown in the thread that has read it, or that is likely to. */
static void show(struct connections *all, struct connection *connection,
		 struct begun_span *span)
{
	if (!span->stream || span->is_shown)
		return;
	span->pid = connection->reader_pid;
	span->tid = connection->reader_tid;
	if (!span->pid)
		port_find_server(connection->port, all->followed, &span->pid,
				 &span->tid);
	if (span->pid)
		span_show(all->pairing, span);
}

/*
 * A request with no answer may be one that the client got tired of waiting for, or a
 * connection's last words, as TLS has. Only a long one is worth keeping, as an open span.
 */
static void shut(struct connections *all, struct connection *connection,
		 const struct hit *hit)
{
	struct begun_span *span = &connection->request;

	if (!span->stream)
		span = &connection->unread;
	if (connection->answered_by) {
		span_lose(all->pairing, span);
	} else if (span->stream &&
		   pairing_ns_between(all->pairing, span->tsc, hit->ticks) >=
			   ABANDONED_NS) {
		show(all, connection, span);
		if (span->is_shown)
			span_leave_open(all->pairing, span, hit->ticks);
	}
	forget_requests(all, connection);
	forget_descriptor(all, connection);
}

void connections_shut(struct connections *all, const struct hit *hit,
		      const struct socket_id *id)
{
	struct connection *connection = connection_at(all, id->address);

	if (connection)
		shut(all, connection, hit);
}

void connections_destroy(struct connections *all, const struct hit *hit,
			 const struct socket_id *id)
{
	struct connection *connection = map_find(&all->by_cookie, id->cookie);

	hwclock_map_remove(&all->by_address,
			   map_find(&all->by_address, id->address));
	if (!connection)
		return;
	shut(all, connection, hit);
	hwclock_map_remove(&all->by_cookie, connection);
}

static void clear(struct connections *all)
{
	hwclock_map_free(&all->by_cookie);
	hwclock_map_free(&all->by_address);
	hwclock_map_free(&all->by_descriptor);
	all->nr_active = 0;
}

void connections_overflow(struct connections *all)
{
	struct connection *connection;

	map_for_each(&all->by_cookie, connection) {
		span_overflow(all->pairing, &connection->request);
		span_overflow(all->pairing, &connection->unread);
	}
	clear(all);
}

void connections_end_pass(struct connections *all)
{
	for (size_t i = 0; i < all->nr_active; i++) {
		struct connection *connection =
			map_find(&all->by_cookie, all->active[i]);

		if (!connection)
			continue;
		connection->is_active = false;
		show(all, connection, &connection->request);
		show(all, connection, &connection->unread);
	}
	all->nr_active = 0;
}

void connections_free(struct connections *all)
{
	clear(all);
	free(all->active);
}
