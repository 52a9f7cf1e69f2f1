/* SPDX-License-Identifier: GPL-2.0 */
/* The part of "report" that describes the spans of a marks file. */
#ifndef HWCLOCK_SPANS_H
#define HWCLOCK_SPANS_H

#include "analysis/summary.h"
#include "json.h"
#include "markers.h"

/*
 * Print the section to standard output, starting with an empty line, or with
 * @json add the keys "marks", "spans" and "slowest_spans" to its open object.
 * Gives an exit status.
 */
int spans_report(struct reader *reader, const struct markers *markers,
		 const struct summary *totals, struct json *json);

#endif /* HWCLOCK_SPANS_H */
