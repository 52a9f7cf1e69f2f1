// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/modules.h"
#include "symbols/search.h"
#include "symbols/symbol-table.h"

#define PAGE 4096ULL

/* From "/lib/modules/.../snd-pcm.ko.xz" or "[snd_pcm]" to "snd_pcm". */
static void module_name(const char *path, char *name, size_t size)
{
	const char *base = basename(path) + (path[0] == '[');

	snprintf(name, size, "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

/* NULL if the module has no functions there. */
static const struct symbol_table *table_of(const struct kallsyms *kallsyms,
					   const char *name)
{
	const struct symbol_table *table;
	char key[NAME_MAX + 2];

	snprintf(key, sizeof(key), "[%s]", name);
	table = hwclock_map_find(&kallsyms->modules, key, strlen(key));
	return table && table->count ? table : NULL;
}

/* The kernel's build ID says nothing of its modules, so the list must be of the same load. */
static const struct symbol_table *
table_of_same_load(const struct kallsyms *kallsyms,
		   const struct mapping *mapping, const char *name)
{
	const struct symbol_table *table = table_of(kallsyms, name);

	for (size_t i = 0; table && !kallsyms->bias && i < table->count; i++) {
		if (table->list[i].start - mapping->start < PAGE)
			return table;
	}
	return NULL;
}

/* NULL unless one of the kernel's lists has the build of the module that was recorded. */
static const struct symbol_table *find_table(struct kernel *kernel,
					     const struct mapping *mapping,
					     const char *name)
{
	const struct kallsyms *running = hwclock_kernel_running(kernel);
	struct build_id loaded = hwclock_build_id_of_kernel(name);
	const struct symbol_table *table = NULL;

	if (kernel->is_given)
		return table_of(&kernel->stored, name);
	if (running && hwclock_build_id_equal(&mapping->file->id, &loaded))
		return table_of(running, name);
	if (running && !mapping->file->id.size)
		table = table_of_same_load(running, mapping, name);
	return table ? table :
		       table_of_same_load(&kernel->stored, mapping, name);
}

static void take_symbols(struct dso *dso, const struct symbol_table *table,
			 const struct mapping *mapping)
{
	struct symbol_table *own = &dso->symbols;
	struct symbol *last;

	for (size_t i = 0; i < table->count; i++)
		hwclock_symbol_add(own, table->list[i]);
	hwclock_symbol_table_finish(own);
	if (!own->count)
		return;
	/* The last function's size is not known, and the next page may be another module's. */
	last = &own->list[own->count - 1];
	last->end = (last->start & -PAGE) + PAGE;
	/* Wherever it was loaded, its code starts on the first page. */
	dso->bias = (own->list->start & -PAGE) - mapping->start;
}

/* The recorder keeps each module's lines of /proc/kallsyms under the module's build ID. */
static bool read_cached(struct dso *dso, const struct mapping *mapping,
			const char *name, const struct search_paths *paths)
{
	const struct symbol_table *table;
	struct kallsyms kallsyms = {};
	char path[PATH_MAX];

	if (!hwclock_cache_path(paths, &mapping->file->id, "kallsyms", path,
				sizeof(path)))
		return false;
	hwclock_kallsyms_parse(&kallsyms, hwclock_kallsyms_read(path), "");
	table = table_of(&kallsyms, name);
	if (table) {
		take_symbols(dso, table, mapping);
		dso->buffer = kallsyms.text;
		kallsyms.text = NULL;
	}
	hwclock_kallsyms_free(&kallsyms);
	return dso->symbols.count;
}

void hwclock_module_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 const struct search_paths *paths)
{
	const struct symbol_table *table;
	char name[NAME_MAX];

	module_name(mapping->file->name, name, sizeof(name));
	dso->has_symbols = dso->has_frames = true;
	if (asprintf(&dso->path, "[%s]", name) >= 0)
		dso->name = dso->path;
	else
		dso->path = NULL;
	if (!kernel->is_given && read_cached(dso, mapping, name, paths))
		return;
	table = find_table(kernel, mapping, name);
	if (table)
		take_symbols(dso, table, mapping);
	else
		hwclock_dso_set_problem(
			dso, HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS,
			"the symbols of the module %s cannot be found", name);
}

bool hwclock_module_ends_before(const struct dso *dso, uint64_t address)
{
	const struct symbol_table *table = &dso->symbols;

	return table->count &&
	       address + dso->bias >= table->list[table->count - 1].end;
}
