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

/* The recording says where one symbol was, which shows how far KASLR has moved them all. */
static const char *marker_of(const struct mapping *mapping)
{
	const char *name = mapping->file->name + strlen(KERNEL_NAME);

	return *name ? name : "_text";
}

static bool read_kallsyms(struct kernel *kernel, struct dso *dso,
			  const char *path, const struct mapping *mapping)
{
	char *text = kernel->running && !strcmp(path, RUNNING_KALLSYMS) ?
			     strdup(kernel->running) :
			     hwclock_kallsyms_read(path);
	uint64_t marker = hwclock_kallsyms_parse(&kernel->symbols, text,
						 marker_of(mapping));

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
	return read_kallsyms(kernel, dso, RUNNING_KALLSYMS, mapping) &&
	       (id->size || !dso->bias);
}

static enum kallsyms_source find_kallsyms(struct kernel *kernel,
					  struct dso *dso,
					  const struct mapping *mapping,
					  const struct search_paths *paths)
{
	char path[PATH_MAX];

	if (kernel->kallsyms)
		return read_kallsyms(kernel, dso, kernel->kallsyms, mapping) ?
			       KALLSYMS_GIVEN :
			       KALLSYMS_NONE;
	if (kernel->directory) {
		snprintf(path, sizeof(path), "%s/kcore_dir/kallsyms",
			 kernel->directory);
		if (read_kallsyms(kernel, dso, path, mapping))
			return KALLSYMS_GIVEN;
	}
	if (read_running(kernel, dso, mapping, paths))
		return KALLSYMS_RUNNING;
	if (hwclock_cache_path(paths, &mapping->file->id, "kallsyms", path,
			       sizeof(path)) &&
	    read_kallsyms(kernel, dso, path, mapping))
		return KALLSYMS_CACHED;
	return KALLSYMS_NONE;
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
	const char *given = kernel->vmlinux ?: kernel->kallsyms;
	bool found = false;

	if (!kernel->loaded) {
		kernel->source = find_kallsyms(kernel, dso, mapping, paths);
		found = kernel->source != KALLSYMS_NONE;
		if (!found)
			hwclock_kallsyms_free(&kernel->symbols);
	}
	kernel->same_boot |= found && !dso->bias;
	kernel->loaded = dso->has_symbols = dso->has_frames = true;
	dso->name = KERNEL_NAME;
	if (kernel->vmlinux && read_vmlinux(kernel, dso, mapping, paths))
		return;
	if (found && !kernel->vmlinux) {
		dso->symbols = kernel->symbols.own;
		kernel->symbols.own = (struct symbol_table){};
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
		    kernel->source == KALLSYMS_RUNNING && kernel->same_boot)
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
	hwclock_kallsyms_free(&kernel->symbols);
	free(kernel->segments.list);
	if (kernel->kcore)
		close(kernel->kcore);
}
