/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* An ELF file's functions. What cannot be read is left out. */
#ifndef HWCLOCK_SYMBOLS_ELF_SYMBOLS_H
#define HWCLOCK_SYMBOLS_ELF_SYMBOLS_H

#include "symbols/dso.h"

/* Fill in dso->symbols, from the file, its debug file, its MiniDebugInfo or Go's table, and its PLT. */
void hwclock_elf_read_symbols(struct dso *dso);
/* Fill in dso->frames, which a stripped file has too. */
void hwclock_elf_read_frames(struct dso *dso);
/* Whether the stack at @address is that of a function in progress, and not of a call. */
bool hwclock_elf_is_mid_function(struct dso *dso, uint64_t address);

#endif /* HWCLOCK_SYMBOLS_ELF_SYMBOLS_H */
