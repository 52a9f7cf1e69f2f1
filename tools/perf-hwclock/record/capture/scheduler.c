// SPDX-License-Identifier: GPL-2.0
#include "../host/machine.h"
#include "scheduler.h"

#define SURVEY_PASS_MS 1
#define THROTTLING_PASS_MS 10
#define RESURVEY_NS (1000 * NSEC_PER_MSEC)

int scheduler_open(struct scheduler *scheduler, const struct capture *capture,
		   struct pass *pass)
{
	const struct record_options *options = capture->options;
	const struct events *events = &capture->plan->events;
	struct own_event *own = &scheduler->notes.event;

	scheduler->capture = capture;
	scheduler->notes.clock = capture->clock;
	scheduler->notes.pass = pass;
	own_event_for_plan(own, NOTE_EVENT_ID, capture->plan, options,
			   capture->clock);
	own->attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	own->attr.exclude_kernel = !events_sample_kernel(events);

	scheduler->survey.followed = &capture->followed;
	scheduler->survey.unwinder = capture->unwinder;
	scheduler->survey.kernel_frames = !own->attr.exclude_kernel;
	/* A command that is recorded from its start has no waits from before. */
	scheduler->wants_survey = !options_launch(options) || options->delay_ms;
	if (scheduler->wants_survey && scheduler->survey.kernel_frames)
		kernel_names_load(&scheduler->survey.names);
	scheduler->quotas.followed = &capture->followed;
	scheduler->quotas.sees_all_tasks = capture->plan->sees_all_tasks;
	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = &events->list[i];
		int err = 0;

		if (event->for_notes == NOTES_OF_MOVES)
			scheduler->quotas.sees_moves = true;
		if (event->for_notes == NOTES_OF_REFILLS)
			err = refills_expect(&scheduler->quotas.refills,
					     event->tracepoint);
		if (err)
			return err;
	}
	return 0;
}

void scheduler_close(struct scheduler *scheduler)
{
	steal_free(&scheduler->steal);
	quotas_free(&scheduler->quotas);
	survey_free(&scheduler->survey);
}

void scheduler_enable(struct scheduler *scheduler)
{
	const struct capture *capture = scheduler->capture;

	if (!capture || scheduler->survey.since)
		return;
	scheduler->survey.since = hwclock_read_ticks();
	scheduler->is_starting = true;
}

void scheduler_take_sample(struct scheduler *scheduler,
			   const struct event *event,
			   const struct perf_event_header *record)
{
	struct stack_sample sample;

	if (event->for_notes == NOTES_OF_MOVES) {
		quotas_take_move(&scheduler->quotas,
				 hwclock_clock_to_ticks(scheduler->notes.clock,
							record_time(record)));
		return;
	}
	stack_sample_parse(&sample, event, record);
	refills_take(&scheduler->quotas.refills, &scheduler->notes,
		     record_time(record), sample.raw + sizeof(uint32_t));
}

/* After a loss, only a new survey can say that a thread is still waiting. */
static int survey(struct scheduler *scheduler)
{
	uint64_t lost = scheduler->capture->losses.records;
	bool is_losing = lost != scheduler->lost;
	struct survey *survey = &scheduler->survey;
	int err = 0;

	scheduler->wants_survey |= is_losing;
	scheduler->lost = lost;
	if (survey_is_done(survey)) {
		if (!scheduler->wants_survey ||
		    (is_losing && !scheduler->is_starting) ||
		    !pacer_begin(&scheduler->surveying, &scheduler->notes,
				 RESURVEY_NS))
			return 0;
		scheduler->wants_survey = false;
		err = survey_start(survey);
	}
	if (!err)
		err = survey_continue(survey, &scheduler->notes);
	if (survey_is_done(survey))
		pacer_end(&scheduler->surveying);
	return err;
}

int scheduler_add_notes(struct scheduler *scheduler)
{
	const struct capture *capture = scheduler->capture;
	struct notes *notes = &scheduler->notes;
	int err = 0;

	if (!capture || !capture->enabled)
		return 0;
	if (this_machine()->guest)
		err = steal_read(&scheduler->steal, notes, capture->stopped);
	if (err)
		return err;
	err = quotas_read(&scheduler->quotas, notes, capture->stopped);
	if (err || capture->stopped)
		return err;
	err = survey(scheduler);
	scheduler->is_starting &= !survey_is_done(&scheduler->survey);
	return err;
}

uint64_t scheduler_pass_ms(const struct scheduler *scheduler)
{
	const struct quotas *quotas = &scheduler->quotas;

	if (scheduler->is_starting || !survey_is_done(&scheduler->survey))
		return SURVEY_PASS_MS;
	return quotas->throttling && quotas->nr_watched ? THROTTLING_PASS_MS :
							  UINT64_MAX;
}
