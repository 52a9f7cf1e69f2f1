// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "clock/tsc.h"
#include "handshake.h"
#include "machine.h"

/* Between 25 and 100 ms. */
#define PERIOD_TICKS 100000000

/* The number in a line of /proc/cpuinfo that starts with @key, or -1. */
static int64_t value_of(const char *line, const char *key)
{
	const char *colon = strchr(line, ':');

	if (!colon || strncmp(line, key, strlen(key)) != 0)
		return -1;
	return strtoll(colon + 1, NULL, 10);
}

static int list_apic_ids(struct guest_identity *identity)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	size_t capacity = 0, line_size;
	char *line = NULL;
	int64_t cpu = -1;
	int err = 0;

	if (!file)
		return 0;
	while (!err && getline(&line, &line_size, file) > 0) {
		int64_t apic_id = value_of(line, "initial apicid");

		if (value_of(line, "processor") >= 0)
			cpu = value_of(line, "processor");
		if (apic_id < 0 || cpu < 0 || cpu >= HANDSHAKE_CPUS)
			continue;
		err = hwclock_grow(&identity->apic_ids, &capacity, cpu + 1,
				   sizeof(apic_id));
		if (err)
			break;
		while (identity->nr_cpus <= (size_t)cpu)
			identity->apic_ids[identity->nr_cpus++] = -1;
		identity->apic_ids[cpu] = apic_id;
	}
	free(line);
	fclose(file);
	return err;
}

int handshake_open(struct handshake *handshake)
{
	uint64_t id = 0;

	if (!this_machine()->guest)
		return 0;
	/* Early in a boot there is no entropy, and the TSC tells recordings apart as well. */
	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != sizeof(id))
		id = hwclock_rdtsc();
	handshake->identity.id = id | 1;
	return list_apic_ids(&handshake->identity);
}

void handshake_close(struct handshake *handshake)
{
	free(handshake->identity.apic_ids);
}

static void send_step(enum handshake_step step, int cpu, uint32_t value)
{
	cpuid_for_effect(handshake_leaf(step, cpu), value);
}

static uint64_t send_tsc(enum handshake_step step, int cpu)
{
	uint64_t tsc = hwclock_rdtsc();

	send_step(step, cpu, tsc);
	return tsc;
}

void handshake_make(struct handshake *handshake)
{
	uint64_t id = handshake->identity.id, first, last;
	int cpu = sched_getcpu();

	if (!id || cpu < 0 || cpu >= HANDSHAKE_CPUS)
		return;
	send_step(HANDSHAKE_ID_LOW, cpu, id);
	send_step(HANDSHAKE_ID_HIGH, cpu, id >> 32);
	first = send_tsc(HANDSHAKE_FIRST_TSC, cpu);
	send_tsc(HANDSHAKE_SECOND_TSC, cpu);
	last = send_tsc(HANDSHAKE_LAST_TSC, cpu);
	handshake->last_tsc = last;
	/* Without its last step, the host ignores a handshake. */
	if (last - first <= UINT32_MAX && sched_getcpu() == cpu)
		send_step(HANDSHAKE_TSC_HIGH, cpu, last >> 32);
}

void handshake_repeat(struct handshake *handshake)
{
	if (hwclock_rdtsc() - handshake->last_tsc >= PERIOD_TICKS)
		handshake_make(handshake);
}
