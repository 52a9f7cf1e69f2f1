/* SPDX-License-Identifier: GPL-2.0 */
/* The events to record, from their spelling in -e. */
#ifndef HWCLOCK_RECORD_EVENT_H
#define HWCLOCK_RECORD_EVENT_H

#include "call-graph.h"
#include "../host/cpus.h"
#include "perfdata/writer.h"
#include "../host/pmu.h"

/* One descriptor of an event. */
struct counter {
	int fd;
	int cpu, tid; /* -1 for any */
	uint64_t id; /* in the file */
	size_t ring;
	bool hung_up; /* its task and all that it started have ended */
};

/* One place in a file whose hits become samples of an event of --span. */
struct uprobe {
	char *path;
	uint64_t offset, semaphore; /* in the file; the second may be 0 */
	uint32_t steps; /* a set of enum call_step, which is the samples' raw data */
	int fd; /* or -1 */
};

struct uprobes {
	struct uprobe *list;
	size_t count, capacity;
	int map; /* of the event's counters, for BPF; or -1 */
};

struct span_option;

/* A tracepoint of --waits whose samples are not stored, but lead to notes. */
enum for_notes {
	NOT_FOR_NOTES,
	NOTES_OF_MOVES, /* of threads to another cgroup */
	NOTES_OF_REFILLS, /* of the cgroups' CPU quotas */
};

struct event {
	char *name;
	struct perf_event_attr attr;
	char pmu[PMU_NAME_MAX];
	char *tracepoint; /* "system/name" */
	char *filter; /* as the kernel takes it */
	char *probed_file; /* of a uprobe that is a trigger */
	/* The --span whose marks its samples become, or NULL. */
	const struct span_option *span;
	unsigned int port_role; /* enum port_event */
	struct uprobes probes;
	bool starts_span;
	size_t group_size,
		place_in_group; /* 0 outside a group; the leader comes first */
	bool leader_samples; /* S: the others only count */
	bool some_cpus; /* its PMU covers only @cpus */
	struct cpus cpus;
	bool has_levels; /* u, k or h was given */
	bool has_period; /* by a term, which beats -c and -F */
	struct call_graph call_graph; /* by a term, or else by the options */
	bool max_precise; /* P: lower precise_ip until it opens */
	bool is_default;
	/*
	 * It repeats some samples of the event before it, with their stacks, and
	 * they take the place of those. The file shows the two as one event.
	 */
	bool gives_stacks;
	bool has_stack_event; /* is the event before such a one */
	/*
	 * Each field costs the kernel a call at each hit. So a tracepoint of ours asks
	 * for neither its period nor an empty call chain, and the recorder adds them.
	 */
	bool is_lean;
	bool only_maps; /* another event reports the same forks and exits */
	bool sideband; /* ours: records tasks and maps, and takes no samples */
	enum for_notes for_notes;
	bool every_cpu; /* whatever -C says */
	bool every_task; /* whatever the target is */
	bool of_guests; /* with --kvm, only these keep to the tasks of -p */
	bool has_handshakes; /* the next event gets the TSC of each vCPU that makes one */
	struct counter *counters;
	size_t nr_counters, max_counters;
};

struct events {
	struct event *list;
	size_t count, capacity;
};

/* Add the events of one -e. HWCLOCK_EARG means that the spelling is wrong. */
int events_parse(struct events *events, const char *text);

/* Add an empty event; NULL after hwclock_fail(). Earlier ones may move. */
struct event *events_add(struct events *events, const char *name,
			 const char *pmu);

/* Later ones move up. */
void events_remove(struct events *events, size_t index);
/* Keep only the first @count. */
void events_truncate(struct events *events, size_t count);
void events_free(struct events *events);

/* The header lists only these. The IDs of another go to the event before it. */
static inline bool event_is_in_file(const struct event *event)
{
	return !event->gives_stacks && !event->span && !event->for_notes;
}

static inline bool event_rewrites_stacks(const struct event *event)
{
	return event->gives_stacks || event->has_stack_event ||
	       event->call_graph.mode == CALL_GRAPH_UNWOUND;
}

/* How many words a sample has before its counts and its call chain. */
static inline size_t attr_fixed_words(const struct perf_event_attr *attr)
{
	return __builtin_popcountll(attr->sample_type &
				    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
				     PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
				     PERF_SAMPLE_PERIOD));
}

static inline size_t event_fixed_words(const struct event *event)
{
	return attr_fixed_words(&event->attr);
}

/* The attr that the file has, whose samples may differ from the kernel's. */
struct perf_event_attr event_stored_attr(const struct event *event);

/* The generic or software event called @name; false when there is none. */
bool generic_event(const char *name, uint32_t *type, uint64_t *config);

/* Apply u, k, h, G, H, I, D, e, p and P. */
int event_modify(struct event *event, const char *modifiers);

/* Apply "term=value,..." for the event's PMU. */
int event_set_terms(struct event *event, const char *terms);

/* groups.c */
/* Make one of the events from @first on. */
int events_group(struct events *events, size_t first, char *modifiers);
/* Once the rest of the attr is set. */
void event_set_group_attr(struct event *event);
/* With the S modifier, a sample has this for each event of the group. */
size_t event_words_per_count(const struct event *event);
/* The leader's descriptor, or -1. */
int event_group_fd(const struct event *event, int tid, int cpu);
/* The GROUP_DESC feature; empty without groups. */
void events_describe_groups(const struct events *events,
			    struct hwclock_bytes *feature);

bool events_sample_kernel(const struct events *events);

/* The first event of the PMU called @pmu, or NULL. */
struct event *events_find(const struct events *events, const char *pmu);

#endif /* HWCLOCK_RECORD_EVENT_H */
