// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <math.h>
#include <stdlib.h>

#include "timeline/guest-clock.h"

#define RATIO_ONE ((double)(1ULL << GUEST_RATIO_BITS))
/* How far each file's rate of the TSC can be off: twice what NTP may slew. */
#define RATE_TOLERANCE 0.001
/* KVM and we each round down once. */
#define ROUNDING_TICKS 2
/* A handshake that is so much wider than the median was interrupted. */
#define WIDEST 4

struct ratio_range {
	double low, high;
};

struct fit {
	struct guest_clock *clock;
	const struct hwclock_recording *host;
	struct handshake_reading *readings;
	size_t count, capacity; /* of the readings, and of the clock's pieces */
	struct ratio_range nominal; /* by the two files' rates */
	struct ratio_range measured;
};

static uint64_t scale(uint64_t ticks, uint64_t ratio, unsigned int bits)
{
	return (unsigned __int128)ticks * ratio >> bits;
}

static uint64_t width_of(const struct handshake_reading *reading)
{
	return reading->high - reading->low;
}

static uint64_t middle_of(const struct handshake_reading *reading)
{
	return reading->low + width_of(reading) / 2;
}

static int add_steps(struct guest_clock *clock, const struct handshakes *found)
{
	uint64_t sum = 0;
	int err = hwclock_calloc(&clock->steps, found->nr_changes,
				 sizeof(*clock->steps));

	for (size_t i = 0; !err && i < found->nr_changes; i++) {
		const struct offset_change *change = &found->changes[i];

		if (change->pid != found->pid)
			continue;
		sum += change->step;
		clock->steps[clock->nr_steps++] =
			(struct clock_step){ change->host, sum };
	}
	return err;
}

/* How many steps there are up to the host's @tsc. */
static size_t steps_until(const struct guest_clock *clock, uint64_t tsc)
{
	if (!clock->nr_steps || tsc < clock->steps->host)
		return 0;
	return 1 + last_at_most(clock->steps, clock->nr_steps,
				sizeof(*clock->steps), tsc);
}

uint64_t hwclock_clock_steps(const struct guest_clock *clock, uint64_t tsc)
{
	size_t count = steps_until(clock, tsc);

	return count ? clock->steps[count - 1].sum : 0;
}

/* Whether KVM's numbers give a TSC, *@tsc, that the guest could have read. */
static bool confirms_kvm(const struct handshake_reading *reading, uint64_t *tsc)
{
	const struct vcpu_tsc *kvm = &reading->kvm;

	if (kvm->version != VCPU_TSC_VERSION ||
	    kvm->fraction_bits > GUEST_RATIO_BITS)
		return false;
	*tsc = kvm->offset +
	       scale(reading->host, kvm->ratio, kvm->fraction_bits);
	return *tsc >= reading->low && *tsc <= reading->high;
}

static uint64_t kvm_ratio(const struct handshake_reading *reading)
{
	return reading->kvm.ratio
	       << (GUEST_RATIO_BITS - reading->kvm.fraction_bits);
}

/* If most readings confirm KVM's numbers, keep only those, and make them exact. */
static bool keep_exact(struct fit *fit)
{
	size_t count = 0;
	uint64_t tsc;

	for (size_t i = 0; i < fit->count; i++)
		count += confirms_kvm(&fit->readings[i], &tsc);
	if (2 * count <= fit->count)
		return false;
	count = 0;
	for (size_t i = 0; i < fit->count; i++) {
		struct handshake_reading reading = fit->readings[i];

		if (!confirms_kvm(&reading, &tsc))
			continue;
		reading.low = reading.high = tsc;
		fit->readings[count++] = reading;
	}
	fit->count = count;
	return true;
}

static int keep_narrow(struct fit *fit)
{
	uint64_t *widths, median;
	size_t count = 0;
	int err = hwclock_calloc(&widths, fit->count, sizeof(*widths));

	if (err)
		return err;
	for (size_t i = 0; i < fit->count; i++)
		widths[i] = width_of(&fit->readings[i]);
	qsort(widths, fit->count, sizeof(*widths), compare_leading_u64);
	median = widths[(fit->count - 1) / 2];
	free(widths);
	for (size_t i = 0; i < fit->count; i++) {
		if (width_of(&fit->readings[i]) / WIDEST <= median)
			fit->readings[count++] = fit->readings[i];
	}
	fit->count = count;
	return 0;
}

static void take_steps_out(struct fit *fit)
{
	for (size_t i = 0; i < fit->count; i++) {
		struct handshake_reading *reading = &fit->readings[i];
		uint64_t sum = hwclock_clock_steps(fit->clock, reading->host);

		reading->low -= sum;
		reading->high -= sum;
	}
}

