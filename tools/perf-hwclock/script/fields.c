// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "../message.h"
#include "../progress.h"
#include "../text.h"
#include "fields.h"
#include "machines.h"
#include "number.h"

#define TEXT_MAX TEXT_ESCAPED_SIZE(16384)
#define FLUSH_SIZE (64 << 10)

enum field {
	TSC,
	NS,
	CPU,
	PID,
	TID,
	COMM,
	KIND,
	NAME,
	CYCLES,
	OFFSET,
	IP,
	ADDR,
	DETAIL,
	/* These are not there by default. */
	PERIOD,
	INSTRUCTIONS,
	MACHINE,
	SYMBOL,
	DSO,
	SRCLINE,
	STACK,
	NR_FIELDS
};

/* A width is for text, and is negative for a column that is aligned on the left. */
static const struct {
	const char *name;
	int width;
} columns[NR_FIELDS] = {
	{ "tsc", 16 },	    { "ns", 16 },      { "cpu", 3 },
	{ "pid", 7 },	    { "tid", 7 },      { "comm", -15 },
	{ "kind", -10 },    { "name", -12 },   { "cycles", 10 },
	{ "offset", 8 },    { "ip", 18 },      { "addr", 18 },
	{ "detail", -6 },   { "period", 9 },   { "instructions", 12 },
	{ "machine", -7 },  { "symbol", -24 }, { "dso", -24 },
	{ "srcline", -16 }, { "stack", -5 },
};

struct printer {
	struct machines machines;
	const struct machine *machine; /* of the row; NULL for the header */
	bool csv;
	struct frame_names names[2]; /* the guest's, and the host's */
	char *at;
	char buffer[FLUSH_SIZE + 2 * TEXT_MAX];
};

static void add_defaults(struct fields *fields)
{
	for (; fields->count < PERIOD; fields->count++)
		fields->list[fields->count] = fields->count;
}

void fields_add_machine(struct fields *fields)
{
	if (!fields->count)
		add_defaults(fields);
	if (memchr(fields->list, MACHINE, fields->count))
		return;
	memmove(fields->list + 1, fields->list, fields->count++);
	fields->list[0] = MACHINE;
}

int fields_parse(struct fields *fields, const char *text)
{
	if (*text == '+' && !fields->count)
		add_defaults(fields);
	do {
		size_t size = strcspn(text += *text == '+', ",");
		int field = 0;

		while (field < NR_FIELDS &&
		       (strlen(columns[field].name) != size ||
			strncmp(columns[field].name, text, size) != 0))
			field++;
		if (field == NR_FIELDS)
			return usage_error(
				"--fields has no '%.*s'; it takes tsc, ns, cpu, pid, tid, comm, kind, name, cycles, offset, ip, addr, detail, period, instructions, machine, symbol, dso, srcline and stack",
				(int)size, text);
		if (!memchr(fields->list, field, fields->count))
			fields->list[fields->count++] = field;
		text += size;
	} while (*text++);
	return 0;
}

bool fields_need_symbols(const struct fields *fields)
{
	for (size_t i = 0; i < fields->count; i++) {
		if (fields->list[i] >= SYMBOL)
			return true;
	}
	return false;
}

static void make_room(struct printer *printer, size_t most)
{
	size_t size = printer->at - printer->buffer;

	if (size < most)
		return;
	fwrite(printer->buffer, 1, size, stdout);
	printer->at = printer->buffer;
}

/* The field that starts at @start gets its width, or "-" if it is empty. */
static void pad(struct printer *printer, char *start, int width, bool last)
{
	size_t size, room;

	if (printer->at == start)
		*printer->at++ = '-';
	size = printer->at - start;
	room = (size_t)abs(width) > size && (width > 0 || !last) ?
		       abs(width) - size :
		       0;
	if (width > 0)
		memmove(start + room, start, size);
	memset(width > 0 ? start : printer->at, ' ', room);
	printer->at += room;
}

static void put_text(struct printer *printer, const char *text)
{
	printer->at += (printer->csv ? text_escape_csv : text_escape)(
		printer->at, TEXT_MAX, text);
}

static void put_number(struct printer *printer, uint64_t value, bool known)
{
	if (known)
		printer->at = put_decimal(printer->at, value);
}

static void put_address(struct printer *printer, uint64_t value, bool known)
{
	if (known)
		printer->at = put_hex(printer->at, value);
}

/* Gives how many there are, or a library status. */
static int find_frames(const struct printer *printer, uint32_t flags,
		       const struct hwclock_frame **frames)
{
	const struct hwclock_event *event = printer->machine->event;
	const struct reader *reader = printer->machine->reader;

	flags |= reader->inlined ? HWCLOCK_STACK_INLINE : 0;
	if (event->kind == HWCLOCK_KIND_SAMPLE)
		return hwclock_symbols_stack(reader->selection.symbols,
					     event->sample.record, flags,
					     frames);
	if (!(event->flags & HWCLOCK_HAS_IP) || !(flags & HWCLOCK_STACK_LEAF))
		return 0;
	return hwclock_symbols_locate(
		reader->selection.symbols, event->thread,
		hwclock_recording_perf_time(reader->recording, event->tsc),
		event->ip, flags, frames);
}

