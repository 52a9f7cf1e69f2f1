/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spans of --span function:. A call is known by where its return address is, which
 * is the same at its entry and at its exit, and differs for each level of a recursion,
 * each thread and each coroutine.
 */
#ifndef HWCLOCK_RECORD_CALLS_H
#define HWCLOCK_RECORD_CALLS_H

#include "pairing.h"

/* Set the first, and zero the rest. */
struct calls {
	struct pairing *pairing;
	struct map open; /* struct call, oldest first */
};

void calls_take(struct calls *calls, const struct hit *hit);
/* Records were lost, so forget all calls. */
void calls_overflow(struct calls *calls);
/* Show those that go on as open, and count those that were left by a throw. */
void calls_end_pass(struct calls *calls, bool is_last);
void calls_free(struct calls *calls);

#endif /* HWCLOCK_RECORD_CALLS_H */
