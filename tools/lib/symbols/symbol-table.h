/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Which function has an address of a file. */
#ifndef HWCLOCK_SYMBOLS_SYMBOL_TABLE_H
#define HWCLOCK_SYMBOLS_SYMBOL_TABLE_H

#include "symbols/dso.h"

int hwclock_symbol_add(struct symbol_table *table, struct symbol symbol);
/* Give an end to symbols that have none, and of several at one address keep perf's choice. */
void hwclock_symbol_table_finish(struct symbol_table *table);
/* Give back the spare room of a finished table. This moves its symbols. */
void hwclock_symbol_table_trim(struct symbol_table *table);

/* NULL if none has @address. *@next is where the first one after it starts. */
struct symbol *hwclock_symbol_find(const struct symbol_table *table,
				   uint64_t address, uint64_t *next);
/* NULL if none has the first @length bytes of @name. */
struct symbol *hwclock_symbol_named(struct dso *dso, const char *name,
				    size_t length);

#endif /* HWCLOCK_SYMBOLS_SYMBOL_TABLE_H */
