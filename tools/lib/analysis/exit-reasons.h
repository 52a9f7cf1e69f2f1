/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the numbers in kvm:kvm_exit mean. Intel and AMD number exits differently. */
#ifndef HWCLOCK_ANALYSIS_EXIT_REASONS_H
#define HWCLOCK_ANALYSIS_EXIT_REASONS_H

#include "perf-hwclock/host.h"
#include "timeline/entry.h"

/* Set the reason of @exit, and the flags that follow from it. @entry has SCHED_VM_EXIT. */
void hwclock_read_exit_reason(struct hwclock_vm_exit *exit,
			      const struct entry *entry);

#endif /* HWCLOCK_ANALYSIS_EXIT_REASONS_H */
