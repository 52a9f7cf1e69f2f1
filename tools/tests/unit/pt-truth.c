// SPDX-License-Identifier: GPL-2.0
/* Properties of the decoder, on seeded traces whose true times are known. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "../support/pt-events.h"
#include "perf-hwclock/analysis.h"
#include "pt/decoder.h"
#include "timeline/recording.h"

#include <cmocka.h>

#define SEEDS 60

#define require(condition, setup, event)                              \
	do {                                                          \
		if (!(condition))                                     \
			fail_msg("seed %llu, offset %llu: %s",        \
				 (unsigned long long)(setup)->seed,   \
				 (unsigned long long)(event)->offset, \
				 #condition);                         \
	} while (0)

typedef void property_fn(const struct core_setup *setup,
			 struct core_trace *trace);

/* SEEDS in the environment asks for more. */
static void for_all(property_fn *property)
{
	const char *more = getenv("SEEDS");
	uint64_t seeds = more ? strtoull(more, NULL, 0) : SEEDS;

	for (uint64_t seed = 1; seed <= seeds; seed++) {
		struct core_setup setup = core_random_setup(seed);
		struct core_trace trace;

		core_run(&setup, &trace);
		property(&setup, &trace);
		core_trace_free(&trace);
	}
}

static struct events decode(const struct core_trace *trace,
			    struct hwclock_timeline_opts opts,
			    const struct hwclock_selection *selection)
{
	struct hwclock_recording *recording = open_bytes(&trace->bytes, &opts);
	struct events events = read_events(recording, selection);

	hwclock_recording_close(recording);
	return events;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

static uint64_t mtc_ticks(const struct core_setup *setup)
{
	return ((uint64_t)setup->n << setup->mtc_period) / setup->d + 1;
}

/* How far from the truth a packet without a time of its own may be placed. */
static uint64_t tolerance(const struct core_setup *setup)
{
	/* The simulated core is never slower than this, in ticks a cycle. */
	uint64_t cycle = setup->nonturbo / 8 + 1;

	if (setup->cyc)
		return 3 * (setup->cyc_threshold + 2) * cycle;
	return mtc_ticks(setup) * (setup->upsets ? 3 : 1) + 2;
}

static void check_event(const struct core_setup *setup,
			const struct truth *truth,
			const struct hwclock_event *event, bool adrift)
{
	bool is_anchor = event->kind == HWCLOCK_KIND_TSC ||
			 event->kind == HWCLOCK_KIND_MTC;
	uint64_t per_stretch = 3 * mtc_ticks(setup) * 48 / setup->nonturbo;

	require(event->kind == truth->kind && event->offset == truth->offset,
		setup, truth);
	require(event->ip == truth->ip, setup, event);
	require(event->kind == HWCLOCK_KIND_CBR || event->value == truth->value,
		setup, event);
	if (is_anchor)
		require(distance(event->tsc, truth->tsc) <=
				(setup->n % setup->d ? 2 : 0),
			setup, event);
	else if (!adrift)
		require(distance(event->tsc, truth->tsc) <= tolerance(setup),
			setup, event);
	if (setup->cyc)
		require(event->cycles == truth->counted, setup, event);
	else
		require(distance(event->cycles, truth->cycles) <=
				truth->stretches * per_stretch,
			setup, event);
}

static void finds_the_truth(const struct core_setup *setup,
			    struct core_trace *trace)
{
	struct events events = decode(trace, core_opts(setup), NULL);
	bool adrift =
		false; /* an overflow hides the time until the next anchor */

	assert_int_equal(events.count, trace->nr_truths);
	for (size_t i = 0; i < events.count; i++) {
		const struct hwclock_event *event = &events.items[i];

		/* The CYC that comes on waking counts up to the sleep. */
		check_event(setup, &trace->truths[i], event,
			    adrift || (i &&
				       event[-1].kind == HWCLOCK_KIND_POWER));
		require(!i || (event->tsc >= event[-1].tsc &&
			       event->cycles >= event[-1].cycles),
			setup, event);
		if (event->kind == HWCLOCK_KIND_OVF)
			adrift = true;
		else if (event->kind == HWCLOCK_KIND_TSC ||
			 (event->kind == HWCLOCK_KIND_MTC &&
			  (!setup->cyc || event[-1].kind == HWCLOCK_KIND_CYC)))
			adrift = false;
	}
	free(events.items);
}

static void times_cycles_and_addresses_are_true(void **state __maybe_unused)
{
	for_all(finds_the_truth);
}

/* Every other trace gets garbage, which must not make the ways differ. */
static void damage(const struct core_setup *setup, struct core_trace *trace)
{
	uint64_t state = setup->seed;

	for (int i = 0; setup->seed % 2 && i < 40; i++)
		trace->bytes.data[random_below(&state, trace->bytes.size)] =
			random_below(&state, 256);
}

static bool same_event(const struct hwclock_event *a,
		       const struct hwclock_event *b)
{
	return a->kind == b->kind && a->flags == b->flags && a->tsc == b->tsc &&
	       a->ns == b->ns && a->cpu == b->cpu && a->tid == b->tid &&
	       a->queue == b->queue && a->cycles == b->cycles &&
	       a->offset == b->offset && a->ip == b->ip && a->value == b->value;
}

/* @part is those of @all that @selection asks for. */
static void check_subset(const struct core_setup *setup,
			 const struct events *all,
			 const struct hwclock_selection *selection,
			 struct events part)
{
	size_t count = 0;

	for (size_t i = 0; i < all->count; i++) {
		const struct hwclock_event *event = &all->items[i];

		if (!(selection->kinds & HWCLOCK_KIND_BIT(event->kind)) ||
		    event->tsc < selection->start ||
		    (selection->end && event->tsc > selection->end))
			continue;
		require(count < part.count &&
				same_event(event, &part.items[count]),
			setup, event);
		count++;
	}
	assert_int_equal(part.count, count);
	free(part.items);
}

static void same_every_way(const struct core_setup *setup,
			   struct core_trace *trace)
{
	struct hwclock_timeline_opts opts = core_opts(setup);
	struct hwclock_selection selections[] = {
		{ .kinds = ~0u },
		{ .kinds = ~HWCLOCK_KINDS_TIMING },
		{ .kinds = HWCLOCK_KIND_BIT(HWCLOCK_KIND_MTC) },
		{ .kinds = ~0u,
		  .start = trace->truths[trace->nr_truths / 2].tsc,
		  .end = trace->truths[trace->nr_truths * 3 / 4].tsc },
	};
	static const char *const no_simd[] = { "1", "avx512", "" };
	struct events all;

	damage(setup, trace);
	setenv("HWCLOCK_NO_SIMD", "1", 1);
	all = decode(trace, opts, NULL);
	for (size_t i = 0; i < 3 * ARRAY_SIZE(selections); i++) {
		struct hwclock_selection *selection = &selections[i / 3];

		selection->sz = sizeof(*selection);
		setenv("HWCLOCK_NO_SIMD", no_simd[i % 3], 1);
		opts.threads = 1 + (i + setup->seed / 2) % 3;
		check_subset(setup, &all, selection,
			     decode(trace, opts, selection));
	}
	unsetenv("HWCLOCK_NO_SIMD");
	free(all.items);
}

static void
threads_vectors_and_selections_change_nothing(void **state __maybe_unused)
{
	for_all(same_every_way);
}

static void summary_agrees(const struct core_setup *setup,
			   struct core_trace *trace)
{
	struct hwclock_timeline_opts opts = core_opts(setup);
	uint64_t kinds[HWCLOCK_KIND_EXIT] = {};
	const struct hwclock_queue_totals *queue;
	struct hwclock_recording *recording;
	struct hwclock_summary *summary;
	struct events all;

	damage(setup, trace);
	opts.threads = 1 + setup->seed % 3;
	recording = open_bytes(&trace->bytes, &opts);
	all = read_events(recording, NULL);
	for (size_t i = 0; i < all.count; i++)
		kinds[all.items[i].kind]++;
	assert_int_equal(hwclock_summarize(&summary, recording, NULL), 0);
	queue = summary->queues[0];
	assert_int_equal(queue->pt.cycles, all.items[all.count - 1].cycles);
	assert_int_equal(queue->last_tsc, all.items[all.count - 1].tsc);
	assert_int_equal(queue->pt.overflows, kinds[HWCLOCK_KIND_OVF]);
	assert_int_equal(queue->errors, kinds[HWCLOCK_KIND_ERROR]);
	assert_int_equal(queue->mtcs, kinds[HWCLOCK_KIND_MTC]);
	assert_int_equal(queue->ptwrites, kinds[HWCLOCK_KIND_PTW]);
	hwclock_summary_free(summary);
	hwclock_recording_close(recording);
	free(all.items);
}

static void the_summary_adds_up_the_events(void **state __maybe_unused)
{
	for_all(summary_agrees);
}

static void thinning_keeps_firsts(const struct core_setup *setup,
				  struct core_trace *trace)
{
	struct hwclock_selection selection = {
		.sz = sizeof(selection),
		.kinds = HWCLOCK_KINDS_TIMING,
		.timing_interval = 7000,
	};
	struct hwclock_timeline_opts opts = core_opts(setup);
	struct events all = decode(trace, opts, NULL);
	uint64_t next = 0;
	size_t count = 0;

	for (size_t i = 0; i < all.count; i++) {
		struct hwclock_event event = all.items[i];

		if ((event.kind != HWCLOCK_KIND_TSC &&
		     event.kind != HWCLOCK_KIND_MTC) ||
		    event.tsc < next)
			continue;
		all.items[count++] = event;
		next = ROUND_UP(event.tsc + 1, selection.timing_interval);
	}
	all.count = count;
	opts.threads = 2;
	check_subset(setup, &all, &selection, decode(trace, opts, &selection));
	free(all.items);
}

static void
thinning_keeps_the_first_of_each_interval(void **state __maybe_unused)
{
	for_all(thinning_keeps_firsts);
}

static void recovers_ratio(const struct core_setup *setup,
			   struct core_trace *trace)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts), .raw = true };
	struct hwclock_recording *recording = open_bytes(&trace->bytes, &opts);
	const struct pt_setup *own = &recording->setup;
	const struct hwclock_pt_setup *found = &own->found;

	assert_int_equal(own->config.cyc, setup->cyc);
	assert_int_equal(found->ratio_origin, setup->no_mtc ?
						      HWCLOCK_FROM_NOWHERE :
						      HWCLOCK_FROM_TRACE);
	assert_int_equal(found->tsc_ctc_n * setup->d,
			 found->tsc_ctc_d * setup->n);
	/* Few TMAs may have the very next MTC after them, but none misleads. */
	if (!setup->no_mtc && !setup->upsets && setup->mtc_period <= 6)
		assert_int_equal(found->period_origin, HWCLOCK_FROM_TRACE);
	if (found->period_origin)
		assert_int_equal(found->mtc_period, setup->mtc_period);
	hwclock_recording_close(recording);
}

