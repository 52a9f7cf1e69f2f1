/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers share about --host. */
#ifndef HWCLOCK_HOST_FACTS_H
#define HWCLOCK_HOST_FACTS_H

#include "json.h"
#include "reader.h"

/* Say which guest was joined, and how exactly. Without --host, this prints nothing. */
void host_print_join(const struct reader *reader);
/* The same into an open object, as its key "host", which is otherwise null. */
void host_write_join(const struct reader *reader, struct json *json);

/* A stretch of the guest's TSC. */
struct tsc_range {
	uint64_t start, end;
};

/* The part of the guest's recording that is joined and lies within --time. */
struct tsc_range host_window(const struct reader *reader);
/* Put an interval of the host's on the guest's TSC, cut to @window. False if nothing is left. */
bool host_interval_range(const struct reader *reader, struct tsc_range window,
			 const struct hwclock_interval *interval,
			 struct tsc_range *range);
/* The vCPU that a thread of the host ran, or NULL. */
const struct hwclock_vcpu *host_vcpu_of(const struct reader *reader,
					const struct hwclock_thread *thread);

#endif /* HWCLOCK_HOST_FACTS_H */
