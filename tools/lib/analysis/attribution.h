/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From the pieces of a path to causes. */
#ifndef HWCLOCK_ANALYSIS_ATTRIBUTION_H
#define HWCLOCK_ANALYSIS_ATTRIBUTION_H

#include "analysis/running-time.h"

enum attribution_flag {
	/* Share each wait for a CPU out among those that had it. */
	ATTRIBUTE_COMPETITORS = 1 << 0,
	/* Say which span each piece's thread was in. */
	ATTRIBUTE_SPANS = 1 << 1,
};

struct attribution;

/* Takes time that is explained outside the recording, as by a guest's host. */
struct diverter {
	/* It gets every piece, and gives what it leaves to hwclock_attribute_own(). */
	int (*divert)(struct attribution *attribution,
		      const struct hwclock_cause *cause,
		      const struct piece *piece);
	/* Add all that it has taken to the causes. */
	int (*settle)(struct attribution *attribution);
	void (*free)(struct attribution *attribution);
};

/* Set the flags, the detail of @causes and the first two of @running; zero the rest. */
struct attribution {
	enum attribution_flag flags;
	struct causes causes; /* in time */
	struct running_time running;
	struct diverter *diverter; /* may be set too */
	void *diverted; /* belongs to that */
};

/* A path visitor's piece(), whose context is a struct attribution. */
int hwclock_attribute(void *attribution, const struct piece *piece);
/*
 * Add @piece by its own recording alone. @cause is what its interval shows. With
 * @none_stolen, the host has shown that the guest's count of steal belongs elsewhere.
 */
int hwclock_attribute_own(struct attribution *attribution,
			  const struct hwclock_cause *cause,
			  const struct piece *piece, bool none_stolen);
/* Add @time of @piece under @cause, whose ns is set. */
int hwclock_attribute_time(struct attribution *attribution,
			   struct hwclock_cause *cause,
			   const struct piece *piece, uint64_t time);
/* Time of which not even the thread is known. */
int hwclock_attribute_unknown(struct attribution *attribution, uint64_t time);
/* Complete the causes, in nanoseconds that add up to @ns. With a trace, read that first. */
int hwclock_attribution_finish(struct attribution *attribution, uint64_t ns);
void hwclock_attribution_free(struct attribution *attribution);

#endif /* HWCLOCK_ANALYSIS_ATTRIBUTION_H */
