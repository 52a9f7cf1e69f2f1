/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Why spans were slow. The library owns every struct here, and later releases may
 * append fields to any of them.
 */
#ifndef PERF_HWCLOCK_EXPLAIN_H
#define PERF_HWCLOCK_EXPLAIN_H

#include "analysis.h"
#include "symbols.h"

enum hwclock_cause_state {
	HWCLOCK_CAUSE_RUNNING,
	HWCLOCK_CAUSE_RUNNABLE,
	HWCLOCK_CAUSE_BLOCKED,
	HWCLOCK_CAUSE_UNKNOWN, /* in a path, but never among a span's causes */
};

enum hwclock_reason {
	HWCLOCK_REASON_UNKNOWN,
	/* Running. A page fault may block too. */
	HWCLOCK_REASON_COMPUTING,
	HWCLOCK_REASON_SYSTEM_CALL,
	HWCLOCK_REASON_PAGE_FAULT,
	HWCLOCK_REASON_INTERRUPT,
	HWCLOCK_REASON_SOFTIRQ,
	HWCLOCK_REASON_STOLEN, /* by a hypervisor */
	HWCLOCK_REASON_UNSEEN_KERNEL, /* not in user code, which alone was recorded */
	/* Runnable. */
	HWCLOCK_REASON_PREEMPTED,
	HWCLOCK_REASON_WOKEN,
	HWCLOCK_REASON_THROTTLED,
	/* Blocked. */
	HWCLOCK_REASON_LOCK,
	HWCLOCK_REASON_SLEEP,
	HWCLOCK_REASON_PIPE,
	HWCLOCK_REASON_DISK,
	HWCLOCK_REASON_NETWORK,
	HWCLOCK_REASON_POLL,
	HWCLOCK_REASON_CHILD,
	HWCLOCK_REASON_CONDITION,
	HWCLOCK_REASON_FUTEX, /* of which the stack does not say what it is for */
	HWCLOCK_REASON_FILE_LOCK,
	HWCLOCK_REASON_STOPPED, /* or frozen */
	HWCLOCK_REASON_SIGNAL,
	/* With a host. The second is only ever a host_reason. */
	HWCLOCK_REASON_VM_EXIT,
	HWCLOCK_REASON_DEVICE_EMULATION,
};

/* "page fault" and so on; NULL for HWCLOCK_REASON_UNKNOWN. */
HWCLOCK_API const char *hwclock_reason_name(enum hwclock_reason reason);

struct hwclock_stack {
	const struct hwclock_function *const
		*functions; /* outermost first; NULL if unknown */
	size_t depth;
	/* So many of them lead to the cause's function. The rest are the runtime's and the kernel's. */
	size_t own_depth;
};

/*
 * A cause, or a step of a path. All of its time belongs to all that it names, so
 * a pointer is NULL where that is not known or is not the same throughout.
 */
struct hwclock_cause {
	enum hwclock_cause_state state;
	enum hwclock_reason reason;
	uint64_t ns;
	uint64_t typical_ns; /* of the same in a typical span of that name */
	bool estimated; /* from samples */
	bool not_followed; /* its thread's functions were not to be recorded */
	const struct hwclock_function *function;
	const struct hwclock_stack *stack;
	/* Who had the CPU, or ended the block: a thread, or else "timer", "idle" or an interrupt's name. */
	const struct hwclock_thread *by_thread;
	const char *by_name; /* the thread's too */
	const struct hwclock_stack *by_stack;
	/* Among a span's causes: that thread's longest block during the longest of these waits. */
	const struct hwclock_cause *by_cause;
	const struct hwclock_thread *thread;
	const char *name; /* the thread's */
	/* In a path: the innermost span that the thread was in, and its ID or 0. */
	const char *span;
	uint64_t id;
	/*
	 * In a path: the wait by which at least @via_ns of this step was reached. That
	 * has no time of its own, and its @via leads on towards the span's thread. A
	 * very long way lacks the waits nearest to the step.
	 */
	const struct hwclock_cause *via;
	uint64_t via_ns;
	/* The by_ fields are of the host's recording. Its threads took or delayed the vCPU. */
	bool by_host;
	/* Of a VM exit: why the vCPU left the guest, and what kept it outside. */
	const char *exit_reason;
	enum hwclock_reason host_reason;
};

