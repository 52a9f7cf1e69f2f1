/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves spooled marks into the recordings that stock perf has finished. A recording's
 * own records say which processes it followed, and what their threads' IDs were.
 */
#ifndef HWCLOCK_RECORD_ADD_MARKS_H
#define HWCLOCK_RECORD_ADD_MARKS_H

#include "../spans/mark-spool.h"
#include "amend.h"

/* Set the first two, and zero the rest. */
struct mark_adder {
	struct mark_spool *spool;
	const struct hwclock_clock *clock;

	struct map tids; /* of threads, by their process and their own ID */
	struct mark_losses losses; /* of the processes that were recorded */
};

/* Add the marks up to the file's last record or, if it @is_last, all that are left. */
int add_marks(struct mark_adder *adder, struct amendment *file,
	      const char *recording, bool is_last);
void mark_adder_free(struct mark_adder *adder);

#endif /* HWCLOCK_RECORD_ADD_MARKS_H */
