// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "clock/clock.h"
#include "clock/tsc.h"
#include "base/util.h"

/* The first sample is slow with cold caches, so its bracket proves little. */
#define PROOF_SAMPLES 3
/* The kernel rounds its times down to a nanosecond. */
#define KERNEL_ERROR_NS 1

uint64_t hwclock_read_ticks(void)
{
	uint64_t ticks = hwclock_rdtsc();

	hwclock_lfence();
	return ticks;
}

static struct hwclock_clock_piece *last_piece(const struct hwclock_clock *clock)
{
	return &clock->pieces[clock->nr_pieces - 1];
}

static int add_piece(struct hwclock_clock *clock, uint64_t from,
		     const struct hwclock_conv *conv)
{
	int err = hwclock_grow(&clock->pieces, &clock->max_pieces,
			       clock->nr_pieces + 1, sizeof(*clock->pieces));

	if (err)
		return err;
	clock->pieces[clock->nr_pieces++] =
		(struct hwclock_clock_piece){ from, *conv };
	return 0;
}

/* Both searches go backwards, since most callers convert recent records. */
uint64_t hwclock_clock_to_time(const struct hwclock_clock *clock,
			       uint64_t ticks)
{
	const struct hwclock_clock_piece *piece = last_piece(clock);

	while (piece > clock->pieces && ticks < piece->from)
		piece--;
	return hwclock_conv_to_time(&piece->conv, ticks);
}

uint64_t hwclock_clock_to_ticks(const struct hwclock_clock *clock,
				uint64_t time)
{
	const struct hwclock_clock_piece *piece = last_piece(clock);

	while (piece > clock->pieces &&
	       time < hwclock_conv_to_time(&piece->conv, piece->from))
		piece--;
	return hwclock_conv_to_ticks(&piece->conv, time);
}

static uint64_t span_ns(const struct hwclock_clock *clock, uint64_t ticks)
{
	return hwclock_conv_to_time(&clock->ns, ticks) - clock->ns.zero;
}

int hwclock_clock_prove(const struct hwclock_clock *clock, unsigned int samples,
			struct hwclock_proof *proof)
{
	*proof = (struct hwclock_proof){ .narrowest_ns = UINT64_MAX };
	for (; proof->samples < samples; proof->samples++) {
		uint64_t ticks, width, miss = 0;
		struct hwclock_bracket bracket;
		int err;

		err = hwclock_probe_sample(&clock->probe, &bracket);
		if (err)
			return err;
		ticks = hwclock_clock_to_ticks(clock, bracket.time);
		if ((int64_t)(ticks - bracket.before) < 0)
			miss = span_ns(clock, bracket.before - ticks);
		else if (ticks > bracket.after)
			miss = span_ns(clock, ticks - bracket.after);
		width = span_ns(clock, bracket.after - bracket.before);

		proof->inside += miss <= clock->error_ns;
		if (miss > proof->worst_ns)
			proof->worst_ns = miss;
		if (width < proof->narrowest_ns)
			proof->narrowest_ns = width;
	}
	return 0;
}

/* The raw clock's own conversion says nothing about the TSC's rate. */
static int find_ns_conv(struct hwclock_clock *clock)
{
	struct hwclock_probe probe;
	bool found = false;
	int err;

	if (!hwclock_probe_open(&probe, CLOCK_PERF_HW_CLOCK_NS)) {
		found = hwclock_probe_conv(&probe, &clock->ns);
		hwclock_probe_close(&probe);
	}
	if (found)
		return 0;
	err = hwclock_posix_start(&clock->posix, CLOCK_MONOTONIC_RAW);
	clock->ns = clock->posix.fit.conv;
	return err;
}

static int start_published(struct hwclock_clock *clock)
{
	struct hwclock_conv conv;
	int err;

	if (!hwclock_probe_conv(&clock->probe, &conv))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"cap_user_time_zero is 0, because sched_clock is paravirtual or unstable");
	clock->ns = conv;
	clock->error_ns = KERNEL_ERROR_NS;
	if (clock->id == CLOCK_PERF_HW_CLOCK) {
		clock->error_ns = 0;
		err = find_ns_conv(clock);
		if (err)
			return err;
	}
	return add_piece(clock, 0, &conv);
}

static void take_fit(struct hwclock_clock *clock)
{
	const struct hwclock_fit *fit = &clock->posix.fit;

	clock->ns = fit->conv;
	clock->error_ns = ceil(fmax(fit->error_ns, fit->past_error_ns));
}

static int start_fitted(struct hwclock_clock *clock)
{
	int err = hwclock_posix_start(&clock->posix, clock->id);

	if (err)
		return err;
	take_fit(clock);
	return add_piece(clock, 0, &clock->ns);
}

static int try_route(struct hwclock_clock *clock, enum hwclock_route route,
		     int32_t id)
{
	struct hwclock_proof proof;
	int err;

	hwclock_probe_close(&clock->probe);
	clock->nr_pieces = 0;
	clock->route = route;
	clock->id = id;
	err = hwclock_probe_open(&clock->probe, id);
	if (err)
		return err;
	err = route == HWCLOCK_ROUTE_FITTED ? start_fitted(clock) :
					      start_published(clock);
	if (!err)
		err = hwclock_clock_prove(clock, PROOF_SAMPLES, &proof);
	if (err)
		return err;
	/* A move to a CPU whose TSC differs may spoil one. */
	if (proof.inside < proof.samples - 1)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"a sample's time was %" PRIu64
			" ns outside the two reads of the TSC around it",
			proof.worst_ns);
	clock->updated = hwclock_read_ticks();
	return 0;
}

