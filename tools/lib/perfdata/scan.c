// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* The pass that opening makes: what the records say about the recording. */
#include <inttypes.h>
#include <stdlib.h>

#include "perfdata/private.h"

struct scan {
	struct hwclock_perfdata *file;
	struct perfdata_part *part;
	uint64_t nr_short, first_short;
	/* The bytes that were skipped because of wrong sizes. */
	uint64_t nr_skipped, first_skipped;
	struct lookahead ahead;
	char where[PERFDATA_WHERE_MAX];
};

static const char *where(struct scan *scan, uint64_t pos)
{
	return hwclock_perfdata_where(scan->file, pos, scan->where);
}

static int add_hole(struct hwclock_perfdata *file, uint64_t start, uint64_t end)
{
	int err = hwclock_grow(&file->holes, &file->priv->holes_capacity,
			       file->nr_holes + 1, sizeof(*file->holes));

	if (err)
		return err;
	if (file->nr_holes && file->holes[file->nr_holes - 1].end == start)
		file->holes[file->nr_holes - 1].end = end;
	else
		file->holes[file->nr_holes++] =
			(struct perfdata_hole){ start, end };
	return 0;
}

static int skip_short(struct scan *scan, const struct hwclock_record *record)
{
	if (!scan->nr_short++)
		scan->first_short = record->pos;
	/* Only the kernel's records say what threads did. */
	if (record->header->type >= PERFDATA_RECORD_USER_START)
		return 0;
	return add_hole(scan->file, record->pos, record->payload_pos);
}

static int on_attr(struct scan *scan, const struct hwclock_record *record)
{
	const struct perf_event_attr *attr = (const void *)(record->header + 1);
	size_t room = record->header->size - sizeof(*record->header);
	size_t size = attr->size ? attr->size : PERF_ATTR_SIZE_VER0;

	if (size < PERF_ATTR_SIZE_VER0 || size > room)
		return skip_short(scan, record);
	return hwclock_perfdata_add_evsel(scan->file, attr, size,
					  (const char *)attr + size,
					  (room - size) / sizeof(uint64_t));
}

static int on_feature(struct hwclock_perfdata *file,
		      const struct hwclock_record *record)
{
	const struct perfdata_feature_record *head =
		(const void *)record->header;
	struct perfdata_feature_place place = { .kind = FEATURE_IN_RECORD };

	if (head->header.type == PERFDATA_RECORD_TRACING_DATA) {
		place.section.offset = record->payload_pos;
		place.section.size = record->payload_size;
		if (hwclock_tracing_data_is_inside(record->header))
			place.section = (struct perfdata_section){
				record->pos + TRACING_DATA_INSIDE,
				((const struct perfdata_tracing_data *)head)->size
			};
		return hwclock_perfdata_add_feature(
			file, PERFDATA_FEAT_TRACING_DATA, place);
	}
	place.section.offset = record->pos + sizeof(*head);
	place.section.size = head->header.size - sizeof(*head);
	/*
	 * An empty record ends the list. Its number was the first unused one
	 * when it was written, and may since have been given a meaning.
	 */
	if (!place.section.size && head->feature > PERFDATA_FEAT_CACHE)
		return 0;
	return hwclock_perfdata_add_feature(file, head->feature, place);
}

static int on_auxtrace_info(struct hwclock_perfdata *file,
			    const struct hwclock_record *record)
{
	struct perfdata_private *priv = file->priv;

	if (priv->auxtrace_info)
		return 0;
	priv->auxtrace_info = malloc(record->header->size);
	if (!priv->auxtrace_info)
		return hwclock_fail_errno("%s", file->name);
	memcpy(priv->auxtrace_info, record->header, record->header->size);
	priv->auxtrace_info_pos = record->pos;
	return 0;
}

static int on_event_update(struct hwclock_perfdata *file,
			   const struct perfdata_event_update *update)
{
	if (update->type != PERFDATA_EVENT_UPDATE_NAME)
		return 0;
	return hwclock_perfdata_add_name(file, update->id, SIZE_MAX,
					 update->data,
					 update->header.size - sizeof(*update));
}

static int on_time_conv(struct hwclock_perfdata *file,
			const struct perf_event_header *header)
{
	struct perfdata_private *priv = file->priv;
	struct perfdata_time_conv conv = { .cap_user_time_zero = 1 };
	int err;

	if (priv->nr_time_convs == PERFDATA_MAX_TIME_CONVS)
		return hwclock_fail(
			HWCLOCK_ELIMIT,
			"%s has more than the limit of %d TIME_CONV records",
			file->name, PERFDATA_MAX_TIME_CONVS);
	err = hwclock_grow(&priv->time_convs, &priv->time_convs_capacity,
			   priv->nr_time_convs + 1, sizeof(conv));
	if (err)
		return err;
	memcpy(&conv, header,
	       header->size < sizeof(conv) ? PERFDATA_TIME_CONV_OLD_SIZE :
					     sizeof(conv));
	priv->time_convs[priv->nr_time_convs++] = conv;
	return 0;
}

/* After its entries, a record may say for each which guest that is of. */
static int on_id_index(struct perfdata_private *priv,
		       const struct perfdata_id_index *index)
{
	const struct perfdata_id_index_guest *guests;
	int err = 0;

	if (index->nr > (index->header.size - sizeof(*index)) /
				(sizeof(*index->entries) + sizeof(*guests)))
		return 0;
	guests = (const void *)&index->entries[index->nr];
	for (size_t i = 0; !err && i < index->nr; i++) {
		if (!guests[i].machine_pid ||
		    priv->nr_guest_ids == PERFDATA_MAX_IDS)
			continue;
		err = hwclock_grow(&priv->guest_ids, &priv->guest_ids_capacity,
				   priv->nr_guest_ids + 1, sizeof(uint64_t));
		if (!err)
			priv->guest_ids[priv->nr_guest_ids++] =
				index->entries[i].id;
	}
	return err;
}

