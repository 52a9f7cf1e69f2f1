/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* From the name of a symbol to the name that its programmer wrote. */
#ifndef HWCLOCK_SYMBOLS_DEMANGLE_H
#define HWCLOCK_SYMBOLS_DEMANGLE_H

/* The C++ or Rust name without its parameters, to be freed. NULL if @symbol is neither. */
char *hwclock_demangle(const char *symbol);

#endif /* HWCLOCK_SYMBOLS_DEMANGLE_H */
