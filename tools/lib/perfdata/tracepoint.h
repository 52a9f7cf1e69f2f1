/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The fields of tracepoint samples. Any thread may call these. */
#ifndef HWCLOCK_PERFDATA_TRACEPOINT_H
#define HWCLOCK_PERFDATA_TRACEPOINT_H

#include "perfdata/sample.h"

enum hwclock_field_kind {
	HWCLOCK_FIELD_SIGNED,
	HWCLOCK_FIELD_UNSIGNED,
	HWCLOCK_FIELD_POINTER,
	HWCLOCK_FIELD_STRING, /* untrusted, and not terminated */
	HWCLOCK_FIELD_BYTES,
};

struct hwclock_field {
	const char *name;
	enum hwclock_field_kind kind;
	uint64_t value; /* of a number; sign-extended if signed */
	const char *data; /* of a string or bytes, inside the sample */
	size_t size;
	size_t element_size; /* of bytes: 1, or 2, 4 or 8 for wider numbers */
	const void *next; /* private */
};

/*
 * The field called @name, such as sched_switch's "next_pid". The common_*
 * fields are left out, as is any that lies outside the sample.
 */
bool hwclock_tracepoint_field(const struct hwclock_sample *sample,
			      const char *name, struct hwclock_field *field);

/*
 * "name=value name=value", not escaped, cut to fit and terminated; @size is at
 * least 1. Returns the length.
 */
size_t hwclock_tracepoint_text(const struct hwclock_sample *sample, char *buf,
			       size_t size);

#endif /* HWCLOCK_PERFDATA_TRACEPOINT_H */
