/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps marks in a temporary file while stock perf records. We see none of the kernel's
 * records meanwhile, so it takes the marks of every program that it finds.
 */
#ifndef HWCLOCK_RECORD_MARK_SPOOL_H
#define HWCLOCK_RECORD_MARK_SPOOL_H

#include "base/source.h"
#include "mark-sources.h"
#include "perfdata/writer.h"

struct mark_spool {
	struct mark_sources sources;
	struct open_spans open;
	struct map programs; /* the IDs of the processes that have made marks */
	struct hwclock_source file; /* batches, each behind its size */
	struct hwclock_bytes batch; /* of this pass */
	int err; /* the first failure to write, which ends the spooling */
};

/* Of @options, only the tasks to search are used. */
void mark_spool_open(struct mark_spool *spool,
		     const struct record_options *options);
void mark_spool_close(struct mark_spool *spool);

/* Read the rings. With @is_last, also keep the spans that are open. Fails only once. */
int mark_spool_pass(struct mark_spool *spool, bool is_last);

typedef int spooled_mark_fn(void *context, const struct mark_origin *origin,
			    const struct mark_sample *mark);

/* Give the marks that were made by the TSC @until to @take, and keep only the others. */
int mark_spool_take(struct mark_spool *spool, uint64_t until,
		    spooled_mark_fn *take, void *context);

#endif /* HWCLOCK_RECORD_MARK_SPOOL_H */
