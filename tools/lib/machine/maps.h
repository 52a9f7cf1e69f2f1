/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * What was mapped where at a given time: in each process, and in the kernel. As with
 * threads.h, a reader tells it of all records first and asks afterwards. The
 * recorder also asks in between.
 */
#ifndef HWCLOCK_MACHINE_MAPS_H
#define HWCLOCK_MACHINE_MAPS_H

#include <string.h>

#include "base/file-identity.h"
#include "base/history.h"
#include "base/map.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define MAPS_MAX_MAPPINGS (1 << 23)

enum file_kind {
	FILE_USER,
	FILE_ANONYMOUS, /* where JIT code goes */
	FILE_KERNEL, /* its name is KERNEL_NAME and a symbol at the mapping's offset */
	FILE_MODULE,
	FILE_KSYMBOL, /* one function, such as a BPF program */
};

/* There is one for each name and identity. */
struct mapped_file {
	const char *name;
	enum file_kind kind;
	struct build_id id;
	struct file_identity identity; /* if its record has no build ID */
	struct build_id
		copy_id; /* the recorder's, for a file that has no build ID */
	int32_t pid; /* of a process that had it */
	size_t index;
};

struct mapping {
	uint64_t start, end, offset;
	uint64_t from; /* the time */
	const struct mapped_file *file; /* NULL where a KSYMBOL was taken away */
	size_t index;
};

/* A process from its fork or exec to its next exec. */
struct address_space {
	int32_t pid;
	uint32_t index;
	uint64_t from;
	const struct address_space
		*parent; /* whose maps it started with, or NULL */
	struct history maps;
	struct mapping
		*jitdump; /* a JIT compiler maps that file to announce it */
};

/* A change to the kernel's code: @old_size bytes, and then @new_size bytes. */
struct text_poke {
	uint64_t address, time;
	uint16_t old_size, new_size;
	uint8_t *bytes;
};

/* All zeros is empty. */
struct maps {
	struct address_space kernel;
	struct map processes, files, header_ids;
	uint32_t nr_spaces;
	struct mapping **mappings;
	size_t nr_mappings, mappings_capacity;
	struct text_poke *pokes; /* by address, and then by time */
	size_t nr_pokes, pokes_capacity, longest_poke;
};

/* In any order. @file is copied, and its identity tells files of one name apart. */
int hwclock_maps_declare(struct maps *maps, struct mapping mapping,
			 const struct mapped_file *file, size_t *index);
/* For the files of that name that came with no ID. */
int hwclock_maps_build_id(struct maps *maps, const char *name,
			  const struct build_id *id);
/* The ID that was given for @name, or NULL. */
const struct build_id *hwclock_maps_id_of(const struct maps *maps,
					  const char *name);
/* @poke's bytes are copied. */
int hwclock_maps_poke(struct maps *maps, struct text_poke poke);

/* Then these, in order of time. @pid is -1 for the kernel. */
int hwclock_maps_place(struct maps *maps, int32_t pid, size_t index);
int hwclock_maps_fork(struct maps *maps, int32_t pid, int32_t parent,
		      uint64_t time);
int hwclock_maps_exec(struct maps *maps, int32_t pid, uint64_t time);
int hwclock_maps_finish(struct maps *maps);
void hwclock_maps_free(struct maps *maps);

/* NULL if the process has no records of maps. @period is cut down to the space's life. */
const struct address_space *hwclock_maps_space(const struct maps *maps,
					       int32_t pid, uint64_t time,
					       struct period *period);
/* NULL if nothing is there. With @or_later, what comes first serves in that case. */
const struct mapping *hwclock_space_find(const struct address_space *space,
					 uint64_t address, uint64_t time,
					 bool or_later);
/* Keeps lookups fast while maps are still being placed. */
int hwclock_space_refresh(struct address_space *space);
/* The mappings that show in the end, in the order of declaring. Free @list. */
int hwclock_space_list(struct address_space *space,
		       const struct mapping ***list, size_t *count);
/*
 * Bring @size bytes of the kernel's code, of which the first @known are valid, to
 * how they were at @time. Gives how many are valid then.
 */
size_t hwclock_maps_apply_pokes(const struct maps *maps, uint64_t address,
				uint64_t time, uint8_t *bytes, size_t size,
				size_t known);

/* By the name in a record: memory that is no file's, and the file that announces a JIT compiler. */
bool hwclock_is_anonymous(const char *name);
bool hwclock_is_jitdump(const char *name);

/* The kernel gives all vdsos one name, but only a 32-bit process has its own this low. */
static inline bool is_vdso32(const char *name, uint64_t start)
{
	return start <= UINT32_MAX && !strcmp(name, VDSO_NAME);
}

static inline bool is_kernel_address(uint64_t address)
{
	return (int64_t)address < 0;
}

#endif /* HWCLOCK_MACHINE_MAPS_H */
