// SPDX-License-Identifier: GPL-2.0
#include "machines.h"

int machines_open(struct machines *machines, const struct reader *reader,
		  struct hwclock_iterator *events)
{
	struct reader *host = reader->host;
	int err;

	*machines = (struct machines){
		.guest = { .reader = reader, .events = events },
		.host = { .reader = host, .is_host = true },
	};
	if (!host)
		return 0;
	machines->window = host_window(reader);
	host->selection.kinds = reader->selection.kinds;
	host->inlined = reader->inlined;
	err = hwclock_iterator_open(&machines->host_events, host->recording,
				    &host->selection);
	machines->host.events = machines->host_events;
	return err;
}

/* False for an event of the host's that has no place in the guest's time. */
static bool place(const struct machines *machines, struct machine *machine)
{
	const struct reader *guest = machines->guest.reader;
	const struct hwclock_event *event = machine->event;

	machine->tsc = event->tsc;
	machine->ns = event->ns;
	if (!machine->is_host)
		return true;
	if (!(event->flags & HWCLOCK_HAS_TSC) ||
	    !hwclock_host_to_guest(guest->joined, event->tsc, &machine->tsc))
		return false;
	machine->ns = hwclock_recording_to_ns(guest->recording, machine->tsc);
	return machine->tsc >= machines->window.start &&
	       machine->tsc <= machines->window.end;
}

static int fill(const struct machines *machines, struct machine *machine)
{
	while (machine->events && !machine->event) {
		int err =
			hwclock_iterator_next(machine->events, &machine->event);

		if (err || !place(machines, machine))
			machine->event = NULL;
		if (err == HWCLOCK_END)
			machine->events = NULL;
		else if (err)
			return err;
	}
	return 0;
}

int machines_next(struct machines *machines)
{
	struct machine *guest = &machines->guest, *host = &machines->host;
	int err;

	if (machines->current)
		machines->current->event = NULL;
	err = fill(machines, guest);
	if (!err)
		err = fill(machines, host);
	if (err)
		return err;
	if (host->event && (!guest->event || host->tsc < guest->tsc))
		machines->current = host;
	else
		machines->current = guest;
	return machines->current->event ? 0 : HWCLOCK_END;
}

void machines_close(struct machines *machines)
{
	hwclock_iterator_close(machines->host_events);
}
