// SPDX-License-Identifier: GPL-2.0
/*
 * The cache is perf's too, so we may drop only what we have put there. The directory
 * LEDGER has a symbolic link to each of our copies, and the link's time is that of the
 * last recording to use the copy.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "cache.h"

#define LEDGER ".hwclock"
/* The file system is left with this much, or with a tenth of its size if that is less. */
#define KEEP_FREE (1ULL << 30)

struct old_copy {
	uint64_t age; /* in nanoseconds */
	uint64_t size;
	char name[64]; /* in the ledger: "ID.KIND" */
};

/* The paths that have to do with one copy. */
struct paths {
	char by_id[PATH_MAX / 2]; /* the link to its directory */
	char file[PATH_MAX];
	char ledger[PATH_MAX];
};

static void make_paths(const struct cache *cache, const char *hex,
		       const char *kind, struct paths *paths)
{
	snprintf(paths->by_id, sizeof(paths->by_id), "%s/.build-id/%.2s/%.38s",
		 cache->root, hex, hex + 2);
	snprintf(paths->file, sizeof(paths->file), "%s/%s", paths->by_id, kind);
	snprintf(paths->ledger, sizeof(paths->ledger), "%s/" LEDGER "/%s.%s",
		 cache->root, hex, kind);
}

bool cache_open(struct cache *cache, uint64_t limit)
{
	const char *dir = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	*cache = (struct cache){ .limit = limit };
	clock_gettime(CLOCK_REALTIME_COARSE, &cache->opened);
	if (dir && *dir)
		snprintf(cache->root, sizeof(cache->root), "%s", dir);
	else if (home && *home)
		snprintf(cache->root, sizeof(cache->root), "%s/.debug", home);
	return *cache->root;
}

void cache_close(struct cache *cache)
{
	free(cache->old);
}

bool cache_has(struct cache *cache, const struct cache_key *key, uint64_t size)
{
	struct paths paths;
	struct stat st;

	make_paths(cache, hwclock_build_id_text(&key->id).hex, key->kind,
		   &paths);
	/*
	 * perf makes hard links, which "cp" onto the original overwrites. And a smaller
	 * file with the same build ID has been stripped.
	 */
	if (stat(paths.file, &st) || st.st_nlink > 1 ||
	    (uint64_t)st.st_size < size)
		return false;
	utimensat(AT_FDCWD, paths.ledger, NULL, AT_SYMLINK_NOFOLLOW);
	return true;
}

/* 0 for a link that has been used since the cache was opened, by us or by another recorder. */
static uint64_t age_of(const struct cache *cache, const struct stat *link)
{
	int64_t age = (cache->opened.tv_sec - link->st_mtim.tv_sec) *
			      (int64_t)NSEC_PER_SEC +
		      (cache->opened.tv_nsec - link->st_mtim.tv_nsec);

	return age > 0 ? age : 0;
}

static void list_copies(struct cache *cache)
{
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *dir;

	cache->listed = true;
	snprintf(path, sizeof(path), "%s/" LEDGER, cache->root);
	dir = opendir(path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct old_copy copy = {};
		struct stat link, file;

		if (entry->d_name[0] == '.' ||
		    fstatat(dirfd(dir), entry->d_name, &link,
			    AT_SYMLINK_NOFOLLOW))
			continue;
		if (!fstatat(dirfd(dir), entry->d_name, &file, 0))
			copy.size = file.st_size;
		cache->size += copy.size;
		copy.age = age_of(cache, &link);
		snprintf(copy.name, sizeof(copy.name), "%.63s", entry->d_name);
		if (!hwclock_grow(&cache->old, &cache->old_capacity,
				  cache->nr_old + 1, sizeof(copy)))
			cache->old[cache->nr_old++] = copy;
	}
	closedir(dir);
	if (cache->nr_old)
		qsort(cache->old, cache->nr_old, sizeof(*cache->old),
		      compare_leading_u64);
}

/* Remove the directory that @link leads to if it is empty, with the link and empty parents. */
static void remove_entry(const char *link)
{
	char *dir = realpath(link, NULL);

	if (dir && !rmdir(dir)) {
		unlink(link);
		/* The cache's own directory is never empty, so this ends there. */
		do
			*strrchr(dir, '/') = '\0';
		while (!rmdir(dir));
	}
	free(dir);
}

