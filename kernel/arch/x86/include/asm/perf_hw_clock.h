/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ASM_X86_PERF_HW_CLOCK_H
#define _ASM_X86_PERF_HW_CLOCK_H

#include <linux/types.h>

#ifdef CONFIG_PERF_HW_CLOCK

/* The time on CLOCK_PERF_HW_CLOCK_NS when the TSC reads @tsc. NMI-safe. */
u64 perf_hw_clock_ns_from_tsc(u64 tsc);

void perf_hw_clock_suspend(void);
void perf_hw_clock_resume(void);

#else

static inline u64 perf_hw_clock_ns_from_tsc(u64 tsc)
{
	return 0;
}

static inline void perf_hw_clock_suspend(void)
{
}

static inline void perf_hw_clock_resume(void)
{
}

#endif /* CONFIG_PERF_HW_CLOCK */

#endif /* _ASM_X86_PERF_HW_CLOCK_H */