/* A span, a request, or a thread. */
struct hwclock_explained {
	/* NULL for a thread. A request's reaches from its first start to its last end. */
	const struct hwclock_mark *mark;
	const struct hwclock_thread *thread; /* or NULL; a request's last */
	uint64_t start, end; /* time */
	uint64_t ns, state_ns[HWCLOCK_CAUSE_UNKNOWN + 1]; /* they add up */
	/* What its own thread did. Both lists have the largest first. */
	struct hwclock_cause **causes;
	size_t nr_causes;
	/* What it waited for at each moment, in whichever thread. The steps add up to @ns. */
	struct hwclock_cause **path;
	size_t nr_steps;
	uint64_t between_spans_ns; /* of a request: when none of its spans was open */
};

/*
 * The slow spans of one name beside its typical ones, each as a mean. With a
 * baseline, "slow" are the recording's typical spans and "typical" the baseline's.
 */
struct hwclock_comparison {
	const char *name;
	size_t nr_slow, nr_typical;
	uint64_t slow_ns, typical_ns;
	/*
	 * Both lists have what is larger in the slow, the most so first. With a baseline
	 * they go on with what is smaller.
	 */
	struct hwclock_cause **causes;
	size_t nr_causes;
	struct hwclock_cause **path;
	size_t nr_steps;
};

struct hwclock_explanation {
	/* The slowest first, or the busiest thread. */
	struct hwclock_explained **spans;
	size_t nr_spans;
	struct hwclock_comparison **comparisons;
	size_t nr_comparisons;
	struct hwclock_explained **requests; /* the slowest first */
	size_t nr_requests;
	/* The sum of the paths of all that were selected. It names no competitor for a CPU. */
	struct hwclock_cause **totals;
	size_t nr_totals;
	size_t nr_selected; /* spans, requests or threads */
	uint64_t total_ns;
};

/* Zero is the default for every field. */
struct hwclock_explain_opts {
	size_t sz; /* sizeof(struct hwclock_explain_opts) */
	size_t top; /* how many to explain one by one; for threads, 0 is all */
	size_t few_threads; /* if there are no more than this, explain all whatever @top is */
	bool threads; /* explain threads although there are marks */
	bool requests; /* rank requests, which are all spans of one ID, and not spans */
	bool only_paths; /* leave the lists of causes empty, which is faster */
	/* Another recording to compare with, and a selection with its marks and symbols. */
	const struct hwclock_recording *baseline;
	const struct hwclock_selection *baseline_selection;
};

/*
 * Explain the slowest spans of the selection's mark_table, and the request of its
 * span_id. Without marks, explain the threads that it names or else those that were
 * followed. The selection needs its symbols, and its CPUs do not matter. The result
 * must be freed before the recordings, marks and symbols are.
 */
HWCLOCK_API int hwclock_explain_with(struct hwclock_explanation **explanation,
				     const struct hwclock_recording *recording,
				     const struct hwclock_selection *selection,
				     const struct hwclock_explain_opts *opts);
/* The same for the @top slowest spans or, without marks, for each thread. */
HWCLOCK_API int hwclock_explain(struct hwclock_explanation **explanation,
				const struct hwclock_recording *recording,
				const struct hwclock_selection *selection,
				size_t top);
HWCLOCK_API void
hwclock_explanation_free(struct hwclock_explanation *explanation);

/* A stretch of a path, in which one thread was in one state. */
struct hwclock_path_piece {
	const struct hwclock_thread *thread;
	uint64_t start, end; /* time */
	enum hwclock_cause_state state;
	/* These are known only of a wait. */
	enum hwclock_reason reason;
	const struct hwclock_stack *stack;
};

/* Visit the path of one of @explanation's spans or requests, from its end back to its start. */
HWCLOCK_API int hwclock_path_each(
	struct hwclock_explanation *explanation,
	const struct hwclock_explained *span,
	int (*visit)(void *context, const struct hwclock_path_piece *piece),
	void *context);

#endif /* PERF_HWCLOCK_EXPLAIN_H */
