/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* What the files of the reader share. Others use reader.h. */
#ifndef HWCLOCK_PERFDATA_PRIVATE_H
#define HWCLOCK_PERFDATA_PRIVATE_H

#include <string.h>

#include "base/source.h"
#include "perfdata/reader.h"

#define MAX_ATTR_SIZE 4096 /* the kernel takes no more than a page */

struct perfdata_part {
	struct hwclock_source source;
	uint64_t start; /* position */
	uint64_t origin; /* the offset of @start that users would look at */
	/* Where the first compressed record was; offsets mean little after it. */
	uint64_t expanded_from;
	bool expanded;
};

struct perfdata_id {
	uint64_t id;
	const struct hwclock_evsel *evsel;
};

/* For the event with @id or, when that is 0, the one at @index. */
struct perfdata_name {
	uint64_t id;
	size_t index;
	char *text;
};

struct perfdata_feature_place {
	enum {
		FEATURE_ABSENT,
		FEATURE_IN_HEADER,
		FEATURE_IN_RECORD
	} kind;
	/* An offset in the main file, or a position. */
	struct perfdata_section section;
};

struct perfdata_private {
	struct hwclock_perfdata_opts opts;
	struct hwclock_source main; /* all of the file that has the header */
	struct perfdata_feature_place features[PERFDATA_FEATURE_BITS];

	struct perfdata_part *parts;
	size_t nr_parts, parts_capacity;
	uint64_t next_progress;

	size_t evsels_capacity, holes_capacity;
	struct perfdata_id *ids; /* sorted */
	size_t nr_ids;
	/* In words: from a sample's start, and from another record's end. */
	int id_word, id_word_from_end;
	bool branch_counters;
	uint64_t *guest_ids;
	size_t nr_guest_ids, guest_ids_capacity;
	struct perfdata_name *names;
	size_t nr_names, names_capacity;
	size_t names_size;

	struct perfdata_time_conv *time_convs;
	size_t nr_time_convs, time_convs_capacity;
	struct perfdata_auxtrace_info *auxtrace_info;
	uint64_t auxtrace_info_pos;
	struct hwclock_pt_info pt;

	struct tep_handle *tep;
	/* A bit for each tracepoint ID that has an event but no format yet. */
	uint8_t wanted_formats[(UINT16_MAX + 1) / 8];
};

/* Input that is consumed from the front. Running short is sticky. */
struct perfdata_bytes {
	const char *at;
	size_t left;
	bool overrun;
};

static inline const void *bytes_take(struct perfdata_bytes *bytes,
				     uint64_t size)
{
	const char *at = bytes->at;

	if (unlikely(size > bytes->left)) {
		bytes->overrun = true;
		bytes->left = 0;
		return NULL;
	}
	bytes->at += size;
	bytes->left -= size;
	return at;
}

/* @count items of @size bytes, where the product may overflow. */
static inline const void *bytes_take_array(struct perfdata_bytes *bytes,
					   uint64_t count, uint64_t size)
{
	uint64_t total;

	if (__builtin_mul_overflow(count, size, &total))
		total = UINT64_MAX;
	return bytes_take(bytes, total);
}

