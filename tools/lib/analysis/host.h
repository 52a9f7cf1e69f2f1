/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* A guest's recording joined with its host's. It does not change once it is made. */
#ifndef HWCLOCK_ANALYSIS_HOST_H
#define HWCLOCK_ANALYSIS_HOST_H

#include "perf-hwclock/host.h"
#include "timeline/guest-clock.h"

struct hwclock_host {
	struct hwclock_host_info info;
	const struct hwclock_recording *guest;
	struct guest_clock clock;
	struct hwclock_vcpu *vcpus;
};

#endif /* HWCLOCK_ANALYSIS_HOST_H */
