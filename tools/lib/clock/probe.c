// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/attr.h"
#include "base/sysfs.h"
#include "base/util.h"
#include "clock/probe.h"
#include "perf-hwclock/clock.h"

#define READ_ONCE(x) (*(const volatile __typeof__(x) *)&(x))

/* Long enough for an emulated CPU to get back to user space in between. */
#define PERIOD_NS 200000
/* Seconds of spinning, however long we are off the CPU meanwhile. */
#define MAX_SPINS 100000000

int hwclock_event_open(struct perf_event_attr *attr, int pid, int cpu,
		       int group_fd)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, group_fd,
		       PERF_FLAG_FD_CLOEXEC);
}

void hwclock_attr_set_clock(struct perf_event_attr *attr, int32_t id)
{
	/* Installed headers have no name for the bit. */
	char *word = (char *)attr + ATTR_FLAGS_OFFSET;
	uint64_t flags;

	attr->use_clockid = id != HWCLOCK_ID_DEFAULT;
	attr->clockid = attr->use_clockid ? id : 0;
	memcpy(&flags, word, sizeof(flags));
	flags &= ~ATTR_NS_CLOCKID;
	if (id == CLOCK_PERF_HW_CLOCK || id == CLOCK_PERF_HW_CLOCK_NS)
		flags |= ATTR_NS_CLOCKID;
	memcpy(word, &flags, sizeof(flags));
}

static int refusal(int32_t id)
{
	int err = errno;

	if (err == EINVAL &&
	    (id == CLOCK_PERF_HW_CLOCK || id == CLOCK_PERF_HW_CLOCK_NS))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"this kernel lacks %s; it needs the patch series and CONFIG_PERF_HW_CLOCK",
			hwclock_clock_name(id));
	if (err == EINVAL)
		return hwclock_fail(HWCLOCK_EUNSUPPORTED,
				    "perf events cannot use clock %d", id);
	if (err == ENOSYS)
		return hwclock_fail(
			HWCLOCK_ESYS,
			"there is no perf_event_open here; it needs CONFIG_PERF_EVENTS, and a sandbox must allow it");
	if (err != EACCES && err != EPERM)
		return hwclock_fail_errno("perf_event_open");
	if (hwclock_sysctl("perf_event_paranoid", 2) > 2 && geteuid())
		return hwclock_fail(
			HWCLOCK_ESYS,
			"perf events are not permitted; run 'sysctl kernel.perf_event_paranoid=2' or use CAP_PERFMON");
	return hwclock_fail(
		HWCLOCK_ESYS,
		"perf events are not permitted; check kernel.perf_event_paranoid, and allow perf_event_open in any seccomp or security policy");
}

/*
 * Since Linux 6.3, software events that fire together, such as two on page
 * faults, all get the first one's time. A cpu-clock event has its own timer, so
 * it can neither suffer that nor cause it.
 */
int hwclock_probe_open(struct hwclock_probe *probe, int32_t id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_TIME,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	void *map;

	hwclock_attr_set_clock(&attr, id);
	probe->page = NULL;
	probe->fd = hwclock_event_open(&attr, 0, -1, -1);
	if (probe->fd < 0)
		return refusal(id);
	map = mmap(NULL, 2 * getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED,
		   probe->fd, 0);
	if (map == MAP_FAILED) {
		hwclock_set_errno_error(
			"cannot map a perf buffer (raise kernel.perf_event_mlock_kb or 'ulimit -l')");
		close(probe->fd);
		return HWCLOCK_ESYS;
	}
	probe->page = map;
	return 0;
}

void hwclock_probe_close(struct hwclock_probe *probe)
{
	if (!probe->page)
		return;
	munmap(probe->page, 2 * getpagesize());
	close(probe->fd);
	probe->page = NULL;
}

bool hwclock_probe_conv(const struct hwclock_probe *probe,
			struct hwclock_conv *conv)
{
	const struct perf_event_mmap_page *page = probe->page;
	struct perf_event_mmap_page caps;
	uint32_t sequence;

	/* The kernel rewrites an idle event's page only when it has cause. */
	ioctl(probe->fd, PERF_EVENT_IOC_RESET, 0);
	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		caps.capabilities = READ_ONCE(page->capabilities);
		conv->zero = READ_ONCE(page->time_zero);
		conv->mult = READ_ONCE(page->time_mult);
		conv->shift = READ_ONCE(page->time_shift);
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (READ_ONCE(page->lock) != sequence || sequence & 1);
	return caps.cap_user_time_zero && conv->mult;
}

/*
 * Consume the records so far, and give the time of the first sample. A THROTTLE
 * record comes before every sample once the kernel allows only one in a tick.
 */
static bool take_sample(struct perf_event_mmap_page *page, uint64_t *time)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	const char *data = (const char *)page + getpagesize();
	struct perf_event_header header;
	bool found = false;

	/* Records are made of whole words, and a word never wraps. */
	for (uint64_t at = page->data_tail; at < head && !found;
	     at += header.size) {
		memcpy(&header, data + at % getpagesize(), sizeof(header));
		found = header.type == PERF_RECORD_SAMPLE;
		if (found)
			memcpy(time,
			       data + (at + sizeof(header)) % getpagesize(),
			       sizeof(*time));
	}
	if (head != page->data_tail)
		__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
	return found;
}

int hwclock_probe_sample(const struct hwclock_probe *probe,
			 struct hwclock_bracket *bracket)
{
	bool found = false;

	take_sample(probe->page, &bracket->time);
	bracket->before = hwclock_read_ticks();
	ioctl(probe->fd, PERF_EVENT_IOC_ENABLE, 0);
	/* The interrupt came after any read that an empty buffer followed. */
	for (int spins = 0; spins < MAX_SPINS && !found; spins++) {
		uint64_t now = hwclock_read_ticks();

		found = take_sample(probe->page, &bracket->time);
		if (!found)
			bracket->before = now;
	}
	bracket->after = hwclock_read_ticks();
	ioctl(probe->fd, PERF_EVENT_IOC_DISABLE, 0);
	if (!found)
		return hwclock_fail(HWCLOCK_EUNSUPPORTED,
				    "a cpu-clock event gave no sample");
	return 0;
}
