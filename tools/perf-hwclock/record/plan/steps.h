/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of plan_make(), in their order. */
#ifndef HWCLOCK_RECORD_STEPS_H
#define HWCLOCK_RECORD_STEPS_H

#include "plan.h"

/* Add the scheduler's events, or warn of what cannot be had. */
int plan_waits(struct plan *plan, struct record_options *options);
/* Sample every hit of @name, without stacks. NULL if the kernel lacks it or refuses it. */
struct event *plan_tracepoint(struct events *events, const char *name);
/* Add KVM's events. */
int plan_kvm(struct plan *plan);
/* Add a uprobe for each function that is a trigger. */
int plan_trigger_probes(struct plan *plan,
			const struct record_options *options);
/* Size the kernel's buffers and the flight recorder's backlog. */
int plan_buffers(struct plan *plan, const struct record_options *options);
/* Complete the attr of @plan->pt, and what the file will say of it. */
int plan_pt(struct plan *plan, struct record_options *options);
/* Ask for the records of tasks, maps and switches. */
int plan_sideband(struct plan *plan, const struct record_options *options);
/* Add the tracepoints of --span port:, and the uprobes of the other sources. */
int plan_port_events(struct plan *plan, const struct record_options *options);
int plan_span_probes(struct plan *plan, const struct record_options *options);

#endif /* HWCLOCK_RECORD_STEPS_H */
