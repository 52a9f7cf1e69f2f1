// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perfdata/timebase.h"
#include "pt-file.h"

enum {
	PT_ID = 1,
	CLOCK_ID
};

#define SAMPLE_TYPE                                                  \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	 PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define BRANCH_ENABLE (1 << 13 | 1)

static void check(int status)
{
	if (status < 0)
		errx(1, "%s", hwclock_error());
}

static void add_events(struct pt_file *file)
{
	const struct hwclock_pt_info *info = &file->info;
	const uint64_t pt_id = PT_ID, clock_id = CLOCK_ID;
	struct perf_event_attr attr = {
		.type = info->pmu_type,
		.size = sizeof(attr),
		.config = BRANCH_ENABLE | info->tsc_bit | info->mtc_bit |
			  (file->cyc ? info->cyc_bit : 0) |
			  file->mtc_period << 14,
		.sample_period = 1,
		.sample_type = SAMPLE_TYPE,
		.sample_id_all = 1,
		.context_switch = 1,
		.exclude_kernel = 1,
	};

	attr.config ^= file->other_config;
	check(hwclock_writer_add_event(file->writer, &attr, sizeof(attr),
				       "intel_pt//u", &pt_id, 1));
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_CPU_CLOCK;
	attr.sample_type |= file->aux_samples ? PERF_SAMPLE_AUX : 0;
	check(hwclock_writer_add_event(file->writer, &attr, sizeof(attr),
				       "cpu-clock", &clock_id, 1));
}

void pt_file_begin(struct pt_file *file, const char *path)
{
	struct perfdata_time_conv conv =
		hwclock_time_conv_record(&file->info.conv, 0);
	struct perfdata_auxtrace_info *info =
		hwclock_pt_info_build(&file->info);

	file->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (file->fd < 0 || !info)
		err(1, "%s", path);
	check(hwclock_writer_open(file->fd, path, file->pipe, &file->writer));
	add_events(file);
	check(hwclock_writer_begin(file->writer));
	check(hwclock_writer_write(file->writer, &conv, sizeof(conv)));
	check(hwclock_writer_write(file->writer, info, info->header.size));
	free(info);
}

void pt_file_end(struct pt_file *file)
{
	check(hwclock_writer_finish(file->writer));
	hwclock_writer_close(file->writer);
	close(file->fd);
}

static void write_padded(struct pt_file *file, const void *data, size_t size)
{
	static const char zeros[8];

	if (size)
		check(hwclock_writer_write(file->writer, data, size));
	check(hwclock_writer_write(file->writer, zeros, -size % 8));
}

void pt_file_auxtrace(struct pt_file *file, struct pt_place place,
		      uint64_t offset, const void *data, size_t size)
{
	struct perfdata_auxtrace record = {
		.header = { PERFDATA_RECORD_AUXTRACE, 0, sizeof(record) },
		.size = ROUND_UP(size, 8),
		.offset = offset,
		.reference = place.tsc,
		.idx = place.cpu < 0 ? place.tid : place.cpu,
		.tid = place.tid,
		.cpu = place.cpu,
	};

	check(hwclock_writer_auxtrace(file->writer, &record));
	write_padded(file, data, size);
}

static uint64_t time_of(const struct pt_file *file, struct pt_place place)
{
	return file->info.conv.mult ?
		       hwclock_conv_to_time(&file->info.conv, place.tsc) :
		       place.tsc;
}

static uint64_t task_of(struct pt_place place)
{
	return (uint64_t)(uint32_t)place.tid << 32 | (uint32_t)place.tid;
}

void pt_file_record(struct pt_file *file, struct pt_place place, uint32_t type,
		    uint16_t misc, const void *body, size_t size)
{
	uint64_t id[] = { task_of(place), time_of(file, place),
			  (uint32_t)place.cpu, PT_ID };
	struct perf_event_header header = {
		type, misc, sizeof(header) + ROUND_UP(size, 8) + sizeof(id)
	};

	write_padded(file, &header, sizeof(header));
	write_padded(file, body, size);
	write_padded(file, id, sizeof(id));
}

void pt_file_sample(struct pt_file *file, struct pt_place place,
		    const void *aux, size_t aux_size)
{
	uint64_t fields[] = { CLOCK_ID,
			      0x401000,
			      task_of(place),
			      time_of(file, place),
			      (uint32_t)place.cpu,
			      ROUND_UP(aux_size, 8) };
	size_t size =
		sizeof(fields) - (file->aux_samples ? 0 : sizeof(*fields));
	struct perf_event_header header = { PERF_RECORD_SAMPLE,
					    PERF_RECORD_MISC_USER,
					    sizeof(header) + size +
						    ROUND_UP(aux_size, 8) };

	write_padded(file, &header, sizeof(header));
	write_padded(file, fields, size);
	write_padded(file, aux, aux_size);
}

void pt_file_round(struct pt_file *file)
{
	struct perf_event_header header = { PERFDATA_RECORD_FINISHED_ROUND, 0,
					    sizeof(header) };

	write_padded(file, &header, sizeof(header));
}
