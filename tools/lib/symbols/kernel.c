// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/elf-symbols.h"
#include "symbols/kernel.h"
#include "symbols/search.h"
#include "symbols/symbol-table.h"

#define PAGE 4096ULL

static void forget_symbols(struct kernel *kernel)
{
	struct symbol_table *table;

	map_for_each(&kernel->modules, table)
		free(table->list);
	hwclock_map_free(&kernel->modules);
	free(kernel->own.list);
	free(kernel->text);
	kernel->own = (struct symbol_table){};
	kernel->text = NULL;
}

/* "ADDRESS TYPE NAME", and for a module's a tab and "[MODULE]". Gives @marker's address, or 0. */
static uint64_t take_line(struct kernel *kernel, char *line, const char *marker)
{
	uint64_t address = strtoull(line, &line, 16);
	struct symbol_table *table = &kernel->own;
	char type, *name, *module;

	if (!address || line[0] != ' ' || !line[1] || line[2] != ' ')
		return 0;
	type = line[1];
	name = line + 3;
	module = name + strcspn(name, " \t\r");
	if (*module)
		*module++ = '\0';
	module += strspn(module, " \t");
	if (*module == '[')
		table = hwclock_map_get(&kernel->modules, module,
					strcspn(module, "\r"), sizeof(*table));
	if (table && strchr("TtWw", type))
		hwclock_symbol_add(
			table,
			(struct symbol){ .start = address,
					 .end = address,
					 .name = name,
					 .binding = type == 'T' ? STB_GLOBAL :
						    type == 't' ? STB_LOCAL :
								  STB_WEAK });
	return *module != '[' && !strcmp(name, marker) ? address : 0;
}

/* The recording says where one symbol was, which shows how far KASLR has moved them all. */
static const char *marker_of(const struct mapping *mapping)
{
	const char *name = mapping->file->name + strlen(KERNEL_NAME);

	return *name ? name : "_text";
}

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

static bool read_kallsyms(struct kernel *kernel, struct dso *dso,
			  const char *path, const struct mapping *mapping)
{
	uint64_t marker = 0;

	forget_symbols(kernel);
	kernel->text = kernel->running && !strcmp(path, RUNNING_KALLSYMS) ?
			       strdup(kernel->running) :
			       hwclock_kallsyms_read(path);
	if (!kernel->text)
		return false;
	for (char *rest = kernel->text; rest;)
		marker =
			take_line(kernel, strsep(&rest, "\n"), marker_of(mapping)) ?:
				marker;
	dso->bias = marker - mapping->offset;
	return marker;
}

static bool read_running(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 const struct search_paths *paths)
{
	const struct build_id *id = &mapping->file->id;
	struct build_id running = hwclock_build_id_of_kernel(NULL);

	if (id->size ? !hwclock_build_id_equal(id, &running) :
		       !paths->same_kernel)
		return false;
	kernel->is_running =
		read_kallsyms(kernel, dso, RUNNING_KALLSYMS, mapping) &&
		(id->size || !dso->bias);
	return kernel->is_running;
}

static bool find_kallsyms(struct kernel *kernel, struct dso *dso,
			  const struct mapping *mapping,
			  const struct search_paths *paths)
{
	char path[PATH_MAX];

	if (kernel->kallsyms)
		return read_kallsyms(kernel, dso, kernel->kallsyms, mapping);
	snprintf(path, sizeof(path), "%s/kcore_dir/kallsyms",
		 kernel->directory ?: "");
	return (kernel->directory &&
		read_kallsyms(kernel, dso, path, mapping)) ||
	       read_running(kernel, dso, mapping, paths) ||
	       (hwclock_cache_path(paths, &mapping->file->id, "kallsyms", path,
				   sizeof(path)) &&
		read_kallsyms(kernel, dso, path, mapping));
}

static bool read_vmlinux(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths)
{
	int count;

	if (!hwclock_dso_open(dso, kernel->vmlinux, &mapping->file->id, paths))
		return false;
	hwclock_elf_read_symbols(dso);
	count = dwfl_module_getsymtab(dso->module);
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym symbol;
		const char *name = dwfl_module_getsym_info(
			dso->module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && !strcmp(name, marker_of(mapping))) {
			dso->bias = address - mapping->offset;
			return true;
		}
	}
	dso->symbols.count = dso->segments.count = 0;
	return false;
}

