// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The header features that describe the machine and name the events. */
#include <stdio.h>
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

static int set_text(char **field, const char *text, size_t len)
{
	free(*field);
	*field = len ? strndup(text, len) : NULL;
	return *field || !len ? 0 : hwclock_fail_errno("cannot copy a string");
}

static int parse_string(struct perfdata_bytes *bytes, char **field)
{
	size_t len;
	const char *text = take_string(bytes, &len);

	return set_text(field, text, len);
}

static int parse_cmdline(struct perfdata_bytes *bytes, char **field)
{
	uint32_t count = bytes_u32(bytes);
	char line[MAX_TEXT];
	size_t used = 0, len;

	while (count-- && !bytes->overrun && used < sizeof(line)) {
		const char *word = take_string(bytes, &len);

		used += snprintf(line + used, sizeof(line) - used, "%s%.*s",
				 used ? " " : "", (int)len, word);
	}
	return set_text(field, line, used);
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

static int parse(struct hwclock_perfdata *file, uint64_t feature,
		 struct perfdata_bytes *bytes)
{
	switch (feature) {
	case PERFDATA_FEAT_TRACING_DATA:
		return hwclock_perfdata_parse_tracing_data(file, bytes->at,
							   bytes->left);
	case PERFDATA_FEAT_HOSTNAME:
		return parse_string(bytes, &file->hostname);
	case PERFDATA_FEAT_OSRELEASE:
		return parse_string(bytes, &file->os_release);
	case PERFDATA_FEAT_ARCH:
		return parse_string(bytes, &file->arch);
	case PERFDATA_FEAT_NRCPUS:
		file->nr_cpus = bytes_u32(bytes);
		return 0;
	case PERFDATA_FEAT_CPUDESC:
		return parse_string(bytes, &file->cpu_desc);
	case PERFDATA_FEAT_CPUID:
		return parse_string(bytes, &file->cpuid);
	case PERFDATA_FEAT_CMDLINE:
		return parse_cmdline(bytes, &file->cmdline);
	case PERFDATA_FEAT_EVENT_DESC:
		return parse_event_desc(file, bytes);
	default:
		return 0;
	}
}

int hwclock_perfdata_feature(const struct hwclock_perfdata *file,
			     unsigned int feature, void **data, size_t *size)
{
	const struct perfdata_feature_place *place =
		&file->priv->features[feature];
	const struct perfdata_source *source = &file->priv->main;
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

int hwclock_perfdata_add_feature(struct hwclock_perfdata *file,
				 uint64_t feature,
				 struct perfdata_feature_place place)
{
	struct perfdata_bytes bytes = { 0 };
	void *data;
	int err;

	if (feature >= PERFDATA_FEATURE_BITS)
		return 0;
	file->priv->features[feature] = place;
	/* perf leaves a feature empty when it has nothing to say. */
	if (feature > PERFDATA_FEAT_EVENT_DESC ||
	    feature == PERFDATA_FEAT_BUILD_ID || !place.section.size)
		return 0;
	err = hwclock_perfdata_feature(file, feature, &data, &bytes.left);
	if (err || !data)
		return err;
	bytes.at = data;
	err = parse(file, feature, &bytes);
	free(data);
	if (!err && bytes.overrun && !file->damaged)
		perfdata_damage(file, "%s: header feature %u is damaged",
				file->priv->main.name, (unsigned int)feature);
	return err;
}
