// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "../message.h"
#include "../progress.h"
#include "../text.h"
#include "number.h"
#include "rows.h"

#define BUFFER_SIZE (64 << 10)
/* Names and details are cut to these many bytes once escaped. */
#define COMM_MAX TEXT_ESCAPED_SIZE(255)
#define TEXT_MAX TEXT_ESCAPED_SIZE(16384)
#define PLACE_MAX (COMM_MAX + 3 * NUMBER_MAX)
#define ROW_MAX (PLACE_MAX + 2 * TEXT_MAX + 10 * NUMBER_MAX)
#define PLACES 256
#define SHORT_PLACE 48
#define KINDS 32

/* Widths of the text's columns. */
enum {
	TIME_WIDTH = 17,
	TSC_WIDTH = 18,
	CPU_WIDTH = 4,
	ID_WIDTH = 8,
	COMM_WIDTH = 16,
	KIND_WIDTH = 10,
	COUNT_WIDTH = 13,
	IP_WIDTH = 19,
};

/* The CPU, pid, tid and comm, which seldom change from a CPU's row to its next. */
struct place {
	int32_t cpu, pid, tid;
	const char *comm;
	struct column cycles, offset;
	size_t size;
	char text[PLACE_MAX];
};

/* A kind's name, with what follows it in a row. */
struct kind {
	char text[16];
	size_t size;
};

struct rows {
	struct hwclock_iterator *events;
	bool csv;
	bool has_pt;
	struct column tsc, ns;
	struct kind kinds[KINDS];
	struct tails tails;
	struct place places[PLACES];
	char buffer[BUFFER_SIZE + ROW_MAX];
};

static char *put_spaces(char *at, size_t used, size_t width)
{
	size_t count = used < width ? width - used : 0;

	memset(at, ' ', count);
	return at + count;
}

/* Move what was written from @start to @end to the right of its column. */
static char *align_right(char *start, char *end, size_t width)
{
	size_t size = end - start;
	char text[NUMBER_MAX];

	memcpy(text, start, sizeof(text));
	memset(start, ' ', NUMBER_MAX);
	start += size < width ? width - size : 1;
	memcpy(start, text, sizeof(text));
	return start + size;
}

static char *put_none(char *at)
{
	*at = '-';
	return at + 1;
}

static char *put_id(char *at, int32_t id, size_t width, bool csv)
{
	char *end = id < 0 ? at : put_decimal(at, id);

	if (!csv)
		return align_right(at, id < 0 ? put_none(at) : end, width);
	*end = ',';
	return end + 1;
}

static void make_place(struct place *place, const struct hwclock_event *event,
		       bool csv)
{
	const char *comm = event->comm ?: csv ? "" : "-";
	char *at = place->text;

	at = put_id(at, event->cpu, CPU_WIDTH, csv);
	at = put_id(at, event->pid, ID_WIDTH, csv);
	at = put_id(at, event->tid, ID_WIDTH, csv);
	if (csv) {
		at += text_escape_csv(at, COMM_MAX, comm);
	} else {
		*at++ = ' ';
		at += text_escape(at, COMM_MAX, comm);
		at = put_spaces(at, text_width(comm), COMM_WIDTH - 1);
	}
	*at++ = csv ? ',' : ' ';
	place->size = at - place->text;
	place->cpu = event->cpu;
	place->pid = event->pid;
	place->tid = event->tid;
	place->comm = event->comm;
}

static inline struct place *place_of(struct rows *rows,
				     const struct hwclock_event *event)
{
	struct place *place = &rows->places[(uint32_t)event->cpu % PLACES];

	if (unlikely(place->tid != event->tid || place->comm != event->comm ||
		     place->pid != event->pid || place->cpu != event->cpu ||
		     !place->size))
		make_place(place, event, rows->csv);
	return place;
}

static inline char *put_place_and_kind(const struct rows *rows, char *at,
				       const struct place *place,
				       enum hwclock_kind kind)
{
	const struct kind *name = &rows->kinds[kind];
	size_t size = place->size;

	if (likely(size <= SHORT_PLACE))
		memcpy(at, place->text, SHORT_PLACE);
	else
		memcpy(at, place->text, size);
	memcpy(at + size, name->text, sizeof(name->text));
	return at + size + name->size;
}

/* These have no name, address or detail. */
static bool is_timing(const struct hwclock_event *event)
{
	return HWCLOCK_KIND_BIT(event->kind) & HWCLOCK_KINDS_TIMING;
}

static inline char *put_field(const struct rows *rows, char *at,
			      struct column *column, bool known, uint64_t value)
{
	if (likely(known))
		at = put_column(at, column, &rows->tails, value);
	*at = ',';
	return at + 1;
}

static char *put_csv_detail(struct rows *rows, char *at,
			    const struct hwclock_event *event)
{
	const char *detail = hwclock_iterator_detail(rows->events);

	if (event->flags & HWCLOCK_HAS_IP)
		at = put_hex(at, event->ip);
	*at++ = ',';
	if (event->flags & HWCLOCK_HAS_ADDR)
		at = put_hex(at, event->addr);
	*at++ = ',';
	if (*detail)
		at += text_escape_csv(at, TEXT_MAX, detail);
	*at = '\n';
	return at + 1;
}

