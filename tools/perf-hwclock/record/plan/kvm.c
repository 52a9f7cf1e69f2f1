// SPDX-License-Identifier: GPL-2.0
/*
 * The events of --kvm, which come on top of those of --waits for every task.
 * KVM's tracepoints for port I/O, MMIO and MSRs are left out, since they hold the
 * guest's data.
 */
#include "../host/tracefs.h"
#include "perfdata/kvm-format.h"
#include "steps.h"

static const char *const tracepoints[] = {
	"kvm:kvm_exit",
	"kvm:kvm_entry",
	"kvm:kvm_vcpu_wakeup",
	"kvm:kvm_userspace_exit",
	"kvm:kvm_write_tsc_offset",
};

static int refusal(const char *name)
{
	glob_t found;

	if (!tracefs_root())
		return hwclock_fail(HWCLOCK_ESYS, "--kvm: %s", hwclock_error());
	if (tracefs_find("kvm", "kvm_entry", &found))
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"--kvm is for the host of a guest, and KVM is not loaded here; in the guest, record with --waits");
	globfree(&found);
	return hwclock_fail(
		HWCLOCK_ESYS,
		"--kvm cannot record %s; run as root, or with CAP_PERFMON and leave to read /sys/kernel/tracing",
		name);
}

static int add_tracepoint(struct events *events, const char *name,
			  struct event **event)
{
	*event = plan_tracepoint(events, name);
	if (!*event)
		return refusal(name);
	(*event)->every_task = false;
	(*event)->of_guests = true;
	return 0;
}

/* The kernel gives this event no samples. The recorder does, from debugfs. */
static int add_tsc_event(struct events *events)
{
	struct event *event =
		events_add(events, VCPU_TSC_EVENT_NAME, "software");

	if (!event)
		return HWCLOCK_ESYS;
	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	event->attr.sample_type = PERF_SAMPLE_RAW;
	event->attr.sample_period = 1;
	event->has_period = true;
	event->call_graph.mode = CALL_GRAPH_NO;
	return 0;
}

int plan_kvm(struct plan *plan)
{
	struct events *events = &plan->events;
	struct event *event;
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		err = add_tracepoint(events, tracepoints[i], &event);
		if (err)
			return err;
	}
	err = add_tracepoint(events, "kvm:kvm_cpuid", &event);
	if (err)
		return err;
	event->has_handshakes = true;
	event->filter = strdup(HANDSHAKE_FILTER);
	if (!event->filter)
		return hwclock_fail_errno("cannot add an event");
	return add_tsc_event(events);
}
