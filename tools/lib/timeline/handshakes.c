// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "timeline/handshakes.h"
#include "timeline/kvm-index.h"

struct finder {
	struct handshakes *found;
	const struct guest_identity *guest;
	struct kvm_reader reader;
};

static uint64_t tsc_of(const struct finder *finder, uint64_t time)
{
	return hwclock_file_time_to_ticks(finder->reader.recording->time, time);
}

static struct vcpu_thread *get_vcpu(struct finder *finder,
				    const struct hwclock_thread *thread)
{
	uintptr_t key = (uintptr_t)thread;
	struct vcpu_thread *vcpu =
		map_get(&finder->found->threads, key, struct vcpu_thread);

	if (vcpu && !vcpu->thread) {
		vcpu->thread = thread;
		vcpu->cpu = -1;
	}
	return vcpu;
}

/* Each of two stamps of the host lies between two readings. Keep the closer pair. */
static struct handshake_reading reading_of(const struct finder *finder,
					   const struct vcpu_thread *vcpu)
{
	const uint32_t *values = vcpu->values;
	uint32_t low = values[HANDSHAKE_LAST_TSC];
	uint64_t last = (uint64_t)values[HANDSHAKE_TSC_HIGH] << 32 | low;
	uint64_t second = last - (uint32_t)(low - values[HANDSHAKE_SECOND_TSC]);
	uint64_t first = last - (uint32_t)(low - values[HANDSHAKE_FIRST_TSC]);
	bool by_first = second - first < last - second;

	return (struct handshake_reading){
		.host = tsc_of(finder,
			       vcpu->times[by_first ? HANDSHAKE_FIRST_TSC :
						      HANDSHAKE_SECOND_TSC]),
		.low = by_first ? first : second,
		.high = by_first ? second : last,
		.kvm = vcpu->kvm,
		.transition = vcpu->transition,
	};
}

static int add_handshake(struct finder *finder, struct vcpu_thread *vcpu)
{
	uint64_t id = (uint64_t)vcpu->values[HANDSHAKE_ID_HIGH] << 32 |
		      vcpu->values[HANDSHAKE_ID_LOW];
	struct handshakes *found = finder->found;
	int err;

	if (id != finder->guest->id) {
		found->nr_foreign++;
		return 0;
	}
	if (!found->nr_readings)
		found->pid = vcpu->thread->pid;
	else if (found->pid != vcpu->thread->pid)
		found->second_pid = vcpu->thread->pid;
	err = hwclock_grow(&found->readings, &found->readings_capacity,
			   found->nr_readings + 1, sizeof(*found->readings));
	if (err)
		return err;
	found->readings[found->nr_readings++] = reading_of(finder, vcpu);
	vcpu->cpu = vcpu->step_cpu;
	return 0;
}

/* A handshake counts only if all its steps come in a row, in one thread. */
static int add_step(struct finder *finder, struct vcpu_thread *vcpu,
		    const struct kvm_landmark *landmark)
{
	const struct entry *entry = &landmark->entry;
	uint64_t fields[KVM_MAX_FIELDS], number;
	uint32_t step, cpu;

	if (!hwclock_kvm_fields(&finder->reader, entry, fields))
		return 0;
	number = fields[CPUID_EAX] - HANDSHAKE_FIRST_LEAF;
	if (number >= (uint64_t)HANDSHAKE_STEPS * HANDSHAKE_CPUS)
		return 0;
	step = number / HANDSHAKE_CPUS;
	cpu = number % HANDSHAKE_CPUS;
	if (step && (step != vcpu->next_step || cpu != vcpu->step_cpu)) {
		vcpu->next_step = 0;
		return 0;
	}
	vcpu->values[step] = fields[CPUID_ECX];
	vcpu->times[step] = entry->time;
	if (step == HANDSHAKE_ID_HIGH)
		vcpu->transition =
			tsc_of(finder, max_u64(landmark->before.exit,
					       landmark->before.entry)) -
			tsc_of(finder, landmark->before.entry);
	vcpu->step_cpu = cpu;
	vcpu->next_step = step + 1;
	if (vcpu->next_step < HANDSHAKE_STEPS)
		return 0;
	/* Lost records could have joined the halves of two handshakes. */
	if (hwclock_losses_first(&finder->reader.recording->losses,
				 LOSS_ANY_CPU, vcpu->times[0],
				 entry->time) < entry->time)
		return 0;
	return add_handshake(finder, vcpu);
}

