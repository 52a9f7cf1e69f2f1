/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HW_CLOCK_H
#define __PERF_HW_CLOCK_H

#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdbool.h>

static inline bool clockid_is_hw(int clockid)
{
	return clockid == CLOCK_PERF_HW_CLOCK ||
	       clockid == CLOCK_PERF_HW_CLOCK_NS;
}

/* Go by the ID: ns_clockid is clear in an attr that was read from a file. */
static inline bool attr_has_hw_clock(const struct perf_event_attr *attr)
{
	return attr->use_clockid && clockid_is_hw(attr->clockid);
}

/* Returns 0 if the kernel has the clock and -EINVAL if not, or another errno. */
int hw_clock__probe(int clockid);

/* Tell the user if the clock is missing, which is an error, or unreliable. */
int hw_clock__check(int clockid);

/* The clock's user page as it was when the clock was probed, or NULL. */
const struct perf_event_mmap_page *hw_clock__page(int clockid);

/* What clock_gettime() would be for CLOCK_PERF_HW_CLOCK_NS. */
int hw_clock__read_ns(u64 *ns);

#endif /* __PERF_HW_CLOCK_H */
