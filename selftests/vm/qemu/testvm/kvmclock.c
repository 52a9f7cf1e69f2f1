// SPDX-License-Identifier: GPL-2.0
/* As in Linux's Documentation/virt/kvm/x86/msr.rst. */
#include <time.h>

#include "core.h"

#define MSR_KVM_WALL_CLOCK 0x4b564d00
#define MSR_KVM_SYSTEM_TIME 0x4b564d01

#define NS_PER_SECOND 1000000000ULL
/* By how much each core is ahead of the one before, unless it is stable. */
#define SKEW_NS 1000

struct pvclock_time {
	uint32_t version, unused;
	uint64_t tsc, ns;
	uint32_t mult;
	int8_t shift;
	uint8_t stable;
};

struct pvclock_wall {
	uint32_t version, seconds, ns;
};

/* kvmclock goes on when the TSC restarts. */
static uint64_t ns_at_tsc_zero;

/* Ticks are doubled before they are scaled, so a TSC of 1 GHz fits too. */
static uint32_t scale(void)
{
	return (1000000ULL << 31) / testvm.tsc_khz;
}

static uint64_t ns_at(uint64_t tsc)
{
	return ns_at_tsc_zero + (uint64_t)((__uint128_t)tsc * scale() >> 31);
}

void kvmclock_tsc_restarts(uint64_t last_tsc)
{
	ns_at_tsc_zero = ns_at(last_tsc);
}

static void publish_time(const struct core *core, uint64_t address)
{
	struct pvclock_time time = {
		.version = 2,
		.ns = ns_at_tsc_zero,
		.mult = scale(),
		.shift = 1,
		.stable = testvm.stable_kvmclock,
	};

	if (!time.stable)
		time.ns += core->index * SKEW_NS;
	write_physical(address, &time, sizeof(time));
}

/* The time of day at which kvmclock was zero. */
static void publish_wall_clock(const struct core *core, uint64_t address)
{
	struct pvclock_wall wall = { .version = 2 };
	struct timespec now;
	uint64_t ns;

	clock_gettime(CLOCK_REALTIME, &now);
	ns = now.tv_sec * NS_PER_SECOND + now.tv_nsec - ns_at(core->tsc);
	wall.seconds = ns / NS_PER_SECOND;
	wall.ns = ns % NS_PER_SECOND;
	write_physical(address, &wall, sizeof(wall));
}

bool kvmclock_write_msr(struct core *core, uint32_t msr, uint64_t value)
{
	if (msr == MSR_KVM_WALL_CLOCK)
		publish_wall_clock(core, value);
	else if (msr != MSR_KVM_SYSTEM_TIME)
		return false;
	else if (value & 1)
		publish_time(core, value - 1);
	return true;
}
