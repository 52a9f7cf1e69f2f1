/* SPDX-License-Identifier: GPL-2.0 */
/* Records for what was there before the recording began. */
#ifndef HWCLOCK_RECORD_EXISTING_H
#define HWCLOCK_RECORD_EXISTING_H

#include "../plan/plan.h"
#include "pass.h"

/* The maps of the kernel and its modules. False if it hides its addresses. */
bool describe_kernel(struct hwclock_bytes *records);
/* The symbols of the BPF programs that are loaded. Only root sees them. */
void describe_bpf_programs(struct hwclock_bytes *records);

/* The followed tasks with their maps, and any others that @plan needs by name. */
void describe_running_tasks(struct hwclock_bytes *records,
			    const struct plan *plan,
			    const struct record_options *options);

#endif /* HWCLOCK_RECORD_EXISTING_H */
