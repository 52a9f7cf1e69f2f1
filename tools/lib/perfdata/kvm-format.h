/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What ties the recording of a guest to that of its host. Documentation/files.md
 * has the formats.
 *
 * A recorder in a guest draws a random ID and stores it in its file. From time to
 * time it makes a handshake: it executes CPUID once for each step below, with a
 * leaf that nothing implements. KVM traces EAX and ECX, so the host's file gets the
 * ID, and readings of the guest's TSC that lie on both sides of its own time stamps.
 */
#ifndef HWCLOCK_PERFDATA_KVM_FORMAT_H
#define HWCLOCK_PERFDATA_KVM_FORMAT_H

#include "perfdata/reader.h"
#include "perfdata/writer.h"

/* EAX is the first leaf, plus the step times HANDSHAKE_CPUS, plus the guest's CPU. */
#define HANDSHAKE_FIRST_LEAF 0x4fff0000U
#define HANDSHAKE_CPUS 8192
#define HANDSHAKE_FILTER "function >= 0x4fff0000 && function <= 0x4fffffff"

/* What ECX holds. */
enum handshake_step {
	HANDSHAKE_ID_LOW,
	HANDSHAKE_ID_HIGH,
	/* The low half of the TSC, read just before each of these three steps. */
	HANDSHAKE_FIRST_TSC,
	HANDSHAKE_SECOND_TSC,
	HANDSHAKE_LAST_TSC,
	/* The high half of the last reading. The first is less than 2^32 before that. */
	HANDSHAKE_TSC_HIGH,
	HANDSHAKE_STEPS
};

static inline uint32_t handshake_leaf(enum handshake_step step, uint32_t cpu)
{
	return HANDSHAKE_FIRST_LEAF + step * HANDSHAKE_CPUS + cpu;
}

/* What a guest's file says of the guest. */
struct guest_identity {
	uint64_t id; /* 0 if the file has none */
	/* By the CPU, or -1. KVM numbers its vCPUs by these. */
	int64_t *apic_ids;
	size_t nr_cpus;
};

/* Append the header feature PMU_CAPS, in which it is stored. */
void hwclock_guest_identity_write(const struct guest_identity *identity,
				  struct hwclock_bytes *feature);
/* Fill the zeroed @identity. Free its array after a failure too. */
int hwclock_guest_identity_read(struct guest_identity *identity,
				const struct hwclock_perfdata *file);

/* In a host's file, the raw data of this event's samples, which are of a vCPU's thread. */
#define VCPU_TSC_EVENT_NAME "hwclock-vcpu-tsc"
#define VCPU_TSC_VERSION 1

/* The guest's TSC is offset + (the host's * ratio >> fraction_bits). */
struct vcpu_tsc {
	uint16_t version, fraction_bits;
	uint64_t offset, ratio;
} __attribute__((packed));

#endif /* HWCLOCK_PERFDATA_KVM_FORMAT_H */
