/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the numbers in kvm:kvm_exit mean. Intel and AMD number exits differently. */
#ifndef HWCLOCK_ANALYSIS_EXIT_REASONS_H
#define HWCLOCK_ANALYSIS_EXIT_REASONS_H

#include "perf-hwclock/host.h"

/* Set the reason of @exit, and the flags that follow from it. @info is the field info1. */
void hwclock_read_exit_reason(struct hwclock_vm_exit *exit, uint32_t isa,
			      uint32_t number, uint64_t info);

#endif /* HWCLOCK_ANALYSIS_EXIT_REASONS_H */
