/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Reading perf.data in any of its forms.
 *
 * Opening makes one pass over the record headers. It learns all that describes
 * the recording, wherever that is kept, and warns about damage, once. Input
 * that cannot seek and compressed records go to an unnamed temporary file. So
 * every recording is then one range of positions, which any number of cursors
 * and threads may read at once: nothing changes until it is closed. Reading is
 * by pread(), so that memory use does not grow with the file.
 */
#ifndef HWCLOCK_PERFDATA_READER_H
#define HWCLOCK_PERFDATA_READER_H

#include "perfdata/format.h"
#include "perfdata/pt-info.h"
#include "perfdata/timebase.h"

/* Past these, opening fails with HWCLOCK_ELIMIT. */
#define PERFDATA_MAX_EVENTS 16384
#define PERFDATA_MAX_IDS (1 << 21)
#define PERFDATA_MAX_NAMES (8 << 20) /* bytes, of all events */
#define PERFDATA_MAX_PARTS 4096 /* files in a directory */
#define PERFDATA_MAX_TIME_CONVS (1 << 18)
#define PERFDATA_MAX_METADATA (64 << 20) /* one header feature */
/* Compressed records expand to this many times their size, plus the slack. */
#define PERFDATA_MAX_EXPANSION 4096
#define PERFDATA_EXPANSION_SLACK (16 << 20)

struct tep_event;

/* One perf_event_attr of the recording. */
struct hwclock_evsel {
	/* Cut or zero-filled to our size, and with ns_clockid cleared. */
	struct perf_event_attr attr;
	unsigned int index;
	char *name; /* never NULL; untrusted text */
	struct tep_event *tracepoint; /* see tracepoint.h */
	bool off_cpu; /* of "perf record --off-cpu", with raw data */
	bool from_guest; /* added by "perf inject --guest-data" */
	void *stored_attr; /* as in the file */
	uint32_t stored_size;
	uint64_t *ids;
	size_t nr_ids;
};

struct hwclock_perfdata_opts {
	hwclock_warn_fn *warn;
	/* Called every few megabytes; @total is 0 when it is not known. */
	void (*progress)(void *context, uint64_t done, uint64_t total);
	void *context;
	/* A bare PT stream: only @size and hwclock_perfdata_read() work. */
	bool raw;
};

/* Positions that hold no good record. Cursors step over them. */
struct perfdata_hole {
	uint64_t start, end;
};

/* Read-only for its users. */
struct hwclock_perfdata {
	char *name; /* for messages: the path, or "standard input" */
	uint64_t size; /* positions run from 0 to this */
	bool directory;
	bool damaged; /* a warning said that something is missing */
	bool cut_short; /* the last records are missing */
	struct perfdata_hole *holes; /* in order */
	size_t nr_holes;
	struct hwclock_evsel **evsels;
	size_t nr_evsels;
	struct hwclock_timebase time;
	uint32_t auxtrace_type; /* 0 without AUXTRACE_INFO */
	const struct hwclock_pt_info *pt; /* NULL without Intel PT */
	const struct hwclock_evsel *pt_evsel; /* may be NULL even so */
	uint64_t counts[PERFDATA_RECORD_TYPES]; /* of records, by type */
	uint64_t aux_bytes; /* after AUXTRACE records */
	struct perfdata_private *priv;
};

/* @path may be a directory, or "-" for standard input. @opts may be NULL. */
int hwclock_perfdata_open(const char *path,
			  const struct hwclock_perfdata_opts *opts,
			  struct hwclock_perfdata **file);
void hwclock_perfdata_close(struct hwclock_perfdata *file);

/* Exactly @size bytes at @pos, which lie within one record or payload. */
int hwclock_perfdata_read(const struct hwclock_perfdata *file, uint64_t pos,
			  void *buf, size_t size);

/* The event that has the sample ID @id, or NULL. */
const struct hwclock_evsel *
hwclock_perfdata_evsel(const struct hwclock_perfdata *file, uint64_t id);

/* Writes "FILE: offset 0x..." for a message about @pos, and returns @buf. */
#define PERFDATA_WHERE_MAX 512
const char *hwclock_perfdata_where(const struct hwclock_perfdata *file,
				   uint64_t pos, char buf[PERFDATA_WHERE_MAX]);

/* A copy of a header feature's bytes, to be freed; NULL if it is absent. */
int hwclock_perfdata_feature(const struct hwclock_perfdata *file,
			     unsigned int feature, void **data, size_t *size);
/* Whether the recorder's command line lets it turn its events off in mid-run. */
int hwclock_perfdata_may_pause(const struct hwclock_perfdata *file,
			       bool *may_pause);

/*
 * Positions are split into parts: one, or one for each file of a directory.
 * FINISHED_ROUND orders records only within a part, and "perf record
 * --threads" writes none.
 */
size_t hwclock_perfdata_nr_parts(const struct hwclock_perfdata *file);

struct hwclock_record {
	/*
	 * Aligned, valid until the cursor next moves, and no shorter than its
	 * type's struct in format.h (for TIME_CONV, than the old size).
	 */
	const struct perf_event_header *header;
	uint64_t pos;
	/*
	 * What follows AUXTRACE and TRACING_DATA, unread. Where the file is
	 * cut, @payload_size is less than the record claims.
	 */
	uint64_t payload_pos;
	uint64_t payload_size;
};

/* Its buffer grows with use from 4 KiB to 128 KiB, so many may be open. */
struct hwclock_cursor {
	const struct hwclock_perfdata *file;
	uint64_t pos; /* of the next record */
	uint64_t end;
	/* Private. */
	uint64_t part_end;
	unsigned char *buf;
	size_t capacity, head, tail, window;
	size_t intact; /* from here on, the buffer is as it was read */
};

/* @pos is 0 or a record's position; @end is a record's or file->size. */
void hwclock_cursor_init(struct hwclock_cursor *cursor,
			 const struct hwclock_perfdata *file, uint64_t pos,
			 uint64_t end);

static inline bool cursor_has(const struct hwclock_cursor *cursor, uint64_t pos)
{
	return cursor->head + (pos - cursor->pos) - cursor->intact <=
	       cursor->tail - cursor->intact;
}

/* Start on another range; costs no read when the cursor has @pos in its buffer. */
void hwclock_cursor_seek(struct hwclock_cursor *cursor, uint64_t pos,
			 uint64_t end);
/* 0, HWCLOCK_END, or a failure to read. Compressed records never appear. */
int hwclock_cursor_next(struct hwclock_cursor *cursor,
			struct hwclock_record *record);
void hwclock_cursor_close(struct hwclock_cursor *cursor);

#endif /* HWCLOCK_PERFDATA_READER_H */
