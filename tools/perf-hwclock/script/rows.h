/* SPDX-License-Identifier: GPL-2.0 */
/* A timeline's events as lines of CSV or of aligned text. */
#ifndef HWCLOCK_SCRIPT_ROWS_H
#define HWCLOCK_SCRIPT_ROWS_H

#include "../reader.h"

/*
 * Print the current pass on standard output, and say in @any whether it had a
 * row. Gives an exit status.
 */
int print_rows(const struct reader *reader, struct hwclock_iterator *events,
	       bool csv, bool *any);

#endif /* HWCLOCK_SCRIPT_ROWS_H */
