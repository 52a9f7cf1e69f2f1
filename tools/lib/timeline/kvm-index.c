// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "timeline/kvm-index.h"

/* In either unit of time this is milliseconds, and no ID is used again so soon. */
#define LONGEST_ABSENCE (1 << 23)

static void note_exit(const struct kvm_reader *reader,
		      const struct hwclock_sample *sample, struct entry *entry)
{
	uint64_t values[KVM_MAX_FIELDS] = {};

	if (!hwclock_kvm_sample_fields(reader, sample, values))
		return;
	entry->sched_flags = SCHED_VM_EXIT;
	entry->sample.guest_ip = values[EXIT_IP];
	entry->vm_exit.reason = values[EXIT_REASON];
	entry->vm_exit.reason_is_wider = (uint32_t)values[EXIT_REASON] >
					 UINT16_MAX;
	entry->vm_exit.isa = values[EXIT_ISA];
	entry->vm_exit.info = values[EXIT_INFO];
}

static int add_landmark(struct table *landmarks, const struct entry *entry,
			const struct guest_visit *last)
{
	struct kvm_landmark landmark = { .entry = *entry };

	if (last->tid == entry->task.tid)
		landmark.before = *last;
	return hwclock_table_add(landmarks, &landmark);
}

int hwclock_kvm_index_add(struct kvm_index *index, struct table *landmarks,
			  const struct hwclock_sample *sample,
			  struct entry *entry)
{
	size_t cpu = (uint32_t)entry->cpu % TIMELINE_MAX_QUEUES;
	struct guest_visit *last;
	bool is_new;

	if (cpu >= index->nr_cpus &&
	    hwclock_grow_zeroed(&index->visits, &index->nr_cpus, cpu + 1,
				sizeof(*last)))
		return HWCLOCK_ESYS;
	last = &index->visits[cpu];
	switch (hwclock_kvm_event(&index->reader, entry)) {
	case KVM_EXIT:
		if (last->tid == entry->task.tid)
			last->exit = entry->time;
		note_exit(&index->reader, sample, entry);
		return 0;
	case KVM_ENTRY:
		is_new = last->tid != entry->task.tid ||
			 entry->time - last->entry > LONGEST_ABSENCE;
		*last = (struct guest_visit){ entry->time, entry->time,
					      entry->task.tid };
		return is_new ? add_landmark(landmarks, entry, last) : 0;
	case KVM_CPUID:
	case KVM_NEW_OFFSET:
	case KVM_VCPU_TSC:
		return add_landmark(landmarks, entry, last);
	default:
		return 0;
	}
}

void hwclock_kvm_index_free(struct kvm_index *index)
{
	hwclock_kvm_reader_close(&index->reader);
	free(index->visits);
}
