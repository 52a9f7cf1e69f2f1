// SPDX-License-Identifier: GPL-2.0
/* This defines ARRAY_SIZE() too. */
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "elf-symbol.h"
#include "symbols/demangle.h"
#include "symbols/symtab.h"

#define VERSION_IS_OLD 0x8000

/* How well a symbol fits the name. Only the best that do are candidates. */
enum fit {
	FIT_NONE,
	FIT_CLONE, /* such as NAME.isra.0, which the compiler made */
	FIT_OLD_VERSION,
	FIT_EXACT,
};

struct candidate {
	struct code_range range;
	const char *symbol;
	bool is_ifunc;
};

struct search {
	const char *name;
	struct dso *dso;
	struct name_list *nearest;
	enum fit fit;
	struct map candidates; /* by address */
};

/* To be freed; NULL unless @symbol is of C++. */
static char *with_parameters(const char *symbol)
{
	return cplus_demangle_v3(symbol, DMGL_PARAMS | DMGL_ANSI);
}

static bool matches_demangled(struct search *search, const char *symbol)
{
	char *plain = strchr(search->name, '(') ? with_parameters(symbol) :
						  hwclock_demangle(symbol);
	bool matches = plain && !strcmp(plain, search->name);

	name_list_offer(search->nearest, search->name, plain ?: symbol);
	free(plain);
	return matches;
}

static enum fit fit_of(struct search *search, const char *symbol)
{
	const char *suffix = search->dso->is_go ? NULL : strpbrk(symbol, ".@");
	bool is_clone = suffix && *suffix == '.';
	enum fit fit = is_clone ? FIT_CLONE : FIT_EXACT;
	char *bare;

	/* These are pieces of a function, which its callers do not call. */
	if (is_clone && (strstr(suffix, ".cold") || strstr(suffix, ".part")))
		return FIT_NONE;
	if (!strcmp(symbol, search->name))
		return FIT_EXACT;
	/* Rust's symbols have dots of their own. */
	if (is_clone && suffix[1] == '.')
		return matches_demangled(search, symbol) ? FIT_EXACT : FIT_NONE;
	if (suffix && *suffix == '@' && suffix[1] != '@')
		fit = FIT_OLD_VERSION;
	bare = strndup(symbol, suffix ? (size_t)(suffix - symbol) : SIZE_MAX);
	if (!bare || (strcmp(bare, search->name) != 0 &&
		      !matches_demangled(search, bare)))
		fit = FIT_NONE;
	free(bare);
	return fit;
}

/* In .dynsym a symbol's version is not in its name, but in a table beside it. */
static bool is_old_version(const struct search *search, uint64_t address)
{
	Elf *elf = search->dso->elf;
	Elf_Data *symbols =
		elf_getdata(hwclock_elf_section(elf, ".dynsym"), NULL);
	Elf_Data *versions =
		elf_getdata(hwclock_elf_section(elf, ".gnu.version"), NULL);
	bool is_old = false;
	GElf_Versym version;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(symbols, i, &symbol) &&
			gelf_getversym(versions, i, &version);
	     i++) {
		if (symbol.st_value != address)
			continue;
		if (!(version & VERSION_IS_OLD))
			return false;
		is_old = true;
	}
	return is_old;
}

static int consider(struct search *search, struct candidate candidate)
{
	enum fit fit = fit_of(search, candidate.symbol);
	struct candidate *kept;

	if (fit == FIT_EXACT && is_old_version(search, candidate.range.start))
		fit = FIT_OLD_VERSION;
	if (!fit || fit < search->fit)
		return 0;
	if (fit > search->fit)
		hwclock_map_free(&search->candidates);
	search->fit = fit;
	kept = map_get(&search->candidates, candidate.range.start,
		       struct candidate);
	if (!kept)
		return HWCLOCK_ESYS;
	*kept = candidate;
	return 0;
}

/* The library's own table has only one of a function's aliases. */
static int search_elf_symbols(struct search *search)
{
	struct symtab symtab = hwclock_symtab_open(search->dso);
	const GElf_Sym *symbol = &symtab.symbol;
	int err = 0;

	while (!err && hwclock_symtab_next(&symtab)) {
		struct candidate candidate = {
			.range = { symbol->st_value, symbol->st_size },
			.symbol = symtab.name,
			.is_ifunc = GELF_ST_TYPE(symbol->st_info) ==
				    STT_GNU_IFUNC,
		};

		if (is_function_symbol(symbol))
			err = consider(search, candidate);
	}
	return err;
}

