// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/symbol-table.h"

#define PAGE 4096
/* How many symbols a label inside a function can hide it behind. */
#define MAX_NESTED 8

int hwclock_symbol_add(struct symbol_table *table, struct symbol symbol)
{
	int err = hwclock_grow(&table->list, &table->capacity, table->count + 1,
			       sizeof(symbol));

	symbol.order = table->count;
	if (!err)
		table->list[table->count++] = symbol;
	return err;
}

static int by_address(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return compare_leading_u64(x, y) ?:
		       (x->order > y->order) - (x->order < y->order);
}

/* The one with fewer leading underscores, or else the longer, once they are demangled. */
static bool is_better_name(const char *a, const char *b)
{
	char *plain_a = hwclock_demangle(a), *plain_b = hwclock_demangle(b);
	bool better;

	if (plain_a)
		a = plain_a;
	if (plain_b)
		b = plain_b;
	if (strspn(a, "_") != strspn(b, "_"))
		better = strspn(a, "_") < strspn(b, "_");
	else
		better = strlen(a) > strlen(b);
	free(plain_a);
	free(plain_b);
	return better;
}

/* Of two aliases perf shows the one that has a size, is not weak, and is global. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
	const bool merits[][2] = {
		{ a->end > a->start, b->end > b->start },
		{ a->binding != STB_WEAK, b->binding != STB_WEAK },
		{ a->binding == STB_GLOBAL, b->binding == STB_GLOBAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(merits); i++) {
		if (merits[i][0] != merits[i][1])
			return merits[i][0];
	}
	return is_better_name(a->name, b->name);
}

void hwclock_symbol_table_finish(struct symbol_table *table)
{
	struct symbol *list = table->list;
	bool sorted = true;
	size_t kept = 0;

	for (size_t i = 1; sorted && i < table->count; i++)
		sorted = list[i - 1].start <= list[i].start;
	if (!sorted)
		qsort(list, table->count, sizeof(*list), by_address);
	for (size_t i = 0; i < table->count; i++) {
		struct symbol symbol = list[i];

		if (symbol.end == symbol.start)
			symbol.end =
				i + 1 < table->count ?
					list[i + 1].start :
					ROUND_UP(symbol.start, PAGE) + PAGE;
		if (!kept || list[kept - 1].start != symbol.start)
			list[kept++] = symbol;
		else if (symbol.name && is_better(&symbol, &list[kept - 1]))
			list[kept - 1] = symbol;
	}
	table->count = kept;
}

struct symbol *hwclock_symbol_find(const struct symbol_table *table,
				   uint64_t address, uint64_t *next)
{
	size_t after = table->count ?
			       last_at_most(table->list, table->count,
					    sizeof(*table->list), address) :
			       0;

	after += table->count && table->list[after].start <= address;
	*next = after < table->count ? table->list[after].start : UINT64_MAX;
	for (size_t back = 1; back <= after && back <= MAX_NESTED; back++) {
		if (address < table->list[after - back].end)
			return &table->list[after - back];
	}
	return NULL;
}

struct symbol *hwclock_symbol_named(struct dso *dso, const char *name,
				    size_t length)
{
	struct symbol **slot;

	for (size_t i = dso->by_name.count ? dso->symbols.count : 0;
	     i < dso->symbols.count; i++) {
		struct symbol *symbol = &dso->symbols.list[i];

		slot = hwclock_map_get(&dso->by_name, symbol->name,
				       strlen(symbol->name), sizeof(void *));
		if (slot && !*slot)
			*slot = symbol;
	}
	slot = hwclock_map_find(&dso->by_name, name, length);
	return slot ? *slot : NULL;
}
