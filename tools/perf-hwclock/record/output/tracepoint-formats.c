// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../host/tracefs.h"
#include "tracepoint-formats.h"

/* A file behind its length, of @width bytes. False when it cannot be read. */
static bool add_file(struct hwclock_bytes *data, size_t width, const char *dir,
		     const char *name)
{
	char path[PATH_MAX], block[4096];
	size_t start = data->size;
	uint64_t size = 0;
	ssize_t len;
	int fd;

	hwclock_bytes_add(data, NULL, width);
	snprintf(path, sizeof(path), "%s/%s/%s", tracefs_root(), dir, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		hwclock_set_errno_error("cannot read %s", path);
		return false;
	}
	for (; (len = read(fd, block, sizeof(block))) > 0; size += len)
		hwclock_bytes_add(data, block, len);
	close(fd);
	if (!data->failed)
		memcpy(data->data + start, &size, width);
	return true;
}

static bool add_header(struct hwclock_bytes *data, const char *name)
{
	hwclock_bytes_add(data, name, strlen(name) + 1);
	return add_file(data, sizeof(uint64_t), "events", name);
}

/* Readers take a system more than once, so each format has its own entry. */
static bool add_format(struct hwclock_bytes *data, const char *tracepoint)
{
	char dir[512];

	hwclock_bytes_add(data, tracepoint, strcspn(tracepoint, "/"));
	hwclock_bytes_add(data, NULL, 1);
	hwclock_bytes_u32(data, 1);
	snprintf(dir, sizeof(dir), "events/%s", tracepoint);
	return add_file(data, sizeof(uint64_t), dir, "format");
}

static bool has_format(const struct event *event)
{
	return event->tracepoint && event_is_in_file(event);
}

int describe_tracepoints(const struct events *events,
			 struct hwclock_bytes *data)
{
	static const char magic[] = "\x17\x08\x44tracing0.6";
	const char big_endian_and_long[] = { 0, sizeof(long) };
	uint32_t count = 0;
	bool ok;

	for (size_t i = 0; i < events->count; i++)
		count += has_format(&events->list[i]);
	if (!count)
		return 0;
	hwclock_bytes_add(data, magic, sizeof(magic));
	hwclock_bytes_add(data, big_endian_and_long, 2);
	hwclock_bytes_u32(data, getpagesize());
	ok = add_header(data, "header_page") &&
	     add_header(data, "header_event");
	hwclock_bytes_u32(data, 0); /* ftrace's own formats */
	hwclock_bytes_u32(data, count);
	for (size_t i = 0; i < events->count && ok; i++) {
		if (has_format(&events->list[i]))
			ok = add_format(data, events->list[i].tracepoint);
	}
	if (!ok)
		return HWCLOCK_ESYS;
	hwclock_bytes_u32(data, 0); /* kallsyms */
	add_file(data, sizeof(uint32_t), ".", "printk_formats");
	hwclock_bytes_u64(data, 0); /* task names, which the records have */
	return data->failed ? HWCLOCK_ESYS : 0;
}
