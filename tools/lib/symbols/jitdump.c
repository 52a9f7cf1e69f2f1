// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>
#include <time.h>

#include "symbols/jitdump.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_USES_TSC 1
/* A header's time that is further from the first record's is on another clock. */
#define HEADER_SLACK (60 * NSEC_PER_SEC)

enum {
	DUMP_LOAD = 0,
	DUMP_MOVE = 1,
	DUMP_UNWINDING = 4,
};

struct dump_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

/* The head of both kinds of record. A name and the code follow a load. */
struct dump_record {
	uint32_t kind, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t address;
	uint64_t old_address; /* of a load: the same */
	union {
		struct {
			uint64_t size, number;
		} load;
		struct {
			uint64_t address, size, number;
		} move;
	};
};

/* It describes the code of the next load. An .eh_frame and its .eh_frame_hdr follow. */
struct dump_unwinding {
	uint32_t kind, size;
	uint64_t time;
	uint64_t tables_size, header_size, mapped_size;
};

#define RECORD_PREFIX offsetof(struct dump_record, pid)
#define LOAD_SIZE offsetof(struct dump_record, move.number)

/* From a dump's times to the recording's. */
struct dump_clock {
	const struct hwclock_timebase *base;
	bool is_tsc, is_known;
	uint64_t offset; /* from CLOCK_MONOTONIC to the recording's nanoseconds */
};

static uint64_t convert(const struct dump_clock *clock, uint64_t time)
{
	bool raw = hwclock_timebase_is_raw(clock->base);

	if (!clock->is_known)
		return 0;
	if (clock->is_tsc)
		return raw ? time : hwclock_ticks_to_ns(clock->base, time);
	return raw ? hwclock_ns_to_ticks(clock->base, time + clock->offset) :
		     time + clock->offset;
}

/*
 * A compiler maps its dump as it starts to write it, so the recording's time of that
 * mapping is the dump's earliest, to within a few milliseconds.
 */
static struct dump_clock find_clock(const struct dump_header *header,
				    uint64_t first, uint64_t mapped,
				    const struct hwclock_timebase *base)
{
	struct dump_clock clock = { .base = base,
				    .is_tsc = header->flags & DUMP_USES_TSC };

	if (clock.is_tsc) {
		clock.is_known = hwclock_timebase_has_tsc(base);
	} else if (base->use_clockid && base->clockid == CLOCK_MONOTONIC) {
		clock.is_known = true;
	} else {
		mapped = hwclock_file_time_to_ns(base, mapped);
		clock.is_known = mapped;
		clock.offset = mapped - (first - header->time < HEADER_SLACK ?
						 header->time :
						 first);
	}
	return clock;
}

struct dump_reader {
	struct map
		loads; /* struct jit_code, by the compiler's number, for a move to refer to */
	struct eh_frame eh_frame; /* for the next load */
};

static void take_unwinding(struct dump_reader *reader, const char *bytes,
			   size_t size)
{
	struct dump_unwinding record;

	if (size < sizeof(record))
		return;
	memcpy(&record, bytes, sizeof(record));
	if (record.tables_size <= size - sizeof(record) &&
	    record.header_size <= record.tables_size)
		reader->eh_frame =
			(struct eh_frame){ bytes + sizeof(record),
					   record.tables_size -
						   record.header_size };
}

static struct jit_code *take_load(struct dump_reader *reader, const char *bytes,
				  const struct dump_record *record)
{
	const char *name = bytes + LOAD_SIZE, *end = bytes + record->size;
	const char *zero = memchr(name, '\0', end - name);
	struct jit_code *code;

	if (!zero)
		return NULL;
	code = map_get(&reader->loads, record->load.number, struct jit_code);
	if (!code)
		return NULL;
	*code = (struct jit_code){
		.symbol = { .start = record->old_address,
			    .end = record->old_address + record->load.size,
			    .name = name },
		.eh_frame = reader->eh_frame,
	};
	if (record->load.size < (size_t)(end - zero))
		code->bytes = (const uint8_t *)zero + 1;
	reader->eh_frame = (struct eh_frame){};
	return code;
}

static struct jit_code *take_move(struct dump_reader *reader,
				  const struct dump_record *record)
{
	struct jit_code *code = map_find(&reader->loads, record->move.number);

	if (!code)
		return NULL;
	code->symbol.end += record->move.address - code->symbol.start;
	code->symbol.start = record->move.address;
	return code;
}

/* The code that the record puts in place, if it does. */
static struct jit_code *take_record(struct dump_reader *reader,
				    const char *bytes,
				    const struct dump_record *record)
{
	if (record->kind == DUMP_LOAD && record->size > LOAD_SIZE)
		return take_load(reader, bytes, record);
	if (record->kind == DUMP_MOVE && record->size >= sizeof(*record))
		return take_move(reader, record);
	if (record->kind == DUMP_UNWINDING)
		take_unwinding(reader, bytes, record->size);
	return NULL;
}

void hwclock_jitdump_read(struct jit *jit, uint64_t mapped,
			  const struct hwclock_timebase *base)
{
	struct dump_reader reader = {};
	struct dump_clock clock = { .base = NULL };
	struct dump_header header;
	struct dump_record record;

	if (jit->size < sizeof(header))
		return;
	memcpy(&header, jit->text, sizeof(header));
	if (header.magic != DUMP_MAGIC)
		return;
	for (size_t at = header.size; at < jit->size; at += record.size) {
		const struct jit_code *code;

		record = (struct dump_record){};
		memcpy(&record, jit->text + at,
		       min_u64(sizeof(record), jit->size - at));
		if (record.size < RECORD_PREFIX || record.size > jit->size - at)
			break;
		if (!clock.base) {
			clock = find_clock(&header, record.time, mapped, base);
			jit->untimed = !clock.is_known;
		}
		code = take_record(&reader, jit->text + at, &record);
		if (code)
			hwclock_jit_add(jit, code, at,
					convert(&clock, record.time));
	}
	hwclock_map_free(&reader.loads);
}