static int on_user_record(struct scan *scan,
			  const struct hwclock_record *record)
{
	const struct perf_event_header *header = record->header;
	uint64_t missing =
		hwclock_record_payload(header) - record->payload_size;
	struct hwclock_perfdata *file = scan->file;

	if (missing)
		perfdata_cut_short(
			file,
			"%s: the data after this record is cut short by %" PRIu64
			" bytes",
			where(scan, record->pos), missing);
	switch (header->type) {
	case PERFDATA_RECORD_ATTR:
		return on_attr(scan, record);
	case PERFDATA_RECORD_TRACING_DATA:
	case PERFDATA_RECORD_FEATURE:
		return on_feature(file, record);
	case PERFDATA_RECORD_AUXTRACE_INFO:
		return on_auxtrace_info(file, record);
	case PERFDATA_RECORD_AUXTRACE:
		file->aux_bytes += record->payload_size;
		return 0;
	case PERFDATA_RECORD_EVENT_UPDATE:
		return on_event_update(file, (const void *)header);
	case PERFDATA_RECORD_ID_INDEX:
		return on_id_index(file->priv, (const void *)header);
	case PERFDATA_RECORD_TIME_CONV:
		return on_time_conv(file, header);
	default:
		return 0;
	}
}

static int on_record(struct scan *scan, const struct hwclock_record *record)
{
	uint32_t type = record->header->type;

	if (type >= PERFDATA_RECORD_TYPES)
		return 0;
	if (record->header->size < hwclock_record_min_size(type))
		return skip_short(scan, record);
	scan->file->counts[type]++;
	if (type < PERFDATA_RECORD_USER_START)
		return 0;
	return on_user_record(scan, record);
}

static void stop_at(struct scan *scan, uint64_t pos)
{
	struct hwclock_perfdata *file = scan->file;

	perfdata_cut_short(file,
			   "%s: %s; the last %" PRIu64 " bytes are not read",
			   where(scan, pos), hwclock_error(), file->size - pos);
	scan->part->source.size = pos - scan->part->start;
	file->size = pos;
}

static int skip_hole(struct scan *scan, struct hwclock_cursor *cursor,
		     uint64_t start, uint64_t end)
{
	if (!scan->nr_skipped)
		scan->first_skipped = start;
	scan->nr_skipped += end - start;
	scan->ahead = (struct lookahead){ 0 };
	hwclock_cursor_seek(cursor, end, scan->file->size);
	return add_hole(scan->file, start, end);
}

/* No record starts at the cursor. HWCLOCK_END if none does after it either. */
static int recover(struct scan *scan, struct hwclock_cursor *cursor)
{
	uint64_t pos = cursor->pos, end = scan->file->size, next;
	int err = hwclock_resync_find(scan->file, pos + 1, end, &next);

	if (err)
		return err;
	if (next < end)
		return skip_hole(scan, cursor, pos, next);
	stop_at(scan, pos);
	return HWCLOCK_END;
}

static int scan_record(struct scan *scan, struct hwclock_cursor *cursor)
{
	struct hwclock_perfdata *file = scan->file;
	struct hwclock_record record;
	int err = hwclock_cursor_step(cursor, &record);
	uint64_t next;

	if (err)
		return err == HWCLOCK_EDATA ? recover(scan, cursor) : err;
	if (unlikely(record.pos >= file->priv->next_progress))
		hwclock_perfdata_progress(file, record.pos, file->size);
	if (unlikely(perfdata_is_compressed(record.header->type))) {
		err = hwclock_perfdata_expand(file, record.pos);
		hwclock_cursor_close(cursor);
		hwclock_cursor_init(cursor, file, record.pos, file->size);
		file->priv->next_progress = 0;
		scan->ahead = (struct lookahead){ 0 };
		return err;
	}
	err = hwclock_resync_check(cursor, &record, &scan->ahead, &next);
	if (err)
		return err;
	if (unlikely(next < cursor->pos))
		return skip_hole(scan, cursor, record.pos, next);
	return on_record(scan, &record);
}

int hwclock_perfdata_scan(struct hwclock_perfdata *file)
{
	struct scan scan = {
		.file = file,
		.part = &file->priv->parts[file->priv->nr_parts - 1],
	};
	struct hwclock_cursor cursor;
	int err;

	file->priv->next_progress = 0;
	hwclock_cursor_init(&cursor, file, scan.part->start, file->size);
	while (!(err = scan_record(&scan, &cursor)))
		hwclock_resync_count_sound(&cursor, file->counts);
	hwclock_cursor_close(&cursor);
	if (err != HWCLOCK_END)
		return err;
	if (scan.nr_skipped)
		perfdata_damage(
			file,
			"%s: a record has a wrong size; reading goes on at the next good one, and %" PRIu64
			" bytes in all are skipped",
			where(&scan, scan.first_skipped), scan.nr_skipped);
	if (scan.nr_short)
		perfdata_damage(
			file,
			"%s: a record is too short for its type; %" PRIu64
			" such are skipped",
			where(&scan, scan.first_short), scan.nr_short);
	return 0;
}
