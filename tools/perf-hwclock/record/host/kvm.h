/* SPDX-License-Identifier: GPL-2.0 */
/* What KVM's debugfs says of the guests of this machine. */
#ifndef HWCLOCK_RECORD_KVM_H
#define HWCLOCK_RECORD_KVM_H

#include "base/map.h"
#include "perfdata/kvm-format.h"

/* All zeros is a start. */
struct kvm_debugfs {
	struct map vcpus; /* by the thread */
	int root; /* a descriptor of debugfs, or -1 */
	bool is_open;
};

/*
 * Read the TSC of the vCPU that the thread @tid of the process @pid runs. False if
 * debugfs does not say, as under lockdown, or if it was read with the same @turn.
 */
bool kvm_read_tsc(struct kvm_debugfs *debugfs, int pid, int tid, uint64_t turn,
		  struct vcpu_tsc *tsc);
void kvm_debugfs_close(struct kvm_debugfs *debugfs);

#endif /* HWCLOCK_RECORD_KVM_H */
