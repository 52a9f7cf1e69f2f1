// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "perfdata/writer.h"

#define BUFFER_SIZE (64 << 10)
#define RECORD_MAX (UINT16_MAX & ~7)
/* The most that perf 6.1 takes without a complaint. */
#define ATTR_SIZE 128
/* Features from here on are unknown to perf 6.1, which stops at them in a pipe. */
#define LAST_FEATURE 32

struct event {
	struct hwclock_bytes attr, ids;
	char *name;
};

struct hwclock_writer {
	int fd;
	const char *name;
	bool pipe;
	int error; /* errno of the first failure */
	uint64_t position;
	struct event *events;
	size_t nr_events, max_events;
	size_t attr_size;
	struct perfdata_header header;
	uint64_t first_record; /* after the names and features */
	struct hwclock_bytes features[PERFDATA_FEATURE_BITS];
	bool (*gives_up)(void);
	size_t buffered;
	char buffer[BUFFER_SIZE];
};

static int status(const struct hwclock_writer *writer)
{
	if (!writer->error)
		return 0;
	errno = writer->error;
	return hwclock_fail_errno("cannot write %s", writer->name);
}

static int fail(struct hwclock_writer *writer, int error)
{
	if (!writer->error)
		writer->error = error;
	return status(writer);
}

int hwclock_writer_open(int fd, const char *name, bool pipe,
			struct hwclock_writer **result)
{
	struct hwclock_writer *writer = calloc(1, sizeof(*writer));

	*result = writer;
	if (!writer)
		return hwclock_fail_errno("cannot write %s", name);
	writer->fd = fd;
	writer->name = name;
	writer->pipe = pipe;
	writer->attr_size = ATTR_SIZE;
	return 0;
}

static void free_last_event(struct hwclock_writer *writer)
{
	struct event *event = &writer->events[--writer->nr_events];

	free(event->attr.data);
	free(event->ids.data);
	free(event->name);
}

void hwclock_writer_close(struct hwclock_writer *writer)
{
	if (!writer)
		return;
	while (writer->nr_events)
		free_last_event(writer);
	for (size_t i = 0; i < PERFDATA_FEATURE_BITS; i++)
		free(writer->features[i].data);
	free(writer->events);
	free(writer);
}

static void write_out(struct hwclock_writer *writer, const char *data,
		      size_t size)
{
	struct pollfd room = { .fd = writer->fd, .events = POLLOUT };

	while (size && !writer->error) {
		ssize_t done = write(writer->fd, data, size);

		if (done > 0) {
			data += done;
			size -= done;
		} else if (done && errno == EAGAIN) {
			if (!poll(&room, 1, 1000) && writer->gives_up &&
			    writer->gives_up())
				writer->error = EINTR;
		} else if (!done || errno != EINTR) {
			writer->error = done ? errno : ENOSPC;
		}
	}
}

int hwclock_writer_flush(struct hwclock_writer *writer)
{
	write_out(writer, writer->buffer, writer->buffered);
	writer->buffered = 0;
	return status(writer);
}

int hwclock_writer_write(struct hwclock_writer *writer, const void *data,
			 size_t size)
{
	if (size > BUFFER_SIZE - writer->buffered)
		hwclock_writer_flush(writer);
	if (size >= BUFFER_SIZE) {
		write_out(writer, data, size);
	} else if (size) {
		memcpy(writer->buffer + writer->buffered, data, size);
		writer->buffered += size;
	}
	writer->position += size;
	return status(writer);
}

void hwclock_writer_set_patience(struct hwclock_writer *writer,
				 bool (*gives_up)(void))
{
	writer->gives_up = gives_up;
}

uint64_t hwclock_writer_position(const struct hwclock_writer *writer)
{
	return writer->position;
}

int hwclock_writer_patch(struct hwclock_writer *writer, uint64_t position,
			 const void *data, size_t size)
{
	ssize_t done;

	if (hwclock_writer_flush(writer))
		return status(writer);
	done = pwrite(writer->fd, data, size, position);
	if (done != (ssize_t)size)
		return fail(writer, done < 0 ? errno : ENOSPC);
	return 0;
}

