/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The code that the threads of a queue had at a given time, for the flow decoder. */
#ifndef HWCLOCK_TIMELINE_FLOW_CODE_H
#define HWCLOCK_TIMELINE_FLOW_CODE_H

#include "pt/blocks.h"
#include "symbols/resolver.h"
#include "timeline/owners.h"

struct flow_code {
	struct code_source source;
	const struct hwclock_recording *recording;
	struct hwclock_symbols *symbols;
	const struct queue *queue;
};

void hwclock_flow_code_init(struct flow_code *code,
			    const struct hwclock_recording *recording,
			    struct hwclock_symbols *symbols,
			    const struct queue *queue);

#endif /* HWCLOCK_TIMELINE_FLOW_CODE_H */
