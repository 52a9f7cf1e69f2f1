// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "mark-spool.h"
#include "perf-hwclock/clock.h"

struct spooled_mark {
	uint64_t made; /* TSC */
	struct mark_origin origin;
	struct mark_sample mark;
};

static size_t spooled_size(const struct mark_sample *mark)
{
	return ROUND_UP(offsetof(struct spooled_mark, mark) + sizeof(*mark) +
				mark->name_size,
			8);
}

static void add_to_batch(void *context, const struct mark_origin *origin,
			 const struct mark_sample *mark)
{
	struct mark_spool *spool = context;
	struct hwclock_bytes *batch = &spool->batch;
	uint64_t now = spool->sources.began;
	struct spooled_mark *entry;

	map_get(&spool->programs, origin->pid, char);
	if (mark->kind == MARK_START)
		return;
	hwclock_bytes_add(batch, NULL, spooled_size(mark));
	if (batch->failed)
		return;
	entry = (void *)(batch->data + batch->size - spooled_size(mark));
	entry->made = mark->kind == MARK_SAMPLE_LOST ? now :
						       min_u64(mark->end, now);
	entry->origin = *origin;
	memcpy(&entry->mark, mark, sizeof(*mark) + mark->name_size);
}

/* Move the batch to the end of @file, which is created at need. */
static int write_batch(struct hwclock_source *file, struct hwclock_bytes *batch)
{
	uint64_t size = batch->size;
	int err;

	if (batch->failed)
		return hwclock_fail(HWCLOCK_ESYS, "no memory for the marks");
	if (!size)
		return 0;
	batch->size = 0;
	if (!file->name) {
		err = hwclock_source_create("the marks", file);
		if (err)
			return err;
	}
	err = hwclock_source_append(file, &size, sizeof(size));
	if (err)
		return err;
	return hwclock_source_append(file, batch->data, size);
}

static void close_file(struct hwclock_source *file)
{
	if (file->name)
		hwclock_source_close(file);
}

void mark_spool_open(struct mark_spool *spool,
		     const struct record_options *options)
{
	*spool = (struct mark_spool){ .open = { .deliver = add_to_batch,
						.context = spool } };
	mark_sources_open(&spool->sources, &spool->open);
	mark_sources_search(&spool->sources, options);
	spool->sources.first = hwclock_read_ticks();
}

void mark_spool_close(struct mark_spool *spool)
{
	mark_sources_close(&spool->sources);
	open_spans_free(&spool->open);
	hwclock_map_free(&spool->programs);
	close_file(&spool->file);
	free(spool->batch.data);
}

int mark_spool_pass(struct mark_spool *spool, bool is_last)
{
	const struct followed everyone = { .all = true };
	uint64_t whole = spool->file.size;

	if (spool->err)
		return 0;
	mark_sources_begin(&spool->sources);
	if (mark_sources_read(&spool->sources, &everyone)) {
		mark_sources_begin(&spool->sources);
		mark_sources_read(&spool->sources, &everyone);
	}
	if (is_last)
		open_spans_show(&spool->open, spool->sources.began);
	spool->err = write_batch(&spool->file, &spool->batch);
	if (spool->err)
		spool->file.size = whole;
	return spool->err;
}

/* Read the batch at *@offset into @batch, and step over it. */
static int read_batch(const struct hwclock_source *file, uint64_t *offset,
		      struct hwclock_bytes *batch)
{
	uint64_t size;
	int err = hwclock_source_read(file, *offset, &size, sizeof(size));

	if (err)
		return err;
	err = hwclock_grow(&batch->data, &batch->capacity, size, 1);
	if (err)
		return err;
	batch->size = size;
	*offset += sizeof(size) + size;
	return hwclock_source_read(file, *offset - size, batch->data, size);
}

/* Leave only the marks that were not taken in @batch. */
static int take_from_batch(struct hwclock_bytes *batch, uint64_t until,
			   spooled_mark_fn *take, void *context)
{
	size_t kept = 0, size;
	int err;

	for (size_t at = 0; at < batch->size; at += size) {
		const struct spooled_mark *entry = (void *)(batch->data + at);

		size = spooled_size(&entry->mark);
		if (entry->made > until) {
			memmove(batch->data + kept, entry, size);
			kept += size;
			continue;
		}
		err = take(context, &entry->origin, &entry->mark);
		if (err)
			return err;
	}
	batch->size = kept;
	return 0;
}

int mark_spool_take(struct mark_spool *spool, uint64_t until,
		    spooled_mark_fn *take, void *context)
{
	struct hwclock_source rest = {};
	struct hwclock_bytes batch = {};
	uint64_t offset = 0;
	int err = 0;

	while (offset < spool->file.size) {
		err = read_batch(&spool->file, &offset, &batch);
		if (err)
			break;
		err = take_from_batch(&batch, until, take, context);
		if (err)
			break;
		err = write_batch(&rest, &batch);
		if (err)
			break;
	}
	free(batch.data);
	close_file(err ? &rest : &spool->file);
	if (!err)
		spool->file = rest;
	return err;
}
