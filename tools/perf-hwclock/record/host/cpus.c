// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/id-list.h"
#include "cpus.h"
#include "base/sysfs.h"

static void add_range(struct cpus *cpus, unsigned long first,
		      unsigned long last)
{
	for (; first <= last && first < MAX_CPUS; first++)
		cpus->bits[first / 64] |= 1ULL << first % 64;
}

bool cpus_parse(const char *text, struct cpus *cpus)
{
	memset(cpus, 0, sizeof(*cpus));
	while (text) {
		int32_t first, last;

		if (!hwclock_id_list_next(&text, &first, &last) ||
		    last >= MAX_CPUS)
			return false;
		add_range(cpus, first, last);
	}
	return true;
}

void cpus_online(struct cpus *cpus)
{
	char text[4096];

	hwclock_sysfs_read(text, sizeof(text), "devices/system/cpu/online");
	if (!cpus_parse(text, cpus))
		add_range(cpus, 0, sysconf(_SC_NPROCESSORS_ONLN) - 1);
}

/* The kernel makes this directory afresh, with a new inode number. */
uint64_t cpu_generation(int cpu)
{
	char path[PATH_MAX];
	struct stat st;

	snprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%d/topology",
		 hwclock_sysfs_root(), cpu);
	return stat(path, &st) ? 0 : st.st_ino;
}

int cpu_hotplug_state(int cpu)
{
	char text[16];

	hwclock_sysfs_read(text, sizeof(text),
			   "devices/system/cpu/cpu%d/hotplug/state", cpu);
	return strtol(text, NULL, 10);
}

void cpus_add(struct cpus *cpus, int cpu)
{
	add_range(cpus, cpu, cpu);
}

bool cpus_has(const struct cpus *cpus, int cpu)
{
	return cpu >= 0 && cpu < MAX_CPUS &&
	       cpus->bits[cpu / 64] >> cpu % 64 & 1;
}

int cpus_next(const struct cpus *cpus, int cpu)
{
	while (++cpu < MAX_CPUS) {
		if (cpus_has(cpus, cpu))
			return cpu;
	}
	return -1;
}
