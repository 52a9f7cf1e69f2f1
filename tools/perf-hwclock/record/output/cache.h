/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of files in perf's build-ID cache, up to a limit. One thread at a time uses it. */
#ifndef HWCLOCK_RECORD_CACHE_H
#define HWCLOCK_RECORD_CACHE_H

#include <limits.h>
#include <sys/stat.h>

#include "base/build-id.h"

#define CACHE_DEFAULT_LIMIT (4ULL << 30)

struct cache {
	char root[PATH_MAX / 4];
	uint64_t limit;
	struct timespec opened;

	/* Our copies, from the first time that room is needed. */
	bool listed;
	uint64_t size;
	struct old_copy *old; /* those that may be dropped, the newest first */
	size_t nr_old, old_capacity;

	unsigned int nr_failures;
	char first_failure[HWCLOCK_MESSAGE_MAX];
};

/* perf keeps a file as CACHE/NAME/ID/KIND, and finds it through CACHE/.build-id/I/D. */
struct cache_key {
	const char *name, *kind;
	struct build_id id;
};

/* What to copy: @bytes, or else the file @fd, which had @st when it was identified. */
struct original {
	const void *bytes;
	int fd;
	struct stat st; /* of @bytes, only the size */
	bool grows; /* only its first bytes need stay the same */
};

/* False if the user has no cache. */
bool cache_open(struct cache *cache, uint64_t limit);
void cache_close(struct cache *cache);

/* Whether it has a copy of at least @size bytes, which then counts as used. */
bool cache_has(struct cache *cache, const struct cache_key *key, uint64_t size);
/* Does nothing if it has a copy. Failures are counted. */
bool cache_store(struct cache *cache, const struct cache_key *key,
		 const struct original *original);

#endif /* HWCLOCK_RECORD_CACHE_H */
