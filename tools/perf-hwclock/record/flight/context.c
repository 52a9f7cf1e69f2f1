// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "context.h"

/* Room for either kind of switch record. */
union switch_record {
	struct perf_event_header header;
	char bytes[sizeof(struct perfdata_switch_cpu_wide) +
		   sizeof(struct sample_id)];
	uint64_t aligned;
};

static int add_switch(struct context *context,
		      const struct perf_event_header *record)
{
	const uint32_t key[] = { record->type, sample_id_of(record)->cpu };
	union switch_record *last =
		map_get(&context->running, key, union switch_record);

	if (!last)
		return HWCLOCK_ESYS;
	if (record->size <= sizeof(*last))
		memcpy(last, record, record->size);
	return 0;
}

int context_advance(struct context *context, const struct pass *pass)
{
	int err = waiters_advance(&context->waiters, pass);

	if (err || !pass->has_sideband)
		return err;
	for_each_record(record, &pass->records) {
		if (record->type == PERF_RECORD_SWITCH ||
		    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
			err = add_switch(context, record);
		else
			err = tasks_add(&context->tasks, record);
		if (err)
			return err;
	}
	return 0;
}

int context_copy(struct context *copy, struct context *context)
{
	int err = waiters_copy(&copy->waiters, &context->waiters);
	const union switch_record *last;

	if (err)
		return err;
	map_for_each(&context->running, last) {
		err = add_switch(copy, &last->header);
		if (err)
			return err;
	}
	return tasks_copy(&copy->tasks, &context->tasks);
}

void context_free(struct context *context)
{
	tasks_free(&context->tasks);
	hwclock_map_free(&context->running);
	waiters_free(&context->waiters);
}

void context_describe_running(const struct context *context, uint64_t time,
			      struct hwclock_bytes *records)
{
	const union switch_record *last;

	map_for_each(&context->running, last) {
		union switch_record again = *last;

		if (again.header.misc & PERF_RECORD_MISC_SWITCH_OUT)
			continue;
		sample_id_of(&again.header)->time = time;
		hwclock_bytes_add(records, &again, again.header.size);
	}
}
