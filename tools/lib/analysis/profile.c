// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Each function's totals, from the calls in a trace or from samples. */
#include <stdlib.h>
#include <string.h>

#include "analysis/calls.h"
#include "perfdata/sample-reader.h"

/* The result, and what it points to. */
struct profiler {
	struct hwclock_profile shown;
	const struct hwclock_recording *recording;
	struct filter filter;
	uint32_t flags;
	struct windows windows;
	bool all_time;
	struct function_totals *
		*totals; /* by the function's index, after the one for none */
	size_t capacity;
	struct map stacks;
	size_t event;
	const struct hwclock_function **scratch;
	size_t scratch_capacity;
};

static __attribute__((noinline)) struct function_totals *
add_totals(struct profiler *profiler, const struct hwclock_function *function,
	   size_t index)
{
	if (hwclock_grow_zeroed(&profiler->totals, &profiler->capacity,
				index + 1, sizeof(void *)))
		return NULL;
	profiler->totals[index] = calloc(1, sizeof(struct function_totals));
	if (profiler->totals[index])
		profiler->totals[index]->shown.function = function;
	else
		hwclock_set_errno_error("cannot allocate a function's totals");
	return profiler->totals[index];
}

static inline struct function_totals *
totals_of(struct profiler *profiler, const struct hwclock_function *function)
{
	size_t index = function ? function->index + 1 : 0;

	return (index < profiler->capacity ? profiler->totals[index] : NULL) ?:
		       add_totals(profiler, function, index);
}

static struct function_totals *give_totals(void *context,
					   const struct function *function)
{
	return totals_of(context, function ? &function->shown : NULL);
}

static struct hwclock_stack_totals *
stack_totals(struct profiler *profiler,
	     const struct hwclock_function *const *functions, size_t depth)
{
	struct hwclock_stack_totals *totals =
		hwclock_map_get(&profiler->stacks, functions,
				depth * sizeof(void *), sizeof(*totals));

	if (totals) {
		totals->functions = hwclock_map_key(totals);
		totals->depth = depth;
	}
	return totals;
}

static int add_stack(void *context, void *tag __maybe_unused,
		     const struct hwclock_function *const *functions,
		     size_t depth, const struct hwclock_costs *self)
{
	struct hwclock_stack_totals *totals =
		stack_totals(context, functions, depth);

	if (!totals)
		return HWCLOCK_ESYS;
	costs_add(&totals->self, *self);
	return 0;
}

static int read_trace(struct profiler *profiler)
{
	const struct hwclock_recording *recording = profiler->recording;
	struct hwclock_profile *shown = &profiler->shown;
	struct call_sink sink = {
		.totals = give_totals,
		.stack = profiler->flags & HWCLOCK_PROFILE_STACKS ? add_stack :
								    NULL,
		.context = profiler,
	};
	struct call_counts counts = {};
	int err = hwclock_follow_calls(recording, &profiler->filter,
				       profiler->all_time ? NULL :
							    &profiler->windows,
				       profiler->filter.end, &sink, &counts);

	shown->from_trace = true;
	shown->has_ticks = recording->setup.found.has_tsc;
	shown->has_cycles = recording->setup.found.has_cycles;
	shown->calls = counts.calls;
	shown->instructions = counts.instructions;
	shown->errors = counts.errors;
	shown->gaps = counts.gaps;
	shown->resolution = recording->setup.found.resolution ?:
				    counts.waits.longest;
	/* A direct call has no packet, and so no CYC, of its own. */
	if (recording->setup.found.places_cyc && counts.waits.count)
		shown->resolution =
			max_u64(shown->resolution,
				counts.waits.sum / counts.waits.count);
	return err;
}

static int add_frames(struct profiler *profiler,
		      const struct hwclock_frame *frames, size_t depth,
		      struct hwclock_costs costs)
{
	uint64_t number = ++profiler->shown.samples;
	struct hwclock_stack_totals *stack;

	if (hwclock_grow(&profiler->scratch, &profiler->scratch_capacity, depth,
			 sizeof(void *)))
		return HWCLOCK_ESYS;
	for (size_t i = 0; i < depth; i++) {
		struct function_totals *totals =
			totals_of(profiler, frames[i].function);

		if (!totals)
			return HWCLOCK_ESYS;
		profiler->scratch[i] = frames[i].function;
		if (i + 1 == depth) {
			totals->shown.samples++;
			costs_add(&totals->shown.self, costs);
		}
		if (totals->last_sample == number)
			continue;
		totals->last_sample = number;
		totals->shown.total_samples++;
		costs_add(&totals->shown.total, costs);
	}
	if (!(profiler->flags & HWCLOCK_PROFILE_STACKS))
		return 0;
	stack = stack_totals(profiler, profiler->scratch, depth);
	if (!stack)
		return HWCLOCK_ESYS;
	stack->samples++;
	costs_add(&stack->self, costs);
	return 0;
}

static int add_sample(void *context, const struct entry *entry)
{
	struct profiler *profiler = context;
	const struct hwclock_recording *recording = profiler->recording;
	const struct hwclock_frame *frames;
	int depth;

	if (entry->type != ENTRY_SAMPLE || entry->evsel != profiler->event ||
	    !hwclock_filter_has_entry(&profiler->filter, entry))
		return 0;
	if (profiler->filter.selection.span_name &&
	    !hwclock_windows_have(
		    hwclock_windows_of(
			    &profiler->windows,
			    hwclock_machine_thread(&recording->machine,
						   entry->task, entry->time)),
		    hwclock_unwrap_time(recording->time, entry->time)))
		return 0;
	depth = hwclock_symbols_stack(profiler->filter.selection.symbols,
				      record_at(entry->pos),
				      profiler->flags & HWCLOCK_PROFILE_INLINE ?
					      HWCLOCK_STACK_INLINE :
					      0,
				      &frames);
	if (depth <= 0)
		return depth;
	return add_frames(
		profiler, frames, depth,
		(struct hwclock_costs){
			.ticks = profiler->shown.has_ticks ?
					 hwclock_recording_ticks_in(
						 recording,
						 entry->sample.period) :
					 0,
			.cycles = profiler->shown.has_cycles ?
					  entry->sample.period :
					  0 });
}

