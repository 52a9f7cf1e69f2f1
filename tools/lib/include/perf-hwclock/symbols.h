/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Names for addresses, and the stacks of samples. A file is used only if it is
 * known to be the one that was mapped. One thread at a time uses a handle.
 */
#ifndef PERF_HWCLOCK_SYMBOLS_H
#define PERF_HWCLOCK_SYMBOLS_H

#include "recording.h"

struct hwclock_symbols;

enum hwclock_function_flag {
	HWCLOCK_FUNCTION_KERNEL = 1 << 0,
	/* It has no symbol, so its name is its file's and an offset. */
	HWCLOCK_FUNCTION_UNNAMED = 1 << 1,
	/* A PLT entry, a thunk or the like, which stands for another function. */
	HWCLOCK_FUNCTION_STUB = 1 << 2,
	/* Of the C or C++ runtime, the dynamic loader or the vdso. */
	HWCLOCK_FUNCTION_RUNTIME = 1 << 3,
};

/* There is one for each function, which lasts as long as the handle. It may grow. */
struct hwclock_function {
	const char *name; /* demangled; any bytes */
	const char *dso; /* a path, or a name such as "[kernel.kallsyms]" */
	uint32_t index; /* counts the handle's functions from 0, in no set order */
	uint32_t flags;
};

/* This one never grows, so that frames can come as an array. */
struct hwclock_frame {
	uint64_t ip;
	const struct hwclock_function
		*function; /* NULL if nothing is mapped there */
	const char *file; /* with HWCLOCK_STACK_LINES; NULL if unknown */
	uint32_t line;
	bool inlined; /* into the frame before */
};

/* Zero is the default for every field. The strings must outlive the handle. */
struct hwclock_symbols_opts {
	size_t sz; /* sizeof(struct hwclock_symbols_opts) */
	const char *symfs; /* a directory that stands for the recorded root */
	const char *kallsyms, *vmlinux;
	const char *build_id_cache; /* perf's, such as ~/.debug; default: none */
	/* Gets the news of downloads from debuginfod, on any thread but on one at a time. */
	hwclock_warn_fn *download;
	void *context;
};

/* Warnings go to the recording's callback, once for each file. @opts may be NULL. */
HWCLOCK_API int hwclock_symbols_open(struct hwclock_symbols **symbols,
				     const struct hwclock_recording *recording,
				     const struct hwclock_symbols_opts *opts);
HWCLOCK_API void hwclock_symbols_close(struct hwclock_symbols *symbols);

/*
 * Put a file's code into every address space, as a bare stream needs. It is an ELF
 * file, whose lowest page goes to *@address unless that is NULL, or plain bytes.
 */
HWCLOCK_API int hwclock_symbols_add_image(struct hwclock_symbols *symbols,
					  const char *path,
					  const uint64_t *address);

enum hwclock_stack_flag {
	HWCLOCK_STACK_LINES = 1 << 0,
	HWCLOCK_STACK_INLINE = 1 << 1, /* add frames for inlined functions */
	HWCLOCK_STACK_LEAF =
		1 << 2, /* only the frames of the sample's own address */
};

/*
 * The frames of a sample, outermost first, by its call chain or by unwinding its
 * copy of the stack. Gives how many there are; they last until the next call.
 */
HWCLOCK_API int hwclock_symbols_stack(struct hwclock_symbols *symbols,
				      hwclock_record_t sample, uint32_t flags,
				      const struct hwclock_frame **frames);
/* The same for the address @ip in @thread, which may be NULL, at @time. */
HWCLOCK_API int hwclock_symbols_locate(struct hwclock_symbols *symbols,
				       const struct hwclock_thread *thread,
				       uint64_t time, uint64_t ip,
				       uint32_t flags,
				       const struct hwclock_frame **frames);

#endif /* PERF_HWCLOCK_SYMBOLS_H */
