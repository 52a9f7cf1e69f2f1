// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/kallsyms.h"
#include "symbols/symbol-table.h"

char *hwclock_kallsyms_read(const char *path)
{
	FILE *file = fopen(path, "re");
	size_t capacity = 0;
	char *text = NULL;

	if (!file)
		return NULL;
	if (getdelim(&text, &capacity, '\0', file) <= 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

/* As strtoull(), which would take most of the time. */
static uint64_t take_address(char **text)
{
	uint64_t address = 0;

	for (; isxdigit((unsigned char)**text); ++*text)
		address = address << 4 | ((**text & 0xf) + (**text > '9') * 9);
	return address;
}

/* "ADDRESS TYPE NAME", and for a module's a tab and "[MODULE]". Gives @marker's address, or 0. */
static uint64_t take_line(struct kallsyms *kallsyms, char *line,
			  const char *marker)
{
	uint64_t address = take_address(&line);
	struct symbol_table *table = &kallsyms->own;
	struct symbol symbol = { .start = address,
				 .end = address,
				 .binding = STB_WEAK };
	char *module;

	if (!address || line[0] != ' ' || !line[1] || line[2] != ' ')
		return 0;
	symbol.name = line + 3;
	module = line + 3 + strcspn(symbol.name, " \t\r");
	if (*module)
		*module++ = '\0';
	module += strspn(module, " \t");
	if (*module == '[')
		table = hwclock_map_get(&kallsyms->modules, module,
					strcspn(module, "\r"), sizeof(*table));
	if (line[1] == 'T')
		symbol.binding = STB_GLOBAL;
	if (line[1] == 't')
		symbol.binding = STB_LOCAL;
	if (table && strchr("TtWw", line[1]))
		hwclock_symbol_add(table, symbol);
	return *module != '[' && !strcmp(symbol.name, marker) ? address : 0;
}

uint64_t hwclock_kallsyms_parse(struct kallsyms *kallsyms, char *text,
				const char *marker)
{
	uint64_t found = 0;

	hwclock_kallsyms_free(kallsyms);
	kallsyms->text = text;
	while (text) {
		uint64_t address =
			take_line(kallsyms, strsep(&text, "\n"), marker);

		if (address)
			found = address;
	}
	return found;
}

void hwclock_kallsyms_free(struct kallsyms *kallsyms)
{
	struct symbol_table *table;

	map_for_each(&kallsyms->modules, table)
		free(table->list);
	hwclock_map_free(&kallsyms->modules);
	free(kallsyms->own.list);
	free(kallsyms->text);
	*kallsyms = (struct kallsyms){};
}
