/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder's memory: the latest passes, of which some are wanted in
 * the file. Saving one removes nothing, since a span that is still open may
 * turn out to need the passes around it.
 */
#ifndef HWCLOCK_RECORD_BACKLOG_H
#define HWCLOCK_RECORD_BACKLOG_H

#include "context.h"

struct round {
	struct round *next;
	struct chunk *chunk; /* that it lies in */
	struct pass pass;
	bool wanted;
};

/* All zeros but for @limit is empty. */
struct backlog {
	size_t limit, bytes;
	struct round *oldest, *newest;
	struct chunk *spare[2];
	size_t nr_spare;
	struct context context; /* at the start of the oldest */
};

int backlog_add(struct backlog *backlog, const struct pass *pass);

static inline bool backlog_is_over_limit(const struct backlog *backlog)
{
	return backlog->bytes > backlog->limit &&
	       backlog->oldest != backlog->newest;
}

/* The end of the last pass that must go to get under the limit, or 0. */
uint64_t backlog_excess_until(const struct backlog *backlog);
int backlog_drop_oldest(struct backlog *backlog);
void backlog_free(struct backlog *backlog);

/*
 * Want the passes from the tick @from on, and any before them in which their
 * traces have their last PSB. Gives the first.
 */
const struct round *backlog_want(struct backlog *backlog, uint64_t from,
				 size_t nr_traces);

/* Where decoding can start in the trace behind @record, or NULL. */
const char *first_psb(const struct perfdata_auxtrace *record);

#endif /* HWCLOCK_RECORD_BACKLOG_H */
