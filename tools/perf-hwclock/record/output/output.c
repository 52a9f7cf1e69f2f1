// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "machine/maps.h"
#include "output.h"

int output_start(struct output *output)
{
	const struct record_options *options = output->options;
	int err = sink_open(&output->sink,
			    options_to_stdout(options) ? NULL : options->output,
			    options->kcore);

	if (err)
		return err;
	return build_ids_start(&output->build_ids, options, output->clock);
}

int output_end(struct output *output)
{
	int err = sink_close(&output->sink);

	build_ids_free(&output->build_ids);
	return err;
}

/* We make such records only for the kernel, and for modules as "[NAME]". */
static void note_kernel_code(struct output *output,
			     const struct perf_event_header *record)
{
	const char *name =
		(const char *)record + offsetof(struct perfdata_mmap2, file);
	char module[128];

	if (!strncmp(name, KERNEL_NAME, strlen(KERNEL_NAME)))
		return;
	snprintf(module, sizeof(module), "%.*s", (int)strcspn(name + 1, "]"),
		 name + 1);
	build_ids_add_module(&output->build_ids, module);
}

/* A pipe has no footer, so build IDs go ahead of the maps that need them. */
void output_stream_build_ids(struct output *output)
{
	struct hwclock_bytes *ids = &output->build_ids.records;

	if (!output->sink.pipe || ids->failed || !ids->size)
		return;
	hwclock_writer_write(output->sink.writer, ids->data, ids->size);
	ids->size = 0;
}

void output_note_code(struct output *output,
		      const struct hwclock_bytes *records)
{
	for_each_record(record, records) {
		const struct perfdata_mmap2 *map = (const void *)record;

		if (record->type == PERF_RECORD_MMAP)
			note_kernel_code(output, record);
		if (record->type == PERF_RECORD_MMAP2 && map->prot & PROT_EXEC)
			build_ids_add_map(&output->build_ids, map);
	}
	output_stream_build_ids(output);
}

static void count_sample(struct output_totals *totals,
			 const struct sample_start *sample)
{
	if (sample->id == MARK_EVENT_ID)
		totals->marks++;
	else if (sample->id != NOTE_EVENT_ID)
		totals->samples++;
	if (!totals->sample_times[0] || sample->time < totals->sample_times[0])
		totals->sample_times[0] = sample->time;
	totals->sample_times[1] =
		max_u64(totals->sample_times[1], sample->time);
}

void output_trace(struct output *output, struct perfdata_auxtrace record,
		  size_t leading_pads, const void *trace)
{
	struct hwclock_writer *writer = output->sink.writer;
	const uint64_t zeros = 0;

	/* In a pass, the reserved field is the padding at the end. */
	output->totals.aux_bytes += record.size - record.reserved;
	record.reserved = 0;
	hwclock_writer_auxtrace(writer, &record);
	hwclock_writer_write(writer, &zeros, leading_pads);
	hwclock_writer_write(writer, trace, record.size - leading_pads);
}

void output_record(struct output *output,
		   const struct perf_event_header *record)
{
	const struct perfdata_auxtrace *trace = (const void *)record;

	if (record->type == PERF_RECORD_EXIT && record->misc & MISC_NOT_STORED)
		return;
	if (record->type == PERF_RECORD_SAMPLE)
		count_sample(&output->totals, (const void *)record);
	if (record->type == PERFDATA_RECORD_AUXTRACE)
		output_trace(output, *trace, 0, trace + 1);
	else
		hwclock_writer_write(output->sink.writer, record, record->size);
}

void output_records(struct output *output, const struct hwclock_bytes *records)
{
	for_each_record(record, records)
		output_record(output, record);
}

int output_end_round(struct output *output)
{
	struct perf_event_header round = { PERFDATA_RECORD_FINISHED_ROUND, 0,
					   sizeof(round) };

	hwclock_writer_write(output->sink.writer, &round, sizeof(round));
	return hwclock_writer_flush(output->sink.writer);
}

void output_boundary(struct output *output, uint64_t ticks)
{
	struct sample_id id =
		unbuffered_id(hwclock_clock_to_time(output->clock, ticks));
	struct hwclock_bytes records = { 0 };

	add_edge(&records, &id, false);
	if (!records.failed)
		output_records(output, &records);
	free(records.data);
}
