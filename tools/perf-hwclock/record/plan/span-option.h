/* SPDX-License-Identifier: GPL-2.0 */
/* The sources of --span. */
#ifndef HWCLOCK_RECORD_SPAN_OPTION_H
#define HWCLOCK_RECORD_SPAN_OPTION_H

#include "base/util.h"

enum span_source {
	SPAN_PORT,
	SPAN_FUNCTION,
	SPAN_USDT,
};

struct span_option {
	enum span_source source;
	char *name; /* of its spans */
	char *text; /* a copy of the option, cut up into the strings below */
	const char *file; /* after '@', or NULL */
	const char *function;
	const char *provider, *begin, *end;
	int port;
};

/* All zeros is empty. */
struct span_options {
	struct span_option *list;
	size_t count, capacity;
};

/* Whether @text starts with the name of a source and its colon. */
bool span_text_has_source(const char *text);

/*
 * Add "[NAME=]SOURCE:...", unless the same is there already, and give the @name of
 * its spans. Wrong text fails with HWCLOCK_EARG.
 */
int span_options_add(struct span_options *spans, const char *text,
		     const char **name);
void span_options_free(struct span_options *spans);

#endif /* HWCLOCK_RECORD_SPAN_OPTION_H */
