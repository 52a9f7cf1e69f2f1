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
	HWCLOCK_CAUSE_UNKNOWN, /* only in a span's totals */
};

enum hwclock_reason {
	HWCLOCK_REASON_UNKNOWN,
	/* Running. A page fault may block too. */
	HWCLOCK_REASON_COMPUTING,
	HWCLOCK_REASON_SYSTEM_CALL,
	HWCLOCK_REASON_PAGE_FAULT,
	HWCLOCK_REASON_INTERRUPT,
	HWCLOCK_REASON_SOFTIRQ,
	HWCLOCK_REASON_STOLEN, /* probably, by a hypervisor: it has far too few samples */
	HWCLOCK_REASON_UNSEEN_KERNEL, /* probably: only user code was sampled or traced */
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

/* Each pointer is NULL where that is not known. */
struct hwclock_cause {
	enum hwclock_cause_state state;
	enum hwclock_reason reason;
	uint64_t ns;
	uint64_t typical_ns; /* of the same in a typical span of that name */
	bool estimated; /* from samples */
	const struct hwclock_function *function;
	const struct hwclock_stack *stack; /* the one that has most of the time */
	/* Who had the CPU, or ended the block: a thread, or else "timer", "idle" or an interrupt's name. */
	const struct hwclock_thread *by_thread;
	const char *by_name; /* the thread's too */
	const struct hwclock_stack *by_stack;
	/* What that thread was itself blocked in meanwhile. */
	const struct hwclock_cause *by_cause;
};

/* A span, or without marks a thread. */
struct hwclock_explained {
	const struct hwclock_mark *mark; /* or NULL */
	const struct hwclock_thread *thread; /* or NULL */
	uint64_t start, end; /* time */
	uint64_t ns, state_ns[HWCLOCK_CAUSE_UNKNOWN + 1]; /* they add up */
	struct hwclock_cause **causes; /* the largest first */
	size_t nr_causes;
};

/* The slow spans of one name beside its typical ones, each as a mean. */
struct hwclock_comparison {
	const char *name;
	size_t nr_slow, nr_typical;
	uint64_t slow_ns, typical_ns;
	struct hwclock_cause **
		causes; /* those that are larger in the slow; the most so first */
	size_t nr_causes;
};

struct hwclock_explanation {
	struct hwclock_explained *
		*spans; /* the slowest first, or the busiest thread */
	size_t nr_spans;
	struct hwclock_comparison **comparisons;
	size_t nr_comparisons;
};

/*
 * Explain the @top slowest spans of the selection's mark_table or, without one, each
 * selected thread. The selection needs its symbols, and its CPUs do not matter.
 */
HWCLOCK_API int hwclock_explain(struct hwclock_explanation **explanation,
				const struct hwclock_recording *recording,
				const struct hwclock_selection *selection,
				size_t top);
HWCLOCK_API void
hwclock_explanation_free(struct hwclock_explanation *explanation);

#endif /* PERF_HWCLOCK_EXPLAIN_H */
