/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef HWCLOCK_CLOCK_TSC_H
#define HWCLOCK_CLOCK_TSC_H

#include <stdint.h>

#if defined(__x86_64__)
#define HWCLOCK_HAVE_TSC 1

/* Waits for earlier instructions; later ones may start first. */
static inline uint64_t hwclock_rdtsc(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

static inline void hwclock_lfence(void)
{
	__asm__ volatile("lfence" : : : "memory");
}
#else
#define HWCLOCK_HAVE_TSC 0

static inline uint64_t hwclock_rdtsc(void)
{
	return 0;
}

static inline void hwclock_lfence(void)
{
}
#endif

#endif /* HWCLOCK_CLOCK_TSC_H */
