/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HWCLOCK_COMMAND_H
#define HWCLOCK_COMMAND_H

#include <stdlib.h>

#define EXIT_USAGE 2

/* argv[0] is the subcommand's name; the result is the exit status. */
int cmd_check(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_script(int argc, char **argv);
int cmd_explain(int argc, char **argv);
int cmd_functions(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_convert(int argc, char **argv);

#endif /* HWCLOCK_COMMAND_H */