/* The host's TSC from @start on at which it may first have lost a record; at most @end. */
static uint64_t first_loss(const struct fit *fit, uint64_t start, uint64_t end)
{
	const struct hwclock_recording *host = fit->host;
	uint64_t until = hwclock_recording_time_of(host, end);
	uint64_t loss = hwclock_losses_first(
		&host->losses, LOSS_ANY_CPU,
		hwclock_recording_time_of(host, start), until);

	if (loss == until)
		return end;
	return max_u64(start,
		       min_u64(hwclock_file_time_to_ticks(host->time, loss),
			       end - 1));
}

/* The earliest TSC, from @start on, after which the host lost nothing until @end. */
static uint64_t after_last_loss(const struct fit *fit, uint64_t start,
				uint64_t end)
{
	uint64_t clean = end;

	while (start < clean) {
		uint64_t middle = start + (clean - start) / 2;

		if (first_loss(fit, middle, end) == end)
			clean = middle;
		else
			start = middle + 1;
	}
	return clean;
}

static struct ratio_range ratio_between(const struct handshake_reading *a,
					const struct handshake_reading *b)
{
	double distance = b->host - a->host;

	return (struct ratio_range){ (int64_t)(b->low - a->high) / distance,
				     (int64_t)(b->high - a->low) / distance };
}

/* Whether the reading after @a lies on one line with it. */
static bool agrees_with_next(const struct fit *fit,
			     const struct handshake_reading *a)
{
	const struct handshake_reading *b = a + 1;
	struct ratio_range range;

	if (b->host <= a->host)
		return false;
	if (fit->clock->exact)
		return llabs((int64_t)(a->low - b->low +
				       scale(b->host - a->host, kvm_ratio(a),
					     GUEST_RATIO_BITS))) <=
		       ROUNDING_TICKS;
	range = ratio_between(a, b);
	return range.high >= fit->nominal.low &&
	       range.low <= fit->nominal.high && range.low > 0;
}

static bool has_loss_until_next(const struct fit *fit,
				const struct handshake_reading *a)
{
	return a[1].host > a->host &&
	       first_loss(fit, a->host, a[1].host) < a[1].host;
}

static bool joins_next(const struct fit *fit, size_t index)
{
	const struct handshake_reading *reading = &fit->readings[index];

	return index + 1 < fit->count && !has_loss_until_next(fit, reading) &&
	       agrees_with_next(fit, reading);
}

/* The longest run of readings gives the narrowest range. */
static void measure_ratio(struct fit *fit)
{
	size_t first = 0;

	fit->measured = fit->nominal;
	for (size_t last = 0; last < fit->count; last++) {
		struct ratio_range range;

		if (joins_next(fit, last))
			continue;
		if (first < last) {
			range = ratio_between(&fit->readings[first],
					      &fit->readings[last]);
			if (range.high - range.low <
			    fit->measured.high - fit->measured.low)
				fit->measured = range;
		}
		first = last + 1;
	}
	fit->clock->ratio = (fit->measured.low + fit->measured.high) / 2;
}

static int add_piece(struct fit *fit, struct clock_piece piece, uint64_t error)
{
	struct guest_clock *clock = fit->clock;
	int err;

	if (piece.start >= piece.end)
		return 0;
	err = hwclock_grow(&clock->pieces, &fit->capacity, clock->nr_pieces + 1,
			   sizeof(piece));
	if (err)
		return err;
	clock->pieces[clock->nr_pieces++] = piece;
	clock->error = max_u64(clock->error, error + ROUNDING_TICKS);
	return 0;
}

static int add_line_to_next(struct fit *fit, const struct handshake_reading *a)
{
	const struct handshake_reading *b = a + 1;
	unsigned __int128 rise = middle_of(b) - middle_of(a);
	const struct clock_piece piece = {
		.start = a->host,
		.end = b->host,
		.guest = middle_of(a),
		.ratio = (rise << GUEST_RATIO_BITS) / (b->host - a->host),
	};

	return add_piece(fit, piece, max_u64(width_of(a), width_of(b)) / 2);
}

/* Beyond a step the guest may have been rebooted, and have had the same times before. */
static void stop_at_steps(const struct guest_clock *clock, uint64_t at,
			  uint64_t *start, uint64_t *end)
{
	size_t next = steps_until(clock, at);

	if (next)
		*start = max_u64(*start, clock->steps[next - 1].host);
	if (next < clock->nr_steps)
		*end = min_u64(*end, clock->steps[next].host - 1);
}

/*
 * Extend the line through @reading from @start to @end. A measured ratio adds to the
 * error, so it goes only as far as that stays within the width of the reading.
 */
