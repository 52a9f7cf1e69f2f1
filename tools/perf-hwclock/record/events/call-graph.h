/* SPDX-License-Identifier: GPL-2.0 */
/* How an event gets its samples' stacks. */
#ifndef HWCLOCK_RECORD_CALL_GRAPH_H
#define HWCLOCK_RECORD_CALL_GRAPH_H

#include <linux/perf_event.h>

#include "base/util.h"

enum call_graph_mode {
	CALL_GRAPH_UNSET,
	CALL_GRAPH_NO,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	/*
	 * Frame pointers, and a copy of the top of the stack for the C library,
	 * which has none. The recorder unwinds the copy and stores only the
	 * call chain.
	 */
	CALL_GRAPH_UNWOUND,
};

struct call_graph {
	enum call_graph_mode mode;
	uint32_t bytes; /* of the stack to copy; 0 for the default */
};

/* "no", "fp", "dwarf" or "dwarf,BYTES". */
int call_graph_parse(const char *text, struct call_graph *graph);
int call_graph_set_size(struct call_graph *graph, uint64_t bytes);
/* Ask the kernel for what @graph needs. */
void call_graph_apply(struct call_graph graph, struct perf_event_attr *attr);
/* Make @attr say what the file's samples have instead. */
void call_graph_describe(struct call_graph graph, struct perf_event_attr *attr);

#endif /* HWCLOCK_RECORD_CALL_GRAPH_H */
