/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the command line, and prints the help, from one table. */
#ifndef HWCLOCK_RECORD_OPTION_TABLE_H
#define HWCLOCK_RECORD_OPTION_TABLE_H

#include "plan/options.h"

/* One that has only help is a heading. */
struct option_spec {
	char letter; /* or 0 */
	const char *name; /* or NULL */
	const char *
		value; /* its name, in brackets if it is optional; NULL if it takes none */
	const char *help; /* NULL to leave it out */
	/* It gives an exit status. Without it, the option sets the bool at @flag. */
	int (*parse)(const char *text, struct record_options *options);
	size_t flag;
};

/* Up to the first word that is no option. Gives an exit status, as @unknown does for getopt's '?' and ':'. */
int option_table_parse(const struct option_spec *specs, size_t count,
		       struct record_options *options,
		       int (*unknown)(int result, char **argv));
void option_table_print(const struct option_spec *specs, size_t count);

#endif /* HWCLOCK_RECORD_OPTION_TABLE_H */
