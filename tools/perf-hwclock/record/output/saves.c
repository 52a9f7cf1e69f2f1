// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "saves.h"

static void add_edges(const struct output *output, uint64_t ticks, bool resumes,
		      struct hwclock_bytes *records)
{
	const struct event *event =
		&output->plan->events.list[output->plan->tracking];
	uint64_t time = hwclock_clock_to_time(output->clock, ticks);

	for (size_t ring = 0; ring < output->rings->count; ring++) {
		const struct counter *counter = counter_in_ring(event, ring);
		struct sample_id id;

		if (!counter)
			continue;
		id = counter_sample_id(counter, time);
		add_edge(records, &id, resumes);
	}
}

/* The time before which the file has all tasks and maps. */
static uint64_t known_until(const struct saves *saves)
{
	/* At first it has only those that existed, whose records have time 0. */
	if (saves->written_until == saves->first)
		return 1;
	return hwclock_clock_to_time(saves->output->clock,
				     saves->written_until);
}

/* Write the gap up to @end, with what @context, if any, has learnt in it. */
static int write_gap(struct saves *saves, uint64_t end, struct context *context)
{
	struct output *output = saves->output;
	uint64_t start = saves->written_until;
	uint64_t end_time = hwclock_clock_to_time(output->clock, end);
	struct hwclock_bytes records = { 0 };
	int err = 0;

	add_edges(output, start, false, &records);
	if (context) {
		err = tasks_describe(&context->tasks, known_until(saves),
				     &records);
		waiters_describe_quotas(&context->waiters, known_until(saves),
					&records);
	}
	add_edges(output, end, true, &records);
	if (context) {
		context_describe_running(context, end_time, &records);
		waiters_describe(&context->waiters, end_time, &records);
	}
	if (!err && records.failed)
		err = hwclock_fail(HWCLOCK_ESYS, "no memory for a save");
	if (!err)
		output_records(output, &records);
	free(records.data);
	return err;
}

static int skip_to(struct saves *saves, uint64_t end, struct context *context)
{
	const struct output *output = saves->output;
	size_t nr_rings = output->rings->count;
	int err;

	err = hwclock_grow(&saves->gaps, &saves->gaps_capacity,
			   saves->nr_gaps + 1, sizeof(*saves->gaps));
	if (err)
		return err;
	saves->gaps[saves->nr_gaps++] = (struct gap){
		.start = saves->written_until,
		.end = end,
		.position = hwclock_writer_position(output->sink.writer),
		.totals = output->totals,
		.time = output->time,
	};
	memset(saves->needs_psb, true, nr_rings);
	return write_gap(saves, end, context);
}

/* After a gap a trace starts at a PSB, behind PADs that keep its alignment. */
static void resume_trace(struct saves *saves,
			 const struct perfdata_auxtrace *record)
{
	const char *start = first_psb(record);
	struct perfdata_auxtrace rest = *record;
	size_t skipped, pads;

	if (!start)
		return;
	saves->needs_psb[record->idx] = false;
	skipped = start - (const char *)(record + 1);
	pads = skipped % sizeof(uint64_t);
	rest.offset += skipped - pads;
	rest.size -= skipped - pads;
	output_trace(saves->output, rest, pads, start);
}

static bool is_due(const struct saves *saves, const struct round *round)
{
	return round->wanted && round->pass.start >= saves->written_until;
}

/* @context is that at the start of @round. */
static int write_round(struct saves *saves, const struct round *round,
		       struct context *context)
{
	if (round->pass.start > saves->written_until) {
		int err = skip_to(saves, round->pass.start, context);

		if (err)
			return err;
	}
	for_each_record(record, &round->pass.records) {
		const struct perfdata_auxtrace *trace = (const void *)record;

		if (record->type == PERFDATA_RECORD_AUXTRACE &&
		    saves->needs_psb[trace->idx])
			resume_trace(saves, trace);
		else
			output_record(saves->output, record);
	}
	saves->written_until = round->pass.end;
	return output_end_round(saves->output);
}

/* The first gap that has a pass which is wanted after all, or NULL. */
static const struct gap *find_wanted_gap(const struct saves *saves,
					 const struct backlog *backlog)
{
	size_t i = 0;

	for (const struct round *round = backlog->oldest; round;
	     round = round->next) {
		while (i < saves->nr_gaps &&
		       saves->gaps[i].end <= round->pass.start)
			i++;
		if (i == saves->nr_gaps)
			break;
		if (round->wanted && round->pass.start >= saves->gaps[i].start)
			return &saves->gaps[i];
	}
	return NULL;
}

static int cut_back(struct saves *saves, const struct gap *gap)
{
	struct output *output = saves->output;
	int err = hwclock_writer_truncate(output->sink.writer, gap->position);

	if (err)
		return err;
	output->totals = gap->totals;
	output->time.pieces = gap->time.pieces;
	output->time.conv_position = gap->time.conv_position;
	saves->written_until = gap->start;
	saves->nr_gaps = gap - saves->gaps;
	/* If the gap is filled from its start, the traces go on unbroken. */
	memset(saves->needs_psb, false, output->rings->count);
	return output_restore_time(output);
}

int saves_write(struct saves *saves, struct backlog *backlog)
{
	const struct gap *gap = find_wanted_gap(saves, backlog);
	struct context context = { 0 };
	int err = gap ? cut_back(saves, gap) : 0;

	if (!err)
		err = context_copy(&context, &backlog->context);
	for (const struct round *round = backlog->oldest; round && !err;
	     round = round->next) {
		if (is_due(saves, round))
			err = write_round(saves, round, &context);
		if (!err)
			err = context_advance(&context, &round->pass);
	}
	context_free(&context);
	return err;
}

int saves_write_oldest(struct saves *saves, struct backlog *backlog)
{
	if (!is_due(saves, backlog->oldest))
		return 0;
	return write_round(saves, backlog->oldest, &backlog->context);
}

int saves_start(struct saves *saves, struct output *output, uint64_t ticks)
{
	*saves = (struct saves){ .output = output,
				 .first = ticks,
				 .written_until = ticks };
	return hwclock_calloc(&saves->needs_psb, output->rings->count,
			      sizeof(bool));
}

int saves_finish(struct saves *saves, uint64_t ticks)
{
	return ticks > saves->written_until ? write_gap(saves, ticks, NULL) : 0;
}

void saves_free(struct saves *saves)
{
	free(saves->gaps);
	free(saves->needs_psb);
}