int hwclock_writer_add_event(struct hwclock_writer *writer, const void *attr,
			     size_t size, const char *name, const uint64_t *ids,
			     size_t nr_ids)
{
	struct event *event;

	if (hwclock_grow(&writer->events, &writer->max_events,
			 writer->nr_events + 1, sizeof(*event)))
		return fail(writer, ENOMEM);
	event = &writer->events[writer->nr_events++];
	*event = (struct event){ .name = strdup(name) };
	while (size && !((const char *)attr)[size - 1])
		size--;
	if (size > writer->attr_size)
		writer->attr_size = ROUND_UP(size, 8);
	hwclock_bytes_add(&event->attr, attr, size);
	hwclock_bytes_add(&event->ids, ids, nr_ids * sizeof(*ids));
	if (!event->name || event->attr.failed || event->ids.failed)
		return fail(writer, ENOMEM);
	return status(writer);
}

static bool has_feature(const struct hwclock_writer *writer,
			unsigned int feature)
{
	return writer->header.features[feature / 64] >> feature % 64 & 1;
}

static struct hwclock_bytes *new_feature(struct hwclock_writer *writer,
					 unsigned int feature)
{
	writer->header.features[feature / 64] |= 1ULL << feature % 64;
	writer->features[feature].size = 0;
	return &writer->features[feature];
}

static struct hwclock_bytes *auxtrace_index(struct hwclock_writer *writer)
{
	if (!has_feature(writer, PERFDATA_FEAT_AUXTRACE))
		hwclock_bytes_u64(new_feature(writer, PERFDATA_FEAT_AUXTRACE),
				  0);
	return &writer->features[PERFDATA_FEAT_AUXTRACE];
}

int hwclock_writer_set_feature(struct hwclock_writer *writer,
			       unsigned int feature, const void *data,
			       size_t size)
{
	if (feature >= PERFDATA_FEATURE_BITS)
		return hwclock_fail(HWCLOCK_EARG, "there is no feature %u",
				    feature);
	if (feature == PERFDATA_FEAT_AUXTRACE)
		auxtrace_index(writer);
	else if (feature != PERFDATA_FEAT_EVENT_DESC)
		hwclock_bytes_add(new_feature(writer, feature), data, size);
	return writer->features[feature].failed ? fail(writer, ENOMEM) : 0;
}

/* Unpatched perf warns about ns_clockid; the clock's ID says as much. */
static void settle_attr(struct hwclock_writer *writer, struct event *event)
{
	uint32_t size = writer->attr_size;
	uint64_t flags;
	char *attr;

	hwclock_bytes_add(&event->attr, NULL, size - event->attr.size);
	if (event->attr.failed) {
		fail(writer, ENOMEM);
		return;
	}
	attr = event->attr.data;
	memcpy(attr + offsetof(struct perf_event_attr, size), &size,
	       sizeof(size));
	memcpy(&flags, attr + ATTR_FLAGS_OFFSET, sizeof(flags));
	flags &= ~ATTR_NS_CLOCKID;
	memcpy(attr + ATTR_FLAGS_OFFSET, &flags, sizeof(flags));
}

static void describe_events(struct hwclock_writer *writer)
{
	struct hwclock_bytes *desc =
		new_feature(writer, PERFDATA_FEAT_EVENT_DESC);

	hwclock_bytes_u32(desc, writer->nr_events);
	hwclock_bytes_u32(desc, writer->attr_size);
	for (size_t i = 0; i < writer->nr_events; i++) {
		struct event *event = &writer->events[i];

		settle_attr(writer, event);
		hwclock_bytes_add(desc, event->attr.data, event->attr.size);
		hwclock_bytes_u32(desc, event->ids.size / sizeof(uint64_t));
		hwclock_bytes_string(desc, event->name);
		hwclock_bytes_add(desc, event->ids.data, event->ids.size);
	}
}

