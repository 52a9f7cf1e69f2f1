// SPDX-License-Identifier: GPL-2.0
/* The explanation as JSON. Documentation/explain.md lists the keys. */
#include "../json.h"
#include "explain.h"

/* Its @own frames, or else the rest; null without a stack. */
static void write_frames(struct json *json, const char *key,
			 const struct hwclock_stack *stack, bool own)
{
	if (!stack) {
		json_null(json, key);
		return;
	}
	json_begin_array(json, key);
	for (size_t i = own ? 0 : stack->own_depth;
	     i < (own ? stack->own_depth : stack->depth); i++)
		json_string(json, NULL, function_name(stack->functions[i]));
	json_end_array(json);
}

static void write_place(struct json *json, const struct hwclock_cause *cause)
{
	json_string(json, "state", state_name(cause->state));
	json_string(json, "reason", hwclock_reason_name(cause->reason));
	json_u64(json, "ns", cause->ns);
	json_string(json, "function",
		    cause->function ? cause->function->name : NULL);
	write_frames(json, "stack", cause->stack, true);
	write_frames(json, "inner_stack", cause->stack, false);
	json_u64_or_null(json, "by_tid",
			 cause->by_thread ? cause->by_thread->tid : 0,
			 cause->by_thread);
	json_string(json, "by_comm", cause->by_name);
	write_frames(json, "by_stack", cause->by_stack, true);
	write_frames(json, "by_inner_stack", cause->by_stack, false);
}

static void write_causes(struct json *json, struct hwclock_cause *const *causes,
			 size_t count, bool compared)
{
	json_begin_array(json, "causes");
	for (size_t i = 0; i < count; i++) {
		json_begin_object(json, NULL);
		write_place(json, causes[i]);
		json_bool(json, "estimated", causes[i]->estimated);
		json_u64_or_null(json, "typical_ns", causes[i]->typical_ns,
				 compared);
		json_begin_array(json, "chain");
		for (const struct hwclock_cause *link = causes[i]->by_cause;
		     link; link = link->by_cause) {
			json_begin_object(json, NULL);
			write_place(json, link);
			json_end_object(json);
		}
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_span(struct json *json, const struct explain *explain,
		       const struct hwclock_explained *span)
{
	const struct hwclock_mark *mark = span->mark;
	int32_t tid = span->thread ? span->thread->tid : mark->tid;
	const char *comm = hwclock_thread_name(span->thread, span->end);
	bool compared = false;
	char key[32];

	json_begin_object(json, NULL);
	json_string(json, "name", mark ? mark->name : comm);
	json_u64_or_null(json, "tid", tid, tid >= 0);
	json_string(json, "comm", comm);
	json_u64_or_null(json, "tsc", mark ? mark->tsc : 0, mark);
	json_u64_or_null(json, "end", mark ? mark->end : 0, mark);
	json_u64_or_null(json, "id", mark ? mark->id : 0, mark && mark->id);
	json_u64(json, "duration_ns", span->ns);
	for (int state = 0; state <= HWCLOCK_CAUSE_UNKNOWN; state++) {
		snprintf(key, sizeof(key), "%s_ns", state_name(state));
		json_u64(json, key, span->state_ns[state]);
	}
	for (size_t i = 0; mark && i < explain->found->nr_comparisons; i++)
		compared |= explain->found->comparisons[i]->name == mark->name;
	write_causes(json, span->causes, span->nr_causes, compared);
	json_end_object(json);
}

void explain_write_json(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;
	struct json out = { .out = stdout }, *json = &out;

	json_begin_object(json, NULL);
	json_bool(json, "has_switches", explain->reader.info->has_switches);
	json_bool(json, "has_wakeups", explain->reader.info->has_wakeups);
	json_begin_array(json, "comparisons");
	for (size_t i = 0; i < found->nr_comparisons; i++) {
		const struct hwclock_comparison *comparison =
			found->comparisons[i];

		json_begin_object(json, NULL);
		json_string(json, "name", comparison->name);
		json_u64(json, "slow_spans", comparison->nr_slow);
		json_u64(json, "slow_ns", comparison->slow_ns);
		json_u64(json, "typical_spans", comparison->nr_typical);
		json_u64(json, "typical_ns", comparison->typical_ns);
		write_causes(json, comparison->causes, comparison->nr_causes,
			     true);
		json_end_object(json);
	}
	json_end_array(json);
	json_begin_array(json, "spans");
	for (size_t i = 0; i < explain->nr_shown; i++)
		write_span(json, explain, found->spans[i]);
	json_end_array(json);
	json_end_object(json);
}
