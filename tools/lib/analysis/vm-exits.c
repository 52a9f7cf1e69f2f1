// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Pairs the exits and the entries of a guest's vCPUs, and puts them on its TSC. */
#include <stdlib.h>

#include "analysis/exit-reasons.h"
#include "analysis/host.h"
#include "timeline/kvm-events.h"

/* Why KVM returns to the monitor; these are KVM_EXIT_IO and KVM_EXIT_MMIO. */
#define TO_MONITOR_FOR_PORT 2
#define TO_MONITOR_FOR_MMIO 6

/* A vCPU's last exit, which is shown once the next has come. */
struct pending_exit {
	struct hwclock_vm_exit shown;
	bool is_open;
	const struct clock_piece
		*piece; /* of the exit before, and mostly of this too */
	uint64_t host_entry; /* or 0 */
	uint64_t reached; /* the guest's TSC, by the exits that have been shown */
};

struct pairer {
	const struct hwclock_host *host;
	struct kvm_reader reader;
	struct pending_exit *exits; /* by the vCPU's index */
	struct pending_exit *
		*by_thread; /* by the index; NULL for other threads */
	int (*visit)(void *context, const struct hwclock_vm_exit *exit);
	void *context;
};

/*
 * Show @pending, after which the vCPU was in the guest until the host's time @until.
 * Only a part in which the clock is known and no record is missing counts.
 */
static int show(struct pairer *pairer, struct pending_exit *pending,
		uint64_t until)
{
	const struct hwclock_recording *recording = pairer->reader.recording;
	const struct guest_clock *clock = &pairer->host->clock;
	struct hwclock_vm_exit *exit = &pending->shown;
	const struct clock_piece *piece = pending->piece;
	uint64_t start, end, last;

	until = hwclock_losses_first(&recording->losses, LOSS_ANY_CPU,
				     exit->host_start, until);
	exit->host_end = pending->host_entry ?
				 min_u64(pending->host_entry, until) :
				 until;
	start = hwclock_file_time_to_ticks(recording->time, exit->host_start);
	end = hwclock_file_time_to_ticks(recording->time, exit->host_end);
	last = hwclock_file_time_to_ticks(recording->time, until);
	if (!piece || start < piece->start || start > piece->end)
		pending->piece = piece = hwclock_clock_piece(clock, start);
	if (!piece || last <= max_u64(start, piece->run_start))
		return 0;
	last = min_u64(last, piece->run_end);
	if (start < piece->run_start || end > last) {
		start = max_u64(start, piece->run_start);
		end = min_u64(max_u64(start, end), last);
		exit->host_start = hwclock_recording_time_of(recording, start);
		exit->host_end = hwclock_recording_time_of(recording, end);
	}
	exit->offset_changed = hwclock_clock_steps(clock, start) !=
			       hwclock_clock_steps(clock, end);
	exit->start = hwclock_guest_tsc(clock, piece, start);
	exit->end = hwclock_guest_tsc(clock, piece, end);
	exit->until = hwclock_guest_tsc(clock, piece, last);
	if (exit->until <= pairer->host->info.first_tsc ||
	    exit->start >= pairer->host->info.last_tsc)
		return 0;
	/* If the guest's TSC went back, its own recording cannot tell the two times apart. */
	exit->start = max_u64(exit->start, pending->reached);
	exit->end = max_u64(exit->end, exit->start);
	if (exit->until <= exit->start || exit->until < exit->end)
		return 0;
	pending->reached = exit->until;
	return pairer->visit(pairer->context, exit);
}

static int add_exit(struct pairer *pairer, struct pending_exit *pending,
		    const struct entry *entry)
{
	struct hwclock_vm_exit *exit = &pending->shown;

	if (pending->is_open && pending->host_entry) {
		int err = show(pairer, pending, entry->time);

		if (err)
			return err;
	}
	pending->host_entry = 0;
	pending->is_open = entry->sched_flags & SCHED_VM_EXIT;
	if (!pending->is_open)
		return 0;
	*exit = (struct hwclock_vm_exit){ .vcpu = exit->vcpu,
					  .host_start = entry->time,
					  .ip = entry->sample.guest_ip };
	hwclock_read_exit_reason(exit, entry);
	return 0;
}

static void note_monitor(struct pairer *pairer, struct hwclock_vm_exit *exit,
			 const struct entry *entry)
{
	uint64_t fields[KVM_MAX_FIELDS];

	exit->in_monitor = true;
	if (!hwclock_kvm_fields(&pairer->reader, entry, fields) ||
	    (int32_t)fields[USERSPACE_ERROR] < 0)
		return;
	if (fields[USERSPACE_REASON] == TO_MONITOR_FOR_PORT ||
	    fields[USERSPACE_REASON] == TO_MONITOR_FOR_MMIO) {
		exit->device = true;
		exit->page_fault = false;
	}
}

static int add_entry(void *context, const struct entry *entry)
{
	struct pairer *pairer = context;
	enum kvm_event event = hwclock_kvm_event(&pairer->reader, entry);
	const struct hwclock_thread *thread;
	struct pending_exit *pending;

	if (event == KVM_NO_EVENT || entry->task.pid != pairer->host->info.pid)
		return 0;
	thread = hwclock_machine_thread(&pairer->reader.recording->machine,
					entry->task, entry->time);
	pending = thread ? pairer->by_thread[thread->index] : NULL;
	if (!pending)
		return 0;
	if (event == KVM_EXIT)
		return add_exit(pairer, pending, entry);
	/* What follows the entry belongs to an exit that was lost. */
	if (pending->host_entry)
		return 0;
	if (event == KVM_ENTRY)
		pending->host_entry = entry->time;
	else if (event == KVM_HALT_END)
		pending->shown.halted = true;
	else if (event == KVM_USERSPACE_EXIT)
		note_monitor(pairer, &pending->shown, entry);
	return 0;
}

static int pair(struct pairer *pairer)
{
	const struct hwclock_host_info *info = &pairer->host->info;
	const struct hwclock_recording *recording = info->recording;
	int err;

	if (hwclock_calloc(&pairer->exits, info->nr_vcpus,
			   sizeof(*pairer->exits)) ||
	    hwclock_calloc(&pairer->by_thread, recording->machine.nr_threads,
			   sizeof(void *)))
		return HWCLOCK_ESYS;
	for (size_t i = 0; i < info->nr_vcpus; i++) {
		pairer->exits[i].shown.vcpu = info->vcpus[i];
		pairer->by_thread[info->vcpus[i]->thread->index] =
			&pairer->exits[i];
	}
	err = hwclock_recording_each_entry(recording, add_entry, pairer);
	for (size_t i = 0; !err && i < info->nr_vcpus; i++) {
		uint64_t died = info->vcpus[i]->thread->died;

		if (pairer->exits[i].is_open)
			err = show(pairer, &pairer->exits[i],
				   died ? died : recording->last_time);
	}
	return err;
}

int hwclock_vm_exits(const struct hwclock_host *host,
		     int (*visit)(void *context,
				  const struct hwclock_vm_exit *exit),
		     void *context)
{
	struct pairer pairer = { .host = host,
				 .visit = visit,
				 .context = context };
	int err = hwclock_kvm_reader_open(&pairer.reader, host->info.recording);

	if (!err)
		err = pair(&pairer);
	hwclock_kvm_reader_close(&pairer.reader);
	free(pairer.exits);
	free(pairer.by_thread);
	return err;
}
