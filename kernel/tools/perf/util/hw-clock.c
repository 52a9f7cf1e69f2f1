// SPDX-License-Identifier: GPL-2.0
/* What the running kernel has of CLOCK_PERF_HW_CLOCK and its _NS twin. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <api/fs/fs.h>
#include <internal/lib.h>

#include "clockid.h"
#include "debug.h"
#include "hw-clock.h"
#include "perf-sys.h"
#include "tsc.h"

#define CLOCKSOURCES \
	"devices/system/clocksource/clocksource0/available_clocksource"

struct hw_clock {
	bool probed;
	int err;
	/* A copy, so that the probe keeps none of the user's locked memory. */
	struct perf_event_mmap_page page;
};

static int open_dummy_event(int clockid, struct perf_event_mmap_page *copy)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		/* So nothing updates the page while it is copied. */
		.disabled = 1,
		.exclude_kernel = 1,
		.use_clockid = 1,
		.ns_clockid = 1,
		.clockid = clockid,
	};
	void *page;
	int fd;

	fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return -errno;

	page = mmap(NULL, page_size, PROT_READ, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED) {
		memcpy(copy, page, sizeof(*copy));
		munmap(page, page_size);
	}
	close(fd);
	return 0;
}

static const struct hw_clock *hw_clock__get(int clockid)
{
	static struct hw_clock clocks[2];
	struct hw_clock *clock = &clocks[clockid == CLOCK_PERF_HW_CLOCK_NS];

	if (!clock->probed) {
		clock->err = open_dummy_event(clockid, &clock->page);
		clock->probed = true;
	}
	return clock;
}

int hw_clock__probe(int clockid)
{
	return hw_clock__get(clockid)->err;
}

/*
 * The kernel withdraws the TSC as a clocksource when it finds it unstable.
 * Others, such as hyperv_clocksource_tsc_page, only have it in their names.
 */
static bool counter_is_unstable(void)
{
	bool unstable = false;
#ifdef __x86_64__
	char *list, *names, *rest, *name;
	size_t size;

	if (sysfs__read_str(CLOCKSOURCES, &list, &size))
		return false;
	names = strndup(list, size);
	free(list);

	unstable = names;
	for (rest = names; (name = strsep(&rest, "\n "));) {
		if (!strcmp(name, "tsc") || !strcmp(name, "tsc-early"))
			unstable = false;
	}
	free(names);
#endif
	return unstable;
}

int hw_clock__check(int clockid)
{
	/* Opening the real events explains the other errors better. */
	if (hw_clock__probe(clockid) == -EINVAL) {
		pr_err("This kernel does not support the %s clock (CONFIG_PERF_HW_CLOCK).\n",
		       clockid_name(clockid));
		return -EINVAL;
	}

	if (counter_is_unstable())
		pr_warning("WARNING: The TSC is unstable.\n"
			   "Times from different CPUs may be out of order.\n");
	return 0;
}

const struct perf_event_mmap_page *hw_clock__page(int clockid)
{
	const struct hw_clock *clock = hw_clock__get(clockid);

	return clock->page.cap_user_time_zero ? &clock->page : NULL;
}

int hw_clock__read_ns(u64 *ns)
{
	const struct perf_event_mmap_page *page =
		hw_clock__page(CLOCK_PERF_HW_CLOCK_NS);
	struct perf_tsc_conversion tc;
	u64 ticks;

	if (!page || perf_read_tsc_conversion(page, &tc))
		return -EOPNOTSUPP;

	/* It is 0 where perf cannot read the counter. */
	ticks = rdtsc();
	if (!ticks)
		return -EOPNOTSUPP;

	*ns = tsc_to_perf_time(ticks, &tc);
	return 0;
}
