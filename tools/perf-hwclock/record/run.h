/* SPDX-License-Identifier: GPL-2.0 */
/* A recording from its start to its end. */
#ifndef HWCLOCK_RECORD_RUN_H
#define HWCLOCK_RECORD_RUN_H

#include "plan/plan.h"

/* Gives the exit status. */
int record_run(struct plan *plan, const struct record_options *options);

#endif /* HWCLOCK_RECORD_RUN_H */
