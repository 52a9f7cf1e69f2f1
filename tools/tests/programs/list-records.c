// SPDX-License-Identifier: GPL-2.0
/*
 * Print what the perf.data reader finds, in the file's order, so that tests can
 * hold it against perf without the timeline in between.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "perfdata/tracepoint.h"

static void warn(void *context __maybe_unused, const char *message)
{
	fprintf(stderr, "warning: %s\n", message);
}

static void print_summary(const struct hwclock_perfdata *file)
{
	const char *route = hwclock_timebase_route(&file->time);
	const struct hwclock_pt_info *pt = file->pt;

	printf("clock %s %s %" PRIu64 " %zu\n",
	       hwclock_timebase_clock_name(&file->time), route ? route : "none",
	       hwclock_timebase_tsc_khz(&file->time), file->time.nr_pieces);
	if (pt)
		printf("pt %u %u:%u %u\n", pt->words, pt->tsc_ctc_n,
		       pt->tsc_ctc_d, pt->max_nonturbo_ratio);
}

static void print_record(const struct hwclock_perfdata *file,
			 const struct hwclock_record *record)
{
	struct hwclock_sample sample;
	char fields[4096];

	if (hwclock_sample_parse(file, record, &sample)) {
		warn(NULL, hwclock_error());
		return;
	}
	if (record->header->type != PERF_RECORD_SAMPLE) {
		printf("record %" PRIu64 " %u\n", sample.time,
		       record->header->type);
		return;
	}
	hwclock_tracepoint_text(&sample, fields, sizeof(fields));
	printf("sample %" PRIu64 " %d/%d %s %" PRIx64 " %d %u %s\n",
	       sample.time, sample.pid, sample.tid, sample.evsel->name,
	       sample.ip, sample.cpu, sample.aux_size, fields);
}

int main(int argc, char **argv)
{
	struct hwclock_perfdata_opts opts = { .warn = warn };
	struct hwclock_perfdata *file;
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err;

	if (argc != 2)
		return 2;
	err = hwclock_perfdata_open(argv[1], &opts, &file);
	if (!err) {
		print_summary(file);
		hwclock_cursor_init(&cursor, file, 0, file->size);
		while (!(err = hwclock_cursor_next(&cursor, &record)))
			print_record(file, &record);
		hwclock_cursor_close(&cursor);
		hwclock_perfdata_close(file);
	}
	if (err == HWCLOCK_END)
		return EXIT_SUCCESS;
	fprintf(stderr, "error: %s\n", hwclock_error());
	return EXIT_FAILURE;
}
