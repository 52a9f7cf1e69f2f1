/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From an address of a process at some time to a file, a function and its code. */
#ifndef HWCLOCK_SYMBOLS_RESOLVER_H
#define HWCLOCK_SYMBOLS_RESOLVER_H

#include <pthread.h>

#include "perfdata/sample-reader.h"
#include "symbols/functions.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"

/* What is at an address. */
struct location {
	struct dso *dso; /* NULL if nothing is mapped there */
	uint64_t address; /* as the file has it, or else the offset in it */
	struct symbol *symbol; /* or NULL */
	uint64_t size; /* bytes from here on that have the same symbol, or none */
	struct jit_code *jit_code; /* that has the symbol, or NULL */
	struct period valid;
};

struct hwclock_symbols {
	const struct hwclock_perfdata *file;
	const struct maps *maps;
	void (*warn)(const void *context, enum hwclock_problem problem,
		     const char *message);
	const void *context;
	unsigned int nr_told;
	struct search_paths paths;

	/* Decoders on other threads use the rest too, and each function here takes this. */
	pthread_mutex_t lock;
	struct functions functions;
	struct kernel kernel;
	struct map dsos; /* by the index of their file */
	struct map jits; /* by the index of their address space */
	struct image {
		struct dso *dso;
		uint64_t bias; /* the file's address less the process's */
	} * images;
	size_t nr_images, images_capacity;
	struct found_code {
		const struct address_space *space;
		uint64_t address, time;
		struct location at;
	} last_code;

	struct stack_reader *stacks; /* stack.c's */
};

/* @symbols is zeros but for its first four members. Free it after a failure too. */
int hwclock_resolver_init(struct hwclock_symbols *symbols,
			  const struct hwclock_symbols_opts *opts);
void hwclock_resolver_free(struct hwclock_symbols *symbols);

/* The space of @address in process @pid, and the part of @period in which nothing there is replaced. */
const struct address_space *
hwclock_resolve_space(struct hwclock_symbols *symbols, int32_t pid, bool kernel,
		      uint64_t time, struct period *period);

/* The function of a sample at @address, or NULL. @space may be NULL. */
struct function *hwclock_resolve(struct hwclock_symbols *symbols,
				 const struct address_space *space,
				 uint64_t address, uint64_t time,
				 struct location *location);

/* For a decoder, whose times are too coarse to miss a mapping for coming a little late. */
struct code_place {
	struct function
		*function; /* never a cold part; NULL if nothing is mapped */
	struct function *
		callee; /* the same, unless only a call shows that one starts here */
	uint64_t size; /* of the function, from the address on */
	bool is_entry;
};

/* Up to @size bytes of code, and whose they are unless @place is NULL. Gives how many. */
size_t hwclock_resolve_code(struct hwclock_symbols *symbols,
			    const struct address_space *space, uint64_t address,
			    uint64_t time, uint8_t *bytes, size_t size,
			    struct code_place *place);

/* Read the kernel's symbols before they are needed. Any thread may call it. */
void hwclock_resolver_load_kernel(struct hwclock_symbols *symbols);

/* Warn, once, if @dso cannot be used. Only the thread that owns @symbols calls this. */
void hwclock_resolver_tell(struct hwclock_symbols *symbols, struct dso *dso);

#endif /* HWCLOCK_SYMBOLS_RESOLVER_H */
