/* SPDX-License-Identifier: GPL-2.0 */
/* One port of --span, and who serves it. */
#ifndef HWCLOCK_RECORD_PORT_H
#define HWCLOCK_RECORD_PORT_H

#include "pairing.h"

struct port {
	struct span_stream *stream;
	int32_t reader_pid, reader_tid; /* of the first read */
	bool has_many_readers;
	int32_t stranger; /* a process that reads from it, and is not followed */
	int32_t listener; /* a followed process that listens on it, or 0 */
	bool listener_has_threads;
	uint64_t search_after; /* ticks: when to look for a listener again */
};

void port_note_reader(struct port *port, const struct hit *hit);

/*
 * Who a connection waits for that nobody has read yet. *@pid is 0 if no followed process
 * listens, and *@tid is -1 unless only one of its threads can be meant.
 */
void port_find_server(struct port *port, const struct followed *followed,
		      int32_t *pid, int32_t *tid);

#endif /* HWCLOCK_RECORD_PORT_H */
