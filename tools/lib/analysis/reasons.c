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
		[HWCLOCK_REASON_COMPUTING] = "computing",
		[HWCLOCK_REASON_SYSTEM_CALL] = "system call",
		[HWCLOCK_REASON_PAGE_FAULT] = "page fault",
		[HWCLOCK_REASON_INTERRUPT] = "interrupt",
		[HWCLOCK_REASON_SOFTIRQ] = "softirq",
		[HWCLOCK_REASON_STOLEN] = "stolen",
		[HWCLOCK_REASON_UNSEEN_KERNEL] = "unseen kernel",
		[HWCLOCK_REASON_PREEMPTED] = "preempted",
		[HWCLOCK_REASON_WOKEN] = "woken",
		[HWCLOCK_REASON_THROTTLED] = "throttled",
		[HWCLOCK_REASON_VM_EXIT] = "vm exit",
		[HWCLOCK_REASON_DEVICE_EMULATION] = "device emulation",
		[HWCLOCK_REASON_LOCK] = "lock",
		[HWCLOCK_REASON_SLEEP] = "sleep",
		[HWCLOCK_REASON_PIPE] = "pipe",
		[HWCLOCK_REASON_DISK] = "disk",
		[HWCLOCK_REASON_NETWORK] = "network",
		[HWCLOCK_REASON_POLL] = "poll",
		[HWCLOCK_REASON_CHILD] = "child",
		[HWCLOCK_REASON_CONDITION] = "condition",
		[HWCLOCK_REASON_FUTEX] = "futex",
		[HWCLOCK_REASON_FILE_LOCK] = "file lock",
		[HWCLOCK_REASON_STOPPED] = "stopped",
		[HWCLOCK_REASON_SIGNAL] = "signal",
	};

	return (size_t)reason < ARRAY_SIZE(names) ? names[reason] : NULL;
}

static bool matches(const struct hwclock_function *function,
		    const struct clue *clue)
{
	for (size_t i = 0; function && i < MAX_PATTERNS && clue->patterns[i];
	     i++) {
		const char *pattern = clue->patterns[i];

		if ((*pattern == '*' || *pattern == *function->name) &&
		    !fnmatch(pattern, function->name, 0))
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
					 "fred_extint", "fred_sysvec_*",
					 "do_IRQ", "apic_timer_interrupt" } };
static const struct clue softirq = { HWCLOCK_REASON_SOFTIRQ,
				     { "handle_softirqs", "__do_softirq",
				       "__softirqentry_text_start" } };

/* The reason of the first of @clues that fits a frame from @first on. */
static enum hwclock_reason first_reason(const struct hwclock_stack *stack,
					size_t first, const struct clue *clues,
					size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (find(stack, first, &clues[i]) < stack->depth)
			return clues[i].reason;
	}
	return HWCLOCK_REASON_UNKNOWN;
}

/* What a futex is for, by the innermost of the @user frames that says. */
static enum hwclock_reason futex_reason(const struct hwclock_stack *stack,
					size_t user)
{
	static const struct clue clues[] = {
		{ HWCLOCK_REASON_LOCK,
		  { "*pthread_mutex_*lock*", "*pthread_rwlock_*lock*",
		    "*lll_lock_wait*", "*futex_lock_pi*", "mtx_*lock",
		    "std::*utex*::lock*", "std::*RwLock*::*_contended*",
		    "parking_lot::*::lock_*slow*" } },
		{ HWCLOCK_REASON_CONDITION,
		  { "*pthread_cond_*wait*", "cnd_*wait",
		    "std::*condition_variable*::wait*", "*::Condvar::wait*" } },
	};

	for (size_t i = user; i--;) {
		for (size_t j = 0; j < ARRAY_SIZE(clues); j++) {
			if (matches(stack->functions[i], &clues[j]))
				return clues[j].reason;
		}
	}
	return HWCLOCK_REASON_FUTEX;
}

