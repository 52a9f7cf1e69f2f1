/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What ran: every call in an Intel PT trace, and the totals of each function, by the
 * trace or else by samples. All of it needs the selection's symbols, which give the
 * code too. The selection's CPUs, threads, times and span name choose what counts.
 */
#ifndef PERF_HWCLOCK_CALLS_H
#define PERF_HWCLOCK_CALLS_H

#include "symbols.h"

/* This one never grows. */
struct hwclock_costs {
	uint64_t ticks, cycles, instructions;
};

enum hwclock_call_flag {
	HWCLOCK_CALL_NO_START =
		1 << 0, /* it was in progress when the trace began or went on */
	HWCLOCK_CALL_NO_END = 1 << 1, /* or when that ended or broke off */
	HWCLOCK_CALL_INTERRUPTS =
		1 << 2, /* an interrupt, a system call or a signal entered it */
};

/* It lasts until the visitor returns, and may grow. */
struct hwclock_call {
	const struct hwclock_function
		*function; /* NULL if nothing is mapped there */
	const struct hwclock_thread *thread; /* NULL when unknown */
	int32_t cpu; /* where it ended, or -1 */
	uint32_t flags;
	uint32_t depth; /* how many of its callers are known */
	uint64_t start, end; /* ticks */
	/* The ticks of @self are those traced; those of @total are all from start to end. */
	struct hwclock_costs self, total;
};

/* Call @visit as each call ends, so for a caller after its callees, until it gives anything but 0. */
HWCLOCK_API int
hwclock_calls_each(const struct hwclock_recording *recording,
		   const struct hwclock_selection *selection,
		   int (*visit)(void *context, const struct hwclock_call *call),
		   void *context);

struct hwclock_function_totals {
	const struct hwclock_function
		*function; /* NULL for addresses where nothing is mapped */
	uint64_t calls; /* entries, tail jumps too */
	uint64_t samples,
		total_samples; /* in itself, and anywhere in the stack */
	struct hwclock_costs self,
		total; /* recursion counts once in the total */
	/* Of the calls whose start and end are known, in ticks. All but the longest are within 1%. */
	uint64_t whole_calls, median, p99, max;
};

struct hwclock_stack_totals {
	const struct hwclock_function *const *functions; /* outermost first */
	size_t depth;
	uint64_t samples;
	struct hwclock_costs self;
};

struct hwclock_profile {
	bool from_trace;
	const struct hwclock_event_type
		*event; /* whose samples were counted, or NULL */
	bool has_ticks, has_cycles; /* in the costs */
	uint64_t calls; /* executed call instructions */
	uint64_t instructions, samples;
	uint64_t errors; /* of missing or wrong code */
	uint64_t gaps; /* where the trace itself broke off */
	uint64_t resolution; /* ticks by which a time may be out */
	/* The most self time first. The order is the same for any number of threads. */
	struct hwclock_function_totals **functions;
	size_t nr_functions;
	struct hwclock_stack_totals **stacks; /* if asked for, in no set order */
	size_t nr_stacks;
};

enum hwclock_profile_flag {
	HWCLOCK_PROFILE_STACKS = 1 << 0,
	HWCLOCK_PROFILE_SAMPLES = 1 << 1, /* even if there is a trace */
	HWCLOCK_PROFILE_INLINE =
		1 << 2, /* of samples: inlined functions count as functions */
};

HWCLOCK_API int hwclock_profile_open(struct hwclock_profile **profile,
				     const struct hwclock_recording *recording,
				     const struct hwclock_selection *selection,
				     uint32_t flags);
HWCLOCK_API void hwclock_profile_close(struct hwclock_profile *profile);

#endif /* PERF_HWCLOCK_CALLS_H */
