// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * A host can have a million exits a second, and a join writes them all to a temporary
 * file. So each has only its times there, and the number of a pattern.
 */
#include <stdlib.h>

#include "analysis/host.h"
#include "analysis/stored-exits.h"
#include "perf-hwclock/explain.h"

#define EXITS_MEMORY (2 << 20)
#define HIGH_HALF (~0ULL << 32)

/* Of each length this has the low half. The pattern has the high one, which is mostly 0. */
struct packed_exit {
	uint64_t start, host_start;
	uint32_t to_end, to_until, to_host_end;
	uint32_t pattern;
};

struct storer {
	struct stored_exits *exits;
	const struct hwclock_recording *guest;
	uint64_t *reached; /* by the guest's CPU */
};

/* @exit has the high halves of its lengths in place of its times. */
static int find_pattern(struct stored_exits *exits,
			const struct stored_exit *exit, uint32_t *number)
{
	/* In whole words, which the map can load without a stall. */
	const uint64_t key[] = { exit->end,
				 exit->until,
				 exit->host_end,
				 exit->ip,
				 (uintptr_t)exit->reason,
				 (uint64_t)exit->vcpu << 32 |
					 exit->host_reason << 8 |
					 exit->halted << 2 |
					 exit->in_monitor << 1 |
					 exit->offset_changed };
	size_t known = exits->pattern_numbers.count;
	uint32_t *kept = map_get(&exits->pattern_numbers, key, uint32_t);

	if (!kept)
		return HWCLOCK_ESYS;
	if (exits->pattern_numbers.count > known) {
		if (hwclock_grow(&exits->patterns, &exits->capacity, known + 1,
				 sizeof(*exit)))
			return HWCLOCK_ESYS;
		exits->patterns[known] = *exit;
		*kept = known;
	}
	*number = *kept;
	return 0;
}

static enum hwclock_reason host_reason_of(const struct hwclock_vm_exit *exit)
{
	if (exit->device)
		return HWCLOCK_REASON_DEVICE_EMULATION;
	return exit->page_fault ? HWCLOCK_REASON_PAGE_FAULT :
				  HWCLOCK_REASON_UNKNOWN;
}

static int store_exit(void *context, const struct hwclock_vm_exit *exit)
{
	const struct storer *storer = context;
	uint64_t *reached = &storer->reached[exit->vcpu->cpu];
	uint64_t start = hwclock_recording_time_of(storer->guest, exit->start);
	uint64_t end = hwclock_recording_time_of(storer->guest, exit->end);
	uint64_t until = hwclock_recording_time_of(storer->guest, exit->until);
	uint64_t host_length = exit->host_end - exit->host_start;
	const struct stored_exit pattern = {
		.end = (end - start) & HIGH_HALF,
		.until = (until - start) & HIGH_HALF,
		.host_end = host_length & HIGH_HALF,
		.ip = exit->by_host ? 0 : exit->ip,
		.reason = exit->reason,
		.vcpu = exit->vcpu->index,
		.host_reason = host_reason_of(exit),
		.halted = exit->halted,
		.in_monitor = exit->in_monitor,
		.offset_changed = exit->offset_changed,
	};
	uint32_t number;
	void *room;
	int err;

	/* That takes two threads for one CPU, or a clock that was set back. */
	if (start < *reached || end < start || until < end)
		return 0;
	*reached = until;
	err = find_pattern(storer->exits, &pattern, &number);
	if (!err)
		err = lanes_append(&storer->exits->lanes, exit->vcpu->cpu,
				   &room);
	if (!err)
		*(struct packed_exit *)room =
			(struct packed_exit){ start,	   exit->host_start,
					      end - start, until - start,
					      host_length, number };
	return err;
}

int hwclock_exits_store(struct stored_exits *exits,
			const struct hwclock_host *host)
{
	struct storer storer = { .exits = exits, .guest = host->guest };
	int err = hwclock_calloc(&storer.reached, HANDSHAKE_CPUS,
				 sizeof(*storer.reached));

	exits->lanes = (struct lanes){
		.item_size = sizeof(struct packed_exit),
		.memory = EXITS_MEMORY,
		.in_thread = host->info.recording->opts.threads > 1,
	};
	if (!err)
		err = hwclock_vm_exits(host, store_exit, &storer);
	free(storer.reached);
	if (err)
		return err;
	return hwclock_lanes_finish(&exits->lanes);
}

void hwclock_exits_free(struct stored_exits *exits)
{
	hwclock_lanes_free(&exits->lanes);
	hwclock_map_free(&exits->pattern_numbers);
	free(exits->patterns);
}

bool hwclock_exit_before(struct stored_exits *exits, int32_t cpu, uint64_t time,
			 struct stored_exit *exit)
{
	const struct packed_exit *packed =
		hwclock_lanes_before(&exits->lanes, cpu, time);

	if (!packed)
		return false;
	*exit = exits->patterns[packed->pattern];
	exit->start = packed->start;
	exit->end += packed->start + packed->to_end;
	exit->until += packed->start + packed->to_until;
	exit->host_start = packed->host_start;
	exit->host_end += packed->host_start + packed->to_host_end;
	return true;
}
