/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Time under its causes. When two parts are summed, the sum keeps only what both
 * have in common, so it never names a stack or a thread that has only some of it.
 */
#ifndef HWCLOCK_ANALYSIS_CAUSES_H
#define HWCLOCK_ANALYSIS_CAUSES_H

#include "analysis/reasons.h"

/* What tells two causes apart, beside their states, reasons and own frames. */
enum cause_detail {
	BY_PLACE = 0,
	BY_THREAD = 1 << 0, /* and by its span */
	BY_WAY = 1 << 1,
};

/* Every @via of a cause is one of these. */
struct way {
	struct hwclock_cause wait;
	/* The same way without its threads, which is its own @anonymous. */
	const struct way *anonymous;
};

struct cause_key {
	uint64_t place, by_place, name, by_name, id;
	const char *span;
	const struct way *way;
	const struct hwclock_thread *thread, *by_thread;
	const char *exit_reason;
	uint16_t state, reason, host_reason, by_host;
};

struct tally {
	struct hwclock_cause
		cause; /* its ns are in any unit until it is scaled */
	struct place place, by_place; /* that it points to */
	uint64_t longest, longest_end; /* of its parts */
};

/* A path meets the same few causes again and again. This finds their sums without their keys. */
struct recent_causes {
	struct recent_cause {
		struct hwclock_cause cause;
		void *sum;
	} * slots; /* NULL at first */
};

/* Set the first, and zero the rest. */
struct causes {
	enum cause_detail detail;
	struct map tallies;
	uint64_t sum;
	struct recent_causes recent;
	/* After a trim, new parts that are smaller than this lose their details at once. */
	uint64_t least;
	int drop;
};

static inline const struct way *way_of(const struct hwclock_cause *via)
{
	return container_of(via, const struct way, wait);
}

void hwclock_cause_key(struct cause_key *key, const struct hwclock_cause *cause,
		       enum cause_detail detail);

/* The place for @cause's sum, which is NULL unless it was set lately. NULL after hwclock_fail(). */
void **hwclock_recent_sum(struct recent_causes *recent,
			  const struct hwclock_cause *cause);

/* @cause as it will be kept for a part of length @ns: itself, or @copy with fewer details. */
const struct hwclock_cause *
hwclock_causes_as_kept(const struct causes *causes,
		       const struct hwclock_cause *cause, uint64_t ns,
		       struct hwclock_cause *copy);

/* @end is the time at which @part ended, or 0. */
int hwclock_causes_add(struct causes *causes, const struct hwclock_cause *part,
		       uint64_t end);
int hwclock_causes_add_all(struct causes *to, const struct causes *from);
/* Sum those that differ only in what @detail leaves out. Each keeps its largest way. */
int hwclock_causes_regroup(struct causes *causes, enum cause_detail detail);
/* Keep the @count largest as they are. Take details from the rest until they are as few. */
int hwclock_causes_trim(struct causes *causes, size_t count);
/* Multiply all by one factor, so that they add up to exactly @sum. */
void hwclock_causes_scale(struct causes *causes, uint64_t sum);
/* The one that has @cause's key, or NULL. */
struct hwclock_cause *hwclock_causes_find(const struct causes *causes,
					  const struct hwclock_cause *cause);

enum cause_order {
	LARGEST_FIRST,
	KNOWN_LARGEST_FIRST, /* and no unknown time */
	BY_EXCESS, /* only those that exceed their typical_ns, the most so first */
	BY_CHANGE, /* the same, and then those that fall short of it */
};

/* An array to be freed. */
int hwclock_causes_list(const struct causes *causes, enum cause_order order,
			struct hwclock_cause ***list, size_t *count);
void hwclock_causes_free(struct causes *causes);

#endif /* HWCLOCK_ANALYSIS_CAUSES_H */
