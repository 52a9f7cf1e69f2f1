// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <event-parse.h>

#include "perfdata/tracepoint.h"

static bool is_number_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static void read_number(const struct tep_format_field *format,
			struct hwclock_field *field)
{
	unsigned int unused = 64 - 8 * field->size;

	memcpy(&field->value, field->data, field->size);
	if (format->flags & TEP_FIELD_IS_POINTER) {
		field->kind = HWCLOCK_FIELD_POINTER;
	} else if (format->flags & TEP_FIELD_IS_SIGNED) {
		field->kind = HWCLOCK_FIELD_SIGNED;
		field->value = (int64_t)(field->value << unused) >> unused;
	} else {
		field->kind = HWCLOCK_FIELD_UNSIGNED;
	}
}

/* libtraceevent's own accessors do not check against the sample's size. */
static bool locate(const struct hwclock_sample *sample,
		   const struct tep_format_field *format,
		   struct hwclock_field *field)
{
	size_t offset = format->offset, size = format->size;
	uint32_t place;

	if (offset > sample->raw_size || size > sample->raw_size - offset)
		return false;
	if (format->flags & TEP_FIELD_IS_DYNAMIC) {
		if (size != sizeof(place))
			return false;
		memcpy(&place, (const char *)sample->raw + offset, size);
		if (format->flags & TEP_FIELD_IS_RELATIVE)
			offset += size + (place & 0xffff);
		else
			offset = place & 0xffff;
		size = place >> 16;
		if (offset + size > sample->raw_size)
			return false;
	} else if (!size) {
		/* A flexible array, such as the text of ftrace:print. */
		size = sample->raw_size - offset;
	}
	field->data = (const char *)sample->raw + offset;
	field->size = size;
	return true;
}

static bool read_field(const struct hwclock_sample *sample,
		       const struct tep_format_field *format,
		       struct hwclock_field *field)
{
	bool array = format->flags & TEP_FIELD_IS_ARRAY || !format->size;

	*field = (struct hwclock_field){ .name = format->name, .next = format };
	if (!locate(sample, format, field))
		return false;
	if (array && strstr(format->type, "char") &&
	    !strstr(format->type, "unsigned")) {
		field->kind = HWCLOCK_FIELD_STRING;
		field->size = strnlen(field->data, field->size);
	} else if (array || !is_number_size(field->size)) {
		size_t each =
			format->arraylen ? field->size / format->arraylen : 1;

		field->kind = HWCLOCK_FIELD_BYTES;
		field->element_size = is_number_size(each) ? each : 1;
	} else {
		read_number(format, field);
	}
	return true;
}

bool hwclock_tracepoint_next(const struct hwclock_sample *sample,
			     struct hwclock_field *field)
{
	const struct tep_format_field *format = field->next;

	if (!sample->evsel || !sample->evsel->tracepoint || !sample->raw)
		return false;
	format = format ? format->next :
			  sample->evsel->tracepoint->format.fields;
	for (; format; format = format->next) {
		if (read_field(sample, format, field))
			return true;
	}
	return false;
}

const char *hwclock_tracepoint_name(const struct hwclock_evsel *evsel)
{
	return evsel->tracepoint && evsel->tracepoint->name ?
		       evsel->tracepoint->name :
		       "";
}

const void *hwclock_tracepoint_format(const struct hwclock_evsel *evsel,
				      const char *name)
{
	return tep_find_field(evsel->tracepoint, name);
}

bool hwclock_tracepoint_unsigned(const struct hwclock_sample *sample,
				 const void *format, uint64_t *value)
{
	const struct tep_format_field *field = format;
	uint32_t half;

	if (!hwclock_tracepoint_int(sample, format, (int32_t *)&half))
		return false;
	*value = half;
	if (field->size != sizeof(*value))
		return true;
	if ((uint32_t)field->offset + sizeof(*value) > sample->raw_size)
		return false;
	memcpy(value, (const char *)sample->raw + field->offset,
	       sizeof(*value));
	return true;
}

bool hwclock_tracepoint_int(const struct hwclock_sample *sample,
			    const void *format, int32_t *value)
{
	const struct tep_format_field *field = format;

	if (!field || !sample->raw || field->size < (int)sizeof(*value) ||
	    (uint32_t)field->offset + sizeof(*value) > sample->raw_size)
		return false;
	memcpy(value, (const char *)sample->raw + field->offset,
	       sizeof(*value));
	return true;
}

bool hwclock_tracepoint_read(const struct hwclock_sample *sample,
			     const void *format, struct hwclock_field *field)
{
	return format && sample->raw && read_field(sample, format, field);
}

/* Like snprintf(), but the result may be any length that does not fit. */
static size_t print_array(const struct hwclock_field *field, char *buf,
			  size_t size)
{
	size_t each = field->element_size, len = 0;

	for (size_t i = 0; i + each <= field->size && len < size; i += each) {
		uint64_t value = 0;

		memcpy(&value, field->data + i, each);
		if (each == 1)
			len += snprintf(buf + len, size - len, "%02" PRIx64,
					value);
		else
			len += snprintf(buf + len, size - len, "%s0x%" PRIx64,
					i ? "," : "", value);
	}
	return len;
}

static size_t print_value(const struct hwclock_field *field, char *buf,
			  size_t size)
{
	switch (field->kind) {
	case HWCLOCK_FIELD_SIGNED:
		return snprintf(buf, size, "%" PRId64, (int64_t)field->value);
	case HWCLOCK_FIELD_UNSIGNED:
		return snprintf(buf, size, "%" PRIu64, field->value);
	case HWCLOCK_FIELD_POINTER:
		return snprintf(buf, size, "0x%" PRIx64, field->value);
	case HWCLOCK_FIELD_STRING:
		return snprintf(buf, size, "%.*s", (int)field->size,
				field->data);
	default:
		return print_array(field, buf, size);
	}
}

size_t hwclock_tracepoint_text(const struct hwclock_sample *sample, char *buf,
			       size_t size)
{
	struct hwclock_field field = { 0 };
	size_t len = 0;

	buf[0] = '\0';
	while (len < size && hwclock_tracepoint_next(sample, &field)) {
		len += snprintf(buf + len, size - len, "%s%s=", len ? " " : "",
				field.name);
		if (len < size)
			len += print_value(&field, buf + len, size - len);
	}
	return len < size ? len : size - 1;
}
