/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the patch series adds to perf_event_attr, which installed headers lack. */
#ifndef HWCLOCK_BASE_ATTR_H
#define HWCLOCK_BASE_ATTR_H

#ifndef CLOCK_PERF_HW_CLOCK
#define CLOCK_PERF_HW_CLOCK 0x10000000
#endif
#ifndef CLOCK_PERF_HW_CLOCK_NS
#define CLOCK_PERF_HW_CLOCK_NS 0x10000001
#endif

/* perf_event_attr's bit fields as one word, and ns_clockid's place in it. */
#define ATTR_FLAGS_OFFSET 40
#define ATTR_NS_CLOCKID (1ULL << 63)

#endif /* HWCLOCK_BASE_ATTR_H */
