/* SPDX-License-Identifier: GPL-2.0 */
/* The build IDs of the code in a recording, and which files are kept to name that code. */
#ifndef HWCLOCK_RECORD_BUILD_ID_H
#define HWCLOCK_RECORD_BUILD_ID_H

#include "../plan/options.h"
#include "jit-logs.h"
#include "perf-hwclock/clock.h"

/* All zeros is off. */
struct build_ids {
	bool on;
	const struct hwclock_clock *clock;
	struct hwclock_bytes records; /* of type BUILD_ID */
	struct map seen; /* by a file's identity and name */
	struct build_id vdso32; /* the last one */
	struct copier *copier; /* NULL without a cache */
	struct jit_logs jit_logs;
};

int build_ids_start(struct build_ids *ids, const struct record_options *options,
		    const struct hwclock_clock *clock);
/* Complete the records. The copies are still being made. */
void build_ids_finish(struct build_ids *ids);
/* This waits for the copies. */
void build_ids_free(struct build_ids *ids);

/* Each adds records for what is new, and has it copied. */
void build_ids_add_map(struct build_ids *ids, const struct perfdata_mmap2 *map);
/* @symbols: /proc/kallsyms shows addresses, and so is worth keeping. */
void build_ids_add_kernel(struct build_ids *ids, bool symbols);
void build_ids_add_module(struct build_ids *ids, const char *module);

#endif /* HWCLOCK_RECORD_BUILD_ID_H */
