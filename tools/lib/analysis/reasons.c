// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/reasons.h"

#define MAX_PATTERNS 10
#define BIT(clue) (1U << (clue))

/* What a function's name can tell. */
enum clue {
	/* The kernel's waits, in order: a thread can be stopped inside any wait, and can poll a socket. */
	CLUE_STOPPED,
	CLUE_PAGE_FAULT,
	CLUE_KERNEL_LOCK,
	CLUE_FUTEX,
	CLUE_FILE_LOCK,
	CLUE_SEMAPHORE,
	CLUE_SLEEP,
	CLUE_SIGNAL,
	CLUE_PIPE,
	CLUE_DISK,
	CLUE_POLL,
	CLUE_NETWORK,
	CLUE_CHILD,
	NR_KERNEL_WAITS,
	/* Other frames of the kernel. */
	CLUE_INTERRUPT = NR_KERNEL_WAITS,
	CLUE_SOFTIRQ,
	CLUE_CLONE,
	CLUE_COMPLETION,
	CLUE_PLUMBING,
	CLUE_TIMER,
	CLUE_OWN_SOFTIRQ,
	CLUE_LOOPBACK,
	/* The runtime's. */
	CLUE_USER_LOCK,
	CLUE_CONDITION,
	CLUE_NANOSLEEP,
	CLUE_TEMPLATE,
	NR_CLUES
};

static const struct {
	enum hwclock_reason reason;
	const char *patterns[MAX_PATTERNS];
} clues[NR_CLUES] = {
	/* clang-format off */
	[CLUE_STOPPED] = { HWCLOCK_REASON_STOPPED, {
		"do_signal_stop", "do_freezer_trap", "__refrigerator", "ptrace_stop*",
		"do_jobctl_trap" } },
	[CLUE_PAGE_FAULT] = { HWCLOCK_REASON_PAGE_FAULT, {
		"*exc_page_fault", "*do_page_fault", "handle_mm_fault" } },
	[CLUE_KERNEL_LOCK] = { HWCLOCK_REASON_LOCK, {
		"*mutex_lock*", "rwsem_down_*", "futex_lock_pi*", "__lock_sock" } },
	[CLUE_FUTEX] = { HWCLOCK_REASON_FUTEX, { "*futex*" } },
	[CLUE_FILE_LOCK] = { HWCLOCK_REASON_FILE_LOCK, {
		"locks_lock_inode_wait", "fcntl_setlk*", "do_lock_file_wait", "*_sys_flock" } },
	[CLUE_SEMAPHORE] = { HWCLOCK_REASON_LOCK, { "*do_semtimedop" } },
	[CLUE_SLEEP] = { HWCLOCK_REASON_SLEEP, { "*nanosleep*", "timerfd_read*" } },
	[CLUE_SIGNAL] = { HWCLOCK_REASON_SIGNAL, {
		"do_sigtimedwait*", "*sigsuspend", "*_sys_pause", "signalfd_*" } },
	[CLUE_PIPE] = { HWCLOCK_REASON_PIPE, {
		"*pipe_read", "*pipe_write", "pipe_wait*", "eventfd_read", "eventfd_write" } },
	[CLUE_DISK] = { HWCLOCK_REASON_DISK, {
		"io_schedule*", "*_fsync", "*_sync_file", "folio_wait_bit*", "blk_io_schedule",
		"submit_bio_wait", "balance_dirty_pages*", "*_dio_rw" } },
	[CLUE_POLL] = { HWCLOCK_REASON_POLL, {
		"ep_poll", "do_epoll_wait", "do_sys_poll", "do_select", "io_cqring_wait" } },
	[CLUE_NETWORK] = { HWCLOCK_REASON_NETWORK, {
		"sk_wait_data", "sk_stream_wait_*", "inet_csk_accept", "__inet_stream_connect",
		"*sock_recvmsg*", "sock_*_iter", "unix_*msg", "unix_accept",
		"*_wait_for_more_packets" } },
	[CLUE_CHILD] = { HWCLOCK_REASON_CHILD, { "do_wait", "wait_for_vfork_done" } },

	[CLUE_INTERRUPT] = { HWCLOCK_REASON_INTERRUPT, {
		"asm_sysvec_*", "asm_common_interrupt", "fred_extint", "fred_sysvec_*", "do_IRQ",
		"apic_timer_interrupt" } },
	[CLUE_SOFTIRQ] = { HWCLOCK_REASON_SOFTIRQ, {
		"handle_softirqs", "__do_softirq", "__softirqentry_text_start" } },
	[CLUE_CLONE] = { 0, { "kernel_clone" } },
	[CLUE_COMPLETION] = { 0, { "wait_for_completion*", "*wait_for_common" } },
	[CLUE_PLUMBING] = { 0, { "*schedule*", "perf_*", "*wake_up*", "*trace*" } },
	[CLUE_TIMER] = { 0, {
		"hrtimer_wakeup", "call_timer_fn", "*hrtimer_run_queues", "hrtimer_interrupt" } },
	[CLUE_OWN_SOFTIRQ] = { 0, { "*local_bh_enable*" } },
	[CLUE_LOOPBACK] = { 0, { "process_backlog" } },

	[CLUE_USER_LOCK] = { HWCLOCK_REASON_LOCK, {
		"*pthread_mutex_*lock*", "*pthread_rwlock_*lock*", "*lll_lock_wait*",
		"*futex_lock_pi*", "mtx_*lock", "std::*utex*::lock*",
		"std::*RwLock*::*_contended*", "parking_lot::*::lock_*slow*" } },
	[CLUE_CONDITION] = { HWCLOCK_REASON_CONDITION, {
		"*pthread_cond_*wait*", "cnd_*wait", "std::*condition_variable*::wait*",
		"*::Condvar::wait*" } },
	[CLUE_NANOSLEEP] = { HWCLOCK_REASON_SLEEP, { "*nanosleep*" } },
	[CLUE_TEMPLATE] = { 0, { "std::*", "__gthread_*" } },
	/* clang-format on */
};

