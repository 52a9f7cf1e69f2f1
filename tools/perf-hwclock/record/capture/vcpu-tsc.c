// SPDX-License-Identifier: GPL-2.0
#include "vcpu-tsc.h"
#include "own-event.h"

void add_vcpu_tsc(struct kvm_debugfs *debugfs, const struct event *event,
		  const struct sample_start *step, struct pass *pass)
{
	const struct own_event own = { event->attr, event->counters->id,
				       event->counters->cpu };
	struct vcpu_tsc tsc;

	if (!kvm_read_tsc(debugfs, step->pid, step->tid, pass->end, &tsc))
		return;
	own_event_add(&own, &pass->records,
		      &(struct own_sample){ .task = { step->pid, step->tid },
					    .time = step->time,
					    .raw = &tsc,
					    .raw_size = sizeof(tsc) });
}
