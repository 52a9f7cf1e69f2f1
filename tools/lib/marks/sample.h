/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Marks in a recording: the raw data of one event's samples. Documentation/files.md has the format. */
#ifndef HWCLOCK_MARKS_SAMPLE_H
#define HWCLOCK_MARKS_SAMPLE_H

#include "base/util.h"

#define MARK_EVENT_NAME "hwclock-marks"
#define MARK_SAMPLE_VERSION 1
#define MARK_NAME_MAX 255

enum mark_sample_kind {
	MARK_SAMPLE_INSTANT,
	MARK_SAMPLE_SPAN,
	MARK_SAMPLE_LOST, /* @id is how many */
	MARK_SAMPLE_OPEN, /* a span that had not ended by @end */
};

struct mark_sample {
	uint16_t version;
	uint8_t kind, name_size;
	uint64_t tsc, end, id;
	char name[];
} __attribute__((packed));

#endif /* HWCLOCK_MARKS_SAMPLE_H */
