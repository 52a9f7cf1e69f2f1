// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/util.h"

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

int hwclock_copy_sized(void *to, size_t size, const void *from)
{
	size_t given = from ? *(const size_t *)from : 0;

	if (from && given < sizeof(given))
		return hwclock_fail(HWCLOCK_EARG, "a struct's sz is not set");
	for (size_t i = size; i < given; i++)
		if (((const char *)from)[i])
			return hwclock_fail(
				HWCLOCK_EARG,
				"a field is set that this version of the library lacks");
	memset(to, 0, size);
	if (from)
		memcpy(to, from, given < size ? given : size);
	return 0;
}
