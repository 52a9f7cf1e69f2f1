/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * The host's part of a guest's time. Wherever a guest's thread ran or waited on a CPU
 * whose vCPU was outside the guest, the path goes on in that vCPU's thread on the host.
 */
#ifndef HWCLOCK_ANALYSIS_HOST_CAUSES_H
#define HWCLOCK_ANALYSIS_HOST_CAUSES_H

#include "analysis/attribution.h"
#include "analysis/stored-exits.h"

/* What the host's recording shows. All zeros is none. */
struct host_evidence {
	struct diverter diverter; /* for the guest's attributions */
	const struct hwclock_host *host;
	struct waits waits;
	uint64_t transition; /* as in the join, but in the guest's time */
	struct stored_exits exits;
	struct exit_place *places; /* where the guest lately left, by a hash */
};

/* Close @evidence after a failure too. */
int hwclock_host_evidence_open(struct host_evidence *evidence,
			       const struct hwclock_host *host,
			       const struct hwclock_recording *guest);
/* The first failure of a search or of reading a stack. */
int hwclock_host_evidence_error(const struct host_evidence *evidence);
void hwclock_host_evidence_close(struct host_evidence *evidence);

#endif /* HWCLOCK_ANALYSIS_HOST_CAUSES_H */
