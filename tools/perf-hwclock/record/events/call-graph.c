// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "call-graph.h"

#define STACK_BYTES 8192
/* A record's size has 16 bits. */
#define MAX_BYTES 65528
/* All the general registers, IP, FLAGS, CS and SS, as perf's unwinders expect. */
#define USER_REGISTERS 0xff0fff
/*
 * The kernel copies registers slowly, so we take only those that unwind
 * tables name: BP, SP and IP, BX in the dynamic linker, and DI in vfork().
 */
#define UNWOUND_REGISTERS 0x1e2

int call_graph_set_size(struct call_graph *graph, uint64_t bytes)
{
	if (!bytes || bytes > MAX_BYTES)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the copy of the stack takes from 1 to %d bytes",
			MAX_BYTES);
	graph->bytes = ROUND_UP(bytes, sizeof(uint64_t));
	return 0;
}

int call_graph_parse(const char *text, struct call_graph *graph)
{
	static const char *const names[] = { [CALL_GRAPH_NO] = "no",
					     [CALL_GRAPH_FP] = "fp",
					     [CALL_GRAPH_DWARF] = "dwarf" };
	size_t size = strcspn(text, ",");
	uint64_t bytes = 0;

	for (graph->mode = CALL_GRAPH_DWARF; graph->mode; graph->mode--) {
		if (strlen(names[graph->mode]) == size &&
		    !strncmp(names[graph->mode], text, size))
			break;
	}
	if (!graph->mode ||
	    (text[size] && (graph->mode != CALL_GRAPH_DWARF ||
			    !hwclock_parse_u64(text + size + 1, &bytes))))
		return hwclock_fail(
			HWCLOCK_EARG,
			"the modes are fp, dwarf[,BYTES] and no, not '%s'",
			text);
	return text[size] ? call_graph_set_size(graph, bytes) : 0;
}

void call_graph_apply(struct call_graph graph, struct perf_event_attr *attr)
{
	if (graph.mode >= CALL_GRAPH_FP)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (graph.mode < CALL_GRAPH_DWARF)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = graph.mode == CALL_GRAPH_DWARF ?
					 USER_REGISTERS :
					 UNWOUND_REGISTERS;
	attr->sample_stack_user = graph.bytes ?: STACK_BYTES;
	attr->exclude_callchain_user = graph.mode == CALL_GRAPH_DWARF;
}

void call_graph_describe(struct call_graph graph, struct perf_event_attr *attr)
{
	attr->sample_type &= ~(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr->sample_regs_user = attr->sample_stack_user = 0;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->exclude_callchain_user = 0;
	if (graph.mode == CALL_GRAPH_DWARF)
		call_graph_apply(graph, attr);
}
