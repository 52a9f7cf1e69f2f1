// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "perf-hwclock/clock.h"
#include "perfdata/timebase.h"

/* A line that drifted is corrected by far less than this. */
#define RESTART_TICKS (1ULL << 28)

static size_t last_epoch(const struct hwclock_timebase *base)
{
	return base->nr_restarts < TIMEBASE_MAX_RESTARTS ?
		       base->nr_restarts :
		       TIMEBASE_MAX_RESTARTS;
}

/* Narrow a range of pieces to the epoch that @ticks are in or nearest to. */
static void find_epoch(const struct hwclock_timebase *base, uint64_t ticks,
		       size_t *low, size_t *high)
{
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i <= last_epoch(base); i++) {
		const struct hwclock_epoch *epoch = &base->epochs[i];
		uint64_t away = ticks < epoch->first ? epoch->first - ticks :
				ticks > epoch->last  ? ticks - epoch->last :
						       0;

		if (away > least)
			continue;
		least = away;
		*low = epoch->first_piece;
		*high = i < last_epoch(base) ? epoch[1].first_piece :
					       base->nr_pieces;
	}
}

/* The last piece that starts at or before @value, or else the first. */
static const struct hwclock_time_piece *
find(const struct hwclock_timebase *base, uint64_t value, bool in_ticks)
{
	size_t low = 0, high = base->nr_pieces;

	if (unlikely(base->nr_restarts) && in_ticks)
		find_epoch(base, value, &low, &high);
	while (high - low > 1) {
		size_t middle = (low + high) / 2;
		const struct hwclock_time_piece *piece = &base->pieces[middle];

		if ((in_ticks ? piece->from_ticks : piece->from_ns) <= value)
			low = middle;
		else
			high = middle;
	}
	return &base->pieces[low];
}

uint64_t hwclock_ticks_to_ns(const struct hwclock_timebase *base,
			     uint64_t ticks)
{
	uint64_t ns;

	if (!ticks || !base->nr_pieces)
		return 0;
	ns = hwclock_conv_to_time(&find(base, ticks, true)->conv, ticks);
	/* With a negative zero, the earliest ticks precede the clock's start. */
	return (int64_t)ns < 0 ? 0 : ns;
}

uint64_t hwclock_ns_to_ticks(const struct hwclock_timebase *base, uint64_t ns)
{
	const struct hwclock_time_piece *piece, *next;
	uint64_t ticks;

	if (!ns || !base->nr_pieces)
		return 0;
	piece = find(base, ns, false);
	if ((int64_t)(ns - piece->conv.zero) < 0)
		return 0;
	ticks = hwclock_conv_to_ticks(&piece->conv, ns);

	/* A line that had drifted must not overtake the one that corrects it. */
	next = piece + 1;
	if (next < base->pieces + base->nr_pieces &&
	    next->unwrap == piece->unwrap &&
	    next->from_ticks > piece->from_ticks && ticks > next->from_ticks)
		return next->from_ticks;
	return ticks;
}

uint64_t hwclock_unwrap_time(const struct hwclock_timebase *base, uint64_t time)
{
	uint64_t ticks = hwclock_file_time_to_ticks(base, time);

	if (likely(!base->nr_restarts) || !ticks ||
	    hwclock_timebase_is_raw(base))
		return ticks;
	return ticks + find(base, time, false)->unwrap;
}

uint64_t hwclock_unwrap_tsc(const struct hwclock_timebase *base, uint64_t tsc)
{
	if (likely(!base->nr_restarts) || !tsc || hwclock_timebase_is_raw(base))
		return tsc;
	return tsc + find(base, tsc, true)->unwrap;
}

