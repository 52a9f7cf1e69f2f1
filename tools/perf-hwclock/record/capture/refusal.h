/* SPDX-License-Identifier: GPL-2.0 */
/* Why the kernel has refused to open an event, and what to do about it. */
#ifndef HWCLOCK_RECORD_REFUSAL_H
#define HWCLOCK_RECORD_REFUSAL_H

#include "../plan/plan.h"

#define PROBES_NEED_ROOT "a probe in a program needs root, or CAP_SYS_ADMIN"

/* Whether the errno value @err means a lack of permission. */
bool is_denial(int err);

/* Fail with the cause and the remedy. @tid is -1 for a whole CPU. */
int explain_refusal(const struct record_options *options,
		    const struct event *event, int tid, int err);

#endif /* HWCLOCK_RECORD_REFUSAL_H */