void hwclock_writer_drop_last_event(struct hwclock_writer *writer)
{
	if (writer->pipe)
		return;
	free_last_event(writer);
	writer->header.attrs.size -= writer->header.attr_size;
	describe_events(writer);
}

static void write_padding(struct hwclock_writer *writer, size_t size)
{
	static const char zeros[8];

	hwclock_writer_write(writer, zeros, ROUND_UP(size, 8) - size);
}

/* False, with nothing written, when the two parts are too long for a record. */
static bool write_record(struct hwclock_writer *writer, uint32_t type,
			 const void *head, size_t head_size, const void *tail,
			 size_t tail_size)
{
	struct perf_event_header header = { .type = type };
	size_t size = sizeof(header) + head_size + tail_size;

	if (size > RECORD_MAX)
		return false;
	header.size = ROUND_UP(size, 8);
	hwclock_writer_write(writer, &header, sizeof(header));
	hwclock_writer_write(writer, head, head_size);
	hwclock_writer_write(writer, tail, tail_size);
	write_padding(writer, size);
	return true;
}

static void stream_feature(struct hwclock_writer *writer, uint64_t feature)
{
	const struct hwclock_bytes *bytes = &writer->features[feature];
	uint64_t padded = ROUND_UP(bytes->size, 8);

	if (feature == PERFDATA_FEAT_TRACING_DATA) {
		write_record(writer, PERFDATA_RECORD_TRACING_DATA, &padded,
			     sizeof(padded), NULL, 0);
		hwclock_writer_write(writer, bytes->data, bytes->size);
		write_padding(writer, bytes->size);
	} else if (feature != PERFDATA_FEAT_BUILD_ID &&
		   feature != PERFDATA_FEAT_AUXTRACE) {
		/* What is too long only describes; the names come again. */
		write_record(writer, PERFDATA_RECORD_FEATURE, &feature,
			     sizeof(feature), bytes->data, bytes->size);
	}
}

/* No record marks the features' end: each perf wants a different number there. */
static void stream_description(struct hwclock_writer *writer)
{
	for (unsigned int i = PERFDATA_FEAT_BUILD_ID; i < LAST_FEATURE; i++) {
		if (has_feature(writer, i))
			stream_feature(writer, i);
	}
	if (has_feature(writer, PERFDATA_FEAT_TRACING_DATA))
		stream_feature(writer, PERFDATA_FEAT_TRACING_DATA);
	for (size_t i = 0; i < writer->nr_events; i++) {
		const struct event *event = &writer->events[i];
		uint64_t head[2] = { PERFDATA_EVENT_UPDATE_NAME };

		if (!event->ids.size)
			continue;
		memcpy(&head[1], event->ids.data, sizeof(head[1]));
		write_record(writer, PERFDATA_RECORD_EVENT_UPDATE, head,
			     sizeof(head), event->name,
			     strlen(event->name) + 1);
	}
}

static int begin_pipe(struct hwclock_writer *writer)
{
	writer->header.size = PERFDATA_PIPE_HEADER_SIZE;
	hwclock_writer_write(writer, &writer->header, writer->header.size);
	for (size_t i = 0; i < writer->nr_events; i++) {
		const struct event *event = &writer->events[i];

		if (!write_record(writer, PERFDATA_RECORD_ATTR,
				  event->attr.data, event->attr.size,
				  event->ids.data, event->ids.size))
			return hwclock_fail(
				HWCLOCK_ELIMIT,
				"%s is open on too many threads and CPUs for a pipe; write to a file",
				event->name);
	}
	return 0;
}

