// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "symbols/jit.h"

#define DUMP_MAGIC 0x4a695444
#define DUMP_USES_TSC 1
/* A header's time that is further from the first record's is on another clock. */
#define HEADER_SLACK (60 * NSEC_PER_SEC)

enum {
	DUMP_LOAD,
	DUMP_MOVE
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

static void add_code(struct jit *jit, uint64_t key, uint64_t time,
		     struct jit_code code)
{
	struct jit_code *own = map_get(&jit->codes, key, struct jit_code);

	if (!own)
		return;
	*own = code;
	hwclock_history_add(&jit->history,
			    (struct history_item){ .start = code.symbol.start,
						   .end = code.symbol.end,
						   .from = time,
						   .value = own });
}

/* @numbers has the name and bytes of each piece of code so far, for a move to refer to. */
static void take_record(struct jit *jit, struct map *numbers, const char *bytes,
			const struct dump_record *record, uint64_t time)
{
	struct jit_code *known = NULL;
	uint64_t start = record->old_address, size = record->load.size;

	if (record->kind == DUMP_LOAD && record->size > LOAD_SIZE) {
		const char *name = bytes + LOAD_SIZE,
			   *end = memchr(name, '\0', record->size - LOAD_SIZE);

		known = end ? map_get(numbers, record->load.number,
				      struct jit_code) :
			      NULL;
		if (known)
			*known = (struct jit_code){
				.symbol = { .end = size, .name = name },
				.bytes = size <= (size_t)(bytes + record->size -
							  end - 1) ?
						 (const uint8_t *)end + 1 :
						 NULL,
			};
	} else if (record->kind == DUMP_MOVE &&
		   record->size >= sizeof(*record)) {
		known = map_find(numbers, record->move.number);
		start = record->move.address;
	}
	if (known)
		add_code(jit, jit->codes.count, time,
			 (struct jit_code){ { .start = start,
					      .end = start + known->symbol.end,
					      .name = known->symbol.name },
					    known->bytes });
}

static void read_dump(struct jit *jit, uint64_t mapped,
		      const struct hwclock_timebase *base)
{
	struct dump_clock clock = { .base = NULL };
	const char *bytes = jit->dump;
	struct map numbers = { 0 };
	struct dump_header header;
	struct dump_record record;

	memcpy(&header, bytes, sizeof(header));
	if (header.magic != DUMP_MAGIC)
		return;
	for (size_t at = header.size; at < jit->dump_size; at += record.size) {
		record = (struct dump_record){};
		memcpy(&record, bytes + at,
		       min_u64(sizeof(record), jit->dump_size - at));
		if (record.size < RECORD_PREFIX ||
		    record.size > jit->dump_size - at)
			break;
		if (!clock.base)
			clock = find_clock(&header, record.time, mapped, base);
		take_record(jit, &numbers, bytes + at, &record,
			    convert(&clock, record.time));
	}
	jit->untimed = !clock.is_known;
	hwclock_map_free(&numbers);
}

/* Here, or else in the process's container. */
static int open_theirs(const char *name, const char *inside, int32_t pid,
		       const struct search_paths *paths)
{
	char path[2 * PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s%s", paths->symfs, name);
	fd = hwclock_open_regular(path);
	snprintf(path, sizeof(path), "/proc/%d/root%s", pid, inside);
	return fd < 0 ? hwclock_open_regular(path) : fd;
}

static void load_dump(struct jit *jit, const struct address_space *space,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths)
{
	const char *name = space->jitdump->file->name;
	int fd = open_theirs(name, name, space->pid, paths);
	void *view = MAP_FAILED;
	struct stat st;

	if (fd >= 0 && !fstat(fd, &st) &&
	    st.st_size >= (off_t)sizeof(struct dump_header))
		view = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (fd >= 0)
		close(fd);
	if (view == MAP_FAILED) {
		hwclock_dso_set_problem(&jit->dso, HWCLOCK_PROBLEM_NO_CODE,
					"%s cannot be found or read", name);
		return;
	}
	jit->dso.name = name;
	jit->dump = view;
	jit->dump_size = st.st_size;
	read_dump(jit, space->jitdump->from, time);
}

/* What a process in a container takes its ID to be. */
static long innermost_pid(int32_t pid)
{
	char path[64], status[4096], *line;

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	line = hwclock_read_text(status, sizeof(status), path) ?
		       strstr(status, "\nNSpid:\t") :
		       NULL;
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	return strtol(strrchr(line, '\t'), NULL, 10);
}

/* Lines are "START SIZE NAME", in hexadecimal. Of two at one address the later counts. */
static void load_map(struct jit *jit, int32_t pid,
		     const struct search_paths *paths)
{
	char name[64], inside[64], *text = NULL;
	size_t capacity = 0;
	FILE *file;
	bool any;

	snprintf(name, sizeof(name), "/tmp/perf-%d.map", pid);
	snprintf(inside, sizeof(inside), "/tmp/perf-%ld.map",
		 innermost_pid(pid));
	file = fdopen(open_theirs(name, inside, pid, paths), "r");
	if (!file)
		return;
	any = getdelim(&text, &capacity, '\0', file) > 0;
	fclose(file);
	jit->dso.buffer = text;
	jit->dso.path = strdup(name);
	jit->dso.name = jit->dso.path ?: jit->dso.name;
	for (char *rest = any ? text : NULL; rest;) {
		char *line = strsep(&rest, "\r\n");
		uint64_t start = strtoull(line, &line, 16),
			 size = strtoull(line, &line, 16);

		line += strspn(line, " \t");
		if (*line)
			add_code(jit, jit->codes.count, 0,
				 (struct jit_code){
					 .symbol = { .start = start,
						     .end = start + size,
						     .name = line } });
	}
}

void hwclock_jit_load(struct jit *jit, const struct address_space *space,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths)
{
	jit->dso.name = "//anon";
	if (space->jitdump)
		load_dump(jit, space, time, paths);
	if (!jit->history.count)
		load_map(jit, space->pid, paths);
	if (!jit->history.count)
		hwclock_dso_set_problem(
			&jit->dso, HWCLOCK_PROBLEM_NO_JIT_SYMBOLS,
			"process %d ran code that is in no file, and left no jitdump and no /tmp/perf-%d.map",
			space->pid, space->pid);
	/* Without times, it is the order that tells the first at an address from the last. */
	for (size_t i = 0; jit->untimed && i < jit->history.count; i++)
		jit->history.items[i].from = i + 1;
	hwclock_history_finish(&jit->history);
}

struct jit_code *hwclock_jit_find(const struct jit *jit, uint64_t address,
				  uint64_t time, struct period *period)
{
	const struct history *history = &jit->history;
	const struct history_item *item;

	if (jit->untimed) {
		item = hwclock_history_at(history, address, UINT64_MAX);
		return item && item == hwclock_history_after(history, address,
							     0) ?
			       item->value :
			       NULL;
	}
	hwclock_moments_narrow(&history->changes, time, period);
	item = hwclock_history_at(history, address, time) ?:
		       hwclock_history_after(history, address, time);
	return item ? item->value : NULL;
}

void hwclock_jit_free(struct jit *jit)
{
	hwclock_history_free(&jit->history);
	hwclock_map_free(&jit->codes);
	hwclock_dso_free(&jit->dso);
	if (jit->dump)
		munmap(jit->dump, jit->dump_size);
}
