// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "event-formats.h"

static void add_format(struct hwclock_bytes *bytes,
		       const struct event_format *event, size_t id,
		       size_t field_size)
{
	char text[1024];
	int size = snprintf(
		text, sizeof(text),
		"name: %s\nID: %zu\nformat:\n"
		"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n",
		event->name, id);

	for (size_t i = 0; i < FORMAT_MAX_FIELDS && event->fields[i]; i++)
		size += snprintf(
			text + size, sizeof(text) - size,
			"\tfield:int %s;\toffset:%zu;\tsize:%zu;\tsigned:1;\n",
			event->fields[i], 8 + field_size * i, field_size);
	size += snprintf(text + size, sizeof(text) - size,
			 "\nprint fmt: \"\"\n");
	hwclock_bytes_u64(bytes, size);
	hwclock_bytes_add(bytes, text, size);
}

void set_event_formats(struct hwclock_writer *file,
		       const struct event_format *events, size_t count,
		       size_t field_size)
{
	static const char start[] = "\x17\x08\x44tracing0.6\0\0\x08\0\x10\0";
	struct hwclock_bytes bytes = {};

	hwclock_bytes_add(&bytes, start, sizeof(start));
	hwclock_bytes_add(&bytes, "header_page", sizeof("header_page"));
	hwclock_bytes_u64(&bytes, 0);
	hwclock_bytes_add(&bytes, "header_event", sizeof("header_event"));
	hwclock_bytes_u64(&bytes, 0);
	hwclock_bytes_u32(&bytes, 0);
	hwclock_bytes_u32(&bytes, 1);
	hwclock_bytes_add(&bytes, "sched", sizeof("sched"));
	hwclock_bytes_u32(&bytes, count - 1);
	for (size_t i = 1; i < count; i++)
		add_format(&bytes, &events[i], i, field_size);
	hwclock_writer_set_feature(file, PERFDATA_FEAT_TRACING_DATA, bytes.data,
				   bytes.size);
	free(bytes.data);
}
