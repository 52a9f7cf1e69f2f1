// SPDX-License-Identifier: GPL-2.0
/* The reasons in stacks that a test cannot bring about on every machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "analysis/reasons.h"

#include <cmocka.h>

#define MAX_DEPTH 16

/* @text has the frames, outermost first. The kernel's follow a "|". */
static void expect(const char *text, bool blocked, const char *reason)
{
	struct hwclock_function frames[MAX_DEPTH];
	const struct hwclock_function *list[MAX_DEPTH];
	const struct known_stack *stack;
	struct known_stacks stacks = {};
	char names[256], *rest = names;
	uint32_t flags = 0;
	size_t depth = 0;
	const char *found;

	snprintf(names, sizeof(names), "%s", text);
	for (char *name; (name = strsep(&rest, " "));) {
		if (*name == '|') {
			flags = HWCLOCK_FUNCTION_KERNEL;
			continue;
		}
		frames[depth] = (struct hwclock_function){ .name = name,
							   .flags = flags };
		list[depth] = &frames[depth];
		depth++;
	}
	stack = hwclock_know_stack(&stacks, list, depth);
	assert_non_null(stack);
	found = hwclock_reason_name(blocked ? stack->blocked : stack->running);
	hwclock_known_stacks_free(&stacks);
	assert_string_equal(found ? found : "none", reason);
}

static void a_futex_is_what_its_caller_says(void **state __maybe_unused)
{
	expect("main pthread_mutex_lock | futex_wait schedule", true, "lock");
	expect("main pthread_rwlock_wrlock | futex_wait", true, "lock");
	expect("main pthread_cond_timedwait | futex_wait", true, "condition");
	expect("main pthread_cond_wait __lll_lock_wait | futex_wait", true,
	       "lock");
	expect("main std::sys::sync::mutex::futex::Mutex::lock_contended syscall | futex_wait",
	       true, "lock");
	expect("main pthread_join | futex_wait", true, "futex");
	expect("runtime.futexsleep | futex_wait", true, "futex");
}

static void a_stopped_thread_is_not_asleep(void **state __maybe_unused)
{
	expect("main nanosleep | get_signal do_freezer_trap", true, "stopped");
	expect("main nanosleep | get_signal __refrigerator", true, "stopped");
	expect("main nanosleep | get_signal ptrace_stop", true, "stopped");
	expect("main nanosleep | get_signal unheard_of", true, "none");
}

static void other_waits(void **state __maybe_unused)
{
	expect("main connect | __inet_stream_connect wait_woken", true,
	       "network");
	expect("main fcntl | fcntl_setlk", true, "file lock");
	expect("main vfork | kernel_clone wait_for_completion_state", true,
	       "child");
	expect("main fork | kernel_clone copy_process rwsem_down_write_slowpath",
	       true, "lock");
}

static void interrupts_enter_by_fred_too(void **state __maybe_unused)
{
	expect("main | asm_fred_entrypoint_user fred_extint common_interrupt",
	       false, "interrupt");
	expect("main | asm_fred_entrypoint_user fred_sysvec_apic_timer_interrupt",
	       false, "interrupt");
	expect("main read | asm_fred_entrypoint_user do_syscall_64", false,
	       "system call");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_futex_is_what_its_caller_says),
		cmocka_unit_test(a_stopped_thread_is_not_asleep),
		cmocka_unit_test(other_waits),
		cmocka_unit_test(interrupts_enter_by_fred_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
