/* SPDX-License-Identifier: GPL-2.0 */
/* The build IDs of the code in a recording, and perf's cache of that code. */
#ifndef HWCLOCK_RECORD_BUILD_ID_H
#define HWCLOCK_RECORD_BUILD_ID_H

#include "machine/maps.h"
#include "perfdata/writer.h"

/* All zero is empty. */
struct build_ids {
	bool off, no_cache;
	struct map seen; /* struct build_id, by the file's identity and name */
	struct hwclock_bytes records;
};

/* Each adds a BUILD_ID record, if the code has an ID and is new. */
void build_ids_add_map(struct build_ids *ids, const struct perfdata_mmap2 *map,
		       const char *path);
void build_ids_add_vdso(struct build_ids *ids);
/* @symbols: /proc/kallsyms shows addresses, and so is worth keeping. */
void build_ids_add_kernel(struct build_ids *ids, bool symbols);
void build_ids_add_module(struct build_ids *ids, const char *module);

void build_ids_free(struct build_ids *ids);

#endif /* HWCLOCK_RECORD_BUILD_ID_H */
