// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "timeline/address-filter.h"

#define ACTION "filter "
#define SEPARATORS " ,\n"

/* The path is as the user typed it, so only its last part is compared. */
static bool names_file(const char *path, const struct mapping *mapping)
{
	size_t size = strcspn(path, SEPARATORS);
	const char *slash = memrchr(path, '/', size), *name;

	if (!mapping || !mapping->file)
		return false;
	if (slash) {
		size -= slash + 1 - path;
		path = slash + 1;
	}
	name = basename(mapping->file->name);
	return strlen(name) == size && !memcmp(name, path, size);
}

/* A range is "filter START/SIZE" in the kernel, and "filter OFFSET/SIZE@PATH" in a file. */
bool hwclock_address_filter_has(const char *filter,
				const struct mapping *mapping, uint64_t address)
{
	while ((filter = strstr(filter, ACTION))) {
		char *end;
		uint64_t start = strtoull(filter + strlen(ACTION), &end, 0);
		uint64_t size = *end == '/' ? strtoull(end + 1, &end, 0) : 0;

		filter = end;
		if (*end != '@') {
			if (address - start < size)
				return true;
		} else if (names_file(end + 1, mapping) &&
			   address - mapping->start + mapping->offset - start <
				   size) {
			return true;
		}
	}
	return false;
}
