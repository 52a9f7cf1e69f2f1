/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * A recording of a KVM guest, joined with one of its host. recording.h has the
 * units. The library owns every struct here, and later releases may append fields.
 */
#ifndef PERF_HWCLOCK_HOST_H
#define PERF_HWCLOCK_HOST_H

#include "symbols.h"

struct hwclock_host;

/* A thread of the host that ran one of the guest's CPUs. */
struct hwclock_vcpu {
	int32_t cpu; /* the guest's number for it */
	uint32_t id; /* KVM's */
	const struct hwclock_thread *thread; /* of the host's recording */
	size_t index; /* counts the vCPUs from 0 */
};

struct hwclock_host_info {
	const struct hwclock_recording *recording; /* the host's */
	struct hwclock_symbols *symbols; /* the same; may be NULL */
	int32_t pid; /* of the monitor */
	struct hwclock_vcpu **vcpus; /* by their CPUs */
	size_t nr_vcpus;
	uint64_t nr_handshakes, nr_offset_changes;
	bool exact; /* the offset and the ratio are KVM's own numbers */
	double ratio; /* the guest's ticks for each of the host's */
	/* The most by which hwclock_host_to_guest() can be wrong, in the guest's ticks. */
	uint64_t error;
	/*
	 * The guest's ticks that the CPU takes to enter the guest and to leave it again.
	 * They look like time in the guest, so each exit costs that much more than it shows.
	 */
	uint64_t transition;
	/* The part of the guest's recording that is joined: its bounds, and its ticks. */
	uint64_t first_tsc, last_tsc, covered;
};

/*
 * Find @guest among the guests that @host recorded. It fails with HWCLOCK_EDATA and
 * the cause if they do not belong together. An explanation needs the host's @symbols.
 * All three must outlive the result, which goes in a selection's @host.
 */
HWCLOCK_API int hwclock_host_join(struct hwclock_host **joined,
				  const struct hwclock_recording *guest,
				  const struct hwclock_recording *host,
				  struct hwclock_symbols *symbols);
HWCLOCK_API void hwclock_host_close(struct hwclock_host *host);

HWCLOCK_API const struct hwclock_host_info *
hwclock_host_info(const struct hwclock_host *host);

/* What the guest's TSC read when the host's read @tsc. False where that is unknown. */
HWCLOCK_API bool hwclock_host_to_guest(const struct hwclock_host *host,
				       uint64_t tsc, uint64_t *guest_tsc);

/* A vCPU left the guest at @start, went back at @end, and stayed there until @until. */
struct hwclock_vm_exit {
	const struct hwclock_vcpu *vcpu;
	uint64_t start, end, until; /* the guest's TSC */
	uint64_t host_start, host_end; /* the host's time */
	const char *
		reason; /* the kernel's name for it; lasts as long as the join */
	uint64_t ip; /* in the guest */
	bool halted; /* the vCPU had nothing to do */
	bool by_host; /* the host interrupted the guest, whose code did not cause it */
	bool page_fault; /* the host had not mapped a page of the guest's memory */
	bool device; /* the host emulated a device */
	bool in_monitor; /* it went on to the monitor, in user space */
	bool offset_changed; /* so its length differs on the two sides */
};

/* Visit the exits that the join covers, each vCPU's in order. See analysis.h for @visit. */
HWCLOCK_API int hwclock_vm_exits(
	const struct hwclock_host *host,
	int (*visit)(void *context, const struct hwclock_vm_exit *exit),
	void *context);

#endif /* PERF_HWCLOCK_HOST_H */
