/* SPDX-License-Identifier: GPL-2.0 */
/* A guest's side of the handshake, which perfdata/kvm-format.h describes. */
#ifndef HWCLOCK_RECORD_HANDSHAKE_H
#define HWCLOCK_RECORD_HANDSHAKE_H

#include "perfdata/kvm-format.h"

struct handshake {
	struct guest_identity identity; /* its ID is 0 outside a guest */
	uint64_t last_tsc;
};

/* Draw the ID and list the CPUs. @handshake is zeros. Close it after a failure too. */
int handshake_open(struct handshake *handshake);
void handshake_close(struct handshake *handshake);

/*
 * Make one, on whichever CPU this thread is. Going to the others would disturb
 * them, and their APIC IDs tell which vCPUs they are.
 */
void handshake_make(struct handshake *handshake);
/* The same, unless the last was a moment ago. The host may start to record at any time. */
void handshake_repeat(struct handshake *handshake);

#endif /* HWCLOCK_RECORD_HANDSHAKE_H */
