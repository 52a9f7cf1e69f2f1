// SPDX-License-Identifier: GPL-2.0
/* Symbol tables that are read in place, against libdwfl's reading of the same files. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/search.h"
#include "symbols/symtab.h"

#include <cmocka.h>

#define OWN_PROGRAM "/proc/self/exe"

static struct search_paths paths = { .symfs = "" };

static void agrees_with_libdwfl(void **state __maybe_unused)
{
	struct dso dso = {};
	struct symtab symtab;
	Dwfl_Module *module;
	int count;

	assert_true(hwclock_dso_open(&dso, OWN_PROGRAM, &(struct build_id){},
				     &paths));
	symtab = hwclock_symtab_open(&dso);
	assert_null(dso.dwfl);
	module = hwclock_dso_module(&dso);
	count = dwfl_module_getsymtab(module);
	assert_true(count > 100);
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(
			module, i, &symbol, &address, NULL, NULL, NULL);

		if (!*name || symbol.st_shndx == SHN_UNDEF)
			continue;
		assert_true(hwclock_symtab_next(&symtab));
		assert_string_equal(symtab.name, name);
		assert_int_equal(symtab.symbol.st_value, address);
		assert_int_equal(symtab.symbol.st_size, symbol.st_size);
	}
	assert_false(hwclock_symtab_next(&symtab));
	hwclock_dso_free(&dso);
}

/* Open a copy of this program whose table of names is @shorter by so many bytes. */
static void open_cut(struct dso *dso, size_t shorter, const char **names_end)
{
	struct dso whole = {};
	const Elf64_Ehdr *file;
	Elf64_Shdr *names;

	assert_true(hwclock_dso_open(&whole, OWN_PROGRAM, &(struct build_id){},
				     &paths));
	dso->buffer = malloc(whole.size);
	assert_non_null(dso->buffer);
	file = memcpy(dso->buffer, whole.bytes, whole.size);
	names = (Elf64_Shdr *)((char *)dso->buffer + file->e_shoff) +
		elf_ndxscn(hwclock_elf_section(whole.elf, ".strtab"));
	names->sh_size -= shorter;
	*names_end = (char *)dso->buffer + names->sh_offset + names->sh_size;
	assert_true(hwclock_dso_open_buffer(dso, whole.size, "copy",
					    &(struct build_id){}, &paths));
	hwclock_dso_free(&whole);
}

/* Some of these cuts are between two names, and the others inside one. */
static void no_name_leaves_its_table(void **state __maybe_unused)
{
	size_t read_in_place = 0;

	for (size_t shorter = 1; shorter < 100; shorter++) {
		struct dso dso = {};
		struct symtab symtab;
		const char *end;

		open_cut(&dso, shorter, &end);
		symtab = hwclock_symtab_open(&dso);
		read_in_place += !symtab.module;
		while (!symtab.module && hwclock_symtab_next(&symtab))
			assert_true(symtab.name + strlen(symtab.name) < end);
		hwclock_dso_free(&dso);
	}
	assert_true(read_in_place);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_libdwfl),
		cmocka_unit_test(no_name_leaves_its_table),
	};

	return hwclock_search_paths_init(&paths) ||
	       cmocka_run_group_tests(tests, NULL, NULL);
}
