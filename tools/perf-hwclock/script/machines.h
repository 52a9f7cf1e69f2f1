/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a recording and, with --host, those of its host, in one order. */
#ifndef HWCLOCK_SCRIPT_MACHINES_H
#define HWCLOCK_SCRIPT_MACHINES_H

#include "../host-facts.h"

struct machine {
	const struct reader *reader;
	struct hwclock_iterator *events; /* NULL once it has ended */
	const struct hwclock_event
		*event; /* its next; NULL if that is not read yet */
	uint64_t tsc, ns; /* of that, on the guest's clocks */
	bool is_host;
};

struct machines {
	struct machine guest, host;
	struct machine *current; /* whose event was the last */
	struct hwclock_iterator *host_events;
	struct tsc_range window;
};

/* These give a library status. @events are @reader's. Close it after a failure too. */
int machines_open(struct machines *machines, const struct reader *reader,
		  struct hwclock_iterator *events);
int machines_next(struct machines *machines);
void machines_close(struct machines *machines);

#endif /* HWCLOCK_SCRIPT_MACHINES_H */
