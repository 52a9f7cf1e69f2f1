// SPDX-License-Identifier: GPL-2.0
#include "markers.h"
#include "message.h"

int markers_option(const char **path, const char *value)
{
	if (*path)
		return usage_error(
			"--marks takes one file; join several with cat, headers and all");
	*path = value;
	return 0;
}

/* Only good enough to say how far off a mark is. */
static struct hwclock_conv rough_conv(const struct hwclock_timeline *timeline)
{
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(timeline);
	struct hwclock_conv conv = { .shift = 20 };

	if (info->has_ns && info->tsc_khz) {
		conv.mult = (1000000ULL << conv.shift) / info->tsc_khz;
		conv.zero = hwclock_timeline_to_ns(timeline, info->first_tsc) -
			    hwclock_conv_to_time(&conv, info->first_tsc);
	}
	return conv;
}

int markers_open(struct markers *markers, const char *path,
		 const struct reader *reader)
{
	const struct hwclock_timeline_info *info =
		hwclock_timeline_info(reader->timeline);
	struct hwclock_conv conv = rough_conv(reader->timeline);
	const struct hwclock_mark *mark;

	if (!path)
		return 0;
	if (hwclock_marks_load(&markers->table, path, print_library_warning,
			       NULL))
		return library_failure();
	if (!info->has_tsc && !info->nr_queues)
		return failure(
			"%s has no conversion to the TSC, so marks cannot be placed in it; record with 'perf hwclock record'",
			reader->input);

	markers->items = calloc(hwclock_marks_count(markers->table) + 1,
				sizeof(*markers->items));
	if (!markers->items)
		return failure("no memory for the marks of %s", path);
	while ((mark = hwclock_marks_get(markers->table, markers->count))) {
		markers->items[markers->count++] =
			(struct hwclock_timeline_mark){
				.tsc = mark->tsc,
				.end = mark->is_span ? mark->end : 0,
				.name = mark->name,
				.tid = mark->tid,
			};
	}

	if (info->last_tsc)
		hwclock_marks_check(markers->table, info->first_tsc,
				    info->last_tsc, &conv,
				    print_library_warning, NULL);
	return 0;
}

void markers_close(struct markers *markers)
{
	hwclock_marks_free(markers->table);
	free(markers->items);
}

bool markers_selected(const struct reader *reader,
		      const struct hwclock_mark *mark)
{
	const struct hwclock_selection *selection = &reader->selection;
	const struct hwclock_timeline *timeline = reader->timeline;

	if (selection->start &&
	    hwclock_timeline_perf_time(timeline, mark->end) < selection->start)
		return false;
	if (selection->end &&
	    hwclock_timeline_perf_time(timeline, mark->tsc) > selection->end)
		return false;
	return mark->tid < 0 ||
	       id_selected(selection->tids, selection->nr_tids, mark->tid);
}
