/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of --span port:. None of them has the bytes that are sent. */
#ifndef HWCLOCK_RECORD_PORT_EVENTS_H
#define HWCLOCK_RECORD_PORT_EVENTS_H

#include "base/util.h"

/* The port_role of each. All ports share one set of events. */
enum port_event {
	PORT_ARRIVAL, /* bytes have come */
	PORT_DUPLICATE, /* TCP has dropped a segment that it had already, of any port */
	PORT_READ, /* a thread has read some */
	PORT_STATE, /* a connection is established, or the server closes it */
	PORT_DESTROY, /* its socket is gone */
	PORT_SEND, /* a followed thread has written to any TCP socket */
	PORT_SYSCALL, /* before Linux 6.3, in place of the last */
	NR_PORT_EVENTS
};

/* Which argument of that system call is a descriptor that it writes to, or -1. */
int syscall_write_argument(uint64_t number);

#endif /* HWCLOCK_RECORD_PORT_EVENTS_H */
