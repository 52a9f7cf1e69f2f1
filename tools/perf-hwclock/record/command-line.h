/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of "perf hwclock record". */
#ifndef HWCLOCK_RECORD_COMMAND_LINE_H
#define HWCLOCK_RECORD_COMMAND_LINE_H

#include "plan/options.h"

/* Gives an exit status, after a message if it is not 0. */
int record_options_parse(struct record_options *options, int argc, char **argv);
void record_options_free(struct record_options *options);

#endif /* HWCLOCK_RECORD_COMMAND_LINE_H */