void hwclock_kernel_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths)
{
	bool found = !kernel->loaded &&
		     find_kallsyms(kernel, dso, mapping, paths);
	const char *given = kernel->vmlinux ?: kernel->kallsyms;

	if (!found && !kernel->loaded)
		forget_symbols(kernel);
	kernel->same_boot |= found && !dso->bias;
	kernel->loaded = dso->has_symbols = dso->has_frames = true;
	dso->name = KERNEL_NAME;
	if (kernel->vmlinux && read_vmlinux(kernel, dso, mapping, paths))
		return;
	if (found && !kernel->vmlinux) {
		dso->symbols = kernel->own;
		kernel->own = (struct symbol_table){};
		hwclock_symbol_table_finish(&dso->symbols);
	} else if (given) {
		hwclock_dso_set_problem(
			dso, HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS,
			"%s cannot be read, or has no address for the kernel's %s",
			given, marker_of(mapping));
	} else {
		hwclock_dso_set_problem(
			dso, HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS,
			"the symbols of the recorded kernel cannot be found or read");
	}
}

/* From "/lib/modules/.../snd-pcm.ko.xz" or "[snd_pcm]" to "snd_pcm". */
static void module_name(const char *path, char *name, size_t size)
{
	const char *base = basename(path) + (path[0] == '[');

	snprintf(name, size, "%.*s", (int)strcspn(base, ".]"), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
}

void hwclock_module_load(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping)
{
	const struct build_id *id = &mapping->file->id;
	char name[NAME_MAX], key[NAME_MAX + 2];
	const struct symbol_table *table;
	struct build_id running;
	uint64_t first;

	module_name(mapping->file->name, name, sizeof(name));
	snprintf(key, sizeof(key), "[%s]", name);
	table = hwclock_map_find(&kernel->modules, key, strlen(key));
	running = hwclock_build_id_of_kernel(name);
	dso->has_symbols = dso->has_frames = true;
	if (!table || !table->count ||
	    (kernel->is_running && id->size &&
	     !hwclock_build_id_equal(id, &running))) {
		hwclock_dso_set_problem(
			dso, HWCLOCK_PROBLEM_NO_KERNEL_SYMBOLS,
			"the symbols of the module %s cannot be found", name);
		return;
	}
	dso->name = hwclock_map_key(table);
	for (size_t i = 0; i < table->count; i++)
		hwclock_symbol_add(&dso->symbols, table->list[i]);
	hwclock_symbol_table_finish(&dso->symbols);
	/* Wherever it was loaded, its code starts on the first page. */
	first = dso->symbols.count ? dso->symbols.list->start : 0;
	if (!kernel->same_boot || first < mapping->start ||
	    first >= mapping->end)
		dso->bias = (first & -PAGE) - mapping->start;
}

static bool open_kcore(struct kernel *kernel, const char *path)
{
	int fd = hwclock_open_regular(path);
	Elf *elf;

	if (fd <= 0)
		return false;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf)
		hwclock_segments_read(&kernel->segments, elf);
	elf_end(elf);
	kernel->kcore = fd;
	return true;
}

size_t hwclock_kernel_read(struct kernel *kernel, uint64_t address, void *bytes,
			   size_t size)
{
	const struct segment *segment;
	char path[PATH_MAX];
	ssize_t got;

	if (!kernel->sought_code) {
		kernel->sought_code = true;
		snprintf(path, sizeof(path), "%s/kcore_dir/kcore",
			 kernel->directory ?: "");
		if ((!kernel->directory || !open_kcore(kernel, path)) &&
		    kernel->is_running && kernel->same_boot)
			open_kcore(kernel, "/proc/kcore");
	}
	segment = hwclock_segment_at(&kernel->segments, address);
	if (!segment)
		return 0;
	address -= segment->address;
	got = pread(kernel->kcore, bytes,
		    min_u64(size, segment->size - address),
		    segment->offset + address);
	return got > 0 ? got : 0;
}

void hwclock_kernel_free(struct kernel *kernel)
{
	forget_symbols(kernel);
	free(kernel->segments.list);
	if (kernel->kcore)
		close(kernel->kcore);
}
