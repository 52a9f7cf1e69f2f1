// SPDX-License-Identifier: GPL-2.0
#include <string.h>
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
