/* SPDX-License-Identifier: GPL-2.0 */
/* From the samples of the tracepoints of --span port: to what happens on connections. */
#ifndef HWCLOCK_RECORD_PORT_SAMPLES_H
#define HWCLOCK_RECORD_PORT_SAMPLES_H

#include "../host/tracefs.h"
#include "../plan/port-events.h"
#include "connections.h"

enum port_field {
	FIELD_PORT,
	FIELD_COOKIE,
	FIELD_ADDRESS,
	FIELD_PACKET,
	FIELD_SIZE,
	FIELD_SEQUENCE,
	FIELD_STATE,
	FIELD_SYSCALL,
	FIELD_ARGUMENTS,
	NR_PORT_FIELDS
};

/* Set @connections as it asks, and zero the rest. */
struct port_samples {
	struct connections connections;
	struct port *ports;
	size_t nr_ports;
	/* Of size 0 where a tracepoint lacks it. */
	struct tracepoint_field fields[NR_PORT_EVENTS][NR_PORT_FIELDS];
	/* The last on each CPU, by its number's low bits. */
	struct arrival {
		uint64_t ticks, cookie, packet;
	} arrivals[256];
	/* Before Linux 6.3: each thread's last system call, by its ID's low bits. */
	struct thread_syscall {
		int32_t tid, descriptor;
	} * syscalls;
};

int port_samples_open(struct port_samples *samples,
		      const struct events *events);
void port_samples_close(struct port_samples *samples);

void port_samples_take(struct port_samples *samples, const struct hit *hit);
/* Records were lost, so forget all that they told. */
void port_samples_overflow(struct port_samples *samples);

#endif /* HWCLOCK_RECORD_PORT_SAMPLES_H */
