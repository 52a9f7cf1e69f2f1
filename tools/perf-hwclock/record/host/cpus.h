/* SPDX-License-Identifier: GPL-2.0 */
/* Sets of CPUs. */
#ifndef HWCLOCK_RECORD_CPUS_H
#define HWCLOCK_RECORD_CPUS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CPUS 8192

struct cpus {
	uint64_t bits[MAX_CPUS / 64];
};

/* A list such as "0,2-5". */
bool cpus_parse(const char *text, struct cpus *cpus);
void cpus_online(struct cpus *cpus);
void cpus_add(struct cpus *cpus, int cpu);
bool cpus_has(const struct cpus *cpus, int cpu);

/* A number that changes each time @cpu begins to come online; 0 while it is offline. */
uint64_t cpu_generation(int cpu);
/* The kernel's count of steps, which rises until @cpu is online; 0 if it has none. */
int cpu_hotplug_state(int cpu);

/* The first CPU after @cpu, or -1. */
int cpus_next(const struct cpus *cpus, int cpu);

#define cpus_for_each(cpu, cpus) \
	for (int(cpu) = -1; ((cpu) = cpus_next(cpus, cpu)) >= 0;)

#endif /* HWCLOCK_RECORD_CPUS_H */
