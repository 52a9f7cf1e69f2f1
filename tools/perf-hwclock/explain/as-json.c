// SPDX-License-Identifier: GPL-2.0
/* The explanation as JSON. Documentation/explain.md lists the keys. */
#include "../host-facts.h"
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

static void write_thread(struct json *json, const char *tid_key,
			 const char *comm_key,
			 const struct hwclock_thread *thread, const char *name)
{
	json_u64_or_null(json, tid_key, thread ? thread->tid : 0, thread);
	json_string(json, comm_key, name);
}

static void write_place(struct json *json, const struct hwclock_cause *cause)
{
	write_thread(json, "tid", "comm", cause->thread, cause->name);
	json_string(json, "state", state_name(cause->state));
	json_string(json, "reason", hwclock_reason_name(cause->reason));
	json_string(json, "function",
		    cause->function ? cause->function->name : NULL);
	write_frames(json, "stack", cause->stack, true);
	write_frames(json, "inner_stack", cause->stack, false);
}

static void write_cause(struct json *json, const struct hwclock_cause *cause)
{
	write_place(json, cause);
	json_u64(json, "ns", cause->ns);
	write_thread(json, "by_tid", "by_comm", cause->by_thread,
		     cause->by_name);
	write_frames(json, "by_stack", cause->by_stack, true);
	write_frames(json, "by_inner_stack", cause->by_stack, false);
	json_bool(json, "by_host", cause->by_host);
	json_string(json, "exit_reason", cause->exit_reason);
	json_string(json, "host_reason",
		    hwclock_reason_name(cause->host_reason));
}

static void write_chain(struct json *json, const struct hwclock_cause *cause)
{
	json_begin_array(json, "chain");
	for (cause = cause->by_cause; cause; cause = cause->by_cause) {
		json_begin_object(json, NULL);
		write_cause(json, cause);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_step(struct json *json, const struct hwclock_cause *step)
{
	json_string(json, "span", step->span);
	json_u64_or_null(json, "id", step->id, step->id);
	json_bool(json, "followed", !step->not_followed);
	json_u64(json, "via_ns", step->via_ns);
	json_begin_array(json, "via");
	for (step = step->via; step; step = step->via) {
		json_begin_object(json, NULL);
		write_place(json, step);
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_list(struct json *json, const char *key,
		       struct hwclock_cause *const *list, size_t count,
		       bool compared)
{
	json_begin_array(json, key);
	for (size_t i = 0; i < count; i++) {
		json_begin_object(json, NULL);
		write_cause(json, list[i]);
		json_bool(json, "estimated", list[i]->estimated);
		json_u64_or_null(json, "typical_ns", list[i]->typical_ns,
				 compared);
		if (!strcmp(key, "causes"))
			write_chain(json, list[i]);
		else if (!strcmp(key, "path"))
			write_step(json, list[i]);
		json_end_object(json);
	}
	json_end_array(json);
}

static bool is_compared(const struct hwclock_explanation *found,
			const struct hwclock_mark *mark)
{
	for (size_t i = 0; mark && i < found->nr_comparisons; i++) {
		if (found->comparisons[i]->name == mark->name)
			return true;
	}
	return false;
}

static void write_span(struct json *json,
		       const struct hwclock_explanation *found,
		       const struct hwclock_explained *span, bool is_request)
{
	const struct hwclock_mark *mark = span->mark;
	int32_t tid = span->thread ? span->thread->tid : mark->tid;
	const char *comm = hwclock_thread_name(span->thread, span->end);
	bool compared = is_compared(found, mark);
	char key[32];

	json_begin_object(json, NULL);
	if (!is_request)
		json_string(json, "name", mark ? mark->name : comm);
	json_u64_or_null(json, "tid", tid, tid >= 0);
	json_string(json, "comm", comm);
	json_u64_or_null(json, "tsc", mark ? mark->tsc : 0, mark);
	json_u64_or_null(json, "end", mark ? mark->end : 0, mark);
	json_u64_or_null(json, "id", mark ? mark->id : 0, mark && mark->id);
	json_bool(json, "open", mark && mark->is_open);
	json_u64(json, "duration_ns", span->ns);
	if (is_request)
		json_u64(json, "between_spans_ns", span->between_spans_ns);
	for (int state = 0; state <= HWCLOCK_CAUSE_UNKNOWN; state++) {
		snprintf(key, sizeof(key), "%s_ns", state_name(state));
		json_u64(json, key, span->state_ns[state]);
	}
	write_list(json, "causes", span->causes, span->nr_causes, compared);
	write_list(json, "path", span->path, span->nr_steps, compared);
	json_end_object(json);
}

static void write_comparison(struct json *json,
			     const struct hwclock_comparison *comparison)
{
	json_begin_object(json, NULL);
	json_string(json, "name", comparison->name);
	json_u64(json, "slow_spans", comparison->nr_slow);
	json_u64(json, "slow_ns", comparison->slow_ns);
	json_u64(json, "typical_spans", comparison->nr_typical);
	json_u64(json, "typical_ns", comparison->typical_ns);
	write_list(json, "causes", comparison->causes, comparison->nr_causes,
		   true);
	write_list(json, "path", comparison->path, comparison->nr_steps, true);
	json_end_object(json);
}

void explain_write_json(const struct explain *explain)
{
	const struct hwclock_explanation *found = explain->found;
	struct json out = { .out = stdout }, *json = &out;

	json_begin_object(json, NULL);
	json_bool(json, "has_switches", explain->reader.info->has_switches);
	json_bool(json, "has_wakeups", explain->reader.info->has_wakeups);
	json_string(json, "baseline", explain->baseline.input);
	host_write_join(&explain->reader, json);
	json_begin_array(json, "comparisons");
	for (size_t i = 0; i < found->nr_comparisons; i++)
		write_comparison(json, found->comparisons[i]);
	json_end_array(json);
	json_begin_array(json, "spans");
	for (size_t i = 0; i < found->nr_spans; i++)
		write_span(json, found, found->spans[i], false);
	json_end_array(json);
	json_begin_array(json, "requests");
	for (size_t i = 0; i < found->nr_requests; i++)
		write_span(json, found, found->requests[i], true);
	json_end_array(json);
	json_u64(json, "selected", found->nr_selected);
	json_u64(json, "total_ns", found->total_ns);
	write_list(json, "totals", found->totals, found->nr_totals, false);
	json_end_object(json);
}
