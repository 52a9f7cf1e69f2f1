// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/util.h"

void hwclock_set_errno_error(const char *fmt, ...)
{
	char text[HWCLOCK_MESSAGE_MAX];
	int saved = errno;
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(text, sizeof(text), fmt, ap);
	va_end(ap);
	hwclock_set_error("%s: %s", text, strerror(saved));
	errno = saved;
}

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

bool hwclock_parse_positive(const char *text, uint32_t max, uint32_t *result)
{
	uint64_t value;

	if (!hwclock_parse_u64(text, &value) || !value || value > max)
		return false;
	*result = value;
	return true;
}

bool hwclock_parse_tsc_art_ratio(const char *text, uint32_t *n, uint32_t *d)
{
	size_t len = strcspn(text, ":");
	uint32_t numerator;
	char first[32];

	if (!text[len] || len >= sizeof(first))
		return false;
	snprintf(first, sizeof(first), "%.*s", (int)len, text);
	if (!hwclock_parse_positive(first, UINT32_MAX, &numerator) ||
	    !hwclock_parse_positive(text + len + 1, UINT32_MAX, d))
		return false;
	*n = numerator;
	return true;
}

int hwclock_calloc(void *array, size_t count, size_t size)
{
	void *items = calloc(count + 1, size);

	memcpy(array, &items, sizeof(items));
	return items ? 0 :
		       hwclock_fail_errno("cannot allocate %zu items", count);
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

int hwclock_grow_zeroed(void *array, size_t *capacity, size_t need, size_t size)
{
	size_t old = *capacity;
	int err = hwclock_grow(array, capacity, need, size);
	char *items;

	memcpy(&items, array, sizeof(items));
	if (*capacity > old)
		memset(items + old * size, 0, (*capacity - old) * size);
	return err;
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
