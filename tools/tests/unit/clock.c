// SPDX-License-Identifier: GPL-2.0
/* The clock's names and options, and the fit against clocks that we make up. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "clock/clock.h"
#include "base/util.h"

#define MS 1e6
#define MARGIN 20

/* ns = @origin + ticks * @slope, read with up to @noise of error. */
struct truth {
	long double origin, slope;
	double noise;
	uint64_t ticks;
	unsigned short seed[3];
};

static long double true_ns(const struct truth *truth)
{
	return truth->origin + truth->ticks * truth->slope;
}

static struct hwclock_pair after(struct truth *truth, double ns)
{
	long double reading;

	truth->ticks += ns / truth->slope;
	reading =
		true_ns(truth) + (2 * erand48(truth->seed) - 1) * truth->noise;
	return (struct hwclock_pair){ truth->ticks, reading,
				      reading - (uint64_t)reading, MARGIN };
}

static double error_now(const struct hwclock_fit *fit,
			const struct truth *truth)
{
	return fabsl(hwclock_conv_to_time(&fit->conv, truth->ticks) -
		     true_ns(truth));
}

static void start(struct hwclock_fit *fit, struct truth *truth)
{
	static const double waits[] = { 0, 8, 8, 16, 32, 64 };

	for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
		struct hwclock_pair pair = after(truth, waits[i] * MS);

		if (hwclock_fit_start(fit, &pair))
			return;
	}
}

/* Follow for @passes of 100 ms, and count the changes of each kind. */
static void follow(struct hwclock_fit *fit, struct truth *truth, int passes,
		   int *changes)
{
	while (passes--) {
		struct hwclock_pair pair = after(truth, 100 * MS);

		changes[hwclock_fit_follow(fit, &pair)]++;
	}
}

static struct truth tsc_of(uint32_t mult, int shift)
{
	return (struct truth){
		.origin = 5e9,
		.slope = ldexpl(mult, -shift),
		.noise = 1,
		.ticks = 1ULL << 52,
		.seed = { mult },
	};
}

static void slope_is_exact_on_clocksource_tsc(void **state __maybe_unused)
{
	/* What clocks_calc_mult_shift() gives for these rates. */
	static const uint32_t rates[][3] = {
		{ 2445406, 6860708, 24 },  { 1896000, 4424371, 23 },
		{ 3699998, 2267193, 23 },  { 4200003, 3994572, 24 },
		{ 1113600, 15065747, 24 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		struct truth truth = tsc_of(rates[i][1], rates[i][2]);
		struct hwclock_fit fit = { .slopes = HWCLOCK_SLOPES_TSC };
		int changes[3] = { 0 };

		assert_int_equal(llround(ldexp(1e6, rates[i][2]) / rates[i][0]),
				 rates[i][1]);
		start(&fit, &truth);
		follow(&fit, &truth, 36000, changes);
		assert_int_equal(changes[HWCLOCK_UNCHANGED], 36000);
		assert_true(error_now(&fit, &truth) < 3);
	}
}

static void a_rough_slope_is_refined(void **state __maybe_unused)
{
	struct truth truth = tsc_of(878170601, 31);
	struct hwclock_fit fit = { 0 };
	int changes[3] = { 0 };

	truth.noise = 8;
	start(&fit, &truth);
	for (int i = 0; i < 600; i++) {
		follow(&fit, &truth, 1, changes);
		assert_true(error_now(&fit, &truth) <= fit.error_ns);
	}
	assert_int_not_equal(changes[HWCLOCK_REFINED], 0);
	assert_int_equal(changes[HWCLOCK_MOVED], 0);
}

static void a_bend_starts_a_new_line(void **state __maybe_unused)
{
	struct hwclock_fit fit = { .slopes = HWCLOCK_SLOPES_TSC };
	struct truth truth = tsc_of(6860708, 24);
	int changes[3] = { 0 };
	uint64_t bend;

	start(&fit, &truth);
	follow(&fit, &truth, 10, changes);
	bend = truth.ticks;
	truth.origin -= bend * truth.slope * 50e-6L;
	truth.slope *= 1 + 50e-6L;
	follow(&fit, &truth, 100, changes);
	assert_int_equal(changes[HWCLOCK_MOVED], 1);
	assert_int_equal(fit.from, bend);
	assert_true(error_now(&fit, &truth) <= MARGIN);
	/* 50 ppm of 100 ms, which nothing could have pinned down. */
	assert_in_range(fit.past_error_ns, 4990, 5040);
}

static void a_step_keeps_the_slope(void **state __maybe_unused)
{
	struct hwclock_fit fit = { .slopes = HWCLOCK_SLOPES_TSC };
	struct truth truth = tsc_of(6860708, 24);
	int changes[3] = { 0 };

	start(&fit, &truth);
	truth.origin -= 3e9;
	follow(&fit, &truth, 1, changes);
	assert_int_equal(fit.from, truth.ticks);
	follow(&fit, &truth, 100, changes);
	assert_int_equal(changes[HWCLOCK_MOVED], 1);
	assert_true(error_now(&fit, &truth) < 4);
	assert_true(fit.past_error_ns >= 3e9);
}

static void conversion_goes_piece_by_piece(void **state __maybe_unused)
{
	struct hwclock_clock_piece pieces[] = {
		{ 0, { 100, 1, 1 } },
		{ 1000, { 350, 1, 2 } },
	};
	struct hwclock_clock clock = { .pieces = pieces, .nr_pieces = 2 };

	assert_int_equal(hwclock_clock_to_time(&clock, 800), 500);
	assert_int_equal(hwclock_clock_to_time(&clock, 1400), 700);
	assert_int_equal(hwclock_clock_to_ticks(&clock, 500), 800);
	assert_int_equal(hwclock_clock_to_ticks(&clock, 700), 1400);
}

static void names_parse_as_in_perf(void **state __maybe_unused)
{
	static const struct {
		const char *name;
		int32_t id;
	} good[] = {
		{ "perf_hw_clock", 0x10000000 },
		{ "CLOCK_PERF_HW_CLOCK_NS", 0x10000001 },
		{ "Clock_Perf_Hw_Clock", 0x10000000 },
		{ "0x10000000", 0x10000000 },
		{ "0X10000001", 0x10000001 },
		{ "268435457", 0x10000001 },
		{ "mono", CLOCK_MONOTONIC },
		{ "CLOCK_MONOTONIC_RAW", CLOCK_MONOTONIC_RAW },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "TAI", CLOCK_TAI },
	};
	static const char *const bad[] = { "",	 "CLOCK_",     "tsc",	 "1x",
					   "-1", "4294967297", "perf_hw" };
	int32_t id;

	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(hwclock_clock_parse(good[i].name, &id), 0);
		assert_int_equal(id, good[i].id);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(hwclock_clock_parse(bad[i], &id),
				 HWCLOCK_EARG);
	assert_string_equal(hwclock_clock_name(4), "monotonic_raw");
	assert_null(hwclock_clock_name(99));
}

