/* SPDX-License-Identifier: GPL-2.0 */
/* Show a plan in place of recording it. */
#ifndef HWCLOCK_RECORD_DRY_RUN_H
#define HWCLOCK_RECORD_DRY_RUN_H

#include "plan/plan.h"

void dry_run(struct plan *plan, const struct record_options *options);

#endif /* HWCLOCK_RECORD_DRY_RUN_H */