static inline uint64_t bytes_u64(struct perfdata_bytes *bytes)
{
	const void *at = bytes_take(bytes, sizeof(uint64_t));
	uint64_t value = 0;

	if (at)
		memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint32_t bytes_u32(struct perfdata_bytes *bytes)
{
	const void *at = bytes_take(bytes, sizeof(uint32_t));
	uint32_t value = 0;

	if (at)
		memcpy(&value, at, sizeof(value));
	return value;
}

/* Gives "" for a string that is cut short or not terminated. */
static inline const char *bytes_text(struct perfdata_bytes *bytes)
{
	uint32_t size = bytes_u32(bytes);
	const char *text = bytes_take(bytes, size);

	return text && memchr(text, '\0', size) ? text : "";
}

/* The file offers less than it should, and we carry on. */
#define perfdata_damage(file, ...)                                         \
	((file)->damaged = true,                                           \
	 hwclock_warn((file)->priv->opts.warn, (file)->priv->opts.context, \
		      __VA_ARGS__))

/* The same, when what is missing is the last records. */
#define perfdata_cut_short(file, ...) \
	((file)->cut_short = true, perfdata_damage(file, __VA_ARGS__))

/* parts.c */
void hwclock_perfdata_progress(struct hwclock_perfdata *file, uint64_t done,
			       uint64_t total);
const struct perfdata_part *
hwclock_perfdata_part(const struct hwclock_perfdata *file, uint64_t pos);

/* input.c */

/* Takes over @fd, even on failure, and spools it if it cannot seek. */
int hwclock_source_open(struct hwclock_perfdata *file, int fd, const char *name,
			struct hwclock_source *source);
const char *hwclock_source_where(const struct hwclock_source *source,
				 uint64_t offset, char buf[PERFDATA_WHERE_MAX]);
/* Read a @section that the file claims to have, into a new buffer. */
int hwclock_source_load(const struct hwclock_source *source,
			const struct perfdata_section *section, void **buf);

static inline bool perfdata_source_holds(const struct hwclock_source *source,
					 const struct perfdata_section *section)
{
	return section->offset <= source->size &&
	       section->size <= source->size - section->offset;
}

/* identify.c: fail, saying what it is instead, unless it is what was asked. */
#define PERFDATA_IDENTIFY_SIZE 16384
int hwclock_perfdata_identify(const char *name, const void *start, size_t size,
			      bool raw);

/* header.c: the attrs and features, and where the records are. */
int hwclock_perfdata_read_header(struct hwclock_perfdata *file,
				 struct perfdata_section *data);

/* feature.c */
int hwclock_perfdata_add_feature(struct hwclock_perfdata *file,
				 uint64_t feature,
				 struct perfdata_feature_place place);

/* evsel.c */
int hwclock_perfdata_add_evsel(struct hwclock_perfdata *file, const void *attr,
			       size_t attr_size, const void *ids,
			       size_t nr_ids);
int hwclock_perfdata_add_name(struct hwclock_perfdata *file, uint64_t id,
			      size_t index, const char *text, size_t size);
int hwclock_perfdata_index_ids(struct hwclock_perfdata *file);
int hwclock_perfdata_finish_evsels(struct hwclock_perfdata *file);
void hwclock_perfdata_free_evsels(struct hwclock_perfdata *file);

/* evsel-name.c: for an event that the file does not name. To be freed. */
char *hwclock_evsel_default_name(const struct hwclock_perfdata *file,
				 const struct hwclock_evsel *evsel);

/* tracing-data.c: damage shows as an overrun of @bytes. */
int hwclock_perfdata_parse_tracing_data(struct hwclock_perfdata *file,
					struct perfdata_bytes *bytes);

/* cursor.c */

/* The least that a record of @type can be. */
size_t hwclock_record_min_size(uint32_t type);
/* simpleperf has the data in the record, at this offset, and not behind it. */
#define TRACING_DATA_INSIDE \
	(sizeof(struct perf_event_header) + sizeof(uint32_t))
bool hwclock_tracing_data_is_inside(const struct perf_event_header *header);
/* How many bytes a whole record says that it is followed by. */
uint64_t hwclock_record_payload(const struct perf_event_header *header);
/*
 * hwclock_cursor_next() before it leaves out what is too short. HWCLOCK_EDATA
 * means that no record starts at cursor->pos; the message is the bare cause.
 */
int hwclock_cursor_step(struct hwclock_cursor *cursor,
			struct hwclock_record *record);

/* The header at cursor->pos, which must lie inside the file. */
int hwclock_cursor_peek(const struct hwclock_cursor *cursor,
			struct perf_event_header *header);

/* resync.c, for the last part. */

/* The first place from @from on where good records start, or else @until. */
int hwclock_resync_find(const struct hwclock_perfdata *file, uint64_t from,
			uint64_t until, uint64_t *found);
/* Count and pass the kernel's records in the cursor's buffer, while nothing is odd about them. */
void hwclock_resync_count_sound(struct hwclock_cursor *cursor,
				uint64_t counts[PERFDATA_RECORD_TYPES]);

/* Where the sizes were last followed to, so that no stretch is followed twice. */
struct lookahead {
	uint64_t end;
	bool broken; /* no record can start at @end */
};

/*
 * Where the record after @record starts. That is before cursor->pos if @record,
 * which @cursor has just passed, says that it is longer than it is. Zero @ahead
 * before the first call, and whenever reading goes on from another place.
 */
int hwclock_resync_check(const struct hwclock_cursor *cursor,
			 const struct hwclock_record *record,
			 struct lookahead *ahead, uint64_t *next);

/* scan.c: go through the last part, and end it where its records do. */
int hwclock_perfdata_scan(struct hwclock_perfdata *file);

/* clock-info.c: with every part scanned, settle the clock and the AUX trace. */
int hwclock_perfdata_find_clock(struct hwclock_perfdata *file);

/* expand.c: replace the last part, whose records from @pos may be compressed. */
int hwclock_perfdata_expand(struct hwclock_perfdata *file, uint64_t pos);

static inline bool perfdata_is_compressed(uint32_t type)
{
	return type == PERFDATA_RECORD_COMPRESSED ||
	       type == PERFDATA_RECORD_COMPRESSED2;
}

#endif /* HWCLOCK_PERFDATA_PRIVATE_H */
