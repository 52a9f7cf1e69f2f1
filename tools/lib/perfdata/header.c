// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The header of a perf.data, and the tables that it points to. */
#include <inttypes.h>
#include <stdlib.h>

#include "perfdata/private.h"

/* Before the feature bits were added. */
#define MIN_HEADER_SIZE offsetof(struct perfdata_header, features)

static int bad_header(const struct hwclock_perfdata *file, uint64_t offset,
		      const char *cause)
{
	return hwclock_fail(HWCLOCK_EDATA, "%s: offset 0x%" PRIx64 ": %s",
			    file->priv->main.name, offset, cause);
}

static int read_attr(struct hwclock_perfdata *file, uint64_t offset,
		     size_t entry_size)
{
	const struct hwclock_source *main = &file->priv->main;
	char entry[MAX_ATTR_SIZE + sizeof(struct perfdata_section)];
	struct perfdata_section section;
	size_t attr_size = entry_size - sizeof(section);
	void *ids;
	int err;

	err = hwclock_source_read(main, offset, entry, entry_size);
	if (err)
		return err;
	memcpy(&section, entry + attr_size, sizeof(section));
	if (section.size && !perfdata_source_holds(main, &section))
		return bad_header(file, offset + attr_size,
				  "an event's IDs lie outside the file");
	err = hwclock_source_load(main, &section, &ids);
	if (err)
		return err;
	err = hwclock_perfdata_add_evsel(file, entry, attr_size, ids,
					 section.size / sizeof(uint64_t));
	free(ids);
	return err;
}

static int read_attrs(struct hwclock_perfdata *file,
		      const struct perfdata_header *header)
{
	uint64_t size = header->attr_size;
	int err = 0;

	if (size < PERF_ATTR_SIZE_VER0 + sizeof(struct perfdata_section) ||
	    size > MAX_ATTR_SIZE + sizeof(struct perfdata_section))
		return bad_header(file,
				  offsetof(struct perfdata_header, attr_size),
				  "the size of an attr is impossible");
	if (!perfdata_source_holds(&file->priv->main, &header->attrs))
		return bad_header(
			file, offsetof(struct perfdata_header, attrs),
			"the list of events lies outside the file, which may be cut short");
	for (uint64_t i = 0; !err && i < header->attrs.size / size; i++)
		err = read_attr(file, header->attrs.offset + i * size, size);
	return err;
}

/* 1 when the table's @entry, or what it points to, is not in the file. */
static int read_feature(struct hwclock_perfdata *file, unsigned int feature,
			const struct perfdata_section *entry)
{
	struct perfdata_private *priv = file->priv;
	struct perfdata_section section;
	int err;

	if (!perfdata_source_holds(&priv->main, entry))
		return 1;
	err = hwclock_source_read(&priv->main, entry->offset, &section,
				  sizeof(section));
	if (err)
		return err;
	if (!perfdata_source_holds(&priv->main, &section))
		return 1;
	return hwclock_perfdata_add_feature(
		file, feature,
		(struct perfdata_feature_place){ FEATURE_IN_HEADER, section });
}

static int read_features(struct hwclock_perfdata *file,
			 const struct perfdata_header *header)
{
	uint64_t table = header->data.offset + header->data.size;
	struct perfdata_section entry = { table, sizeof(entry) };
	unsigned int missing = 0;

	for (unsigned int i = 0; i < PERFDATA_FEATURE_BITS; i++) {
		int result;

		if (!(header->features[i / 64] >> i % 64 & 1))
			continue;
		result = read_feature(file, i, &entry);
		if (result < 0)
			return result;
		missing += result;
		entry.offset += sizeof(entry);
	}
	if (missing)
		perfdata_damage(
			file,
			"%s: offset 0x%" PRIx64
			": the file is cut short or damaged after its records; %u header features are missing",
			file->priv->main.name, table, missing);
	return 0;
}

/* The features are written last, so a file that ends early has none. */
static int find_data(struct hwclock_perfdata *file,
		     const struct perfdata_header *header,
		     struct perfdata_section *data)
{
	const struct hwclock_source *main = &file->priv->main;

	*data = header->data;
	if (data->offset < header->size || data->offset > main->size)
		return bad_header(
			file, offsetof(struct perfdata_header, data),
			"the records lie outside the file, which may be cut short");
	if (data->size && perfdata_source_holds(main, data))
		return read_features(file, header);

	data->size = main->size - data->offset;
	if (!header->data.size)
		perfdata_cut_short(
			file,
			"%s: offset 0x%zx: the data size is 0, so the recorder was killed or is still running; reading what it wrote",
			main->name,
			offsetof(struct perfdata_header, data.size));
	else
		perfdata_cut_short(file,
				   "%s: offset 0x%" PRIx64
				   ": the file is cut short; %" PRIu64
				   " bytes of records are missing",
				   main->name, main->size,
				   header->data.size - data->size);
	return 0;
}

int hwclock_perfdata_read_header(struct hwclock_perfdata *file,
				 struct perfdata_section *data)
{
	const struct hwclock_source *main = &file->priv->main;
	struct perfdata_header header = { 0 };
	int err;

	err = hwclock_source_read(main, 0, &header,
				  main->size < sizeof(header) ? main->size :
								sizeof(header));
	if (err)
		return err;
	if (main->size < PERFDATA_PIPE_HEADER_SIZE || main->size < header.size)
		return bad_header(file, main->size,
				  "the file is cut short inside its header");
	if (header.size == PERFDATA_PIPE_HEADER_SIZE) {
		data->offset = header.size;
		data->size = main->size - header.size;
		return 0;
	}
	if (header.size < MIN_HEADER_SIZE)
		return bad_header(file, offsetof(struct perfdata_header, size),
				  "the size of the header is impossible");
	if (header.size < sizeof(header))
		memset(header.features, 0, sizeof(header.features));
	err = read_attrs(file, &header);
	return err ? err : find_data(file, &header, data);
}
