// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "open-spans.h"

struct open_span {
	struct mark_origin origin;
	struct mark_sample start; /* and its name */
};

struct span_key {
	uint64_t tsc;
	int32_t pid;
	uint32_t name_hash;
};

struct span_end {
	struct span_key key;
	uint32_t stream;
};

struct process {
	size_t nr_open;
	/* It has ended a span in another stream than the one that had the start. */
	bool hands_over;
	/* Marks were lost up to this TSC; or up to its next mark, if @in_gap. */
	uint64_t lost_until;
	bool in_gap;
};

static struct span_key key_of(int32_t pid, const struct mark_sample *mark)
{
	uint32_t hash = mark->name_size;

	for (size_t i = 0; i < mark->name_size; i++)
		hash = hash * 31 + (unsigned char)mark->name[i];
	return (struct span_key){ mark->tsc, pid, hash };
}

static struct process *process_with(const struct open_spans *spans,
				    const struct open_span *span)
{
	return map_find(&spans->processes, span->origin.pid);
}

static void forget(struct open_spans *spans, struct open_span *span)
{
	process_with(spans, span)->nr_open--;
	hwclock_map_remove(&spans->spans, span);
}

static void keep_start(struct open_spans *spans,
		       const struct mark_origin *origin,
		       const struct mark_sample *start)
{
	struct span_key key = key_of(origin->pid, start);
	struct process *process =
		map_get(&spans->processes, origin->pid, struct process);
	struct open_span *span;
	size_t known;

	if (!process)
		return;
	known = spans->spans.count;
	span = hwclock_map_get(&spans->spans, &key, sizeof(key),
			       sizeof(*span) + start->name_size);
	if (!span || spans->spans.count == known)
		return;
	span->origin = *origin;
	memcpy(&span->start, start, sizeof(*start) + start->name_size);
	process->nr_open++;
}

static void empty_stack(struct open_spans *spans)
{
	for (size_t i = 0; i < spans->nr_nested; i++)
		keep_start(spans, &spans->nested[i].origin,
			   &spans->nested[i].start.mark);
	spans->nr_nested = 0;
}

static void push_start(struct open_spans *spans,
		       const struct mark_origin *origin,
		       const struct mark_sample *start)
{
	struct nested_start *top;

	if (spans->nr_nested == MAX_NESTED)
		empty_stack(spans);
	top = &spans->nested[spans->nr_nested++];
	top->origin = *origin;
	memcpy(&top->start, start, sizeof(*start) + start->name_size);
}

/* False unless @span ends the latest start, in the same stream. */
static bool pop_start(struct open_spans *spans,
		      const struct mark_origin *origin,
		      const struct mark_sample *span)
{
	const struct nested_start *top;

	if (!spans->nr_nested)
		return false;
	top = &spans->nested[spans->nr_nested - 1];
	if (top->start.mark.tsc != span->tsc ||
	    top->origin.pid != origin->pid ||
	    top->origin.stream != origin->stream ||
	    top->start.mark.name_size != span->name_size ||
	    memcmp(top->start.mark.name, span->name, span->name_size) != 0)
		return false;
	spans->nr_nested--;
	return true;
}

/* False if there is no such start. */
static bool pair(struct open_spans *spans, const struct span_end *end)
{
	struct open_span *span = map_find(&spans->spans, end->key);

	if (!span)
		return false;
	if (span->origin.stream != end->stream)
		process_with(spans, span)->hands_over = true;
	forget(spans, span);
	return true;
}

/* The start may be deeper in the stack, or in a ring that is read later or in the next pass. */
static void add_end(struct open_spans *spans, const struct mark_origin *origin,
		    const struct mark_sample *mark)
{
	struct span_end end = { key_of(origin->pid, mark), origin->stream };
	struct unpaired *unpaired = &spans->unpaired[0];

	if (pair(spans, &end))
		return;
	if (!hwclock_grow(&unpaired->list, &unpaired->capacity,
			  unpaired->count + 1, sizeof(end)))
		unpaired->list[unpaired->count++] = end;
}

void open_spans_filter(struct open_spans *spans,
		       bool (*keep)(void *context, struct mark_origin *origin),
		       void *context)
{
	struct open_span *span, *next;

	for (span = hwclock_map_next(&spans->spans, NULL); span; span = next) {
		next = hwclock_map_next(&spans->spans, span);
		if (!keep(context, &span->origin))
			forget(spans, span);
	}
}

static bool is_other_stream(void *context, struct mark_origin *origin)
{
	const struct mark_origin *lossy = context;

	return origin->pid != lossy->pid || origin->stream != lossy->stream;
}

