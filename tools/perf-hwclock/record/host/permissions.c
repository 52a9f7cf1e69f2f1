// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "clock/probe.h"
#include "cpus.h"
#include "permissions.h"

/* The kernel's fixed inode number for the initial user namespace. */
#define INITIAL_USER_NAMESPACE 0xeffffffdU

bool kernel_opens(struct perf_event_attr attr, bool cpu_wide)
{
	struct cpus online;
	int fd;

	attr.disabled = 1;
	cpus_online(&online);
	fd = hwclock_event_open(&attr, cpu_wide ? -1 : 0,
				cpu_wide ? cpus_next(&online, -1) : -1, -1);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

bool kernel_accepts(struct perf_event_attr attr, bool cpu_wide)
{
	attr.type = PERF_TYPE_SOFTWARE;
	attr.size = sizeof(attr);
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.exclude_kernel = 1;
	return kernel_opens(attr, cpu_wide);
}

/* A capability that a user namespace has given counts for nothing here. */
static bool has_ipc_lock(void)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	struct stat st;

	if (!stat("/proc/self/ns/user", &st) &&
	    st.st_ino != INITIAL_USER_NAMESPACE)
		return false;
	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective &
	       CAP_TO_MASK(CAP_IPC_LOCK);
}

size_t lockable_bytes(void)
{
	size_t allowance = hwclock_sysctl("perf_event_mlock_kb", 516) << 10;
	/* A buffer's first page, and the two that prove the clock. */
	size_t overhead = 3UL * getpagesize();
	struct rlimit limit;

	if (has_ipc_lock() || hwclock_sysctl("perf_event_paranoid", 2) < 0 ||
	    getrlimit(RLIMIT_MEMLOCK, &limit) ||
	    limit.rlim_cur == RLIM_INFINITY)
		return SIZE_MAX;
	allowance += limit.rlim_cur / sysconf(_SC_NPROCESSORS_ONLN) / 2;
	return allowance > overhead ? allowance - overhead : 0;
}
