/* SPDX-License-Identifier: GPL-2.0 */
/* The report's part about the host: each vCPU's time, and the exits by their reasons. */
#ifndef HWCLOCK_REPORT_HOST_H
#define HWCLOCK_REPORT_HOST_H

#include "../host-facts.h"
#include "base/map.h"

/* Set the first, and zero the rest. */
struct host_report {
	const struct reader *reader;

	struct tsc_range window;
	struct vcpu_totals *vcpus;
	struct map reasons;
	struct reason_totals **ranked; /* by their time */
};

/* Gives a library status. Free @report after a failure too. */
int host_report_add_up(struct host_report *report);
void host_report_print(const struct host_report *report, bool all);
/* Into an open object. */
void host_report_write(const struct host_report *report, struct json *json);
void host_report_free(struct host_report *report);

#endif /* HWCLOCK_REPORT_HOST_H */
