/* SPDX-License-Identifier: GPL-2.0 */
/* --filter, for tracepoints and for Intel PT's address ranges. */
#ifndef HWCLOCK_RECORD_FILTER_H
#define HWCLOCK_RECORD_FILTER_H

#include "event.h"

/* Add @text to the event's filter, in the form that the kernel takes. */
int event_add_filter(struct event *event, const char *text);

#endif /* HWCLOCK_RECORD_FILTER_H */
