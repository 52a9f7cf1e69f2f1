// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>
#include <string.h>

#include "analysis/reasons.h"

#define MAX_PATTERNS 10

struct clue {
	enum hwclock_reason reason;
	const char *patterns[MAX_PATTERNS];
};

const char *hwclock_reason_name(enum hwclock_reason reason)
{
	static const char *const names[] = {
		NULL,	     "computing", "system call", "page fault",
		"interrupt", "softirq",	  "stolen",	 "unseen kernel",
		"preempted", "woken",	  "throttled",	 "lock",
		"sleep",     "pipe",	  "disk",	 "network",
		"poll",	     "child"
	};

	return (size_t)reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

static bool matches(const struct hwclock_function *function,
		    const struct clue *clue)
{
	for (size_t i = 0; function && i < MAX_PATTERNS && clue->patterns[i];
	     i++) {
		if (!fnmatch(clue->patterns[i], function->name, 0))
			return true;
	}
	return false;
}

/* Of the frames from @first on, the innermost that fits @clue, or else the depth. */
static size_t find(const struct hwclock_stack *stack, size_t first,
		   const struct clue *clue)
{
	for (size_t i = stack->depth; i-- > first;) {
		if (matches(stack->functions[i], clue))
			return i;
	}
	return stack->depth;
}

static const struct clue page_fault = { HWCLOCK_REASON_PAGE_FAULT,
					{ "*exc_page_fault", "*do_page_fault",
					  "handle_mm_fault" } };
static const struct clue interrupt = { HWCLOCK_REASON_INTERRUPT,
				       { "asm_sysvec_*", "asm_common_interrupt",
					 "do_IRQ", "apic_timer_interrupt" } };
static const struct clue softirq = { HWCLOCK_REASON_SOFTIRQ,
				     { "handle_softirqs", "__do_softirq",
				       "__softirqentry_text_start" } };

/* The first that fits counts. The C library's names serve where the kernel's frames are hidden. */
static enum hwclock_reason blocked_reason(const struct hwclock_stack *stack,
					  size_t first)
{
	static const struct clue clues[] = {
		{ HWCLOCK_REASON_LOCK,
		  { "*futex*", "*mutex_lock*", "rwsem_down_*",
		    "*lll_lock_wait*" } },
		{ HWCLOCK_REASON_SLEEP, { "*nanosleep*" } },
		{ HWCLOCK_REASON_PIPE,
		  { "*pipe_read", "*pipe_write", "pipe_wait*" } },
		{ HWCLOCK_REASON_DISK,
		  { "io_schedule*", "*_fsync", "*_sync_file", "folio_wait_bit*",
		    "blk_io_schedule", "submit_bio_wait",
		    "balance_dirty_pages*", "*_dio_rw" } },
		{ HWCLOCK_REASON_POLL,
		  { "ep_poll", "do_epoll_wait", "do_sys_poll", "do_select",
		    "io_cqring_wait" } },
		{ HWCLOCK_REASON_NETWORK,
		  { "sk_wait_data", "sk_stream_wait_*", "inet_csk_accept",
		    "*sock_recvmsg*", "sock_*_iter", "unix_*msg",
		    "*_wait_for_more_packets" } },
		{ HWCLOCK_REASON_CHILD, { "do_wait", "wait_for_vfork_done" } },
	};

	if (find(stack, first, &page_fault) < stack->depth)
		return HWCLOCK_REASON_PAGE_FAULT;
	for (size_t i = 0; i < ARRAY_SIZE(clues); i++) {
		if (find(stack, first, &clues[i]) < stack->depth)
			return clues[i].reason;
	}
	return HWCLOCK_REASON_UNKNOWN;
}

static enum hwclock_reason running_reason(const struct hwclock_stack *stack,
					  size_t first)
{
	const struct clue *const clues[] = { &softirq, &interrupt,
					     &page_fault };

	for (size_t i = 0; i < ARRAY_SIZE(clues); i++) {
		if (find(stack, first, clues[i]) < stack->depth)
			return clues[i]->reason;
	}
	return first && first < stack->depth ? HWCLOCK_REASON_SYSTEM_CALL :
					       HWCLOCK_REASON_COMPUTING;
}

static bool is_runtime(const struct hwclock_function *function)
{
	static const struct clue templates = { 0, { "std::*", "__gthread_*" } };

	return !function ||
	       function->flags &
		       (HWCLOCK_FUNCTION_RUNTIME | HWCLOCK_FUNCTION_STUB) ||
	       matches(function, &templates);
}

/* A kernel thread's own function is the last before the scheduler's and the tracer's. */
static size_t kernel_depth(const struct hwclock_stack *stack)
{
	static const struct clue plumbing = { 0,
					      { "*schedule*", "perf_*",
						"*try_to_wake_up", "*wake_up*",
						"*trace*" } };
	size_t depth = stack->depth;

	while (depth > 1 && matches(stack->functions[depth - 1], &plumbing))
		depth--;
	return depth;
}

static void read_wakeup(struct known_stack *known,
			const struct hwclock_stack *stack, size_t first)
{
	static const struct clue timer = { 0,
					   { "hrtimer_wakeup", "call_timer_fn",
					     "*hrtimer_run_queues",
					     "hrtimer_interrupt" } };
	size_t hard = find(stack, first, &interrupt),
	       from = min_u64(hard, find(stack, first, &softirq));

	from = from < stack->depth ? from : first;
	known->handler = (struct hwclock_stack){ stack->functions + from,
						 stack->depth - from,
						 stack->depth - from };
	known->by_timer = find(stack, first, &timer) < stack->depth;
	known->by_own_softirq =
		!known->by_timer && hard == stack->depth &&
		find(stack, first,
		     &(struct clue){ 0, { "*local_bh_enable*" } }) <
			stack->depth;
}

const struct known_stack *
hwclock_know_stack(struct map *stacks,
		   const struct hwclock_function *const *functions,
		   size_t depth)
{
	struct known_stack *known = hwclock_map_get(
		stacks, functions, depth * sizeof(void *), sizeof(*known));
	struct hwclock_stack stack;
	size_t user = 0, program;

	if (!known || known->to_user.functions)
		return known;
	stack = (struct hwclock_stack){ hwclock_map_key(known), depth, 0 };
	while (user < depth &&
	       !(functions[user] &&
		 functions[user]->flags & HWCLOCK_FUNCTION_KERNEL))
		user++;
	for (program = user; program && is_runtime(functions[program - 1]);)
		program--;
	known->to_user = known->to_program = stack;
	known->to_user.own_depth = user ?: depth;
	known->to_program.own_depth = program ?: user ?: kernel_depth(&stack);
	known->running = running_reason(&stack, user);
	known->blocked = blocked_reason(&stack, program);
	read_wakeup(known, &stack, user);
	return known;
}
