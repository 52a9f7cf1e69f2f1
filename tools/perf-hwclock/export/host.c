// SPDX-License-Identifier: GPL-2.0
/*
 * With --host: for each vCPU, the guest's threads, its exits and its thread's states,
 * which the viewer lists in that order; and who ran on each of the host's CPUs.
 */
#include "../host-facts.h"
#include "exporter.h"

struct host_export {
	struct exporter *exporter;
	struct tsc_range window;
};

static void host_slice(const struct host_export *export, struct item *item,
		       const char *name, struct tsc_range range)
{
	const struct hwclock_recording *guest =
		export->exporter->reader->recording;

	item_slice(item, name, hwclock_recording_to_ns(guest, range.start),
		   hwclock_recording_to_ns(guest, range.end));
}

static void add_to_vcpu(struct exporter *exporter, int32_t cpu,
			enum track_kind kind, struct item *item)
{
	if (export_has_cpu(exporter, cpu))
		export_item(exporter,
			    tracks_owner(&exporter->tracks, OWNER_VCPU, cpu),
			    kind, item);
}

static const char *name_of(const struct hwclock_interval *interval)
{
	const char *name = hwclock_thread_name(interval->thread, interval->end);

	return name ? name : "[unknown]";
}

static int add_guest_interval(void *context,
			      const struct hwclock_interval *interval)
{
	struct exporter *exporter = context;
	struct item item;

	if (interval->state != HWCLOCK_STATE_RUNNING || interval->cpu < 0 ||
	    !export_has_thread(exporter, interval->thread))
		return 0;
	item_slice(&item, name_of(interval),
		   export_ns(exporter, interval->start),
		   export_ns(exporter, interval->end));
	packet_add_number(&item.event, "tid", interval->thread->tid);
	add_to_vcpu(exporter, interval->cpu, TRACK_GUEST, &item);
	return 0;
}

static int add_exit(void *context, const struct hwclock_vm_exit *exit)
{
	const struct host_export *export = context;
	const struct tsc_range range = {
		max_u64(exit->start, export->window.start),
		min_u64(exit->end, export->window.end)
	};
	struct item item;

	if (range.start >= range.end)
		return 0;
	host_slice(export, &item, exit->reason, range);
	packet_add_hex(&item.event, "ip", exit->ip);
	add_to_vcpu(export->exporter, exit->vcpu->cpu, TRACK_VM_EXITS, &item);
	return 0;
}

static int add_host_interval(void *context,
			     const struct hwclock_interval *interval)
{
	static const char *const states[] = {
		[HWCLOCK_STATE_RUNNING] = "running",
		[HWCLOCK_STATE_PREEMPTED] = "preempted",
		[HWCLOCK_STATE_BLOCKED] = "blocked",
		[HWCLOCK_STATE_WOKEN] = "runnable",
	};
	const struct host_export *export = context;
	struct exporter *exporter = export->exporter;
	const struct hwclock_vcpu *vcpu =
		host_vcpu_of(exporter->reader, interval->thread);
	bool runs = interval->state == HWCLOCK_STATE_RUNNING;
	int32_t cpu = runs ? interval->cpu : interval->queue_cpu;
	struct tsc_range range;
	struct item item;

	if (interval->state == HWCLOCK_STATE_UNKNOWN || (!runs && !vcpu) ||
	    !host_interval_range(exporter->reader, export->window, interval,
				 &range))
		return 0;
	if (vcpu) {
		host_slice(export, &item, states[interval->state], range);
		packet_add_number(&item.event, "tid", interval->thread->tid);
		if (cpu >= 0)
			packet_add_number(&item.event, "host cpu", cpu);
		add_to_vcpu(exporter, vcpu->cpu, TRACK_HOST_THREAD, &item);
	}
	if (runs && cpu >= 0) {
		host_slice(export, &item, name_of(interval), range);
		packet_add_number(&item.event, "tid", interval->thread->tid);
		export_item(exporter,
			    tracks_owner(&exporter->tracks, OWNER_HOST_CPU,
					 cpu),
			    TRACK_RUNNING, &item);
	}
	return 0;
}

int export_host(struct exporter *exporter)
{
	const struct reader *reader = exporter->reader;
	struct host_export export = { .exporter = exporter };
	int err;

	if (!reader->joined)
		return 0;
	export.window = host_window(reader);
	err = hwclock_thread_intervals(reader->recording, add_guest_interval,
				       exporter);
	if (!err)
		err = hwclock_vm_exits(reader->joined, add_exit, &export);
	if (err)
		return err;
	return hwclock_thread_intervals(reader->host->recording,
					add_host_interval, &export);
}
