/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* One file's worth of code: a program, a library, the kernel, a module or a JIT's output. */
#ifndef HWCLOCK_SYMBOLS_DSO_H
#define HWCLOCK_SYMBOLS_DSO_H

#include <elfutils/libdwfl.h>
#include <time.h>

#include "machine/maps.h"
#include "perf-hwclock/symbols.h"

/* Beside enum hwclock_function_flag, for those who follow calls. */
enum {
	FUNCTION_SETJMP = 1 << 16,
	FUNCTION_SWITCHES_TASKS = 1 << 17,
	FUNCTION_REGION =
		1 << 18, /* code in which functions cannot be told apart */
};

struct function {
	struct hwclock_function shown;
	uint32_t traits;
	struct dso *dso;
	struct function *
		whole; /* itself, or the function that this is a cold part of */
};

/* Addresses are the file's own, as its symbols have them. */
struct symbol {
	uint64_t start, end;
	const char *
		name; /* as in the file; NULL if only the unwind tables know it */
	uint8_t binding;
	bool is_stub;
	struct function *function; /* made on first use */
};

/* All zeros is empty. */
struct symbol_table {
	struct symbol *list;
	size_t count, capacity;
};

struct segment {
	uint64_t address, size, offset;
};

struct segments {
	struct segment *list;
	size_t count, capacity;
};

struct dso {
	const char *name; /* as shown */
	uint32_t flags; /* that its functions get */
	char *problem; /* why it cannot be used, or NULL */
	enum hwclock_problem problem_code;
	bool told;

	/* Of a file. */
	Elf *elf; /* NULL if it has not been found, or is no ELF file */
	Elf *debug_elf; /* hwclock_dso_debug_elf()'s */
	bool has_no_debug_file; /* a search has found none */
	Dwfl *dwfl; /* these two are hwclock_dso_module()'s */
	Dwfl_Module *module;
	char *path;
	const struct mapped_file
		*file; /* NULL if it was not found for a mapping */
	const struct search_paths *paths;
	const uint8_t *bytes;
	size_t size;
	void *buffer; /* to be freed */
	struct segments segments;

	bool is_go;

	uint64_t bias; /* of the kernel and modules: the file's address less the recorded */
	struct symbol_table symbols;
	struct symbol_table
		frames; /* what the unwind tables take for functions */
	bool has_symbols, has_frames; /* they have been read */
	struct map by_name; /* symbols, once a cold part needs that */
	struct map unnamed, lines, rules; /* by address */
};

/* Where files are looked for; see search.h. */
struct search_paths {
	const char *symfs; /* may be "" */
	const char *cache; /* or NULL */
	struct debuginfod *servers; /* NULL for no downloads */
	bool same_kernel; /* as far as the recording tells, this machine runs the recorded one */
	struct timespec
		recorded_by; /* a file that has changed since is not the recorded one */
	char *debug_path;
	Dwfl_Callbacks callbacks;
};

/* Open @path as the zeroed @dso. An @id of size 0 takes any file. */
bool hwclock_dso_open(struct dso *dso, const char *path,
		      const struct build_id *id, struct search_paths *paths);
/* The same for a descriptor, which is closed and may be -1, and for the bytes in dso->buffer. */
bool hwclock_dso_open_fd(struct dso *dso, int fd, const char *path,
			 const struct build_id *id, struct search_paths *paths);
bool hwclock_dso_open_buffer(struct dso *dso, size_t size, const char *name,
			     const struct build_id *id,
			     struct search_paths *paths);
__printf(3, 4) void hwclock_dso_set_problem(struct dso *dso,
					    enum hwclock_problem code,
					    const char *fmt, ...);
/* For libdwfl, which is set up on first use. NULL if there is no memory, which libdwfl accepts. */
Dwfl_Module *hwclock_dso_module(struct dso *dso);
void hwclock_dso_free(struct dso *dso);

/* -1 unless it is a regular file, since opening a device or a FIFO can hang or do harm. */
int hwclock_open_regular(const char *path);

/* Map the file, and close @fd. NULL if that fails. */
Elf *hwclock_elf_map(int fd);
/* Where its first segment starts, rounded down to its alignment; 0 if it has none. */
uint64_t hwclock_elf_first_address(Elf *elf);
/* NULL if @elf has none of that name, or is NULL itself. */
Elf_Scn *hwclock_elf_section(Elf *elf, const char *name);

int hwclock_segments_read(struct segments *segments, Elf *elf);
/* NULL if none has it. */
const struct segment *hwclock_segment_at(const struct segments *segments,
					 uint64_t address);
/* NULL unless the file has all @size bytes at @address. */
const uint8_t *hwclock_dso_bytes(const struct dso *dso, uint64_t address,
				 uint64_t size);
/* The address of a file offset. False if no segment has it. */
bool hwclock_segments_address(const struct segments *segments, uint64_t offset,
			      uint64_t *address);

#endif /* HWCLOCK_SYMBOLS_DSO_H */
