// SPDX-License-Identifier: GPL-2.0
/*
 * The TSC as a perf clock, whatever sched_clock() is.
 * See Documentation/userspace-api/perf_hw_clock.rst.
 */
#include <linux/cpufeature.h>
#include <linux/perf_event.h>
#include <linux/perf_hw_clock.h>
#include <linux/sched/clock.h>

#include <asm/timer.h>
#include <asm/tsc.h>

static u64 notrace hw_clock_ticks(void)
{
	return rdtsc_ordered();
}

/*
 * What makes the nanosecond clock equal to local_clock() where that is native.
 * Under a paravirtual sched_clock() the offset says nothing about the TSC.
 */
static u64 notrace hw_clock_ns_offset(void)
{
	return using_native_sched_clock() ? __sched_clock_offset : 0;
}

static u64 notrace hw_clock_ns(void)
{
	u64 ns = native_sched_clock_from_tsc(rdtsc_ordered());

	return ns + hw_clock_ns_offset();
}

int arch_perf_set_hw_clock(struct perf_event *event, clockid_t clk_id)
{
	/* An unstable TSC will do: Intel PT stamps with it regardless. */
	if (!boot_cpu_has(X86_FEATURE_TSC))
		return -EINVAL;

	switch (clk_id) {
	case CLOCK_PERF_HW_CLOCK:
		event->clock = hw_clock_ticks;
		return 0;

	case CLOCK_PERF_HW_CLOCK_NS:
		/* There is no scale if calibration failed. */
		if (!tsc_khz)
			return -EINVAL;
		event->clock = hw_clock_ns;
		return 0;

	default:
		return -EINVAL;
	}
}

void arch_perf_hw_clock_update_userpage(struct perf_event *event,
					struct perf_event_mmap_page *userpg,
					u64 now)
{
	struct cyc2ns_data data;
	u64 zero;

	userpg->cap_user_time_zero = 1;

	if (event->attr.clockid == CLOCK_PERF_HW_CLOCK) {
		userpg->time_mult = 1;
		userpg->time_shift = 0;
		userpg->time_zero = 0;
		return;
	}

	cyc2ns_read_begin(&data);
	cyc2ns_read_end();
	zero = data.cyc2ns_offset + hw_clock_ns_offset();

	userpg->time_mult = data.cyc2ns_mul;
	userpg->time_shift = data.cyc2ns_shift;
	userpg->time_zero = zero;

	/* Enabled and running times stay on local_clock(). */
	if (using_native_sched_clock() && sched_clock_stable()) {
		userpg->cap_user_time = 1;
		userpg->time_offset = zero - now;
	}
}
