// SPDX-License-Identifier: GPL-2.0
#include "marks.h"

static void add_to_pass(void *context, const struct mark_origin *origin,
			const struct mark_sample *mark)
{
	struct marks *marks = context;
	struct pass *pass = marks->pass;
	uint64_t ticks = min_u64(max_u64(mark->end, pass->start), pass->end);

	if (mark->kind != MARK_START)
		mark_event_add(&marks->event, &pass->records,
			       hwclock_clock_to_time(marks->clock, ticks),
			       origin, mark);
	marks->loss_samples += mark->kind == MARK_SAMPLE_LOST;
	marks->seen = true;
	if (!marks->unobserved)
		marks->observe(marks->context, origin->tid, mark);
}

void marks_open(struct marks *marks, const struct plan *plan,
		const struct record_options *options)
{
	own_event_for_plan(&marks->event, MARK_EVENT_ID, plan, options,
			   marks->clock);
	marks->open.deliver = add_to_pass;
	marks->open.context = marks;
	mark_sources_open(&marks->sources, &marks->open);
}

void marks_close(struct marks *marks)
{
	mark_sources_close(&marks->sources);
	open_spans_free(&marks->open);
}

void marks_add(struct marks *marks, struct pass *pass,
	       const struct mark_origin *origin, const struct mark_sample *mark)
{
	marks->pass = pass;
	open_spans_take(&marks->open, origin, mark);
}

bool marks_drain(struct marks *marks, const struct followed *followed,
		 struct pass *pass)
{
	marks->pass = pass;
	return mark_sources_read(&marks->sources, followed);
}

void marks_add_open(struct marks *marks, struct pass *pass, bool is_last)
{
	marks->pass = pass;
	marks->unobserved = !is_last;
	open_spans_show(&marks->open, marks->sources.began);
	marks->unobserved = false;
}
