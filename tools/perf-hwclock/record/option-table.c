// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "option-table.h"

#define MAX_OPTIONS 64
#define FIRST_LONG 256
#define HELP_COLUMN 28

static int takes_value(const struct option_spec *spec)
{
	return !spec->value	     ? no_argument :
	       spec->value[0] == '[' ? optional_argument :
				       required_argument;
}

int option_table_parse(const struct option_spec *specs, size_t count,
		       struct record_options *options,
		       int (*unknown)(int result, char **argv))
{
	struct option longs[MAX_OPTIONS + 1] = {}, *next = longs;
	char letters[3 * MAX_OPTIONS + 3] = "+:", *end = letters + 2;
	int option, status = 0;

	for (size_t i = 0; i < count && i < MAX_OPTIONS; i++) {
		if (specs[i].letter)
			end += sprintf(end, "%c%.*s", specs[i].letter,
				       takes_value(&specs[i]), "::");
		if (specs[i].name)
			*next++ = (struct option){
				specs[i].name, takes_value(&specs[i]), NULL,
				specs[i].letter ?: FIRST_LONG + (int)i
			};
	}
	while (!status && !options->help &&
	       (option = getopt_long(options->argc, options->argv, letters,
				     longs, NULL)) >= 0) {
		const struct option_spec *spec = specs;

		while (spec < specs + count &&
		       option != (spec->letter ?: FIRST_LONG + (spec - specs)))
			spec++;
		if (spec == specs + count)
			status = unknown(option, options->argv);
		else if (spec->parse)
			status = spec->parse(optarg, options);
		else
			*(bool *)((char *)options + spec->flag) = true;
	}
	return status;
}

static void print_option(const struct option_spec *spec)
{
	int width = spec->letter ? printf("  -%c%s", spec->letter,
					  spec->name ? ", " : "") :
				   printf("      ");

	if (spec->name)
		width += printf("--%s", spec->name);
	if (spec->value)
		width += printf("%s%s",
				takes_value(spec) == required_argument ? " " :
									 "",
				spec->value);
	for (const char *line = spec->help; *line; width = 0) {
		int size = strcspn(line, "\n");

		printf("%*s%.*s%s",
		       width < HELP_COLUMN ? HELP_COLUMN - width : 1, "", size,
		       line, line[size] ? "\n" : "");
		line += size + !!line[size];
	}
	putchar('\n');
}

void option_table_print(const struct option_spec *specs, size_t count)
{
	for (const struct option_spec *spec = specs; spec < specs + count;
	     spec++) {
		if (spec->help && (spec->letter || spec->name))
			print_option(spec);
		else if (spec->help)
			printf("\n%s\n", spec->help);
	}
}
