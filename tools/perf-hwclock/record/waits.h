/* SPDX-License-Identifier: GPL-2.0 */
/* The events of --waits. */
#ifndef HWCLOCK_RECORD_WAITS_H
#define HWCLOCK_RECORD_WAITS_H

#include "plan.h"

/* Add those that this user may have, and warn of the rest. */
int waits_add_events(struct plan *plan, struct record_options *options);

#endif /* HWCLOCK_RECORD_WAITS_H */
