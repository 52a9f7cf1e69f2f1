/* SPDX-License-Identifier: GPL-2.0 */
/* What the user has asked the recorder for. */
#ifndef HWCLOCK_RECORD_OPTIONS_H
#define HWCLOCK_RECORD_OPTIONS_H

#include <string.h>

#include "../events/event.h"
#include "../host/procfs.h"
#include "perf-hwclock/clock.h"
#include "../host/pt.h"
#include "trigger.h"

/* An -e, or a --filter for the one before it. */
struct event_option {
	const char *text;
	bool is_filter;
};

struct record_options {
	int argc;
	char **argv; /* all of it, for the file */
	char **command; /* NULL for none */
	struct event_option *events;
	size_t nr_events, max_events;
	struct ids pids, tids;
	bool system_wide; /* -a, -C without tasks, or no target at all */
	bool some_cpus;
	struct cpus cpus;
	bool per_thread;
	bool no_inherit;
	uint64_t frequency, period; /* 0 when not given */
	struct call_graph call_graph;
	size_t data_bytes, aux_bytes; /* 0 for the default */
	size_t snapshot_bytes;
	uint64_t delay_ms;
	struct span_options spans;
	struct trigger *triggers;
	size_t nr_triggers, triggers_capacity;
	uint64_t window_ns, max_triggers;
	size_t backlog_bytes; /* 0 for the default */
	const char *flight_option; /* one that needs a trigger */
	const char *output;
	const char *clock;
	int32_t clockid;
	enum hwclock_route route;
	struct pt_ratios ratios;
	bool addresses, raw, switch_events, waits, kvm;
	bool snapshot, snapshot_at_exit;
	bool has_trigger, has_window, overwrite;
	size_t cache_bytes; /* 0 for the default */
	bool kcore, no_build_ids, no_cache;
	bool quiet, dry_run, json, help;
	bool ignored; /* set by options that have no effect */
};

static inline bool options_to_stdout(const struct record_options *options)
{
	return !strcmp(options->output, "-") ||
	       !strcmp(options->output, "/dev/stdout");
}

/* Whether data stays in memory until something asks for it. */
static inline bool options_in_flight(const struct record_options *options)
{
	return options->has_trigger || options->overwrite;
}

/* Whether the events follow tasks that are running already. */
static inline bool options_attach(const struct record_options *options)
{
	return options->pids.count || options->tids.count;
}

/* Whether @event is open on tasks, and not on whole CPUs. */
static inline bool event_follows_tasks(const struct event *event,
				       const struct record_options *options)
{
	if (event->of_guests)
		return options_attach(options);
	return !options->system_wide && !event->every_task;
}

/* Whether they follow the command, from its exec. */
static inline bool options_launch(const struct record_options *options)
{
	return !options->system_wide && !options_attach(options);
}

#endif /* HWCLOCK_RECORD_OPTIONS_H */
