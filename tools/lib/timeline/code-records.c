// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "timeline/code-records.h"

#define KSYMBOL_UNREGISTER 1

struct text_poke_record {
	struct perf_event_header header;
	uint64_t address;
	uint16_t old_size, new_size;
	uint8_t bytes[];
};

/* The name from @offset to the end of a record of @size bytes. False if it is too short. */
static bool take_name(char name[PATH_MAX], const void *record, size_t offset,
		      size_t size)
{
	if (size <= offset)
		return false;
	snprintf(name, PATH_MAX, "%.*s", (int)(size - offset),
		 (const char *)record + offset);
	return true;
}

static enum file_kind kind_of(const struct perf_event_header *header,
			      const char *name)
{
	if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	    PERF_RECORD_MISC_KERNEL)
		return !strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME)) ?
			       FILE_KERNEL :
			       FILE_MODULE;
	return hwclock_is_anonymous(name) ? FILE_ANONYMOUS : FILE_USER;
}

static int add_mmap(struct maps *maps, const struct perfdata_mmap2 *record,
		    const struct hwclock_sample *sample, size_t *index,
		    int32_t *pid)
{
	const struct perf_event_header *header = &record->header;
	bool second = header->type == PERF_RECORD_MMAP2;
	char name[PATH_MAX];
	struct mapped_file file = { .name = name };
	struct mapping mapping;

	if (header->misc & PERF_RECORD_MISC_MMAP_DATA ||
	    !take_name(name, record,
		       second ? sizeof(*record) :
				offsetof(struct perfdata_mmap2, file),
		       sample->body_size))
		return 0;
	if (is_vdso32(name, record->start))
		strcpy(name, VDSO32_NAME);
	file.kind = kind_of(header, name);
	file.pid = *pid = file.kind >= FILE_KERNEL ? -1 : record->pid;
	if (second && header->misc & PERFDATA_MISC_MMAP_BUILD_ID)
		file.id = hwclock_build_id(record->build_id.bytes,
					   record->build_id.size);
	else if (second && file.kind == FILE_USER)
		file.identity = (struct file_identity){
			record->file.major, record->file.minor,
			record->file.inode, record->file.generation
		};
	mapping =
		(struct mapping){ record->start,  record->start + record->size,
				  record->offset, sample->time,
				  NULL,		  0 };
	if (mapping.end < mapping.start)
		mapping.end = UINT64_MAX;
	/* Old versions of perf start the kernel's at 0. */
	if (file.kind == FILE_KERNEL && !mapping.start)
		mapping.start = mapping.offset;
	return hwclock_maps_declare(maps, mapping, &file, index);
}

static int add_ksymbol(struct maps *maps, const struct perfdata_ksymbol *record,
		       const struct hwclock_sample *sample, size_t *index)
{
	char name[PATH_MAX];
	const struct mapped_file file = { .name = name, .kind = FILE_KSYMBOL };

	if (!take_name(name, record, sizeof(*record), sample->body_size))
		return 0;
	return hwclock_maps_declare(
		maps,
		(struct mapping){ record->address,
				  record->address + record->size, 0,
				  sample->time, NULL, 0 },
		record->flags & KSYMBOL_UNREGISTER ? NULL : &file, index);
}

static int add_poke(struct maps *maps, const struct text_poke_record *record,
		    const struct hwclock_sample *sample)
{
	size_t head = offsetof(struct text_poke_record, bytes);

	if (sample->body_size < sizeof(*record) ||
	    sample->body_size < head + record->old_size + record->new_size)
		return 0;
	return hwclock_maps_poke(
		maps, (struct text_poke){ record->address, sample->time,
					  record->old_size, record->new_size,
					  (uint8_t *)record->bytes });
}

/* In the header these are not aligned. */
static int add_build_id(struct maps *maps, const void *bytes, size_t size)
{
	struct perfdata_build_id record;
	char name[PATH_MAX];
	struct build_id id;
	int mode;

	if (!take_name(name, bytes, sizeof(record), size))
		return 0;
	memcpy(&record, bytes, sizeof(record));
	mode = record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return 0;
	id = hwclock_build_id(record.bytes,
			      record.header.misc & PERFDATA_MISC_BUILD_ID_SIZE ?
				      record.size :
				      sizeof(record.bytes));
	/* perf names the kernel after its vmlinux, if it found one. */
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(name, "vmlinux"))
		return hwclock_maps_build_id(maps, KERNEL_NAME, &id);
	return hwclock_maps_build_id(maps, name, &id);
}

int hwclock_code_record(struct maps *maps,
			const struct perf_event_header *header,
			const struct hwclock_sample *sample, size_t *mapping,
			int32_t *pid)
{
	const void *record = header;

	*mapping = NO_MAPPING;
	*pid = -1;
	switch (header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return add_mmap(maps, record, sample, mapping, pid);
	case PERF_RECORD_KSYMBOL:
		return add_ksymbol(maps, record, sample, mapping);
	case PERF_RECORD_TEXT_POKE:
		return add_poke(maps, record, sample);
	case PERFDATA_RECORD_BUILD_ID:
		return add_build_id(maps, record, header->size);
	default:
		return 0;
	}
}

int hwclock_code_header(struct maps *maps, const struct hwclock_perfdata *file)
{
	struct perf_event_header header;
	size_t size;
	void *data;
	int err = hwclock_perfdata_feature(file, PERFDATA_FEAT_BUILD_ID, &data,
					   &size);

	for (size_t at = 0; !err && data && at + sizeof(header) <= size;
	     at += header.size) {
		memcpy(&header, (char *)data + at, sizeof(header));
		if (header.size < sizeof(header) || header.size > size - at)
			break;
		err = add_build_id(maps, (char *)data + at, header.size);
	}
	free(data);
	return err;
}
