// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "../host/listeners.h"
#include "port.h"

/* Searches of /proc that find nothing take no more than this part of the time. */
#define SEARCH_SHARE 50

void port_note_reader(struct port *port, const struct hit *hit)
{
	if (!hit->is_followed) {
		port->stranger = hit->pid;
		return;
	}
	if (!port->reader_tid) {
		port->reader_pid = hit->pid;
		port->reader_tid = hit->tid;
	}
	port->has_many_readers |= port->reader_tid != hit->tid;
}

static bool listens(int pid, int number)
{
	struct ids ports = { 0 };
	bool found = !find_listening_ports(pid, &ports) &&
		     ids_has(&ports, number);

	free(ports.list);
	return found;
}

static bool has_threads(int pid)
{
	DIR *threads = open_threads(pid);
	size_t count = 0;

	while (next_id(threads))
		count++;
	return count > 1;
}

static void search_listener(struct port *port, const struct followed *followed)
{
	uint64_t start = hwclock_read_ticks();
	DIR *processes;
	int pid;

	if (start < port->search_after)
		return;
	processes = open_processes();
	while ((pid = next_id(processes))) {
		if (!port->listener && followed_has(followed, pid) &&
		    listens(pid, port->stream->option->port))
			port->listener = pid;
	}
	port->listener_has_threads = has_threads(port->listener);
	port->search_after =
		start + (hwclock_read_ticks() - start) * SEARCH_SHARE;
}

void port_find_server(struct port *port, const struct followed *followed,
		      int32_t *pid, int32_t *tid)
{
	if (!port->listener)
		search_listener(port, followed);
	*pid = port->listener;
	if (!port->reader_tid)
		*tid = port->listener_has_threads ? -1 : port->listener;
	else if (port->has_many_readers || port->reader_pid != port->listener)
		*tid = -1;
	else
		*tid = port->reader_tid;
}
