// SPDX-License-Identifier: GPL-2.0
/*
 * The TSC as a perf clock, whatever sched_clock() is.
 * See Documentation/userspace-api/perf_hw_clock.rst.
 */
#include <linux/cpufeature.h>
#include <linux/perf_event.h>
#include <linux/perf_hw_clock.h>
#include <linux/sched/clock.h>

#include <asm/perf_hw_clock.h>
#include <asm/timer.h>
#include <asm/tsc.h>

/* Written only at suspend and resume, when no other CPU is running. */
static u64 ns_at_suspend;
static u64 resume_offset __read_mostly;

static u64 notrace hw_clock_ticks(void)
{
	return rdtsc_ordered();
}

static bool local_clock_is_tsc(void)
{
	return using_native_sched_clock() && sched_clock_stable();
}

/*
 * __sched_clock_offset makes the nanosecond clock equal to local_clock() where
 * that is native. Under a paravirtual sched_clock() it says nothing about the
 * TSC.
 */
static u64 notrace hw_clock_ns_offset(void)
{
	return resume_offset +
	       (using_native_sched_clock() ? __sched_clock_offset : 0);
}

u64 notrace perf_hw_clock_ns_from_tsc(u64 tsc)
{
	return native_sched_clock_from_tsc(tsc) + hw_clock_ns_offset();
}

static u64 notrace hw_clock_ns(void)
{
	return perf_hw_clock_ns_from_tsc(rdtsc_ordered());
}

void perf_hw_clock_suspend(void)
{
	if (boot_cpu_has(X86_FEATURE_TSC))
		ns_at_suspend = hw_clock_ns();
}

/*
 * The TSC may have restarted. tsc_restore_sched_clock_state() makes up for that
 * in cyc2ns, but only for the sake of sched_clock(): kvmclock replaces it, and
 * under other paravirtual clocks it measures with the wrong one. So continue
 * from where the clock stopped, unless local_clock() does that for us.
 */
void perf_hw_clock_resume(void)
{
	if (boot_cpu_has(X86_FEATURE_TSC) && !local_clock_is_tsc())
		resume_offset += ns_at_suspend - hw_clock_ns();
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
	if (local_clock_is_tsc()) {
		userpg->cap_user_time = 1;
		userpg->time_offset = zero - now;
	}
}
