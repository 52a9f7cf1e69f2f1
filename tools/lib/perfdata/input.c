// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Descriptors that can be read at any offset, whatever the input was. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perfdata/private.h"

#define SPOOL_CHUNK (256 << 10)

const char *hwclock_source_where(const struct hwclock_source *source,
				 uint64_t offset, char buf[PERFDATA_WHERE_MAX])
{
	snprintf(buf, PERFDATA_WHERE_MAX, "%.440s: offset 0x%" PRIx64,
		 source->name, offset);
	return buf;
}

int hwclock_source_load(const struct hwclock_source *source,
			const struct perfdata_section *section, void **buf)
{
	int err;

	if (section->size > PERFDATA_MAX_METADATA)
		return hwclock_fail(HWCLOCK_ELIMIT,
				    "%s: offset %#" PRIx64
				    ": a header section of %" PRIu64
				    " bytes is past the limit of %d MiB",
				    source->name, section->offset,
				    section->size, PERFDATA_MAX_METADATA >> 20);
	*buf = malloc(section->size + 1);
	if (!*buf)
		return hwclock_fail_errno("%s", source->name);
	err = hwclock_source_read(source, section->offset, *buf, section->size);
	if (err) {
		free(*buf);
		*buf = NULL;
	}
	return err;
}

/* Fewer than @size bytes only at the end. */
static ssize_t read_fully(int fd, char *buf, size_t size)
{
	size_t done = 0;

	while (done < size) {
		ssize_t n = read(fd, buf + done, size - done);

		if (n < 0 && errno == EINTR)
			continue;
		if (n < 0)
			return n;
		if (!n)
			break;
		done += n;
	}
	return done;
}

static int spool(struct hwclock_perfdata *file, int fd,
		 struct hwclock_source *source)
{
	size_t size = PERFDATA_IDENTIFY_SIZE;
	char *buf = malloc(SPOOL_CHUNK);
	int err = buf ? 0 : hwclock_fail_errno("%s", source->name);

	for (; !err; size = SPOOL_CHUNK) {
		ssize_t n = read_fully(fd, buf, size);

		if (n < 0) {
			err = hwclock_fail_errno("cannot read %s",
						 source->name);
			break;
		}
		/* Do not fill the disk with something that we will refuse. */
		if (!source->size)
			err = hwclock_perfdata_identify(source->name, buf, n,
							file->priv->opts.raw);
		if (!err)
			err = hwclock_source_append(source, buf, n);
		if ((size_t)n < size)
			break;
		hwclock_perfdata_progress(file, source->size, 0);
	}
	free(buf);
	return err;
}

int hwclock_source_open(struct hwclock_perfdata *file, int fd, const char *name,
			struct hwclock_source *source)
{
	off_t offset = lseek(fd, 0, SEEK_CUR);
	struct stat st;
	int err;

	*source = (struct hwclock_source){ .fd = fd };
	if (fstat(fd, &st))
		return hwclock_fail_errno("cannot read %s", name);
	if (S_ISREG(st.st_mode) && offset >= 0 && offset <= st.st_size) {
		source->offset = offset;
		source->size = st.st_size - offset;
		source->name = strdup(name);
		return source->name ? 0 : hwclock_fail_errno("%s", name);
	}
	if (isatty(fd))
		return hwclock_fail(HWCLOCK_EARG,
				    "%s is a terminal, not a recording", name);
	err = hwclock_source_create(name, source);
	if (!err)
		err = spool(file, fd, source);
	close(fd);
	return err;
}