static int put_leaf(struct printer *printer, enum field field)
{
	const struct hwclock_frame *frames, *leaf;
	int count = find_frames(
		printer,
		HWCLOCK_STACK_LEAF |
			(field == SRCLINE ? HWCLOCK_STACK_LINES : 0),
		&frames);
	char line[4200];

	if (count <= 0)
		return count;
	leaf = &frames[count - 1];
	if (field == SRCLINE && leaf->file) {
		snprintf(line, sizeof(line), "%.4096s:%u", leaf->file,
			 leaf->line);
		put_text(printer, line);
	} else if (field != SRCLINE && leaf->function) {
		put_text(printer, field == SYMBOL ? leaf->function->name :
						    leaf->function->dso);
	}
	return 0;
}

static int put_stack(struct printer *printer)
{
	const struct hwclock_frame *frames;
	int count = find_frames(printer, 0, &frames);

	if (count <= 0) {
		printer->at = stpcpy(printer->at, printer->csv ? "" : "-");
		return count;
	}
	if (printer->csv)
		printer->at = stpcpy(printer->at,
				     strspn(function_name(frames->function),
					    "=+-@ ") ?
					     "\"'" :
					     "\"");
	for (int i = 0; i < count; i++) {
		const struct frame_name *name =
			frame_name(&printer->names[printer->machine->is_host],
				   frames[i].function);

		make_room(printer, FLUSH_SIZE);
		printer->at = mempcpy(printer->at, name->text, name->size);
		*printer->at++ = i + 1 < count ? ';' : '"';
	}
	printer->at -= !printer->csv;
	return 0;
}

static int put_field(struct printer *printer, enum field field)
{
	const struct hwclock_event *event = printer->machine->event;
	uint32_t flags = event->flags;

	switch (field) {
	case TSC:
		put_number(printer, printer->machine->tsc,
			   flags & HWCLOCK_HAS_TSC);
		break;
	case NS:
		put_number(printer, printer->machine->ns,
			   flags & HWCLOCK_HAS_NS);
		break;
	case CPU:
		put_number(printer, event->cpu, event->cpu >= 0);
		break;
	case PID:
		put_number(printer, event->pid, event->pid >= 0);
		break;
	case TID:
		put_number(printer, event->tid, event->tid >= 0);
		break;
	case COMM:
		put_text(printer, event->comm);
		break;
	case KIND:
		put_text(printer, hwclock_kind_name(event->kind));
		break;
	case NAME:
		put_text(printer, event->name);
		break;
	case CYCLES:
		put_number(printer, event->cycles, flags & HWCLOCK_HAS_CYCLES);
		break;
	case OFFSET:
		put_number(printer, event->offset, flags & HWCLOCK_HAS_OFFSET);
		break;
	case IP:
		put_address(printer, event->ip, flags & HWCLOCK_HAS_IP);
		break;
	case ADDR:
		put_address(printer, event->addr, flags & HWCLOCK_HAS_ADDR);
		break;
	case DETAIL:
		put_text(printer,
			 hwclock_iterator_detail(printer->machine->events));
		break;
	case PERIOD:
		put_number(printer, event->value,
			   event->kind == HWCLOCK_KIND_SAMPLE && event->value);
		break;
	case INSTRUCTIONS:
		put_number(printer, event->branch.instructions,
			   event->kind >= HWCLOCK_KIND_CALL &&
				   event->queue >= 0);
		break;
	case MACHINE:
		put_text(printer, printer->machine->is_host ? "host" : "guest");
		break;
	default:
		return field == STACK ? put_stack(printer) :
					put_leaf(printer, field);
	}
	return 0;
}

/* Without an event, the header. */
static int put_row(struct printer *printer, const struct fields *fields)
{
	int err = 0;

	for (size_t i = 0; !err && i < fields->count; i++) {
		enum field field = fields->list[i];
		bool last = i + 1 == fields->count;
		char *start;

		make_room(printer, FLUSH_SIZE);
		start = printer->at;
		if (printer->machine)
			err = put_field(printer, field);
		else
			put_text(printer, columns[field].name);
		if (!printer->csv && field != STACK)
			pad(printer, start, columns[field].width, last);
		*printer->at++ = last ? '\n' : printer->csv ? ',' : ' ';
	}
	return err;
}

int fields_print(const struct fields *fields, const struct reader *reader,
		 struct hwclock_iterator *events, bool csv, bool *any)
{
	struct printer *printer = calloc(1, sizeof(*printer));
	int err, status;

	if (!printer)
		return failure("no memory for the output");
	printer->csv = printer->names[0].csv = printer->names[1].csv = csv;
	printer->at = printer->buffer;
	err = machines_open(&printer->machines, reader, events);
	if (!err)
		err = put_row(printer, fields);
	while (!err && !ferror_unlocked(stdout) &&
	       !(err = machines_next(&printer->machines))) {
		printer->machine = printer->machines.current;
		*any = true;
		err = put_row(printer, fields);
	}
	progress_clear();
	make_room(printer, 0);
	status = frame_names_free(&printer->names[0]) |
		 frame_names_free(&printer->names[1]);
	machines_close(&printer->machines);
	free(printer);
	return !err || err == HWCLOCK_END ? status : library_failure();
}
