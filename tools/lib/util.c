// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util.h"

bool hwclock_parse_u64(const char *text, uint64_t *value)
{
	bool hex = !strncasecmp(text, "0x", 2);
	unsigned long long parsed;
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	parsed = strtoull(text, &end, hex ? 16 : 10);
	if (errno || *end)
		return false;
	*value = parsed;
	return true;
}

int hwclock_grow(void *array, size_t *capacity, size_t need, size_t size)
{
	size_t count = *capacity ? *capacity * 2 : 16;
	void *items;

	if (need <= *capacity)
		return 0;
	if (count < need)
		count = need;
	memcpy(&items, array, sizeof(items));
	items = reallocarray(items, count, size);
	if (!items)
		return hwclock_fail_errno("cannot allocate %zu items", count);
	memcpy(array, &items, sizeof(items));
	*capacity = count;
	return 0;
}
