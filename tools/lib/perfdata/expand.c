// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Compressed records hold one zstd stream for each file, cut at any byte, and
 * other records come between them. Write all of them out plain, in order.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>

#include "perfdata/private.h"

#define BUFFER_SIZE (256 << 10) /* several of the largest record */
/* perf's highest level, 22, needs this. */
#define MAX_WINDOW_LOG 27

struct expansion {
	struct hwclock_perfdata *file;
	struct hwclock_source out;
	ZSTD_DCtx *zstd;
	uint64_t packed, unpacked;
	size_t nr_plain, nr_ready;
	/* Decompressed; between records, only the start of an unfinished one. */
	char plain[BUFFER_SIZE];
	char ready[BUFFER_SIZE];
};

static int flush(struct expansion *x)
{
	size_t size = x->nr_ready;

	x->nr_ready = 0;
	return hwclock_source_append(&x->out, x->ready, size);
}

static int put(struct expansion *x, const void *data, size_t size)
{
	int err = size > BUFFER_SIZE - x->nr_ready ? flush(x) : 0;

	memcpy(x->ready + x->nr_ready, data, size);
	x->nr_ready += size;
	return err;
}

static int copy(struct expansion *x, uint64_t pos, uint64_t size)
{
	int err = 0;

	while (size && !err) {
		size_t n = BUFFER_SIZE - x->nr_ready;

		if (n > size)
			n = size;
		err = hwclock_perfdata_read(x->file, pos,
					    x->ready + x->nr_ready, n);
		x->nr_ready += n;
		pos += n;
		size -= n;
		if (!err && x->nr_ready == BUFFER_SIZE)
			err = flush(x);
	}
	return err;
}

static int put_whole_records(struct expansion *x)
{
	struct perf_event_header header;
	size_t done = 0;
	int fault = 0, err;

	while (x->nr_plain - done >= sizeof(header)) {
		memcpy(&header, x->plain + done, sizeof(header));
		/* perf compresses only what the kernel wrote. */
		if (header.size < sizeof(header) ||
		    perfdata_is_compressed(header.type) ||
		    header.type == PERFDATA_RECORD_AUXTRACE ||
		    header.type == PERFDATA_RECORD_TRACING_DATA) {
			fault = hwclock_fail(
				HWCLOCK_EDATA,
				"compressed data does not hold records");
			break;
		}
		if (header.size > x->nr_plain - done)
			break;
		done += header.size;
	}
	err = put(x, x->plain, done);
	x->nr_plain -= done;
	memmove(x->plain, x->plain + done, x->nr_plain);
	return err ? err : fault;
}

static int decompress(struct expansion *x, const void *data, size_t size)
{
	ZSTD_inBuffer in = { .src = data, .size = size };
	ZSTD_outBuffer out = { .dst = x->plain, .size = BUFFER_SIZE };
	int err;

	x->packed += size;
	do {
		size_t result;

		out.pos = x->nr_plain;
		result = ZSTD_decompressStream(x->zstd, &out, &in);
		if (ZSTD_isError(result))
			return hwclock_fail(HWCLOCK_EDATA,
					    "cannot decompress a record (%s)",
					    ZSTD_getErrorName(result));
		x->unpacked += out.pos - x->nr_plain;
		x->nr_plain = out.pos;
		if (x->unpacked > x->packed * PERFDATA_MAX_EXPANSION +
					  PERFDATA_EXPANSION_SLACK)
			return hwclock_fail(
				HWCLOCK_ELIMIT,
				"compressed records expand past the limit of %d times their size",
				PERFDATA_MAX_EXPANSION);
		err = put_whole_records(x);
	} while (!err && (in.pos < in.size || out.pos == out.size));
	return err;
}

static int expand_record(struct expansion *x,
			 const struct hwclock_record *record)
{
	const struct perf_event_header *header = record->header;
	const struct perfdata_compressed2 *padded = (const void *)header;
	int err;

	if (header->type == PERFDATA_RECORD_COMPRESSED)
		return decompress(x, header + 1,
				  header->size - sizeof(*header));
	if (header->type == PERFDATA_RECORD_COMPRESSED2) {
		if (header->size < sizeof(*padded) ||
		    padded->size > header->size - sizeof(*padded))
			return hwclock_fail(
				HWCLOCK_EDATA,
				"a compressed record claims more data than it has");
		return decompress(x, padded->data, padded->size);
	}
	err = put(x, header, header->size);
	return err ? err : copy(x, record->payload_pos, record->payload_size);
}

static int expand_from(struct expansion *x, uint64_t pos)
{
	struct hwclock_perfdata *file = x->file;
	char where[PERFDATA_WHERE_MAX];
	struct hwclock_cursor cursor;
	struct hwclock_record record;
	int err;

	hwclock_cursor_init(&cursor, file, pos, file->size);
	do {
		pos = cursor.pos;
		hwclock_perfdata_progress(file, pos, file->size);
		err = hwclock_cursor_step(&cursor, &record);
		if (!err)
			err = expand_record(x, &record);
	} while (!err);
	hwclock_cursor_close(&cursor);

	hwclock_perfdata_where(file, pos, where);
	if (err == HWCLOCK_ELIMIT)
		return hwclock_fail(err, "%s: %s", where, hwclock_error());
	if (err == HWCLOCK_EDATA)
		perfdata_cut_short(file,
				   "%s: %s; the last %" PRIu64
				   " bytes are not read",
				   where, hwclock_error(), file->size - pos);
	else if (err != HWCLOCK_END)
		return err;
	else if (x->nr_plain)
		perfdata_cut_short(
			file, "%s: the compressed data ends inside a record",
			where);
	return flush(x);
}

static int expand(struct expansion *x, struct perfdata_part *part, uint64_t pos)
{
	struct hwclock_source packed;
	int err;

	err = hwclock_source_create(part->source.name, &x->out);
	if (err)
		return err;
	x->zstd = ZSTD_createDCtx();
	if (!x->zstd)
		return hwclock_fail_errno("cannot start zstd");
	ZSTD_DCtx_setParameter(x->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
	err = copy(x, part->start, pos - part->start);
	if (!err)
		err = expand_from(x, pos);
	if (err)
		return err;

	packed = part->source;
	part->source = x->out;
	x->out = packed;
	part->expanded = true;
	part->expanded_from = pos;
	x->file->size = part->start + part->source.size;
	return 0;
}

int hwclock_perfdata_expand(struct hwclock_perfdata *file, uint64_t pos)
{
	struct perfdata_private *priv = file->priv;
	struct expansion *x = malloc(sizeof(*x));
	int err;

	if (!x)
		return hwclock_fail_errno("%s", file->name);
	memset(x, 0, offsetof(struct expansion, plain));
	x->file = file;
	err = expand(x, &priv->parts[priv->nr_parts - 1], pos);
	hwclock_source_close(&x->out);
	ZSTD_freeDCtx(x->zstd);
	free(x);
	return err;
}