static void drop(struct cache *cache, struct old_copy *copy)
{
	char *kind = strchr(copy->name, '.');
	struct paths paths;
	struct stat link;

	if (!kind || kind - copy->name < 2)
		return;
	*kind++ = '\0';
	make_paths(cache, copy->name, kind, &paths);
	if (lstat(paths.ledger, &link) || !age_of(cache, &link))
		return;
	/* What is no link is the part of a copy that a killed recorder has left. */
	if (S_ISLNK(link.st_mode) && !unlink(paths.file))
		remove_entry(paths.by_id);
	unlink(paths.ledger);
	cache->size -= copy->size;
}

static int make_room(struct cache *cache, uint64_t size)
{
	struct statvfs fs;

	if (!cache->listed)
		list_copies(cache);
	while (size <= cache->limit && cache->size + size > cache->limit &&
	       cache->nr_old)
		drop(cache, &cache->old[--cache->nr_old]);
	if (cache->size + size > cache->limit)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"it would grow beyond --buildid-cache-size");
	if (!statvfs(cache->root, &fs) &&
	    fs.f_bavail * fs.f_frsize <
		    size + min_u64(KEEP_FREE, fs.f_blocks * fs.f_frsize / 10) &&
	    fs.f_blocks)
		return hwclock_fail(HWCLOCK_ELIMIT,
				    "its file system is nearly full");
	return 0;
}

/* Make the directories that lead to @path. */
static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static int make_entry(const struct cache *cache, const struct cache_key *key,
		      char *link)
{
	struct build_id_text text = hwclock_build_id_text(&key->id);
	const char *name = key->name + (key->name[0] == '/');
	char path[2 * PATH_MAX];

	if (!access(link, F_OK))
		return 0;
	snprintf(path, sizeof(path), "%s/%s/%s/", cache->root, name, text.hex);
	make_parents(path);
	snprintf(path, sizeof(path), "../../%s/%s", name, text.hex);
	make_parents(link);
	unlink(link);
	if (symlink(path, link) && errno != EEXIST)
		return hwclock_fail_errno("%s", link);
	return 0;
}

static int fill(int fd, const struct original *original)
{
	off_t size = original->st.st_size, at = 0;
	struct stat now;

	if (original->bytes) {
		errno = ENOSPC;
		if (write(fd, original->bytes, size) != size)
			return hwclock_fail_errno("cannot write");
		return 0;
	}
	/* Where the file system can share the blocks, the copy costs nothing. */
	if (!ioctl(fd, FICLONE, original->fd))
		at = size;
	while (at < size) {
		ssize_t sent = sendfile(fd, original->fd, &at, size - at);

		if (sent < 0)
			return hwclock_fail_errno("cannot copy");
		if (!sent)
			break;
	}
	if (at < size || fstat(original->fd, &now) ||
	    (!original->grows &&
	     (now.st_size != size || memcmp(&now.st_mtim, &original->st.st_mtim,
					    sizeof(now.st_mtim)) != 0)))
		return hwclock_fail(HWCLOCK_ESYS,
				    "the file was overwritten meanwhile");
	return 0;
}

/* The copy comes whole or not at all, since another recorder may want the same one. */
static int store(struct cache *cache, const struct cache_key *key,
		 const struct original *original)
{
	char temporary[PATH_MAX];
	struct paths paths;
	int fd, err;

	snprintf(temporary, sizeof(temporary), "%s/" LEDGER "/partial.XXXXXX",
		 cache->root);
	make_parents(temporary);
	err = make_room(cache, original->st.st_size);
	if (err)
		return err;
	fd = mkostemp(temporary, O_CLOEXEC);
	if (fd < 0)
		return hwclock_fail_errno("cannot write");
	make_paths(cache, hwclock_build_id_text(&key->id).hex, key->kind,
		   &paths);
	err = fill(fd, original);
	if (close(fd) && !err)
		err = hwclock_fail_errno("cannot write");
	if (!err)
		err = make_entry(cache, key, paths.by_id);
	if (!err && rename(temporary, paths.file))
		err = hwclock_fail_errno("cannot write");
	if (err) {
		unlink(temporary);
		return err;
	}
	cache->size += original->st.st_size;
	snprintf(temporary, sizeof(temporary), "..%s",
		 paths.file + strlen(cache->root));
	unlink(paths.ledger);
	if (symlink(temporary, paths.ledger) && errno != EEXIST)
		return hwclock_fail_errno("%s", paths.ledger);
	return 0;
}

bool cache_store(struct cache *cache, const struct cache_key *key,
		 const struct original *original)
{
	if (cache_has(cache, key, original->st.st_size) ||
	    !store(cache, key, original))
		return true;
	if (!cache->nr_failures++)
		snprintf(cache->first_failure, sizeof(cache->first_failure),
			 "%.500s: %.500s", key->name, hwclock_error());
	return false;
}
