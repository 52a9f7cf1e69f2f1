// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "analysis/requests.h"
#include "analysis/span-order.h"
#include "marks/internal.h"

#define RUN_ITEMS (128 << 10)
#define READ_ITEMS 8

struct request_span {
	uint64_t id, tsc, end;
	int32_t tid;
	uint16_t is_selected, is_open;
};

struct finder {
	struct requests *requests;
	const struct hwclock_recording *recording;
	const struct hwclock_selection *selection;
	/* Of the present request. Its line is the index of its first span. */
	struct hwclock_mark request;
	bool is_selected;
	uint32_t nr_spans;
};

static int compare_spans(const void *left, const void *right)
{
	const struct request_span *a = left, *b = right;

	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->tsc > b->tsc) - (a->tsc < b->tsc);
}

static int add_mark(void *context, const struct hwclock_mark *mark)
{
	struct finder *finder = context;
	uint64_t only = finder->selection->span_id;
	struct request_span span = { mark->id,	mark->tsc, mark->end,
				     mark->tid, false,	   mark->is_open };

	if (!mark->is_span || !mark->id || (only && mark->id != only))
		return 0;
	span.is_selected = hwclock_span_is_selected(finder->recording,
						    finder->selection, mark);
	return hwclock_table_add(&finder->requests->spans, &span);
}

static int end_request(struct finder *finder)
{
	if (!finder->is_selected)
		return 0;
	finder->is_selected = false;
	return hwclock_marks_add(finder->requests->marks, &finder->request);
}

static int add_span(void *context, const void *item)
{
	const struct request_span *span = item;
	struct finder *finder = context;
	struct hwclock_mark *request = &finder->request;

	if (span->id != request->id) {
		int err = end_request(finder);

		if (err)
			return err;
		*request = (struct hwclock_mark){ .tsc = span->tsc,
						  .end = span->end,
						  .name = "requests",
						  .line = finder->nr_spans,
						  .tid = span->tid,
						  .is_span = true,
						  .id = span->id };
	}
	request->tsc = min_u64(request->tsc, span->tsc);
	request->is_open |= span->is_open;
	finder->is_selected |= span->is_selected;
	finder->nr_spans++;
	return 0;
}

int hwclock_find_requests(struct requests *requests,
			  const struct hwclock_recording *recording,
			  const struct hwclock_selection *selection)
{
	struct finder finder = { .requests = requests,
				 .recording = recording,
				 .selection = selection };
	int err = hwclock_marks_create(&requests->marks, recording->info.name);

	requests->spans =
		(struct table){ .item_size = sizeof(struct request_span),
				.compare = compare_spans,
				.run_items = RUN_ITEMS };
	if (!err)
		err = hwclock_marks_each(selection->mark_table, add_mark,
					 &finder);
	if (!err)
		err = hwclock_table_sort(&requests->spans);
	if (!err)
		err = table_each(&requests->spans, add_span, &finder);
	if (!err)
		err = end_request(&finder);
	if (err)
		return err;
	return hwclock_marks_finish(requests->marks);
}

void hwclock_requests_free(struct requests *requests)
{
	hwclock_marks_free(requests->marks);
	hwclock_table_free(&requests->spans);
}

/* Go back from @last, the latest segment so far, through @span if that starts earlier. */
static int visit_span(const struct schedule *schedule,
		      const struct request_span *span, struct segment *last,
		      segment_fn *visit, void *context)
{
	uint64_t start =
		hwclock_recording_time_of(schedule->recording, span->tsc);
	uint64_t end =
		hwclock_recording_time_of(schedule->recording, span->end);

	if (start >= last->start)
		return 0;
	if (end < last->start && last->start != UINT64_MAX) {
		int err =
			visit(context, &(struct segment){ last->thread, end,
							  last->start, true });

		if (err)
			return err;
	}
	*last = (struct segment){
		hwclock_schedule_thread_of(schedule, span->tid, end), start,
		max_u64(start, min_u64(end, last->start)), false
	};
	return visit(context, last);
}

int hwclock_request_segments(const struct requests *requests,
			     const struct schedule *schedule,
			     const struct hwclock_mark *request,
			     segment_fn *visit, void *context)
{
	struct table_cursor cursor = table_cursor_all(&requests->spans);
	struct segment last = { .start = UINT64_MAX };
	int err = 0;

	cursor.buffer_items = READ_ITEMS;
	for (cursor.next = request->line; !err; cursor.next++) {
		const struct request_span *span;
		const void *item;

		err = hwclock_table_peek(&cursor, &item);
		span = item;
		if (!span || span->id != request->id)
			break;
		err = visit_span(schedule, span, &last, visit, context);
	}
	hwclock_table_cursor_free(&cursor);
	return err;
}