static char *put_csv(struct rows *rows, char *at,
		     const struct hwclock_event *event)
{
	struct place *place = place_of(rows, event);
	uint32_t flags = event->flags;

	at = put_field(rows, at, &rows->tsc, flags & HWCLOCK_HAS_TSC,
		       event->tsc);
	at = put_field(rows, at, &rows->ns, flags & HWCLOCK_HAS_NS, event->ns);
	at = put_place_and_kind(rows, at, place, event->kind);
	if (unlikely(event->name))
		at += text_escape_csv(at, TEXT_MAX, event->name);
	*at++ = ',';
	at = put_field(rows, at, &place->cycles, flags & HWCLOCK_HAS_CYCLES,
		       event->cycles);
	at = put_field(rows, at, &place->offset, flags & HWCLOCK_HAS_OFFSET,
		       event->offset);
	if (unlikely(!is_timing(event)))
		return put_csv_detail(rows, at, event);
	return stpcpy(at, ",,\n");
}

static char *put_seconds(char *at, uint64_t ns)
{
	uint32_t fraction = ns % NSEC_PER_SEC;

	at = put_decimal(at, ns / NSEC_PER_SEC);
	*at++ = '.';
	*at++ = '0' + fraction / EIGHT_DIGITS;
	return put_eight(at, fraction % EIGHT_DIGITS);
}

static char *put_count(char *at, bool known, uint64_t value, size_t width)
{
	return align_right(at, known ? put_decimal(at, value) : put_none(at),
			   width);
}

static char *put_words(char *at, const char *text)
{
	if (!text || !*text)
		return at;
	*at++ = ' ';
	return at + text_escape(at, TEXT_MAX, text);
}

static char *put_text(struct rows *rows, char *at,
		      const struct hwclock_event *event)
{
	uint32_t flags = event->flags;

	at = align_right(at,
			 flags & HWCLOCK_HAS_NS ? put_seconds(at, event->ns) :
						  put_none(at),
			 TIME_WIDTH);
	at = put_count(at, flags & HWCLOCK_HAS_TSC, event->tsc, TSC_WIDTH);
	at = put_place_and_kind(rows, at, place_of(rows, event), event->kind);
	if (rows->has_pt) {
		at = put_count(at, flags & HWCLOCK_HAS_CYCLES, event->cycles,
			       COUNT_WIDTH);
		at = put_count(at, flags & HWCLOCK_HAS_OFFSET, event->offset,
			       COUNT_WIDTH);
	}
	at = align_right(at,
			 flags & HWCLOCK_HAS_IP ? put_hex(at, event->ip) :
						  put_none(at),
			 IP_WIDTH);
	at = put_words(at, event->name);
	if (flags & HWCLOCK_HAS_ADDR)
		at = put_hex(stpcpy(at, " addr="), event->addr);
	if (!is_timing(event))
		at = put_words(at, hwclock_iterator_detail(rows->events));
	*at++ = '\n';
	return at;
}

static char *put_header(const struct rows *rows, char *at)
{
	if (rows->csv)
		return stpcpy(
			at,
			"tsc,ns,cpu,pid,tid,comm,kind,name,cycles,offset,ip,addr,detail\n");
	at += sprintf(at, "%*s%*s%*s%*s%*s %-*s%-*s", TIME_WIDTH, "SECONDS",
		      TSC_WIDTH, "TSC", CPU_WIDTH, "CPU", ID_WIDTH, "PID",
		      ID_WIDTH, "TID", COMM_WIDTH, "COMM", KIND_WIDTH, "KIND");
	if (rows->has_pt)
		at += sprintf(at, "%*s%*s", COUNT_WIDTH, "CYCLES", COUNT_WIDTH,
			      "OFFSET");
	return at + sprintf(at, "%*s DETAIL\n", IP_WIDTH, "IP");
}

/* Past stdio, which would copy it all once more. */
static int flush(const char *data, const char *end)
{
	while (data < end) {
		ssize_t size = write(STDOUT_FILENO, data, end - data);

		if (size < 0 && errno != EINTR) {
			progress_clear();
			return failure("cannot write the output: %s",
				       strerror(errno));
		}
		data += size < 0 ? 0 : size;
	}
	return 0;
}

static int print_all(struct rows *rows, bool *any)
{
	char *at = put_header(rows, rows->buffer);
	const struct hwclock_event *event;
	int err = hwclock_iterator_next(rows->events, &event);

	*any = !err;
	for (; !err; err = hwclock_iterator_next(rows->events, &event)) {
		at = rows->csv ? put_csv(rows, at, event) :
				 put_text(rows, at, event);
		if (at < rows->buffer + BUFFER_SIZE)
			continue;
		if (flush(rows->buffer, at))
			return EXIT_FAILURE;
		at = rows->buffer;
	}
	progress_clear();
	if (flush(rows->buffer, at))
		return EXIT_FAILURE;
	return err == HWCLOCK_END ? 0 : library_failure();
}

int print_rows(const struct reader *reader, struct hwclock_iterator *events,
	       bool csv, bool *any)
{
	struct rows *rows = calloc(1, sizeof(*rows));
	const char *name;
	int status;

	if (!rows)
		return failure("no memory for the output");
	rows->events = events;
	rows->csv = csv;
	rows->has_pt = reader->info->nr_queues;
	make_tails(&rows->tails);
	for (int kind = 0; (name = hwclock_kind_name(kind)); kind++)
		rows->kinds[kind].size = snprintf(
			rows->kinds[kind].text, sizeof(rows->kinds->text),
			"%-*s%s", csv ? 0 : KIND_WIDTH, name, csv ? "," : "");
	status = print_all(rows, any);
	free(rows);
	return status;
}
