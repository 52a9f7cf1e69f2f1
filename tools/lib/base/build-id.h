/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The GNU build IDs of ELF files, of the running kernel and of its modules. */
#ifndef HWCLOCK_BASE_BUILD_ID_H
#define HWCLOCK_BASE_BUILD_ID_H

#include <libelf.h>

#include "base/util.h"

/* As in perf's BUILD_ID record. A longer ID is cut, and size 0 is none. */
struct build_id {
	uint8_t bytes[20];
	uint8_t size;
	uint8_t reserved[3];
};

struct build_id_text {
	char hex[41];
};

/* The ID with these bytes. */
struct build_id hwclock_build_id(const void *bytes, size_t size);

/* These give none if there is none. @elf may be NULL, and so is @module for the kernel. */
struct build_id hwclock_build_id_of_elf(Elf *elf);
struct build_id hwclock_build_id_of_kernel(const char *module);

/* Old versions of perf fill a shorter ID up with zeros, so the sizes do not count. */
bool hwclock_build_id_equal(const struct build_id *a, const struct build_id *b);
struct build_id_text hwclock_build_id_text(const struct build_id *id);

/* As perf names the vdsos of 64-bit and of 32-bit processes. */
#define VDSO_NAME "[vdso]"
#define VDSO32_NAME "[vdso32]"

/* This process's vdso, in a copy to be freed, since libelf may write to it. Or NULL. */
char *hwclock_vdso_copy(size_t *size);

#endif /* HWCLOCK_BASE_BUILD_ID_H */
