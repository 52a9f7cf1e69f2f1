/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A guest's VM exits, searchable by its CPU and its time. */
#ifndef HWCLOCK_ANALYSIS_STORED_EXITS_H
#define HWCLOCK_ANALYSIS_STORED_EXITS_H

#include "base/lanes.h"
#include "base/map.h"
#include "perf-hwclock/host.h"

/* A struct hwclock_vm_exit, on the clocks of the two files. */
struct stored_exit {
	uint64_t start, end, until; /* the guest's time */
	uint64_t host_start, host_end;
	uint64_t ip; /* 0 if the guest's code did not cause the exit */
	const char *reason;
	uint32_t vcpu; /* its index */
	uint8_t host_reason;
	bool halted, in_monitor, offset_changed;
};

/* All zeros is none. */
struct stored_exits {
	struct lanes lanes; /* by the guest's CPU */
	/* What many exits have in common is kept once. */
	struct map pattern_numbers;
	struct stored_exit *patterns;
	size_t capacity;
};

/* Free @exits after a failure too. */
int hwclock_exits_store(struct stored_exits *exits,
			const struct hwclock_host *host);
void hwclock_exits_free(struct stored_exits *exits);

/* The last exit of @cpu that starts before @time. False if there is none. */
bool hwclock_exit_before(struct stored_exits *exits, int32_t cpu, uint64_t time,
			 struct stored_exit *exit);

#endif /* HWCLOCK_ANALYSIS_STORED_EXITS_H */
