/* SPDX-License-Identifier: GPL-2.0 */
/*
 * On a host, each handshake of a guest is followed in the file by the offset and
 * the ratio of its vCPU's TSC. So guests that start later need no search, and
 * each save of a flight recorder has its own.
 */
#ifndef HWCLOCK_RECORD_VCPU_TSC_H
#define HWCLOCK_RECORD_VCPU_TSC_H

#include "../events/event.h"
#include "../host/kvm.h"
#include "pass.h"

/* Append a sample for the vCPU that made @step, unless @pass has one already. */
void add_vcpu_tsc(struct kvm_debugfs *debugfs, const struct event *event,
		  const struct sample_start *step, struct pass *pass);

#endif /* HWCLOCK_RECORD_VCPU_TSC_H */