static int search_go_symbols(struct search *search)
{
	const struct symbol_table *table = &search->dso->symbols;
	int err = 0;

	for (size_t i = 0; i < table->count && !err; i++) {
		const struct symbol *symbol = &table->list[i];
		struct candidate candidate = {
			.range = { symbol->start, symbol->end - symbol->start },
			.symbol = symbol->name,
		};

		if (!symbol->is_stub)
			err = consider(search, candidate);
	}
	return err;
}

static int fail_ambiguous(const struct search *search)
{
	const struct candidate *candidate;
	struct name_list names = { 0 };

	map_for_each(&search->candidates, candidate) {
		char *plain = with_parameters(candidate->symbol);

		name_list_add(&names, "0x%" PRIx64 " %s",
			      candidate->range.start,
			      plain ?: candidate->symbol);
		free(plain);
	}
	return hwclock_fail(
		HWCLOCK_EARG,
		"%s has more than one function '%s'; give the address or the whole name of one of %s",
		search->dso->name, search->name, name_list_text(&names));
}

static int choose(const struct search *search, struct code_range *range)
{
	const struct candidate *only =
		hwclock_map_next(&search->candidates, NULL);

	if (!only)
		return 0;
	if (search->candidates.count > 1)
		return fail_ambiguous(search);
	if (only->is_ifunc)
		return hwclock_fail(
			HWCLOCK_EARG,
			"'%s' in %s is an IFUNC, which only chooses the code for this CPU; name that code, as a profile shows it",
			search->name, search->dso->name);
	*range = only->range;
	return 1;
}

int find_function_in(struct code_file *file, const char *name,
		     struct code_range *range, struct name_list *nearest)
{
	struct search search = { .name = name,
				 .dso = &file->dso,
				 .nearest = nearest };
	uint64_t address;
	int result;

	if (hwclock_parse_u64(name, &address)) {
		*range = function_around(&file->dso, address);
		return range->size && range->start == address;
	}
	result = file->dso.is_go ? search_go_symbols(&search) :
				   search_elf_symbols(&search);
	if (!result)
		result = choose(&search, range);
	hwclock_map_free(&search.candidates);
	return result;
}

static int search_file(const char *path, const char *name,
		       struct code_range *range, struct name_list *nearest)
{
	struct code_file file = { .name = (char *)path, .path = (char *)path };
	int result = code_file_open(&file);

	if (!result)
		result = find_function_in(&file, name, range, nearest);
	if (result > 0)
		range->start = code_file_offset(&file, range->start);
	code_file_close(&file);
	return result;
}

/* A function ends where the next symbol is. */
static int search_kernel(const char *wanted, struct code_range *range,
			 struct name_list *nearest)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[1024], *name;
	int found = 0;

	if (!file)
		return hwclock_fail_errno("cannot read /proc/kallsyms");
	while (fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &name, 16);

		name += strnlen(name, strlen(" T "));
		name[strcspn(name, "\t\n")] = '\0';
		if (found && !range->size && address > range->start)
			range->size = address - range->start;
		name_list_offer(nearest, wanted, name);
		if (strcmp(name, wanted) != 0)
			continue;
		found += address != range->start;
		*range = (struct code_range){ address, 0 };
	}
	fclose(file);
	if (found > 1)
		return hwclock_fail(
			HWCLOCK_EARG,
			"the kernel has more than one function '%s'", wanted);
	return found;
}

int find_function(const char *path, const char *name, struct code_range *range)
{
	struct name_list nearest = { 0 };
	int found;

	*range = (struct code_range){ 0 };
	found = path ? search_file(path, name, range, &nearest) :
		       search_kernel(name, range, &nearest);
	if (found)
		return found < 0 ? found : 0;
	return hwclock_fail(HWCLOCK_EARG, "%s has no function '%s'%s%s",
			    path ?: "the kernel", name,
			    nearest.count ? "; the nearest are " : "",
			    name_list_text(&nearest));
}
