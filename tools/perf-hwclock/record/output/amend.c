// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "amend.h"
#include "perfdata/timebase.h"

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

static int cannot_amend(const struct amendment *file)
{
	return hwclock_fail_errno("cannot add to %s", file->path);
}

static int unknown_layout(const struct amendment *file)
{
	return hwclock_fail(HWCLOCK_EDATA,
			    "cannot add to %s: it is not a finished perf.data",
			    file->path);
}

/* Append a part of the file to @bytes. */
static int load(const struct amendment *file, struct perfdata_section part,
		struct hwclock_bytes *bytes)
{
	size_t at = bytes->size;

	if (part.offset > file->size || part.size > file->size - part.offset)
		return unknown_layout(file);
	hwclock_bytes_add(bytes, NULL, part.size);
	if (bytes->failed || pread(file->fd, bytes->data + at, part.size,
				   part.offset) != (ssize_t)part.size)
		return cannot_amend(file);
	return 0;
}

static int store(const struct amendment *file, uint64_t offset,
		 const void *data, size_t size)
{
	if (pwrite(file->fd, data, size, offset) != (ssize_t)size)
		return cannot_amend(file);
	return 0;
}

/* Write @bytes at @offset, up to a new end of the file; and then the header. */
static int store_tail(struct amendment *file, uint64_t offset,
		      const struct hwclock_bytes *bytes)
{
	uint64_t size = offset + bytes->size;
	int err;

	/* A full disk must stop us before anything is overwritten. */
	errno = bytes->failed ? ENOMEM :
				posix_fallocate(file->fd, file->size,
						size - file->size);
	if (errno)
		return cannot_amend(file);
	file->size = size;
	err = store(file, offset, bytes->data, bytes->size);
	if (err)
		return err;
	return store(file, 0, &file->header, sizeof(file->header));
}

static uint64_t data_end(const struct amendment *file)
{
	return file->header.data.offset + file->header.data.size;
}

bool amend_has_feature(const struct amendment *file, unsigned int feature)
{
	return file->header.features[feature / 64] >> feature % 64 & 1;
}

/* A table follows the records, with a section for each feature that the file has. */
static size_t features_before(const struct amendment *file,
			      unsigned int feature)
{
	size_t count = 0;

	for (unsigned int i = 0; i < feature; i++)
		count += amend_has_feature(file, i);
	return count;
}

int amend_open(struct amendment *file, const char *path)
{
	const struct perfdata_header *header = &file->header;
	struct stat st;

	*file = (struct amendment){ .path = path,
				    .fd = open(path, O_RDWR | O_CLOEXEC) };
	if (file->fd < 0 || fstat(file->fd, &st) ||
	    pread(file->fd, &file->header, sizeof(*header), 0) < 0)
		return cannot_amend(file);
	file->size = st.st_size;
	if (header->magic != PERFDATA_MAGIC ||
	    header->size != sizeof(*header) || !header->data.size ||
	    header->attr_size <= sizeof(struct perfdata_section) ||
	    data_end(file) + features_before(file, PERFDATA_FEATURE_BITS) *
				     sizeof(struct perfdata_section) >
		    file->size)
		return unknown_layout(file);
	return 0;
}

void amend_close(struct amendment *file)
{
	if (file->fd >= 0)
		close(file->fd);
}

static void move_section(char *at, uint64_t distance)
{
	struct perfdata_section section;

	memcpy(&section, at, sizeof(section));
	section.offset += distance;
	memcpy(at, &section, sizeof(section));
}

/* Correct the offsets in @tail, which is all that follows the records. */
static void move_tail(struct amendment *file, char *tail, uint64_t distance)
{
	const size_t entry = sizeof(struct perfdata_section);
	size_t count = features_before(file, PERFDATA_FEATURE_BITS);
	struct perfdata_section *attrs = &file->header.attrs;

	for (size_t i = 0; i < count; i++)
		move_section(tail + i * entry, distance);
	/* amend_add_event() has put the attrs last, and the last one's ID before them. */
	if (attrs->offset >= data_end(file)) {
		move_section(tail + (file->size - data_end(file)) - entry,
			     distance);
		attrs->offset += distance;
	}
}

int amend_add_records(struct amendment *file,
		      const struct hwclock_bytes *records)
{
	uint64_t end = data_end(file);
	struct hwclock_bytes bytes = { .failed = records->failed };
	int err;

	if (!records->size && !records->failed)
		return 0;
	hwclock_bytes_add(&bytes, records->data, records->size);
	err = load(file, (struct perfdata_section){ end, file->size - end },
		   &bytes);
	if (!err) {
		move_tail(file, bytes.data + records->size, records->size);
		file->header.data.size += records->size;
		err = store_tail(file, end, &bytes);
	}
	free(bytes.data);
	return err;
}

int amend_add_conversion(struct amendment *file,
			 const struct hwclock_clock *clock)
{
	struct hwclock_bytes records = conversion_records(clock);
	int err = amend_add_records(file, &records);

	free(records.data);
	return err;
}

