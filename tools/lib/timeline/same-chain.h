/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A program waits in few places, so most samples repeat an earlier call chain.
 * The index notes that while it has the sample at hand. An analysis can then
 * find a sample's stack without reading its record again.
 */
#ifndef HWCLOCK_TIMELINE_SAME_CHAIN_H
#define HWCLOCK_TIMELINE_SAME_CHAIN_H

#include "perfdata/sample.h"
#include "timeline/entry.h"

/* Start with zeros. */
struct recent_chains {
	struct recent_chain *slots;
};

/* Set @entry's same_chain. Samples must come in the file's order. */
int hwclock_find_same_chain(struct recent_chains *recent,
			    const struct hwclock_sample *sample,
			    struct entry *entry);
void hwclock_recent_chains_free(struct recent_chains *recent);

#endif /* HWCLOCK_TIMELINE_SAME_CHAIN_H */
