/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One pass over a host's recording, for what it shows of one guest. */
#ifndef HWCLOCK_TIMELINE_HANDSHAKES_H
#define HWCLOCK_TIMELINE_HANDSHAKES_H

#include "perfdata/kvm-format.h"
#include "timeline/recording.h"

/* When the host's TSC read @host, the guest's was from @low to @high. */
struct handshake_reading {
	uint64_t host, low, high;
	struct vcpu_tsc kvm; /* what KVM last said of that vCPU; or zeros */
	/* From the entry after its first step to the exit of its second: the host's ticks. */
	uint64_t transition;
};

struct offset_change {
	uint64_t host; /* its TSC */
	uint64_t step; /* added to the guest's TSC, modulo 2^64 */
	int32_t pid;
};

/* A thread of the host that ran a vCPU of any guest. */
struct vcpu_thread {
	const struct hwclock_thread *thread;
	bool has_id;
	uint32_t id;
	int32_t cpu; /* on which our guest made a handshake in it, or -1 */
	struct vcpu_tsc kvm;
	uint64_t transition;
	/* The handshake that it is in the middle of. */
	uint32_t next_step, step_cpu;
	uint32_t values[HANDSHAKE_STEPS];
	uint64_t times[HANDSHAKE_STEPS];
};

/* All zeros is none. */
struct handshakes {
	struct handshake_reading *readings; /* of our guest, in order */
	size_t nr_readings, readings_capacity;
	int32_t pid,
		second_pid; /* of the monitors in which it made them, or 0 */
	uint64_t nr_foreign; /* made by other recordings */
	struct offset_change *changes; /* of each guest's first vCPU, in order */
	size_t nr_changes, changes_capacity;
	struct map threads; /* by the address of the thread */
};

/* Free @found after a failure too. */
int hwclock_find_handshakes(struct handshakes *found,
			    const struct hwclock_recording *host,
			    const struct guest_identity *guest);
void hwclock_handshakes_free(struct handshakes *found);

#endif /* HWCLOCK_TIMELINE_HANDSHAKES_H */