static void options_may_grow(void **state __maybe_unused)
{
	struct {
		struct hwclock_clock_opts known;
		uint64_t later;
	} opts = { { 0 }, 1 };
	struct hwclock_clock *clock;

	assert_int_equal(hwclock_clock_open(&clock, &opts.known), HWCLOCK_EARG);
	opts.known.sz = sizeof(opts);
	assert_int_equal(hwclock_clock_open(&clock, &opts.known), HWCLOCK_EARG);
	assert_null(clock);
	opts.later = 0;
	assert_int_equal(hwclock_clock_open(&clock, &opts.known), 0);
	hwclock_clock_close(clock);
}

static void the_proof_sees_a_wrong_conversion(void **state __maybe_unused)
{
	struct hwclock_clock *clock;
	struct hwclock_proof proof;

	assert_int_equal(hwclock_clock_open(&clock, NULL), 0);
	assert_int_equal(hwclock_clock_prove(clock, 200, &proof), 0);
	assert_int_equal(proof.inside, 200);
	clock->pieces[0].conv.zero -= 10 * NSEC_PER_SEC;
	assert_int_equal(hwclock_clock_prove(clock, 5, &proof), 0);
	assert_int_equal(proof.inside, 0);
	hwclock_clock_close(clock);
}

static void apply_sets_only_the_clock(void **state __maybe_unused)
{
	struct hwclock_clock clock = { .id = CLOCK_PERF_HW_CLOCK };
	struct perf_event_attr attr = { .disabled = 1 }, plain = attr;
	uint64_t flags;

	hwclock_clock_apply(&clock, &attr);
	memcpy(&flags, (char *)&attr + 40, sizeof(flags));
	assert_int_equal(flags, 1ULL << 63 | 1 << 25 | 1);
	assert_int_equal(attr.clockid, 0x10000000);
	clock.id = HWCLOCK_ID_DEFAULT;
	hwclock_clock_apply(&clock, &attr);
	assert_memory_equal(&attr, &plain, sizeof(attr));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(slope_is_exact_on_clocksource_tsc),
		cmocka_unit_test(a_rough_slope_is_refined),
		cmocka_unit_test(a_bend_starts_a_new_line),
		cmocka_unit_test(a_step_keeps_the_slope),
		cmocka_unit_test(conversion_goes_piece_by_piece),
		cmocka_unit_test(names_parse_as_in_perf),
		cmocka_unit_test(options_may_grow),
		cmocka_unit_test(the_proof_sees_a_wrong_conversion),
		cmocka_unit_test(apply_sets_only_the_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
