/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LINUX_PERF_HW_CLOCK_H
#define _LINUX_PERF_HW_CLOCK_H

#include <linux/errno.h>
#include <linux/types.h>

struct perf_event;
struct perf_event_mmap_page;

/*
 * An architecture that selects HAVE_PERF_HW_CLOCK provides both functions.
 *
 * arch_perf_set_hw_clock() points @event->clock at an NMI-safe function, a
 * different one for each clock, or returns -EINVAL for a clock that it does
 * not have.
 *
 * arch_perf_hw_clock_update_userpage() fills in the time fields of such an
 * event's user page, whose cap_user_time the caller has cleared.
 *
 * The architecture calls perf_hw_clock_changed() after each change to those
 * fields. Interrupts must be enabled, unless no other CPU is online.
 */
#ifdef CONFIG_PERF_HW_CLOCK

int arch_perf_set_hw_clock(struct perf_event *event, clockid_t clk_id);
void arch_perf_hw_clock_update_userpage(struct perf_event *event,
					struct perf_event_mmap_page *userpg,
					u64 now);
void perf_hw_clock_changed(void);

#else

static inline int arch_perf_set_hw_clock(struct perf_event *event,
					 clockid_t clk_id)
{
	return -EINVAL;
}

static inline void
arch_perf_hw_clock_update_userpage(struct perf_event *event,
				   struct perf_event_mmap_page *userpg, u64 now)
{
}

static inline void perf_hw_clock_changed(void)
{
}

#endif /* CONFIG_PERF_HW_CLOCK */

#endif /* _LINUX_PERF_HW_CLOCK_H */
