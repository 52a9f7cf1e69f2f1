/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keep an export within a size. Every item goes through here twice: a survey
 * learns what each kind of track would take at every bucket width, and then
 * the items of a track that share a bucket are written as one.
 */
#ifndef HWCLOCK_EXPORT_DETAIL_H
#define HWCLOCK_EXPORT_DETAIL_H

#include "tracks.h"

/*
 * An item's level is the number of bits, from 0 to 64, that it takes to tell
 * it from the one before. It is merged with that one below its kind's floor.
 */
#define DETAIL_LEVELS 65

struct detail {
	struct tracks *tracks;
	bool surveyed;
	uint64_t bytes[NR_TRACK_KINDS][DETAIL_LEVELS];
	int floor[NR_TRACK_KINDS];
	uint64_t merged[NR_TRACK_KINDS]; /* items that went into others */
};

/* Items come to each track in order of time. @track may be NULL. */
void detail_add(struct detail *detail, struct track *track,
		const struct item *item);

/* End the survey, and choose the finest buckets that fit. */
void detail_choose(struct detail *detail, uint64_t max_bytes);

/* Write the items that still wait. */
void detail_flush(struct detail *detail);

uint64_t detail_bucket_ns(const struct detail *detail, enum track_kind kind);

#endif /* HWCLOCK_EXPORT_DETAIL_H */