bool hwclock_timebase_set_extent(struct hwclock_timebase *base, uint64_t first,
				 uint64_t last)
{
	struct hwclock_epoch *epochs = base->epochs;
	size_t count = last_epoch(base) + 1;

	if (!base->nr_restarts)
		return true;
	/* On the raw clock the records' own times go back. */
	if (hwclock_timebase_is_raw(base) ||
	    base->nr_restarts > TIMEBASE_MAX_RESTARTS)
		return false;
	if (first < base->pieces[epochs[1].first_piece].from_ns)
		epochs[0].first = hwclock_ns_to_ticks(base, first);
	epochs[count - 1].last =
		last > base->pieces[epochs[count - 1].first_piece].from_ns ?
			hwclock_ns_to_ticks(base, last) :
			epochs[count - 1].first;
	for (size_t i = 1; i < count; i++) {
		for (size_t j = 0; j < i; j++) {
			if (epochs[i].first <= epochs[j].last &&
			    epochs[j].first <= epochs[i].last)
				return false;
		}
	}
	return true;
}

/* The last piece has just been added. */
static void note_restart(struct hwclock_timebase *base)
{
	struct hwclock_time_piece *piece = &base->pieces[base->nr_pieces - 1];
	const struct hwclock_time_piece *before = piece - 1;
	uint64_t reached = hwclock_conv_to_ticks(&before->conv, piece->from_ns);

	piece->unwrap = before->unwrap;
	if (piece->from_ticks >= before->from_ticks &&
	    (reached < piece->from_ticks ||
	     reached - piece->from_ticks < RESTART_TICKS))
		return;
	piece->unwrap += reached - piece->from_ticks;
	if (base->nr_restarts++ >= TIMEBASE_MAX_RESTARTS)
		return;
	base->epochs[base->nr_restarts - 1].last = reached;
	base->epochs[base->nr_restarts] =
		(struct hwclock_epoch){ base->nr_pieces - 1, piece->from_ticks,
					UINT64_MAX };
}

uint64_t hwclock_timebase_tsc_khz(const struct hwclock_timebase *base)
{
	const struct hwclock_conv *conv;

	if (!base->nr_pieces)
		return 0;
	conv = &base->pieces[0].conv;
	return (((unsigned __int128)1000000 << conv->shift) + conv->mult / 2) /
	       conv->mult;
}

const char *hwclock_timebase_clock_name(const struct hwclock_timebase *base)
{
	const char *name = hwclock_clock_name(base->clockid);

	if (!base->use_clockid)
		return "default";
	return name ? name : "unknown";
}

const char *hwclock_timebase_route(const struct hwclock_timebase *base)
{
	if (!hwclock_timebase_has_tsc(base))
		return NULL;
	if (hwclock_timebase_is_ours(base))
		return "kernel";
	return base->use_clockid ? "fitted" : "native";
}

int hwclock_timebase_add(struct hwclock_timebase *base,
			 const struct hwclock_conv *conv, uint64_t from_ticks)
{
	int err;

	if (!conv->mult || conv->shift > 63)
		return 0;
	if (!from_ticks)
		base->nr_pieces = base->nr_restarts = 0;
	err = hwclock_grow(&base->pieces, &base->capacity, base->nr_pieces + 1,
			   sizeof(*base->pieces));
	if (err)
		return err;
	base->pieces[base->nr_pieces++] = (struct hwclock_time_piece){
		.from_ticks = from_ticks,
		.from_ns = from_ticks ? hwclock_conv_to_time(conv, from_ticks) :
					0,
		.conv = *conv,
	};
	if (base->nr_pieces > 1)
		note_restart(base);
	return 0;
}

void hwclock_timebase_free(struct hwclock_timebase *base)
{
	free(base->pieces);
	*base = (struct hwclock_timebase){ 0 };
}

struct perfdata_time_conv
hwclock_time_conv_record(const struct hwclock_conv *conv, uint64_t from_ticks)
{
	return (struct perfdata_time_conv){
		.header.type = PERFDATA_RECORD_TIME_CONV,
		.header.size = sizeof(struct perfdata_time_conv),
		.time_shift = conv->shift,
		.time_mult = conv->mult,
		.time_zero = conv->zero,
		.time_cycles = from_ticks,
		.cap_user_time_zero = 1,
	};
}
