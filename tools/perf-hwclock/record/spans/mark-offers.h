/* SPDX-License-Identifier: GPL-2.0 */
/* The socket to which a program sends its memory of marks, when it makes its first. */
#ifndef HWCLOCK_RECORD_MARK_OFFERS_H
#define HWCLOCK_RECORD_MARK_OFFERS_H

#include "base/util.h"

#define MAX_CALLERS 16

struct mark_offers {
	int listener; /* or -1 */
	/* Connections that have sent nothing yet, oldest first. */
	int callers[MAX_CALLERS];
	size_t nr_callers;
};

/* @fd is closed after the call. */
typedef void mark_memory_fn(void *context, int fd, int pid);

/* Without a socket, programs are still found through /proc. */
void mark_offers_open(struct mark_offers *offers);
void mark_offers_close(struct mark_offers *offers);

/* Call @take for each descriptor that has arrived. */
void mark_offers_take(struct mark_offers *offers, mark_memory_fn *take,
		      void *context);

#endif /* HWCLOCK_RECORD_MARK_OFFERS_H */