static void begin_file(struct hwclock_writer *writer)
{
	struct perfdata_header *header = &writer->header, unfinished;
	struct perfdata_section ids = { .offset = sizeof(*header) };

	header->size = sizeof(*header);
	header->attr_size = writer->attr_size + sizeof(ids);
	header->attrs.offset = sizeof(*header);
	for (size_t i = 0; i < writer->nr_events; i++)
		header->attrs.offset += writer->events[i].ids.size;
	header->attrs.size = writer->nr_events * header->attr_size;
	header->data.offset = header->attrs.offset + header->attrs.size;
	unfinished = *header;
	memset(unfinished.features, 0, sizeof(unfinished.features));
	hwclock_writer_write(writer, &unfinished, sizeof(unfinished));

	for (size_t i = 0; i < writer->nr_events; i++)
		hwclock_writer_write(writer, writer->events[i].ids.data,
				     writer->events[i].ids.size);
	for (size_t i = 0; i < writer->nr_events; i++) {
		const struct event *event = &writer->events[i];

		ids.offset += ids.size;
		ids.size = event->ids.size;
		hwclock_writer_write(writer, event->attr.data,
				     event->attr.size);
		hwclock_writer_write(writer, &ids, sizeof(ids));
	}
}

int hwclock_writer_begin(struct hwclock_writer *writer)
{
	int err = 0;

	writer->header.magic = PERFDATA_MAGIC;
	describe_events(writer);
	if (writer->pipe)
		err = begin_pipe(writer);
	else
		begin_file(writer);
	if (err)
		return err;
	stream_description(writer);
	writer->first_record = writer->position;
	return status(writer);
}

int hwclock_writer_auxtrace(struct hwclock_writer *writer,
			    const struct perfdata_auxtrace *record)
{
	if (!writer->pipe) {
		struct hwclock_bytes *index = auxtrace_index(writer);

		hwclock_bytes_u64(index, writer->position);
		hwclock_bytes_u64(index, sizeof(*record));
		if (index->failed)
			return fail(writer, ENOMEM);
		(*(uint64_t *)index->data)++;
	}
	return hwclock_writer_write(writer, record, sizeof(*record));
}

int hwclock_writer_truncate(struct hwclock_writer *writer, uint64_t position)
{
	struct hwclock_bytes *index = &writer->features[PERFDATA_FEAT_AUXTRACE];
	uint64_t *words = (uint64_t *)index->data;

	if (hwclock_writer_flush(writer))
		return status(writer);
	if (ftruncate(writer->fd, position) ||
	    lseek(writer->fd, position, SEEK_SET) < 0)
		return fail(writer, errno);
	writer->position = position;
	/* The index is a count, and a position and a size for each record. */
	while (words && words[0] && words[2 * words[0] - 1] >= position) {
		words[0]--;
		index->size -= 2 * sizeof(*words);
	}
	return 0;
}

static void write_features(struct hwclock_writer *writer)
{
	struct perfdata_section section = { .offset = writer->position };
	unsigned int i;

	for (i = 0; i < PERFDATA_FEATURE_BITS; i++)
		section.offset += has_feature(writer, i) ? sizeof(section) : 0;
	for (i = 0; i < PERFDATA_FEATURE_BITS; i++) {
		if (writer->features[i].failed)
			fail(writer, ENOMEM);
		if (!has_feature(writer, i))
			continue;
		section.offset += section.size;
		section.size = writer->features[i].size;
		hwclock_writer_write(writer, &section, sizeof(section));
	}
	for (i = 0; i < PERFDATA_FEATURE_BITS; i++)
		hwclock_writer_write(writer, writer->features[i].data,
				     writer->features[i].size);
}

int hwclock_writer_finish(struct hwclock_writer *writer)
{
	struct perfdata_header *header = &writer->header;
	uint64_t end = writer->position;

	if (hwclock_writer_flush(writer) || writer->pipe)
		return status(writer);
	/* The features now say what the records before this point did. */
	header->data.offset = writer->first_record;
	header->data.size = end - writer->first_record;
	write_features(writer);
	if (!hwclock_writer_patch(writer, 0, header, sizeof(*header)))
		return 0;
	/* Readers of an unfinished file would take the features for records. */
	return ftruncate(writer->fd, end) ? fail(writer, errno) :
					    status(writer);
}
