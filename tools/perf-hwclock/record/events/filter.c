// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../host/elf-symbol.h"
#include "filter.h"
#include "../host/pt.h"

#define WORD_MAX 256

static int append(struct event *event, const char *format, const char *text)
{
	char *joined;

	if (event->filter ? asprintf(&joined, format, event->filter, text) < 0 :
			    !(joined = strdup(text)))
		return hwclock_fail_errno("cannot keep a filter");
	free(event->filter);
	event->filter = joined;
	return 0;
}

/* An address, a function, or "*" for the whole file. */
static int find_place(const char *word, const char *file,
		      struct code_range *range)
{
	struct stat st;

	*range = (struct code_range){};
	if (hwclock_parse_u64(word, &range->start))
		return 0;
	if (strcmp(word, "*") != 0 || !file || stat(file, &st))
		return find_function(file, word, range);
	range->size = st.st_size;
	return 0;
}

/* "ACTION START [/ SIZE-OR-END] [@ FILE]", as perf takes it. @text is cut up. */
static int add_range(struct event *event, char *text)
{
	char action[WORD_MAX], start[WORD_MAX],
		end[WORD_MAX] = "", path[PATH_MAX], kernel_form[PATH_MAX + 64],
		extra;
	char *file = strchr(text, '@'), *slash;
	struct code_range range, last;
	int err;

	if (file) {
		*file++ = '\0';
		file += strspn(file, " ");
		file[strcspn(file, " ")] = '\0';
		if (!realpath(file, path))
			return hwclock_fail_errno("cannot find %s", file);
		file = path;
	}
	slash = strchr(text, '/');
	if (slash)
		*slash++ = '\0';
	if (sscanf(text, "%255s %255s %c", action, start, &extra) != 2 ||
	    (slash && sscanf(slash, "%255s %c", end, &extra) != 1) ||
	    (strcmp(action, "filter") != 0 && strcmp(action, "tracestop") != 0))
		return hwclock_fail(
			HWCLOCK_EARG,
			"write 'filter FUNCTION @ FILE' or 'tracestop START / SIZE @ FILE', without a file for the kernel");
	err = find_place(start, file, &range) ?:
		      *end		      ? find_place(end, file, &last) :
						0;
	if (err)
		return err;
	if (*end)
		range.size = last.size ? last.start + last.size - range.start :
					 last.start;
	if (!range.size || range.size > INT64_MAX)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the range from %s needs a size, or a function after it, behind '/'",
			start);
	snprintf(kernel_form, sizeof(kernel_form),
		 "%s 0x%" PRIx64 "/0x%" PRIx64 "%s%s",
		 *action == 'f' ? "filter" : "stop", range.start, range.size,
		 file ? "@" : "", file ?: "");
	return append(event, "%s,%s", kernel_form);
}

int event_add_filter(struct event *event, const char *text)
{
	char *copy, *rest;
	int err = 0;

	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return append(event, "(%s) && (%s)", text);
	if (strcmp(event->pmu, INTEL_PT) != 0)
		return hwclock_fail(
			HWCLOCK_EARG,
			"--filter goes after -e with a tracepoint or intel_pt, not %s",
			event->name);
	copy = strdup(text);
	if (!copy)
		return hwclock_fail_errno("cannot keep a filter");
	for (rest = copy; !err && rest;)
		err = add_range(event, strsep(&rest, ","));
	free(copy);
	return err ? hwclock_fail(err, "--filter '%s': %s", text,
				  hwclock_error()) :
		     0;
}
