// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The header features that name the events and give their fields. */
#include <stdlib.h>

#include "perfdata/private.h"

#define MAX_TEXT 4096

/* A length, and that many bytes, which end in padding. */
static const char *take_string(struct perfdata_bytes *bytes, size_t *len)
{
	uint32_t size = bytes_u32(bytes);
	const char *text = bytes_take(bytes, size);

	*len = text ? strnlen(text, size < MAX_TEXT ? size : MAX_TEXT) : 0;
	return text ? text : "";
}

static int parse_event_desc(struct hwclock_perfdata *file,
			    struct perfdata_bytes *bytes)
{
	uint32_t count = bytes_u32(bytes);
	uint32_t attr_size = bytes_u32(bytes);
	int err = 0;

	for (uint32_t i = 0; !err && i < count; i++) {
		const char *name;
		const void *ids;
		uint32_t nr_ids;
		uint64_t id = 0;
		size_t len;

		bytes_take(bytes, attr_size);
		nr_ids = bytes_u32(bytes);
		name = take_string(bytes, &len);
		ids = bytes_take_array(bytes, nr_ids, sizeof(id));
		if (bytes->overrun)
			break;
		if (nr_ids)
			memcpy(&id, ids, sizeof(id));
		err = hwclock_perfdata_add_name(file, id, i, name, len);
	}
	return err;
}

/* A line is "NAME,TYPE,CONFIG", for the event at @index. */
static int name_by_line(struct hwclock_perfdata *file, size_t index,
			const char *line, size_t size)
{
	const char *comma = memrchr(line, ',', size);

	comma = comma ? memrchr(line, ',', comma - line) : NULL;
	if (!comma || comma - line > MAX_TEXT)
		return 0;
	return hwclock_perfdata_add_name(file, 0, index, line, comma - line);
}

/* simpleperf's keys and values, each ended by a zero. One lists the events. */
static int parse_meta_info(struct hwclock_perfdata *file,
			   struct perfdata_bytes *bytes)
{
	static const char key[] = "event_type_info";
	const char *at = memmem(bytes->at, bytes->left, key, sizeof(key));
	const char *end;
	int err = 0;

	if (!at)
		return 0;
	at += sizeof(key);
	end = at + strnlen(at, bytes->at + bytes->left - at);
	for (size_t i = 0; !err && at < end; i++) {
		const char *next = memchr(at, '\n', end - at) ?: end;

		err = name_by_line(file, i, at, next - at);
		at = next + 1;
	}
	return err;
}

int hwclock_perfdata_feature(const struct hwclock_perfdata *file,
			     unsigned int feature, void **data, size_t *size)
{
	const struct perfdata_feature_place *place =
		&file->priv->features[feature];
	const struct hwclock_source *source = &file->priv->main;
	struct perfdata_section section = place->section;

	*data = NULL;
	*size = section.size;
	if (place->kind == FEATURE_ABSENT)
		return 0;
	if (place->kind == FEATURE_IN_RECORD) {
		const struct perfdata_part *part =
			hwclock_perfdata_part(file, section.offset - 1);

		source = &part->source;
		section.offset -= part->start;
	}
	return hwclock_source_load(source, &section, data);
}

static void tell_damage(struct hwclock_perfdata *file, const char *what,
			const struct perfdata_feature_place *place)
{
	char where[PERFDATA_WHERE_MAX];

	if (place->kind == FEATURE_IN_RECORD)
		hwclock_perfdata_where(file, place->section.offset, where);
	else
		hwclock_source_where(&file->priv->main, place->section.offset,
				     where);
	perfdata_damage(file, "%s: the %s are damaged, so some may be missing",
			where, what);
}

int hwclock_perfdata_add_feature(struct hwclock_perfdata *file,
				 uint64_t feature,
				 struct perfdata_feature_place place)
{
	bool names = feature == PERFDATA_FEAT_EVENT_DESC ||
		     feature == PERFDATA_FEAT_SIMPLEPERF_META;
	struct perfdata_bytes bytes = { 0 };
	void *data;
	int err;

	if (feature >= PERFDATA_FEATURE_BITS)
		return 0;
	file->priv->features[feature] = place;
	/* perf leaves a feature empty when it has nothing to say. */
	if ((!names && feature != PERFDATA_FEAT_TRACING_DATA) ||
	    !place.section.size)
		return 0;
	err = hwclock_perfdata_feature(file, feature, &data, &bytes.left);
	if (err || !data)
		return err;
	bytes.at = data;
	if (feature == PERFDATA_FEAT_EVENT_DESC)
		err = parse_event_desc(file, &bytes);
	else if (names)
		err = parse_meta_info(file, &bytes);
	else
		err = hwclock_perfdata_parse_tracing_data(file, &bytes);
	free(data);
	if (!err && bytes.overrun && !file->damaged)
		tell_damage(file, names ? "event names" : "tracepoint formats",
			    &place);
	return err;
}