/* The order matters: a thread can be stopped inside any wait, and can poll a socket. */
static const struct clue kernel_waits[] = {
	{ HWCLOCK_REASON_STOPPED,
	  { "do_signal_stop", "do_freezer_trap", "__refrigerator",
	    "ptrace_stop*", "do_jobctl_trap" } },
	{ HWCLOCK_REASON_PAGE_FAULT,
	  { "*exc_page_fault", "*do_page_fault", "handle_mm_fault" } },
	{ HWCLOCK_REASON_LOCK,
	  { "*mutex_lock*", "rwsem_down_*", "futex_lock_pi*", "__lock_sock" } },
	{ HWCLOCK_REASON_FUTEX, { "*futex*" } },
	{ HWCLOCK_REASON_FILE_LOCK,
	  { "locks_lock_inode_wait", "fcntl_setlk*", "do_lock_file_wait",
	    "*_sys_flock" } },
	{ HWCLOCK_REASON_LOCK, { "*do_semtimedop" } },
	{ HWCLOCK_REASON_SLEEP, { "*nanosleep*", "timerfd_read*" } },
	{ HWCLOCK_REASON_SIGNAL,
	  { "do_sigtimedwait*", "*sigsuspend", "*_sys_pause", "signalfd_*" } },
	{ HWCLOCK_REASON_PIPE,
	  { "*pipe_read", "*pipe_write", "pipe_wait*", "eventfd_read",
	    "eventfd_write" } },
	{ HWCLOCK_REASON_DISK,
	  { "io_schedule*", "*_fsync", "*_sync_file", "folio_wait_bit*",
	    "blk_io_schedule", "submit_bio_wait", "balance_dirty_pages*",
	    "*_dio_rw" } },
	{ HWCLOCK_REASON_POLL,
	  { "ep_poll", "do_epoll_wait", "do_sys_poll", "do_select",
	    "io_cqring_wait" } },
	{ HWCLOCK_REASON_NETWORK,
	  { "sk_wait_data", "sk_stream_wait_*", "inet_csk_accept",
	    "__inet_stream_connect", "*sock_recvmsg*", "sock_*_iter",
	    "unix_*msg", "unix_accept", "*_wait_for_more_packets" } },
	{ HWCLOCK_REASON_CHILD, { "do_wait", "wait_for_vfork_done" } },
};

/* vfork() waits for a completion in kernel_clone(), which may block for other reasons too. */
static bool is_vfork(const struct hwclock_stack *stack, size_t user)
{
	static const struct clue clone = { 0, { "kernel_clone" } };
	static const struct clue completion = {
		0, { "wait_for_completion*", "*wait_for_common" }
	};
	size_t at = find(stack, user, &clone);

	return at + 1 < stack->depth &&
	       matches(stack->functions[at + 1], &completion);
}

/* The runtime's frames start at @program, and the kernel's at @user. */
static enum hwclock_reason blocked_reason(const struct hwclock_stack *stack,
					  size_t program, size_t user)
{
	static const struct clue in_runtime[] = {
		{ HWCLOCK_REASON_SLEEP, { "*nanosleep*" } },
		{ HWCLOCK_REASON_FUTEX, { "*futex*" } },
	};
	enum hwclock_reason reason = first_reason(stack, user, kernel_waits,
						  ARRAY_SIZE(kernel_waits));

	if (reason == HWCLOCK_REASON_FUTEX)
		return futex_reason(stack, user);
	if (!reason && is_vfork(stack, user))
		return HWCLOCK_REASON_CHILD;
	/* Only where the kernel's frames have no names do the C library's serve. */
	for (size_t i = user; i < stack->depth; i++) {
		if (stack->functions[i] &&
		    !(stack->functions[i]->flags & HWCLOCK_FUNCTION_UNNAMED))
			return reason;
	}
	reason = futex_reason(stack, user);
	if (reason != HWCLOCK_REASON_FUTEX)
		return reason;
	return first_reason(stack, program, in_runtime, ARRAY_SIZE(in_runtime));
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
	static const struct clue by_thread = { 0, { "*local_bh_enable*" } };
	static const struct clue loopback = { 0, { "process_backlog" } };

	from = from < stack->depth ? from : first;
	known->handler.stack = (struct hwclock_stack){ stack->functions + from,
						       stack->depth - from,
						       stack->depth - from };
	known->by_timer = find(stack, first, &timer) < stack->depth;
	known->by_own_softirq = !known->by_timer && hard == stack->depth &&
				find(stack, first, &by_thread) < stack->depth &&
				find(stack, first, &loopback) < stack->depth;
}

uint64_t hwclock_hash_name(uint64_t hash, const char *name)
{
	const uint64_t prime = 0x100000001b3;

	for (; name && *name; name++)
		hash = (hash ^ (unsigned char)*name) * prime;
	return (hash ^ hash >> 32 ^ 0x100) * prime;
}

static struct place make_place(struct hwclock_stack stack, size_t own_depth)
{
	struct place place = { stack, 1 };

	place.stack.own_depth = own_depth;
	for (size_t i = 0; i < own_depth; i++)
		place.hash = hwclock_hash_name(
			place.hash,
			stack.functions[i] ? stack.functions[i]->name : NULL);
	return place;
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

	if (!known || known->to_user.stack.functions)
		return known;
	stack = (struct hwclock_stack){ hwclock_map_key(known), depth, 0 };
	while (user < depth &&
	       !(functions[user] &&
		 functions[user]->flags & HWCLOCK_FUNCTION_KERNEL))
		user++;
	for (program = user; program && is_runtime(functions[program - 1]);)
		program--;
	known->to_user = make_place(stack, user ? user : depth);
	if (program)
		known->to_program = make_place(stack, program);
	else
		known->to_program =
			make_place(stack, user ? user : kernel_depth(&stack));
	known->running = running_reason(&stack, user);
	known->blocked = blocked_reason(&stack, program, user);
	read_wakeup(known, &stack, user);
	return known;
}