/* Put an empty section for @feature in the table, at @entry of @tail. */
static void insert_feature(struct amendment *file, struct hwclock_bytes *tail,
			   size_t entry, unsigned int feature)
{
	const size_t size = sizeof(struct perfdata_section);

	hwclock_bytes_add(tail, NULL, size);
	if (tail->failed)
		return;
	move_tail(file, tail->data, size);
	memmove(tail->data + entry + size, tail->data + entry,
		tail->size - entry - size);
	memset(tail->data + entry, 0, size);
	file->header.features[feature / 64] |= 1ULL << feature % 64;
}

/* Append PMU_CAPS to @tail: the guest's PMU, and those that @entry of the table leads to. */
static int append_pmu_caps(const struct amendment *file,
			   struct hwclock_bytes *tail, size_t entry,
			   const struct guest_identity *guest)
{
	struct perfdata_section old, new = { data_end(file) + tail->size, 0 };
	size_t start = tail->size, others;
	uint32_t count = 0;
	int err;

	hwclock_guest_identity_write(guest, tail);
	if (tail->failed)
		return cannot_amend(file);
	memcpy(&old, tail->data + entry, sizeof(old));
	others = tail->size;
	if (old.size >= sizeof(count)) {
		err = load(file, old, tail);
		if (err)
			return err;
		memcpy(&count, tail->data + others, sizeof(count));
		tail->size -= sizeof(count);
		memmove(tail->data + others,
			tail->data + others + sizeof(count),
			tail->size - others);
	}
	count++;
	memcpy(tail->data + start, &count, sizeof(count));
	new.size = tail->size - start;
	memcpy(tail->data + entry, &new, sizeof(new));
	return 0;
}

int amend_add_guest(struct amendment *file, const struct guest_identity *guest)
{
	size_t entry = features_before(file, PERFDATA_FEAT_PMU_CAPS) *
		       sizeof(struct perfdata_section);
	uint64_t end = data_end(file);
	struct hwclock_bytes tail = {};
	int err;

	err = load(file, (struct perfdata_section){ end, file->size - end },
		   &tail);
	if (!err && !amend_has_feature(file, PERFDATA_FEAT_PMU_CAPS))
		insert_feature(file, &tail, entry, PERFDATA_FEAT_PMU_CAPS);
	if (!err)
		err = append_pmu_caps(file, &tail, entry, guest);
	if (!err)
		err = store_tail(file, end, &tail);
	free(tail.data);
	return err;
}

/* With the size that the file's other attrs have. */
static void put_attr(const struct amendment *file, struct hwclock_bytes *bytes,
		     struct perf_event_attr attr)
{
	size_t known;

	attr.size = file->header.attr_size - sizeof(struct perfdata_section);
	known = min_u64(attr.size, sizeof(attr));
	hwclock_bytes_add(bytes, &attr, known);
	hwclock_bytes_add(bytes, NULL, attr.size - known);
}

/* Make the empty @bytes the EVENT_DESC that @entry of the table leads to, and one more event. */
static int describe_events(const struct amendment *file, uint64_t entry,
			   const struct perf_event_attr *attr, const char *name,
			   uint64_t id, struct hwclock_bytes *bytes)
{
	struct perfdata_section old;
	uint32_t count;
	int err;

	if (pread(file->fd, &old, sizeof(old), entry) != sizeof(old) ||
	    old.size < sizeof(count))
		return unknown_layout(file);
	err = load(file, old, bytes);
	if (err)
		return err;
	memcpy(&count, bytes->data, sizeof(count));
	count++;
	memcpy(bytes->data, &count, sizeof(count));
	put_attr(file, bytes, *attr);
	hwclock_bytes_u32(bytes, 1);
	hwclock_bytes_string(bytes, name);
	hwclock_bytes_u64(bytes, id);
	return 0;
}

/* There is no room where the attrs and their names are, so both move to the end. */
int amend_add_event(struct amendment *file, const struct perf_event_attr *attr,
		    const char *name, uint64_t id)
{
	uint64_t entry = data_end(file) +
			 features_before(file, PERFDATA_FEAT_EVENT_DESC) *
				 sizeof(struct perfdata_section);
	struct perfdata_section *attrs = &file->header.attrs;
	struct perfdata_section names, ids;
	struct hwclock_bytes bytes = {};
	int err;

	if (!amend_has_feature(file, PERFDATA_FEAT_EVENT_DESC))
		return unknown_layout(file);
	err = describe_events(file, entry, attr, name, id, &bytes);
	if (err)
		goto out;
	names = (struct perfdata_section){ file->size, bytes.size };
	/* The description ends with the new event's ID. */
	ids = (struct perfdata_section){ file->size + bytes.size - sizeof(id),
					 sizeof(id) };

	err = load(file, *attrs, &bytes);
	if (err)
		goto out;
	put_attr(file, &bytes, *attr);
	hwclock_bytes_add(&bytes, &ids, sizeof(ids));
	attrs->offset = names.offset + names.size;
	attrs->size += file->header.attr_size;
	err = store_tail(file, file->size, &bytes);
	if (!err)
		err = store(file, entry, &names, sizeof(names));
out:
	free(bytes.data);
	return err;
}
