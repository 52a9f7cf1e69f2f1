/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The samples of KVM's events in a host's recording, in order of time. */
#ifndef HWCLOCK_TIMELINE_KVM_EVENTS_H
#define HWCLOCK_TIMELINE_KVM_EVENTS_H

#include "perfdata/sample-reader.h"
#include "timeline/recording.h"

enum kvm_event {
	KVM_NO_EVENT,
	KVM_ENTRY,
	KVM_EXIT,
	KVM_HALT_END,
	KVM_USERSPACE_EXIT,
	KVM_CPUID,
	KVM_NEW_OFFSET,
	KVM_VCPU_TSC, /* the recorder's own */
};

/* The fields that are read of each. */
#define KVM_MAX_FIELDS 4
enum {
	ENTRY_VCPU_ID
};
enum {
	EXIT_REASON,
	EXIT_ISA,
	EXIT_IP,
	EXIT_INFO
};
enum {
	USERSPACE_REASON,
	USERSPACE_ERROR
};
enum {
	CPUID_EAX,
	CPUID_ECX
};
enum {
	OFFSET_VCPU_ID,
	OFFSET_OLD,
	OFFSET_NEW
};

struct kvm_reader {
	const struct hwclock_recording *recording;
	struct kvm_format *formats; /* for each of the file's events */
	struct sample_reader samples;
};

/* Close @reader after a failure too. */
int hwclock_kvm_reader_open(struct kvm_reader *reader,
			    const struct hwclock_recording *recording);
void hwclock_kvm_reader_close(struct kvm_reader *reader);

enum kvm_event hwclock_kvm_event(const struct kvm_reader *reader,
				 const struct entry *entry);
/* False if the sample cannot be read, or lacks one of its event's fields. */
bool hwclock_kvm_fields(struct kvm_reader *reader, const struct entry *entry,
			uint64_t values[KVM_MAX_FIELDS]);
/* The same for a sample that has been read. */
bool hwclock_kvm_sample_fields(const struct kvm_reader *reader,
			       const struct hwclock_sample *sample,
			       uint64_t values[KVM_MAX_FIELDS]);

#endif /* HWCLOCK_TIMELINE_KVM_EVENTS_H */
