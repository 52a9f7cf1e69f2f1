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
#include "symbols/symtab.h"

/* The recording says where one symbol was, which shows how far KASLR has moved them all. */
static const char *marker_of(const struct mapping *mapping)
{
	const char *name = mapping->file->name + strlen(KERNEL_NAME);

	return *name ? name : "_text";
}

static bool read_kallsyms(struct kallsyms *kallsyms, const char *path,
			  const struct mapping *mapping)
{
	uint64_t marker = hwclock_kallsyms_parse(
		kallsyms, hwclock_kallsyms_read(path), marker_of(mapping));

	if (marker)
		kallsyms->bias = marker - mapping->offset;
	else
		hwclock_kallsyms_free(kallsyms);
	return marker;
}

struct kallsyms *hwclock_kernel_running(struct kernel *kernel)
{
	struct kallsyms *running = &kernel->running;

	/* Without a build ID, only equal addresses show that this is the recorded kernel. */
	if (kernel->may_be_running &&
	    read_kallsyms(running, RUNNING_KALLSYMS, kernel->mapping) &&
	    running->bias && !kernel->mapping->file->id.size)
		hwclock_kallsyms_free(running);
	kernel->may_be_running = false;
	return running->text ? running : NULL;
}

/* The cache comes before /proc/kallsyms, which the kernel takes far longer to print. */
static struct kallsyms *find_kallsyms(struct kernel *kernel,
				      const struct mapping *mapping,
				      const struct search_paths *paths)
{
	struct kallsyms *stored = &kernel->stored;
	char path[PATH_MAX];

	kernel->mapping = mapping;
	if (kernel->kallsyms) {
		kernel->is_given =
			read_kallsyms(stored, kernel->kallsyms, mapping);
		return kernel->is_given ? stored : NULL;
	}
	if (kernel->directory) {
		snprintf(path, sizeof(path), "%s/kcore_dir/kallsyms",
			 kernel->directory);
		kernel->is_given = read_kallsyms(stored, path, mapping);
		if (kernel->is_given)
			return stored;
	}
	kernel->may_be_running = paths->same_kernel;
	if (mapping->file->id.size) {
		struct build_id running = hwclock_build_id_of_kernel(NULL);

		kernel->may_be_running =
			hwclock_build_id_equal(&mapping->file->id, &running);
	}
	if (hwclock_cache_path(paths, &mapping->file->id, "kallsyms", path,
			       sizeof(path)) &&
	    read_kallsyms(stored, path, mapping))
		return stored;
	return hwclock_kernel_running(kernel);
}

static bool read_vmlinux(struct kernel *kernel, struct dso *dso,
			 const struct mapping *mapping,
			 struct search_paths *paths)
{
	struct symtab symtab;

	if (!hwclock_dso_open(dso, kernel->vmlinux, &mapping->file->id, paths))
		return false;
	hwclock_elf_read_symbols(dso);
	symtab = hwclock_symtab_open(dso);
	while (hwclock_symtab_next(&symtab)) {
		if (!strcmp(symtab.name, marker_of(mapping))) {
			dso->bias = symtab.symbol.st_value - mapping->offset;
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
	struct kallsyms *found =
		kernel->loaded ? NULL : find_kallsyms(kernel, mapping, paths);

	kernel->loaded = dso->has_symbols = dso->has_frames = true;
	dso->name = KERNEL_NAME;
	if (kernel->vmlinux && read_vmlinux(kernel, dso, mapping, paths))
		return;
	if (found && !kernel->vmlinux) {
		dso->bias = found->bias;
		dso->symbols = found->own;
		found->own = (struct symbol_table){};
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
		    hwclock_kernel_running(kernel) && !kernel->running.bias)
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
	hwclock_kallsyms_free(&kernel->stored);
	hwclock_kallsyms_free(&kernel->running);
	free(kernel->segments.list);
	if (kernel->kcore)
		close(kernel->kcore);
}
