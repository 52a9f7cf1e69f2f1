/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What opening notes of KVM's samples, so that a join neither reads the exits
 * again nor goes through them all to find the handshakes.
 */
#ifndef HWCLOCK_TIMELINE_KVM_INDEX_H
#define HWCLOCK_TIMELINE_KVM_INDEX_H

#include "timeline/kvm-events.h"

/* A thread's last time in the guest. Both times are 0 if it is unknown. */
struct guest_visit {
	uint64_t entry, exit;
	int64_t tid;
};

/*
 * An item of the recording's kvm_landmarks: a sample that bears on a guest's clock,
 * or an entry, among which is each thread's first.
 */
struct kvm_landmark {
	struct entry entry;
	struct guest_visit before;
};

struct kvm_index {
	struct kvm_reader reader;
	struct guest_visit *visits; /* the last on each CPU */
	size_t nr_cpus;
};

/* Call this for each sample, in the file's order. An exit's fields go into @entry. */
int hwclock_kvm_index_add(struct kvm_index *index, struct table *landmarks,
			  const struct hwclock_sample *sample,
			  struct entry *entry);
void hwclock_kvm_index_free(struct kvm_index *index);

#endif /* HWCLOCK_TIMELINE_KVM_INDEX_H */
