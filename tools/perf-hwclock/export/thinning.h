/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keep an export within a size. Every item goes through here twice: a survey
 * learns what each kind of track would take at every bucket width, and then
 * the items of a track that share a bucket are written as one.
 */
#ifndef HWCLOCK_EXPORT_THINNING_H
#define HWCLOCK_EXPORT_THINNING_H

#include "tracks.h"

/*
 * An item's level is the number of bits, from 0 to 64, that it takes to tell
 * it from the one before. It is merged with that one below its kind's floor.
 */
#define THINNING_LEVELS 65

struct thinning {
	struct tracks *tracks;
	bool surveyed;
	uint64_t bytes[NR_TRACK_KINDS][THINNING_LEVELS];
	int floor[NR_TRACK_KINDS];
	uint64_t merged[NR_TRACK_KINDS]; /* items that went into others */
	size_t threads_left_out;
};

/* Items come to each track in order of time. @track may be NULL. */
void thinning_add(struct thinning *thinning, struct track *track,
		  const struct item *item);

/* End the survey, and choose the finest buckets that fit. Gives a library status. */
int thinning_choose(struct thinning *thinning, uint64_t max_bytes);

/* Write the items that still wait. */
void thinning_flush(struct thinning *thinning);

uint64_t thinning_bucket_ns(const struct thinning *thinning,
			    enum track_kind kind);

#endif /* HWCLOCK_EXPORT_THINNING_H */
