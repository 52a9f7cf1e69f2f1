// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "../host/permissions.h"
#include "steps.h"

#define DEFAULT_DATA_BYTES (512 << 10)
#define SPANS_DATA_BYTES (4 << 20)
#define STACKS_DATA_BYTES (8 << 20) /* with copies of the stack */
#define DEFAULT_AUX_BYTES (4 << 20)
#define DEFAULT_BACKLOG_BYTES (64 << 20)
#define PT_BACKLOG_BYTES (256 << 20)
#define LEAST_DEFAULT_BYTES (64 << 10)

static size_t power_of_two(size_t bytes)
{
	size_t size = getpagesize();

	while (size < bytes)
		size *= 2;
	return size;
}

/* Only defaults shrink. The kernel decides on a size that the user gave. */
static void fit_locked_memory(struct plan *plan, bool data_given,
			      bool aux_given)
{
	size_t room = lockable_bytes();

	while (plan->data_bytes + plan->aux_bytes > room) {
		if (!aux_given && plan->aux_bytes >= plan->data_bytes &&
		    plan->aux_bytes > LEAST_DEFAULT_BYTES)
			plan->aux_bytes /= 2;
		else if (!data_given && plan->data_bytes > LEAST_DEFAULT_BYTES)
			plan->data_bytes /= 2;
		else
			break;
	}
}

static size_t backlog_bytes(const struct plan *plan,
			    const struct record_options *options)
{
	if (options->backlog_bytes)
		return options->backlog_bytes;
	if (options->overwrite)
		return (plan->data_bytes + plan->aux_bytes) *
		       sysconf(_SC_NPROCESSORS_ONLN);
	return plan->pt ? PT_BACKLOG_BYTES : DEFAULT_BACKLOG_BYTES;
}

int plan_buffers(struct plan *plan, const struct record_options *options)
{
	size_t aux = options->aux_bytes ?: options->snapshot_bytes;

	plan->default_data_bytes = DEFAULT_DATA_BYTES;
	if (options->spans.count)
		plan->default_data_bytes = SPANS_DATA_BYTES;
	if (options->call_graph.mode >= CALL_GRAPH_DWARF)
		plan->default_data_bytes = STACKS_DATA_BYTES;
	plan->data_bytes =
		power_of_two(options->data_bytes ?: plan->default_data_bytes);
	if (plan->pt)
		plan->aux_bytes = power_of_two(aux ?: DEFAULT_AUX_BYTES);
	fit_locked_memory(plan, options->data_bytes, aux);
	plan->backlog_bytes = backlog_bytes(plan, options);
	plan->snapshot_bytes = options->snapshot_bytes ?: plan->aux_bytes;
	if (plan->snapshot_bytes > plan->aux_bytes)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the snapshot in -S is larger than the AUX buffer in -m");
	/* The driver needs one page for the interrupt and one to stop in. */
	if (plan->pt && !options->snapshot &&
	    plan->aux_bytes < 2UL * getpagesize())
		return hwclock_fail(
			HWCLOCK_EARG,
			"the AUX buffer in -m needs 2 pages or more");
	return 0;
}
