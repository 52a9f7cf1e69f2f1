// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "add-conversion.h"
#include "perfdata/timebase.h"
#include "perfdata/writer.h"

static struct hwclock_bytes
conversion_records(const struct hwclock_clock *clock)
{
	struct hwclock_bytes bytes = {};

	for (size_t i = 0; i < clock->nr_pieces; i++) {
		struct perfdata_time_conv record = hwclock_time_conv_record(
			&clock->pieces[i].conv, i ? clock->pieces[i].from : 0);

		hwclock_bytes_add(&bytes, &record, sizeof(record));
	}
	return bytes;
}

int append_conversion(int fd, const struct hwclock_clock *clock)
{
	struct hwclock_bytes bytes = conversion_records(clock);
	bool done = !bytes.failed &&
		    write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size;

	free(bytes.data);
	return done ? 0 : hwclock_fail_errno("cannot write the conversion");
}

/* The features come after the records, behind a table of where they are. */
static bool move_features(const struct perfdata_header *header, char *table,
			  size_t size, size_t distance)
{
	struct perfdata_section section;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		count += __builtin_popcountll(header->features[i]);
	errno = EINVAL;
	if (count * sizeof(section) > size)
		return false;
	for (; count--; table += sizeof(section)) {
		memcpy(&section, table, sizeof(section));
		section.offset += distance;
		memcpy(table, &section, sizeof(section));
	}
	return true;
}

/* @bytes are the new records, to which the features are added. */
static bool insert(int fd, struct hwclock_bytes *bytes)
{
	struct perfdata_header header;
	size_t added = bytes->size;
	ssize_t features;
	struct stat st;
	off_t end;

	errno = EINVAL;
	if (fstat(fd, &st) ||
	    pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.magic != PERFDATA_MAGIC || header.size != sizeof(header) ||
	    !header.data.size)
		return false;
	end = header.data.offset + header.data.size;
	features = st.st_size - end;
	if (features < 0)
		return false;
	hwclock_bytes_add(bytes, NULL, features);
	header.data.size += added;
	if (bytes->failed ||
	    pread(fd, bytes->data + added, features, end) != features ||
	    !move_features(&header, bytes->data + added, features, added))
		return false;
	/* A full disk must stop us before anything is overwritten. */
	errno = posix_fallocate(fd, st.st_size, added);
	return !errno &&
	       pwrite(fd, bytes->data, bytes->size, end) ==
		       (ssize_t)bytes->size &&
	       pwrite(fd, &header, sizeof(header), 0) == sizeof(header);
}

int add_conversion(const char *path, const struct hwclock_clock *clock)
{
	struct hwclock_bytes bytes = conversion_records(clock);
	int fd = open(path, O_RDWR | O_CLOEXEC), err = 0;

	if (fd < 0 || !insert(fd, &bytes))
		err = hwclock_fail_errno("cannot add the conversion to %s",
					 path);
	if (fd >= 0)
		close(fd);
	free(bytes.data);
	return err;
}
