// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "../host/kernel-text.h"
#include "stack-samples.h"

static void split_chain(struct stack_sample *sample, const uint64_t *ips,
			size_t count)
{
	size_t user = 0, kernel = count && ips[0] == PERF_CONTEXT_KERNEL;

	while (user < count && ips[user] != PERF_CONTEXT_USER)
		user++;
	sample->kernel = (struct call_chain){ (const char *)(ips + kernel),
					      user - kernel };
	sample->has_user_chain = user < count;
	user += sample->has_user_chain;
	sample->user =
		(struct call_chain){ (const char *)(ips + user), count - user };
}

/* Gives the end of the registers and the stack, which start at @at. */
static const uint64_t *parse_copy(struct hwclock_sample *fields,
				  const struct perf_event_attr *attr,
				  const uint64_t *at)
{
	uint64_t room;

	fields->user_abi = *at++;
	if (fields->user_abi) {
		fields->user_regs = at;
		at += __builtin_popcountll(attr->sample_regs_user);
	}
	room = *at++;
	if (!room)
		return at;
	fields->user_stack = at;
	at += room / sizeof(*at);
	fields->user_stack_size = *at++;
	return at;
}

void stack_sample_parse(struct stack_sample *sample, const struct event *event,
			const struct perf_event_header *record)
{
	const struct perf_event_attr *attr = &event->attr;
	const uint64_t *at =
		(const uint64_t *)(record + 1) + event_fixed_words(event);

	sample->start = (const void *)record;
	sample->evsel.attr.sample_regs_user = attr->sample_regs_user;
	sample->fields = (struct hwclock_sample){ .evsel = &sample->evsel,
						  .pid = sample->start->pid };
	if (attr->sample_type & PERF_SAMPLE_READ)
		at += 1 + *at * event_words_per_count(event);
	sample->chain = (const char *)at;
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		split_chain(sample, at + 1, *at);
		at += 1 + *at;
	} else {
		split_chain(sample, at, 0);
	}
	sample->raw = (const char *)at;
	if (attr->sample_type & PERF_SAMPLE_RAW)
		at += (*(const uint32_t *)at + sizeof(uint32_t)) / sizeof(*at);
	sample->copy = (const char *)at;
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		at = parse_copy(&sample->fields, attr, at);
	sample->rest = (const char *)at;
	sample->end = (const char *)record + record->size;
}

/* Beyond the interrupt's entry are the frames of whichever task it landed on. */
static size_t frames_of_interrupt(struct call_chain chain)
{
	const struct kernel_text *text = kernel_text();
	size_t count = 0;

	while (chain.count && text->entry_end) {
		uint64_t ip = call_chain_take(&chain);

		count++;
		if (ip >= text->entry_start && ip < text->entry_end)
			break;
	}
	return count;
}

static void add_frames(struct hwclock_bytes *records, uint64_t context,
		       const void *frames, size_t count)
{
	if (!count)
		return;
	hwclock_bytes_u64(records, context);
	hwclock_bytes_add(records, frames, count * sizeof(uint64_t));
}

static void add_chain(const struct stack_sample *sample,
		      const struct event *event, struct unwinder *unwinder,
		      struct hwclock_bytes *records)
{
	struct call_chain kernel = sample->kernel, user = sample->user;
	uint64_t frames[UNWINDER_MAX_FRAMES];

	if (event->gives_stacks && event->every_task)
		kernel.count = frames_of_interrupt(kernel);
	if (event->call_graph.mode == CALL_GRAPH_DWARF) {
		user.count = 0;
	} else if (event->call_graph.mode == CALL_GRAPH_UNWOUND &&
		   (user.count || sample->fields.user_stack_size)) {
		user.count = unwinder_frames(unwinder, &sample->fields, user,
					     frames);
		user.at = (const char *)frames;
	}
	hwclock_bytes_u64(records, !!kernel.count + kernel.count +
					   !!user.count + user.count);
	add_frames(records, PERF_CONTEXT_KERNEL, kernel.at, kernel.count);
	add_frames(records, PERF_CONTEXT_USER, user.at, user.count);
}

static void add_part(struct hwclock_bytes *records, const void *from,
		     const char *to)
{
	hwclock_bytes_add(records, from, to - (const char *)from);
}

/* The record at @start is complete. */
static void set_size(struct hwclock_bytes *records, size_t start)
{
	if (!records->failed)
		((struct perf_event_header *)(records->data + start))->size =
			records->size - start;
}

void stack_sample_store(const struct stack_sample *sample,
			const struct event *event, struct unwinder *unwinder,
			struct hwclock_bytes *records)
{
	size_t start = records->size;

	add_part(records, sample->start, sample->chain);
	if (event->is_lean)
		hwclock_bytes_u64(records, event->attr.sample_period);
	add_chain(sample, event, unwinder, records);
	add_part(records, sample->raw, sample->copy);
	if (event->call_graph.mode == CALL_GRAPH_DWARF) {
		/* Two zeros mean no registers and no stack. */
		if (sample->copy == sample->rest)
			hwclock_bytes_add(records, NULL, 2 * sizeof(uint64_t));
		add_part(records, sample->copy, sample->rest);
	}
	add_part(records, sample->rest, sample->end);
	set_size(records, start);
}

void lean_sample_store(const struct perf_event_header *record,
		       const struct event *event, struct hwclock_bytes *records)
{
	const uint64_t period_and_chain[] = { event->attr.sample_period, 0 };
	const uint64_t *rest =
		(const uint64_t *)(record + 1) + event_fixed_words(event);
	size_t start = records->size;

	add_part(records, record, (const char *)rest);
	hwclock_bytes_add(records, period_and_chain, sizeof(period_and_chain));
	add_part(records, rest, (const char *)record + record->size);
	set_size(records, start);
}
