// SPDX-License-Identifier: GPL-2.0
/*
 * Make a long recording of one CPU out of a short real trace, with time kept
 * rising. The input's largest queue is taken, and a bare stream needs ratios.
 * Usage: repeat-trace [-r|-k] INPUT OUTPUT MEGABYTES [N D NONTURBO]
 * -r writes a bare stream. -k keeps the maps of the input, which has one process.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/pt-file.h"
#include "pt/clock.h"
#include "timeline/recording.h"

/* As perf record writes with its default buffer. */
#define RECORD_SIZE (1 << 20)

struct sample {
	uint8_t *bytes;
	size_t size;
	size_t *tscs; /* where their payloads are */
	size_t nr_tscs, capacity;
	uint64_t step; /* in ticks, from one copy to the next */
};

static void load(struct hwclock_recording *recording, struct sample *sample)
{
	const struct pt_config *config = &recording->setup.config;
	const struct pt_stream *stream = &recording->queues->stream;
	/* Whole turns of the crystal's 16 bits leave TMA and MTC as they are. */
	uint64_t turn = (uint64_t)config->tsc_ctc_n << PT_TMA_CTC_BITS;
	struct pt_cursor cursor = {};
	struct pt_packet packet;
	struct pt_window window;

	for (size_t i = 1; i < recording->nr_queues; i++)
		if (recording->queues[i].stream.size > stream->size)
			stream = &recording->queues[i].stream;
	if (hwclock_pt_window_init(&window, stream->size))
		errx(1, "%s", hwclock_error());
	hwclock_pt_window_attach(&window, stream, stream->size);
	while (pt_is_packet(pt_window_next(&window, config, &cursor,
					   stream->size, &packet))) {
		if (packet.type != PT_TSC)
			continue;
		if (hwclock_grow(&sample->tscs, &sample->capacity,
				 sample->nr_tscs + 1, sizeof(size_t)))
			errx(1, "%s", hwclock_error());
		sample->tscs[sample->nr_tscs++] = cursor.pos - 7;
	}
	sample->bytes = window.buf;
	sample->size = stream->size;
	sample->step = ROUND_UP(
		recording->info.last_tsc - recording->info.first_tsc + 1, turn);
}

static void add_copy(struct sample *sample, struct hwclock_bytes *out)
{
	hwclock_bytes_add(out, sample->bytes, sample->size);
	for (size_t i = 0; i < sample->nr_tscs; i++) {
		uint8_t *payload = sample->bytes + sample->tscs[i];
		uint64_t tsc = pt_load(payload, 7) + sample->step;

		memcpy(payload, &tsc, 7);
	}
}

/* Give thread @place.tid the maps that the input had, from the start. */
static void copy_maps(const struct hwclock_recording *recording,
		      struct pt_file *file, struct pt_place place)
{
	struct hwclock_cursor cursor;
	struct hwclock_record record;

	hwclock_cursor_init(&cursor, recording->file, 0, recording->file->size);
	while (!hwclock_cursor_next(&cursor, &record)) {
		const struct perfdata_mmap2 *map = (void *)record.header;
		struct hwclock_bytes body = {};

		if (record.header->type != PERF_RECORD_MMAP2)
			continue;
		hwclock_bytes_add(&body, (int32_t[]){ place.tid, place.tid },
				  2 * sizeof(int32_t));
		hwclock_bytes_add(&body, &map->start,
				  strchr(map->name, '\0') + 1 -
					  (const char *)&map->start);
		pt_file_record(file, place, PERF_RECORD_MMAP2,
			       record.header->misc, body.data, body.size);
		free(body.data);
	}
	hwclock_cursor_close(&cursor);
}

static void write_copies(struct hwclock_recording *recording,
			 struct sample *sample, const char *path,
			 uint64_t total, bool raw, bool keep_maps)
{
	const struct pt_config *config = &recording->setup.config;
	struct pt_place place = { 0, 1, recording->info.first_tsc };
	struct pt_file file = PT_FILE_DEFAULTS;
	FILE *bare = raw ? fopen(path, "w") : NULL;
	struct hwclock_bytes out = {};
	uint64_t offset = 0;

	file.info.conv =
		(struct hwclock_conv){ 0, (10u << 24) / config->nonturbo, 24 };
	file.info.tsc_ctc_n = config->tsc_ctc_n;
	file.info.tsc_ctc_d = config->tsc_ctc_d;
	file.info.max_nonturbo_ratio = config->nonturbo;
	file.mtc_period = config->mtc_period;
	file.cyc = config->cyc;
	if (!raw) {
		pt_file_begin(&file, path);
		pt_file_record(&file, place, PERF_RECORD_SWITCH, 0, NULL, 0);
	}
	if (keep_maps)
		copy_maps(recording, &file, place);
	do {
		out.size = 0;
		do {
			add_copy(sample, &out);
			place.tsc += sample->step;
		} while (out.size < RECORD_SIZE && offset + out.size < total);
		if (!raw)
			pt_file_auxtrace(&file, place, offset, out.data,
					 out.size);
		else if (!bare || fwrite(out.data, out.size, 1, bare) != 1)
			err(1, "%s", path);
		offset += out.size;
	} while (offset < total);
	if (!raw)
		pt_file_end(&file);
	else if (fclose(bare))
		err(1, "%s", path);
	free(out.data);
}

int main(int argc, char **argv)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts) };
	bool raw = argc > 1 && !strcmp(argv[1], "-r");
	bool keep_maps = argc > 1 && !strcmp(argv[1], "-k");
	struct hwclock_recording *recording;
	struct sample sample = {};

	argc -= raw || keep_maps;
	argv += raw || keep_maps;
	if (argc != 4 && argc != 7)
		errx(2,
		     "usage: repeat-trace [-r|-k] INPUT OUTPUT MEGABYTES [N D NONTURBO]");
	if (argc == 7) {
		opts.raw = true;
		opts.tsc_art_n = strtoul(argv[4], NULL, 0);
		opts.tsc_art_d = strtoul(argv[5], NULL, 0);
		opts.max_nonturbo_ratio = strtoul(argv[6], NULL, 0);
	}
	if (hwclock_recording_open(&recording, argv[1], &opts))
		errx(1, "%s", hwclock_error());
	if (!recording->setup.found.places_mtc ||
	    !recording->setup.config.nonturbo)
		errx(1, "%s has no trace with MTC packets and ratios", argv[1]);
	load(recording, &sample);
	write_copies(recording, &sample, argv[2],
		     strtoull(argv[3], NULL, 0) * 1000000, raw, keep_maps);
	hwclock_recording_close(recording);
	free(sample.bytes);
	free(sample.tscs);
	return 0;
}