static int extend_line(struct fit *fit, const struct handshake_reading *reading,
		       uint64_t start, uint64_t end)
{
	uint64_t half = width_of(reading) / 2, error = 0;
	struct clock_piece piece;

	stop_at_steps(fit->clock, reading->host, &start, &end);
	piece = (struct clock_piece){ .start = start, .end = end };
	if (fit->clock->exact) {
		piece.ratio = kvm_ratio(reading);
	} else {
		double drift = (fit->measured.high - fit->measured.low) / 2;
		uint64_t reach = fmin(half / drift, end - start);

		piece.ratio = fit->clock->ratio * RATIO_ONE;
		piece.start = max_u64(start, reading->host - reach);
		piece.end = min_u64(end, reading->host + reach);
		error = half + (uint64_t)ceil(reach * drift);
	}
	piece.guest = middle_of(reading) - scale(reading->host - piece.start,
						 piece.ratio, GUEST_RATIO_BITS);
	return add_piece(fit, piece, error);
}

/* Between two readings that disagree for no known cause, the line is unknown. */
static int add_pieces(struct fit *fit, size_t index)
{
	const struct hwclock_timeline_info *info = &fit->host->info;
	const struct handshake_reading *reading = &fit->readings[index];
	uint64_t from = index ? reading[-1].host : info->first_tsc;
	bool is_last = index + 1 == fit->count;
	uint64_t to = is_last ? info->last_tsc : reading[1].host;
	uint64_t at = reading->host;

	if (from < at && (!index || has_loss_until_next(fit, reading - 1))) {
		int err = extend_line(fit, reading,
				      after_last_loss(fit, from, at), at);

		if (err)
			return err;
	}
	if (joins_next(fit, index))
		return add_line_to_next(fit, reading);
	if (at < to && (is_last || has_loss_until_next(fit, reading)))
		return extend_line(fit, reading, at, first_loss(fit, at, to));
	return 0;
}

static void find_runs(struct guest_clock *clock)
{
	struct clock_piece *pieces = clock->pieces;
	size_t first = 0;

	for (size_t last = 0; last < clock->nr_pieces; last++) {
		if (last + 1 < clock->nr_pieces &&
		    pieces[last + 1].start == pieces[last].end)
			continue;
		for (size_t i = first; i <= last; i++) {
			pieces[i].run_start = pieces[first].start;
			pieces[i].run_end = pieces[last].end;
		}
		first = last + 1;
	}
}

int hwclock_guest_clock_fit(struct guest_clock *clock, struct handshakes *found,
			    const struct hwclock_recording *guest,
			    const struct hwclock_recording *host)
{
	double nominal = (double)guest->info.tsc_khz / host->info.tsc_khz;
	struct fit fit = {
		.clock = clock,
		.host = host,
		.readings = found->readings,
		.count = found->nr_readings,
		.nominal = { nominal * (1 - 2 * RATE_TOLERANCE),
			     nominal * (1 + 2 * RATE_TOLERANCE) },
	};
	int err = add_steps(clock, found);

	if (err)
		return err;
	clock->exact = keep_exact(&fit);
	if (!clock->exact) {
		err = keep_narrow(&fit);
		if (err)
			return err;
	}
	take_steps_out(&fit);
	if (clock->exact)
		clock->ratio = kvm_ratio(fit.readings) / RATIO_ONE;
	else
		measure_ratio(&fit);
	for (size_t i = 0; !err && i < fit.count; i++)
		err = add_pieces(&fit, i);
	find_runs(clock);
	return err;
}

void hwclock_guest_clock_free(struct guest_clock *clock)
{
	free(clock->pieces);
	free(clock->steps);
}

const struct clock_piece *hwclock_clock_piece(const struct guest_clock *clock,
					      uint64_t tsc)
{
	size_t index;

	if (!clock->nr_pieces)
		return NULL;
	index = last_at_most(clock->pieces, clock->nr_pieces,
			     sizeof(*clock->pieces), tsc);
	index += clock->pieces[index].end < tsc;
	return index < clock->nr_pieces ? &clock->pieces[index] : NULL;
}

static uint64_t line_at(const struct clock_piece *piece, uint64_t tsc)
{
	return piece->guest +
	       scale(tsc - piece->start, piece->ratio, GUEST_RATIO_BITS);
}

uint64_t hwclock_guest_tsc(const struct guest_clock *clock,
			   const struct clock_piece *piece, uint64_t tsc)
{
	size_t next = steps_until(clock, tsc);
	const struct clock_step *step = &clock->steps[next];
	uint64_t guest;

	if (tsc > piece->end)
		piece = hwclock_clock_piece(clock, tsc);
	guest = line_at(piece, tsc) + (next ? step[-1].sum : 0);
	if (next == clock->nr_steps || step->host > piece->run_end)
		return guest;
	/* A step back takes a pause out. To the guest, its TSC stood still. */
	return min_u64(guest, line_at(hwclock_clock_piece(clock, step->host),
				      step->host) +
				      step->sum);
}
