/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spans of --span port:. A request begins when bytes arrive on a connection. It takes
 * in all that the server reads before it next writes to that connection, and ends there.
 * Bytes that have arrived but are still unread by then begin the next request.
 */
#ifndef HWCLOCK_RECORD_CONNECTIONS_H
#define HWCLOCK_RECORD_CONNECTIONS_H

#include "port.h"

/* How one of the kernel's tracepoints names a connection. */
struct socket_id {
	struct port *port;
	uint64_t cookie, address;
};

/* Set the first two, and zero the rest. */
struct connections {
	struct pairing *pairing;
	const struct followed *followed;

	struct map by_cookie; /* struct connection */
	struct map by_address; /* struct socket */
	struct map by_descriptor; /* pointers to connections, before Linux 6.3 */
	/* The cookies of those that have had a request since the last pass. */
	uint64_t *active;
	size_t nr_active, active_capacity;
};

/* What connections_read() may be told in place of a descriptor. */
#define DESCRIPTOR_UNKNOWN (-1)
#define DESCRIPTOR_NOT_NEEDED (-2) /* writes are told by the socket's address */

/* These three know only the socket's address. */
void connections_establish(struct connections *all, const struct hit *hit,
			   const struct socket_id *id);
void connections_shut(struct connections *all, const struct hit *hit,
		      const struct socket_id *id);
void connections_send(struct connections *all, const struct hit *hit,
		      const struct socket_id *id, uint32_t size);
/* This lacks it. @next_sequence is that of the next byte that the server will transmit. */
void connections_arrive(struct connections *all, const struct hit *hit,
			const struct socket_id *id, uint32_t next_sequence);
/* What @arrived at that TSC has turned out to be a duplicate, or a keep-alive probe. */
void connections_drop(struct connections *all, uint64_t cookie,
		      uint64_t arrived);
void connections_read(struct connections *all, const struct hit *hit,
		      const struct socket_id *id, int descriptor);
void connections_destroy(struct connections *all, const struct hit *hit,
			 const struct socket_id *id);
/* The thread is about to write to @descriptor, which may be anything. */
void connections_write(struct connections *all, const struct hit *hit,
		       int descriptor);

/* Records were lost, so forget all connections. */
void connections_overflow(struct connections *all);
/* Show the requests that have no answer yet as open. */
void connections_end_pass(struct connections *all);
void connections_free(struct connections *all);

#endif /* HWCLOCK_RECORD_CONNECTIONS_H */
