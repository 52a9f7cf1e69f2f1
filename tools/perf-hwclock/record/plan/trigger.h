/* SPDX-License-Identifier: GPL-2.0 */
/* The conditions of --trigger. */
#ifndef HWCLOCK_RECORD_TRIGGER_H
#define HWCLOCK_RECORD_TRIGGER_H

#include "span-option.h"

struct trigger {
	char *name;
	bool is_span;
	uint64_t longer_than_ns;
};

/*
 * These fail with HWCLOCK_EARG. A trigger of the short form, such as
 * 'function:NAME>50ms', adds its source to @spans.
 */
int trigger_parse(const char *text, struct trigger *trigger,
		  struct span_options *spans);
/* A number and a unit, as in 50ms. */
int parse_duration(const char *text, uint64_t *ns);

#endif /* HWCLOCK_RECORD_TRIGGER_H */