static int find_route(struct hwclock_clock *clock, enum hwclock_route wanted,
		      int32_t id)
{
	bool ours = id == CLOCK_PERF_HW_CLOCK || id == CLOCK_PERF_HW_CLOCK_NS;
	const int32_t ids[] = {
		[HWCLOCK_ROUTE_KERNEL] = id,
		[HWCLOCK_ROUTE_NATIVE] = HWCLOCK_ID_DEFAULT,
		[HWCLOCK_ROUTE_FITTED] = ours ? CLOCK_MONOTONIC_RAW : id,
	};
	int err = HWCLOCK_EUNSUPPORTED;

	if (!ours && wanted && wanted != HWCLOCK_ROUTE_FITTED)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the %s route serves only perf_hw_clock and perf_hw_clock_ns",
			hwclock_route_name(wanted));
	if (!ours)
		wanted = HWCLOCK_ROUTE_FITTED;
	if (wanted)
		return try_route(clock, wanted, ids[wanted]);

	/* A lack of permission or memory would only repeat itself. */
	for (int route = HWCLOCK_ROUTE_KERNEL;
	     route <= HWCLOCK_ROUTE_FITTED && err == HWCLOCK_EUNSUPPORTED;
	     route++)
		err = try_route(clock, route, ids[route]);
	return err;
}

static int copy_opts(struct hwclock_clock_opts *to,
		     const struct hwclock_clock_opts *from)
{
	int err = hwclock_copy_sized(to, sizeof(*to), from);

	if (!err && to->reserved)
		return hwclock_fail(HWCLOCK_EARG,
				    "hwclock_clock_opts.reserved is not 0");
	if (!err && !hwclock_route_name(to->route))
		return hwclock_fail(HWCLOCK_EARG, "there is no route %d",
				    to->route);
	return err;
}

int hwclock_clock_open(struct hwclock_clock **result,
		       const struct hwclock_clock_opts *user_opts)
{
	struct hwclock_clock_opts opts;
	int32_t id = CLOCK_PERF_HW_CLOCK_NS;
	struct hwclock_clock *clock;
	int err;

	*result = NULL;
	err = copy_opts(&opts, user_opts);
	if (!err && opts.name)
		err = hwclock_clock_parse(opts.name, &id);
	if (err)
		return err;
	if (!HWCLOCK_HAVE_TSC)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"the hardware clock is the TSC of x86-64, which this machine does not have");

	clock = calloc(1, sizeof(*clock));
	if (!clock)
		return hwclock_fail_errno("cannot allocate a clock");
	clock->warn = opts.warn;
	clock->context = opts.context;
	err = find_route(clock, opts.route, id);
	if (err) {
		hwclock_clock_close(clock);
		return err;
	}
	*result = clock;
	return 0;
}

void hwclock_clock_close(struct hwclock_clock *clock)
{
	if (!clock)
		return;
	hwclock_probe_close(&clock->probe);
	free(clock->pieces);
	free(clock);
}

void hwclock_clock_apply(const struct hwclock_clock *clock,
			 struct perf_event_attr *attr)
{
	hwclock_attr_set_clock(attr, clock->id);
}

static int move_to(struct hwclock_clock *clock, uint64_t from,
		   const struct hwclock_conv *conv, double by_ns)
{
	int err;

	if (clock->nr_pieces == 1)
		hwclock_warn(
			clock->warn, clock->context,
			"the clock moved by %.0f ns against the TSC; the conversion follows it",
			by_ns);
	err = add_piece(clock, from, conv);
	return err ? err : 1;
}

static int update_fitted(struct hwclock_clock *clock)
{
	const struct hwclock_fit *fit = &clock->posix.fit;
	int change = hwclock_posix_follow(&clock->posix);

	if (change < 0)
		return change;
	take_fit(clock);
	if (change == HWCLOCK_MOVED)
		return move_to(clock, fit->from, &fit->conv, fit->moved_ns);
	last_piece(clock)->conv = fit->conv;
	return change == HWCLOCK_REFINED;
}

/* A suspend or a refined calibration changes the kernel's conversion. */
static int update_published(struct hwclock_clock *clock, uint64_t now)
{
	struct hwclock_conv conv;
	int64_t by_ns;

	if (!hwclock_probe_conv(&clock->probe, &conv))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"the kernel has withdrawn its conversion, because it found the TSC unstable");
	if (!memcmp(&conv, &last_piece(clock)->conv, sizeof(conv)))
		return 0;
	by_ns = hwclock_conv_to_time(&conv, now) -
		hwclock_clock_to_time(clock, now);
	if ((uint64_t)llabs(by_ns) > clock->error_ns)
		clock->error_ns = llabs(by_ns);
	clock->ns = conv;
	return move_to(clock, clock->updated, &conv, by_ns);
}

int hwclock_clock_update(struct hwclock_clock *clock)
{
	uint64_t now = hwclock_read_ticks();
	int changed = clock->route == HWCLOCK_ROUTE_FITTED ?
			      update_fitted(clock) :
			      update_published(clock, now);

	clock->updated = now;
	return changed;
}

enum hwclock_route hwclock_clock_route(const struct hwclock_clock *clock)
{
	return clock->route;
}

uint64_t hwclock_clock_error_ns(const struct hwclock_clock *clock)
{
	return clock->error_ns;
}

uint64_t hwclock_clock_tsc_khz(const struct hwclock_clock *clock)
{
	return llround(ldexp(1e6, clock->ns.shift) / clock->ns.mult);
}