static int read_samples(struct profiler *profiler)
{
	const struct hwclock_recording *recording = profiler->recording;
	struct hwclock_profile *shown = &profiler->shown;
	const struct perf_event_attr *attr;

	if (recording->info.main_event < 0)
		return 0;
	profiler->event = recording->info.main_event;
	attr = &recording->file->evsels[profiler->event]->attr;
	shown->event = &recording->event_types[profiler->event];
	shown->has_ticks = shown->event->counts_ns;
	shown->has_cycles = attr->type == PERF_TYPE_HARDWARE &&
			    (uint32_t)attr->config == PERF_COUNT_HW_CPU_CYCLES;
	return hwclock_recording_each_entry(recording, add_sample, profiler);
}

/* Nothing in it depends on the order in which the functions were found. */
static int most_self_first(const void *a, const void *b)
{
	const struct hwclock_function_totals *x = *(void *const *)a,
					     *y = *(void *const *)b;
	const uint64_t keys[][2] = {
		{ x->self.ticks, y->self.ticks },
		{ x->self.cycles, y->self.cycles },
		{ x->samples, y->samples },
		{ x->self.instructions, y->self.instructions },
		{ x->total.ticks, y->total.ticks },
		{ x->total_samples, y->total_samples },
		{ x->total.instructions, y->total.instructions },
		{ x->total.cycles, y->total.cycles },
		{ x->calls, y->calls },
		{ x->max, y->max },
		{ !!x->function, !!y->function },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (keys[i][0] != keys[i][1])
			return keys[i][0] > keys[i][1] ? -1 : 1;
	}
	return strcmp(x->function->name, y->function->name) ?:
		       strcmp(x->function->dso, y->function->dso);
}

static void finish_costs(const struct profiler *profiler,
			 struct hwclock_costs *costs)
{
	if (profiler->shown.from_trace)
		costs->cycles = hwclock_work_to_cycles(profiler->recording,
						       costs->cycles);
}

static int list_results(struct profiler *profiler)
{
	struct hwclock_profile *shown = &profiler->shown;
	struct hwclock_stack_totals *stack;
	int err =
		hwclock_calloc(&shown->functions, profiler->capacity, sizeof(void *)) ?:
			hwclock_calloc(&shown->stacks, profiler->stacks.count,
				       sizeof(void *));

	if (err)
		return err;
	for (size_t i = 0; i < profiler->capacity; i++) {
		struct function_totals *totals = profiler->totals[i];

		if (!totals)
			continue;
		finish_costs(profiler, &totals->shown.self);
		finish_costs(profiler, &totals->shown.total);
		totals->shown.whole_calls = totals->durations.count;
		totals->shown.median =
			hwclock_histogram_percentile(&totals->durations, 50);
		totals->shown.p99 =
			hwclock_histogram_percentile(&totals->durations, 99);
		totals->shown.max = totals->durations.max;
		shown->functions[shown->nr_functions++] = &totals->shown;
	}
	qsort(shown->functions, shown->nr_functions, sizeof(void *),
	      most_self_first);
	map_for_each(&profiler->stacks, stack) {
		finish_costs(profiler, &stack->self);
		shown->stacks[shown->nr_stacks++] = stack;
	}
	return 0;
}

int hwclock_profile_open(struct hwclock_profile **profile,
			 const struct hwclock_recording *recording,
			 const struct hwclock_selection *selection,
			 uint32_t flags)
{
	struct profiler *profiler = calloc(1, sizeof(*profiler));
	bool trace = recording->nr_queues &&
		     !recording->setup.found.no_branches &&
		     !(flags & HWCLOCK_PROFILE_SAMPLES);
	int err;

	*profile = NULL;
	if (!profiler)
		return hwclock_fail_errno("cannot allocate a profile");
	profiler->recording = recording;
	profiler->flags = flags;
	err = hwclock_filter_init(&profiler->filter, recording, selection);
	if (!err && !profiler->filter.selection.symbols)
		err = hwclock_fail(HWCLOCK_EARG,
				   "a profile needs the selection's symbols");
	err = err ?:
		      hwclock_windows_select(&profiler->windows, recording, &profiler->filter, &profiler->all_time) ?:
		      (trace ? read_trace(profiler) : read_samples(profiler)) ?:
		      list_results(profiler);
	if (err)
		hwclock_profile_close(&profiler->shown);
	else
		*profile = &profiler->shown;
	return err;
}

void hwclock_profile_close(struct hwclock_profile *profile)
{
	struct profiler *profiler = (struct profiler *)profile;

	if (!profiler)
		return;
	for (size_t i = 0; i < profiler->capacity; i++) {
		if (profiler->totals[i])
			hwclock_histogram_free(&profiler->totals[i]->durations);
		free(profiler->totals[i]);
	}
	hwclock_windows_free(&profiler->windows);
	hwclock_map_free(&profiler->stacks);
	free(profiler->totals);
	free(profiler->scratch);
	free(profile->functions);
	free(profile->stacks);
	free(profiler);
}
