// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/symbol-table.h"

#define PAGE 4096
/* How many symbols a label inside a function can hide it behind. */
#define MAX_NESTED 8
/* A table grows from the one size straight to the other, since unused room costs less than copying. */
#define SMALL_TABLE 128
#define LARGE_TABLE 8192
#define RADIX_BITS 11
#define RADIX (1 << RADIX_BITS)

int hwclock_symbol_add(struct symbol_table *table, struct symbol symbol)
{
	/* The second half is for sorting. */
	size_t room = 2 * (table->count + 1);
	int err = hwclock_grow(&table->list, &table->capacity,
			       room > SMALL_TABLE ? max_u64(room, LARGE_TABLE) :
						    room,
			       sizeof(symbol));

	if (!err)
		table->list[table->count++] = symbol;
	return err;
}

/* A stable radix sort, which takes a fraction of qsort()'s time. */
static void sort_by_address(struct symbol_table *table)
{
	struct symbol *from = table->list, *to = from + table->count, *emptied;
	uint64_t varying = 0;

	for (size_t i = 0; i < table->count; i++)
		varying |= from[i].start ^ from[0].start;
	for (int shift = 0; shift < 64 && varying >> shift;
	     shift += RADIX_BITS) {
		uint32_t places[RADIX + 1] = { 0 };

		for (size_t i = 0; i < table->count; i++)
			places[(from[i].start >> shift) % RADIX + 1]++;
		for (int digit = 0; digit < RADIX; digit++)
			places[digit + 1] += places[digit];
		for (size_t i = 0; i < table->count; i++)
			to[places[(from[i].start >> shift) % RADIX]++] =
				from[i];
		emptied = from;
		from = to;
		to = emptied;
	}
	if (from != table->list)
		memcpy(table->list, from, table->count * sizeof(*from));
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
		sort_by_address(table);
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

void hwclock_symbol_table_trim(struct symbol_table *table)
{
	struct symbol *list =
		reallocarray(table->list, table->count + 1, sizeof(*list));

	if (!list)
		return;
	table->list = list;
	table->capacity = table->count + 1;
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