static void
the_trace_gives_away_its_ratio_and_period(void **state __maybe_unused)
{
	setenv("PERF_CONFIG", "/dev/null", 1);
	for_all(recovers_ratio);
}

static size_t seams, right_guesses;

static void count_guesses(const struct core_setup *setup,
			  struct core_trace *trace)
{
	static struct pt_event events[256];
	struct pt_batch batch = { .events = events,
				  .capacity = ARRAY_SIZE(events) };
	struct hwclock_timeline_opts opts = core_opts(setup);
	struct hwclock_recording *recording = open_bytes(&trace->bytes, &opts);
	const struct pt_stream *stream = &recording->queues->stream;
	const struct pt_request request = { 0 };
	struct pt_decoder both[2], *reader = both, *worker = both + 1;

	for (struct pt_decoder *d = both; d < both + 2; d++) {
		assert_int_equal(
			hwclock_pt_decoder_init(d, &recording->setup.config,
						stream->size),
			0);
		hwclock_pt_decoder_attach(d, stream, &request, SIZE_MAX);
	}
	while (reader->state.mode != PT_DONE) {
		const struct pt_state *state = &reader->state;

		assert_int_equal(
			hwclock_pt_decode(reader,
					  state->at_seam ? state->psb + 1 : 0,
					  INT64_MAX, &batch),
			0);
		if (!state->at_seam)
			continue;
		seams++;
		right_guesses += hwclock_pt_decoder_guess(worker, state->psb,
							  stream->size,
							  &batch) &&
				 hwclock_pt_state_equal(&worker->state, state);
	}
	hwclock_pt_decoder_free(reader);
	hwclock_pt_decoder_free(worker);
	hwclock_recording_close(recording);
}

/* A wrong guess changes no result, but the reader then does the worker's part again. */
static void workers_mostly_guess_the_state(void **state __maybe_unused)
{
	for_all(count_guesses);
	assert_true(seams > 100);
	assert_in_range(right_guesses, seams * 3 / 4, seams);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_cycles_and_addresses_are_true),
		cmocka_unit_test(threads_vectors_and_selections_change_nothing),
		cmocka_unit_test(workers_mostly_guess_the_state),
		cmocka_unit_test(the_summary_adds_up_the_events),
		cmocka_unit_test(thinning_keeps_the_first_of_each_interval),
		cmocka_unit_test(the_trace_gives_away_its_ratio_and_period),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