/* What is known of one function. Matching is slow, so each clue is tried once, when it is needed. */
struct function_clues {
	uint32_t tried, found;
};

/* A stack that is being read. */
struct reading {
	struct hwclock_stack stack;
	struct function_clues **clues; /* of each frame */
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

static bool fits(const char *name, enum clue clue)
{
	for (size_t i = 0; i < MAX_PATTERNS && clues[clue].patterns[i]; i++) {
		const char *pattern = clues[clue].patterns[i];

		if ((*pattern == '*' || *pattern == *name) &&
		    !fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

static bool matches(const struct reading *reading, size_t frame, enum clue clue)
{
	const struct hwclock_function *function =
		reading->stack.functions[frame];
	struct function_clues *known = reading->clues[frame];

	if (function && !(known->tried & BIT(clue))) {
		known->tried |= BIT(clue);
		if (fits(function->name, clue))
			known->found |= BIT(clue);
	}
	return known->found & BIT(clue);
}

/* Of the frames from @first on, the innermost that fits @clue, or else the depth. */
static size_t find(const struct reading *reading, size_t first, enum clue clue)
{
	for (size_t i = reading->stack.depth; i-- > first;) {
		if (matches(reading, i, clue))
			return i;
	}
	return reading->stack.depth;
}

static bool has(const struct reading *reading, size_t first, enum clue clue)
{
	return find(reading, first, clue) < reading->stack.depth;
}

/* What a futex is for, by the innermost of the @user frames that says. */
static enum hwclock_reason futex_reason(const struct reading *reading,
					size_t user)
{
	for (size_t i = user; i--;) {
		if (matches(reading, i, CLUE_USER_LOCK))
			return clues[CLUE_USER_LOCK].reason;
		if (matches(reading, i, CLUE_CONDITION))
			return clues[CLUE_CONDITION].reason;
	}
	return HWCLOCK_REASON_FUTEX;
}

/* vfork() waits for a completion in kernel_clone(), which may block for other reasons too. */
static bool is_vfork(const struct reading *reading, size_t user)
{
	size_t at = find(reading, user, CLUE_CLONE);

	return at + 1 < reading->stack.depth &&
	       matches(reading, at + 1, CLUE_COMPLETION);
}

static enum hwclock_reason kernel_wait(const struct reading *reading,
				       size_t user)
{
	for (enum clue clue = 0; clue < NR_KERNEL_WAITS; clue++) {
		if (has(reading, user, clue))
			return clues[clue].reason;
	}
	return is_vfork(reading, user) ? HWCLOCK_REASON_CHILD :
					 HWCLOCK_REASON_UNKNOWN;
}

/* The runtime's frames start at @program, and the kernel's at @user. */
static enum hwclock_reason blocked_reason(const struct reading *reading,
					  size_t program, size_t user)
{
	const struct hwclock_stack *stack = &reading->stack;
	enum hwclock_reason reason = kernel_wait(reading, user);

	if (reason == HWCLOCK_REASON_FUTEX)
		return futex_reason(reading, user);
	/* Only where the kernel's frames have no names do the C library's serve. */
	for (size_t i = user; i < stack->depth; i++) {
		if (stack->functions[i] &&
		    !(stack->functions[i]->flags & HWCLOCK_FUNCTION_UNNAMED))
			return reason;
	}
	reason = futex_reason(reading, user);
	if (reason != HWCLOCK_REASON_FUTEX)
		return reason;
	if (has(reading, program, CLUE_NANOSLEEP))
		return clues[CLUE_NANOSLEEP].reason;
	return has(reading, program, CLUE_FUTEX) ? reason :
						   HWCLOCK_REASON_UNKNOWN;
}

static enum hwclock_reason running_reason(const struct reading *reading,
					  size_t first)
{
	static const enum clue order[] = { CLUE_SOFTIRQ, CLUE_INTERRUPT,
					   CLUE_PAGE_FAULT };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		if (has(reading, first, order[i]))
			return clues[order[i]].reason;
	}
	return first && first < reading->stack.depth ?
		       HWCLOCK_REASON_SYSTEM_CALL :
		       HWCLOCK_REASON_COMPUTING;
}

static bool is_runtime(const struct reading *reading, size_t frame)
{
	const struct hwclock_function *function =
		reading->stack.functions[frame];

	return !function ||
	       function->flags &
		       (HWCLOCK_FUNCTION_RUNTIME | HWCLOCK_FUNCTION_STUB) ||
	       matches(reading, frame, CLUE_TEMPLATE);
}

/* A kernel thread's own function is the last before the scheduler's and the tracer's. */
static size_t kernel_depth(const struct reading *reading)
{
	size_t depth = reading->stack.depth;

	while (depth > 1 && matches(reading, depth - 1, CLUE_PLUMBING))
		depth--;
	return depth;
}

static void read_wakeup(struct known_stack *known,
			const struct reading *reading, size_t first)
{
	const struct hwclock_stack *stack = &reading->stack;
	size_t hard = find(reading, first, CLUE_INTERRUPT),
	       from = min_u64(hard, find(reading, first, CLUE_SOFTIRQ));

	from = from < stack->depth ? from : first;
	known->handler.stack = (struct hwclock_stack){ stack->functions + from,
						       stack->depth - from,
						       stack->depth - from };
	known->by_timer = has(reading, first, CLUE_TIMER);
	known->by_own_softirq = !known->by_timer && hard == stack->depth &&
				has(reading, first, CLUE_OWN_SOFTIRQ) &&
				has(reading, first, CLUE_LOOPBACK);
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

static void read_stack(struct known_stack *known, const struct reading *reading)
{
	struct hwclock_stack stack = reading->stack;
	size_t user = 0, program;

	while (user < stack.depth &&
	       !(stack.functions[user] &&
		 stack.functions[user]->flags & HWCLOCK_FUNCTION_KERNEL))
		user++;
	for (program = user; program && is_runtime(reading, program - 1);)
		program--;
	known->to_user = make_place(stack, user ? user : stack.depth);
	if (program)
		known->to_program = make_place(stack, program);
	else
		known->to_program =
			make_place(stack, user ? user : kernel_depth(reading));
	known->running = running_reason(reading, user);
	known->blocked = blocked_reason(reading, program, user);
	read_wakeup(known, reading, user);
}

const struct known_stack *
hwclock_know_stack(struct known_stacks *all,
		   const struct hwclock_function *const *functions,
		   size_t depth)
{
	struct known_stack *known = hwclock_map_get(&all->stacks, functions,
						    depth * sizeof(void *),
						    sizeof(*known));

	if (!known || known->to_user.stack.functions)
		return known;
	if (hwclock_grow(&all->frames, &all->capacity, depth, sizeof(void *)))
		return NULL;
	for (size_t i = 0; i < depth; i++) {
		uintptr_t key = (uintptr_t)functions[i];

		all->frames[i] =
			map_get(&all->functions, key, struct function_clues);
		if (!all->frames[i])
			return NULL;
	}
	read_stack(known,
		   &(struct reading){ { hwclock_map_key(known), depth, 0 },
				      all->frames });
	return known;
}

void hwclock_known_stacks_free(struct known_stacks *all)
{
	hwclock_map_free(&all->stacks);
	hwclock_map_free(&all->functions);
	free(all->frames);
}
