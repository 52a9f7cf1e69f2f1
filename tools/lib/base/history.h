/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What was put at which addresses, and when. Later items cover earlier ones, and
 * nothing is ever taken away. Add all items and finish; then any thread may ask.
 * One that asks while it still adds should refresh now and then, for speed.
 */
#ifndef HWCLOCK_BASE_HISTORY_H
#define HWCLOCK_BASE_HISTORY_H

#include "base/util.h"

struct history_item {
	uint64_t start, end;
	uint64_t from; /* the time */
	void *value;
	size_t order; /* private; it decides between equal times */
};

/* Times, without the end. */
struct period {
	uint64_t from, until;
};

#define ALL_TIME ((struct period){ 0, UINT64_MAX })

static inline bool period_has(struct period period, uint64_t time)
{
	return time >= period.from && time < period.until;
}

/* Some times, in order once they are sorted. All zeros is none. */
struct moments {
	uint64_t *times;
	size_t count, capacity;
};

/* All zeros is empty. */
struct history {
	struct history_item *items;
	size_t count, capacity;
	size_t nr_sorted; /* the others are searched one by one */
	struct size_class *classes;
	size_t nr_classes, classes_capacity;
	struct moments changes; /* when an item covered another */
};

int hwclock_history_add(struct history *history, struct history_item item);
int hwclock_history_finish(struct history *history);
/* Finish, if enough has been added since the last time. */
int hwclock_history_refresh(struct history *history);
void hwclock_history_free(struct history *history);

/* The item that is at @address at @time, or NULL. */
const struct history_item *hwclock_history_at(const struct history *history,
					      uint64_t address, uint64_t time);
/* The first that comes there after @time, or NULL. */
const struct history_item *hwclock_history_after(const struct history *history,
						 uint64_t address,
						 uint64_t time);

int hwclock_moments_add(struct moments *moments, uint64_t time);
void hwclock_moments_sort(struct moments *moments);
/* Cut @period down to the part around @time that has none of them inside. */
void hwclock_moments_narrow(const struct moments *moments, uint64_t time,
			    struct period *period);

#endif /* HWCLOCK_BASE_HISTORY_H */
