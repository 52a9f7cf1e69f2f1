// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/source.h"

static int temporary_in(const char *dir)
{
	char *path;
	int fd;

	fd = open(dir, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0)
		return fd;
	/* Not every file system has O_TMPFILE. */
	if (asprintf(&path, "%s/perf-hwclock-XXXXXX", dir) < 0)
		return -1;
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	free(path);
	return fd;
}

int hwclock_source_create(const char *name, struct hwclock_source *source)
{
	const char *dir = secure_getenv("TMPDIR");

	*source = (struct hwclock_source){ .fd = -1 };
	/* /tmp is often in memory, and recordings are large. */
	if (!dir || !*dir) {
		source->fd = temporary_in("/var/tmp");
		dir = "/tmp";
	}
	if (source->fd < 0)
		source->fd = temporary_in(dir);
	if (source->fd < 0)
		return hwclock_fail_errno(
			"%s: cannot make a temporary file in %s (TMPDIR chooses the place)",
			name, dir);
	source->name = strdup(name);
	return source->name ? 0 : hwclock_fail_errno("%s", name);
}

int hwclock_source_append(struct hwclock_source *source, const void *buf,
			  size_t size)
{
	if (source->size + size > SOURCE_MAX_TEMPORARY)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"%s: more than the limit of %llu GiB would go to a temporary file",
			source->name, SOURCE_MAX_TEMPORARY >> 30);
	while (size) {
		ssize_t n = write(source->fd, buf, size);

		if (n < 0 && errno == EINTR)
			continue;
		if (n < 0)
			return hwclock_fail_errno(
				"%s: cannot write a temporary file (TMPDIR chooses the place)",
				source->name);
		buf = (const char *)buf + n;
		size -= n;
		source->size += n;
	}
	return 0;
}

int hwclock_source_read(const struct hwclock_source *source, uint64_t offset,
			void *buf, size_t size)
{
	while (size) {
		ssize_t n =
			pread(source->fd, buf, size, source->offset + offset);

		if (n < 0 && errno == EINTR)
			continue;
		if (n < 0)
			return hwclock_fail_errno("cannot read %s",
						  source->name);
		if (!n)
			return hwclock_fail(
				HWCLOCK_ESYS,
				"%s became shorter while it was being read",
				source->name);
		buf = (char *)buf + n;
		size -= n;
		offset += n;
	}
	return 0;
}

void hwclock_source_close(struct hwclock_source *source)
{
	if (source->fd >= 0)
		close(source->fd);
	free(source->name);
	*source = (struct hwclock_source){ .fd = -1 };
}
