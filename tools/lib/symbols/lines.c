// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/lines.h"

#define MAX_INLINED 64

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
		       dwarf_diename(die) ?:
					    "[inlined]";
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ?
		       0 :
		       value;
}

/* Where @die, an inlined function, was called. */
static void find_call(Dwarf_Die *unit, Dwarf_Die *die,
		      struct source_frame *frame)
{
	Dwarf_Files *files;

	frame->line = number_of(die, DW_AT_call_line);
	if (!dwarf_getsrcfiles(unit, &files, NULL))
		frame->file = dwarf_filesrc(
			files, number_of(die, DW_AT_call_file), NULL, NULL);
}

/* Move @scope to the next function or block inside it that has @address. */
static bool descend(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die parents[MAX_INLINED];
	size_t depth = 1;

	if (dwarf_child(scope, parents))
		return false;
	while (depth) {
		Dwarf_Die *die = &parents[depth - 1];

		if (dwarf_haspc(die, address) > 0) {
			*scope = *die;
			return true;
		}
		/* A namespace has functions, but no addresses of its own. */
		if (dwarf_tag(die) == DW_TAG_namespace && depth < MAX_INLINED &&
		    !dwarf_child(die, &parents[depth])) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&parents[depth - 1],
						&parents[depth - 1]))
			depth--;
	}
	return false;
}

/* clang writes no table of the units' addresses, which libdwfl relies on. */
static Dwarf_Die *find_unit(struct dso *dso, uint64_t address, Dwarf_Addr *bias)
{
	Dwfl_Module *module = hwclock_dso_module(dso);
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));) {
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	}
	return unit;
}

/* With -gsplit-dwarf the file has only a skeleton of each unit, and a .dwo file has its functions. */
static Dwarf_Die whole_unit(Dwarf_Die *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL,
			   NULL) &&
	    type == DW_UT_skeleton && split.addr)
		return split;
	return *unit;
}

static size_t read_frames(struct functions *functions, struct dso *dso,
			  uint64_t address, struct source_frame *frames)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = find_unit(dso, address, &bias), scope;
	size_t count = 1;
	Dwarf_Line *line;
	int number = 0;

	if (!unit)
		return count;
	for (scope = whole_unit(unit);
	     count < MAX_INLINED && descend(&scope, address - bias);) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		find_call(unit, &scope, &frames[count - 1]);
		frames[count++].inlined =
			hwclock_function_named(functions, dso, name_of(&scope));
	}
	line = dwarf_getsrc_die(unit, address - bias);
	if (line && !dwarf_lineno(line, &number))
		frames[count - 1].file = dwarf_linesrc(line, NULL, NULL);
	frames[count - 1].line = number;
	return count;
}

const struct source_frames *hwclock_source_frames(struct functions *functions,
						  struct dso *dso,
						  uint64_t address)
{
	struct source_frames *kept =
		dso && dso->elf ? map_find(&dso->lines, address) : NULL;
	struct source_frame frames[MAX_INLINED];
	size_t count;

	if (kept || !dso || !dso->elf)
		return kept;
	for (size_t i = 0; i < MAX_INLINED; i++)
		frames[i] = (struct source_frame){};
	count = read_frames(functions, dso, address, frames);
	kept = hwclock_map_get(&dso->lines, &address, sizeof(address),
			       sizeof(*kept) + count * sizeof(*frames));
	for (; kept && kept->count < count; kept->count++)
		kept->list[kept->count] = frames[kept->count];
	return kept;
}
