/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sets the uprobes of --span. A uprobe event samples only its own CPU, and with one for
 * each CPU a hit would run through them all. So there is just one, whose BPF program runs
 * on any CPU and passes the hit on to that CPU's counter of a bpf-output event.
 */
#ifndef HWCLOCK_RECORD_UPROBES_H
#define HWCLOCK_RECORD_UPROBES_H

#include "../events/event.h"

/* Once @event is open. They last as long as it does. */
int uprobes_attach(struct event *event);
/* Send their hits on that CPU to @counter, which has been opened again. */
int uprobes_redirect(const struct event *event, const struct counter *counter);

#endif /* HWCLOCK_RECORD_UPROBES_H */