/* The ends of the stream's open spans may be among the marks that were lost. */
static void add_loss(struct open_spans *spans, struct mark_origin origin)
{
	struct process *process;

	empty_stack(spans);
	process = map_get(&spans->processes, origin.pid, struct process);
	if (!process)
		return;
	process->in_gap = true;
	if (process->nr_open)
		open_spans_filter(spans, is_other_stream, &origin);
}

void open_spans_note(struct open_spans *spans, const struct mark_origin *origin,
		     const struct mark_sample *mark)
{
	struct process *process = map_find(&spans->processes, origin->pid);

	if (mark->kind == MARK_SAMPLE_LOST) {
		add_loss(spans, *origin);
		return;
	}
	if (process && process->in_gap) {
		process->lost_until = max_u64(process->lost_until, mark->end);
		process->in_gap = false;
	}
	if (mark->kind == MARK_START)
		push_start(spans, origin, mark);
	else if (mark->kind == MARK_SAMPLE_SPAN &&
		 !pop_start(spans, origin, mark))
		add_end(spans, origin, mark);
}

void open_spans_take(struct open_spans *spans, const struct mark_origin *origin,
		     const struct mark_sample *mark)
{
	open_spans_note(spans, origin, mark);
	spans->deliver(spans->context, origin, mark);
}

void open_spans_withdraw(struct open_spans *spans, int32_t pid,
			 const struct mark_sample *start)
{
	struct span_key key = key_of(pid, start);
	struct open_span *span;
	struct process *process;

	empty_stack(spans);
	span = map_find(&spans->spans, key);
	process = map_find(&spans->processes, pid);
	if (span)
		forget(spans, span);
	/* Nothing else would remove a process that has no rings. */
	if (process && !process->nr_open && !process->hands_over &&
	    !process->in_gap)
		hwclock_map_remove(&spans->processes, process);
}

void open_spans_end_pass(struct open_spans *spans)
{
	struct unpaired older = spans->unpaired[1];

	empty_stack(spans);
	for (size_t age = 0; age < ARRAY_SIZE(spans->unpaired); age++) {
		const struct unpaired *unpaired = &spans->unpaired[age];

		for (size_t i = 0; i < unpaired->count && spans->spans.count;
		     i++)
			pair(spans, &unpaired->list[i]);
	}
	while (spans->spans.count > MAX_OPEN_SPANS) {
		forget(spans, hwclock_map_next(&spans->spans, NULL));
		spans->forgotten++;
	}
	older.count = 0;
	spans->unpaired[1] = spans->unpaired[0];
	spans->unpaired[0] = older;
}

/* In a process that hands spans over, any thread's lost marks may have had the end. */
static bool may_have_ended(const struct open_spans *spans,
			   const struct open_span *span)
{
	const struct process *process = process_with(spans, span);

	return process->hands_over &&
	       (process->in_gap || span->start.tsc < process->lost_until);
}

static void show(const struct open_spans *spans, const struct open_span *span,
		 uint64_t now)
{
	union mark_buffer open;

	if (may_have_ended(spans, span))
		return;
	memcpy(&open, &span->start,
	       sizeof(span->start) + span->start.name_size);
	open.mark.kind = MARK_SAMPLE_OPEN;
	open.mark.end = max_u64(open.mark.tsc, now);
	spans->deliver(spans->context, &span->origin, &open.mark);
}

void open_spans_show(const struct open_spans *spans, uint64_t now)
{
	const struct open_span *span;

	map_for_each(&spans->spans, span)
		show(spans, span, now);
}

void open_spans_end_process(struct open_spans *spans, int32_t pid, uint64_t now)
{
	struct process *process = map_find(&spans->processes, pid);
	struct open_span *span, *next;

	if (!process)
		return;
	for (span = hwclock_map_next(&spans->spans, NULL); process->nr_open;
	     span = next) {
		next = hwclock_map_next(&spans->spans, span);
		if (span->origin.pid != pid)
			continue;
		show(spans, span, now);
		forget(spans, span);
	}
	hwclock_map_remove(&spans->processes, process);
}

uint64_t open_spans_oldest(const struct open_spans *spans, const char *name,
			   uint64_t after)
{
	size_t size = strlen(name);
	uint64_t oldest = UINT64_MAX;
	const struct open_span *span;

	map_for_each(&spans->spans, span) {
		if (span->start.tsc > after && span->start.tsc < oldest &&
		    span->start.name_size == size &&
		    !memcmp(span->start.name, name, size) &&
		    !may_have_ended(spans, span))
			oldest = span->start.tsc;
	}
	return oldest;
}

void open_spans_free(struct open_spans *spans)
{
	hwclock_map_free(&spans->spans);
	hwclock_map_free(&spans->processes);
	for (size_t age = 0; age < ARRAY_SIZE(spans->unpaired); age++)
		free(spans->unpaired[age].list);
}
