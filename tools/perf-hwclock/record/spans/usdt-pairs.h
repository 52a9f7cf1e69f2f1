/* SPDX-License-Identifier: GPL-2.0 */
/* The spans of --span usdt:. An END belongs to the latest open BEGIN of its thread. */
#ifndef HWCLOCK_RECORD_USDT_PAIRS_H
#define HWCLOCK_RECORD_USDT_PAIRS_H

#include "pairing.h"

/* Set the first, and zero the rest. */
struct usdt_pairs {
	struct pairing *pairing;
	struct map nests; /* struct nest, by stream and thread */
};

void usdt_pairs_take(struct usdt_pairs *pairs, const struct hit *hit);
/* Records were lost, so forget every BEGIN. */
void usdt_pairs_overflow(struct usdt_pairs *pairs);
/* Show those that go on as open, and count those whose thread has gone. */
void usdt_pairs_end_pass(struct usdt_pairs *pairs, bool is_last);
void usdt_pairs_free(struct usdt_pairs *pairs);

#endif /* HWCLOCK_RECORD_USDT_PAIRS_H */