static void note_vcpu_tsc(struct finder *finder, struct vcpu_thread *vcpu,
			  const struct entry *entry)
{
	const struct hwclock_sample *sample = hwclock_sample_read(
		&finder->reader.samples, finder->reader.recording->file,
		record_at(entry->pos));

	if (sample && sample->raw_size >= sizeof(vcpu->kvm))
		memcpy(&vcpu->kvm, sample->raw, sizeof(vcpu->kvm));
}

static void note_entry(struct finder *finder, struct vcpu_thread *vcpu,
		       const struct entry *entry)
{
	uint64_t fields[KVM_MAX_FIELDS];

	if (!vcpu->has_id &&
	    hwclock_kvm_fields(&finder->reader, entry, fields)) {
		vcpu->has_id = true;
		vcpu->id = fields[ENTRY_VCPU_ID];
	}
}

/*
 * When the guest's clock moves, as after a pause, each vCPU's offset changes. One
 * that changes alone is coming online, and the first never does that.
 */
static int add_change(struct finder *finder, const struct entry *entry)
{
	const struct guest_identity *guest = finder->guest;
	uint64_t first_id = guest->nr_cpus ? guest->apic_ids[0] : 0;
	struct handshakes *found = finder->found;
	uint64_t fields[KVM_MAX_FIELDS];
	int err;

	if (!hwclock_kvm_fields(&finder->reader, entry, fields) ||
	    fields[OFFSET_VCPU_ID] != first_id ||
	    fields[OFFSET_NEW] == fields[OFFSET_OLD])
		return 0;
	err = hwclock_grow(&found->changes, &found->changes_capacity,
			   found->nr_changes + 1, sizeof(*found->changes));
	if (err)
		return err;
	found->changes[found->nr_changes++] =
		(struct offset_change){ tsc_of(finder, entry->time),
					fields[OFFSET_NEW] - fields[OFFSET_OLD],
					entry->task.pid };
	return 0;
}

static int add_landmark(void *context, const void *item)
{
	const struct kvm_landmark *landmark = item;
	const struct entry *entry = &landmark->entry;
	struct finder *finder = context;
	enum kvm_event event = hwclock_kvm_event(&finder->reader, entry);
	const struct hwclock_thread *thread;
	struct vcpu_thread *vcpu;

	if (event == KVM_NEW_OFFSET)
		return add_change(finder, entry);
	thread = hwclock_machine_thread(&finder->reader.recording->machine,
					entry->task, entry->time);
	if (!thread || thread->tid <= 0)
		return 0;
	vcpu = get_vcpu(finder, thread);
	if (!vcpu)
		return HWCLOCK_ESYS;
	if (event == KVM_CPUID)
		return add_step(finder, vcpu, landmark);
	if (event == KVM_ENTRY)
		note_entry(finder, vcpu, entry);
	else if (event == KVM_VCPU_TSC)
		note_vcpu_tsc(finder, vcpu, entry);
	return 0;
}

int hwclock_find_handshakes(struct handshakes *found,
			    const struct hwclock_recording *host,
			    const struct guest_identity *guest)
{
	struct finder finder = { .found = found, .guest = guest };
	int err = hwclock_kvm_reader_open(&finder.reader, host);

	if (!err)
		err = table_each(&host->kvm_landmarks, add_landmark, &finder);
	hwclock_kvm_reader_close(&finder.reader);
	return err;
}

void hwclock_handshakes_free(struct handshakes *found)
{
	free(found->readings);
	free(found->changes);
	hwclock_map_free(&found->threads);
}
