// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * Which section has the table depends on the linker and on Go's version. So it is found
 * as the runtime finds it, through the "moduledata" variable, and that variable is
 * recognised by its first two pointers.
 */
#include <string.h>

#include "symbols/go-symbols.h"
#include "symbols/symbol-table.h"

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

/* Words of the table's header, counted from the end of its first 8 bytes. */
#define HEADER_START 8
#define HEADER_NAMES_OFFSET 3

/* Words of runtime.moduledata. A slice is a pointer, a length and a capacity. */
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_RECORDS = 13,
	MODULE_INDEX = 16,
	MODULE_TEXT = 22,
	MODULE_WORDS
};

/* The index has one for each function, in order, and then one for the end of the last. */
struct index_entry {
	uint32_t start; /* from the start of the text */
	uint32_t record; /* from the start of the records */
};

/* How the record of a function starts. */
struct function_record {
	uint32_t start;
	uint32_t name; /* from the start of the names */
};

struct slice {
	const uint8_t *bytes; /* NULL unless the file has all of it */
	uint64_t length;
};

static size_t word_size(const struct dso *dso)
{
	return gelf_getclass(dso->elf) == ELFCLASS32 ? 4 : 8;
}

static uint64_t word_at(const struct dso *dso, const uint8_t *words,
			size_t index)
{
	size_t size = word_size(dso);
	uint64_t word = 0;

	memcpy(&word, words + index * size, size);
	return word;
}

static struct slice slice_at(const struct dso *dso, const uint8_t *module,
			     size_t index, size_t element_size)
{
	uint64_t length = (uint32_t)word_at(dso, module, index + 1);

	return (struct slice){ hwclock_dso_bytes(dso,
						 word_at(dso, module, index),
						 length * element_size),
			       length };
}

static bool is_module(const struct dso *dso, const uint8_t *module)
{
	uint64_t address = word_at(dso, module, MODULE_HEADER);
	const uint8_t *header = hwclock_dso_bytes(
		dso, address,
		HEADER_START + (HEADER_NAMES_OFFSET + 1) * word_size(dso));
	uint32_t magic;

	if (!header)
		return false;
	memcpy(&magic, header, sizeof(magic));
	return (magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20) &&
	       word_at(dso, module, MODULE_NAMES) ==
		       address + word_at(dso, header + HEADER_START,
					 HEADER_NAMES_OFFSET);
}

/* It is a variable, so the search starts at the last segment. */
static const uint8_t *find_module(const struct dso *dso)
{
	size_t step = word_size(dso);

	for (size_t i = dso->segments.count; i--;) {
		const struct segment *segment = &dso->segments.list[i];

		for (uint64_t at = -segment->address % step;
		     at + MODULE_WORDS * step <= segment->size; at += step) {
			if (is_module(dso, dso->bytes + segment->offset + at))
				return dso->bytes + segment->offset + at;
		}
	}
	return NULL;
}

static const char *name_of(struct slice records, struct slice names,
			   const struct index_entry *entry)
{
	struct function_record record;

	if (entry->record + sizeof(record) > records.length)
		return NULL;
	memcpy(&record, records.bytes + entry->record, sizeof(record));
	if (record.start != entry->start || record.name >= names.length)
		return NULL;
	return (const char *)names.bytes + record.name;
}

void hwclock_go_read_symbols(struct dso *dso)
{
	const uint8_t *module = find_module(dso);
	struct slice names, records, index;
	struct index_entry entries[2];
	uint64_t text;

	if (!module)
		return;
	names = slice_at(dso, module, MODULE_NAMES, 1);
	records = slice_at(dso, module, MODULE_RECORDS, 1);
	index = slice_at(dso, module, MODULE_INDEX, sizeof(*entries));
	text = word_at(dso, module, MODULE_TEXT);
	if (!names.bytes || !records.bytes || !index.bytes || !names.length ||
	    names.bytes[names.length - 1])
		return;
	for (size_t i = 0; i + 1 < index.length; i++) {
		const char *name;

		memcpy(entries, index.bytes + i * sizeof(*entries),
		       sizeof(entries));
		name = name_of(records, names, entries);
		if (name && *name && entries[0].start < entries[1].start)
			hwclock_symbol_add(
				&dso->symbols,
				(struct symbol){ .start = text +
							  entries[0].start,
						 .end = text + entries[1].start,
						 .name = name });
	}
}
