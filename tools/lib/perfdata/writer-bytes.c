// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>

#include "perfdata/writer.h"

void hwclock_bytes_add(struct hwclock_bytes *bytes, const void *data,
		       size_t size)
{
	if (!size || bytes->failed)
		return;
	if (bytes->size + size > bytes->capacity &&
	    hwclock_grow(&bytes->data, &bytes->capacity, bytes->size + size,
			 1)) {
		bytes->failed = true;
		return;
	}
	if (data)
		memcpy(bytes->data + bytes->size, data, size);
	else
		memset(bytes->data + bytes->size, 0, size);
	bytes->size += size;
}

void hwclock_bytes_u32(struct hwclock_bytes *bytes, uint32_t value)
{
	hwclock_bytes_add(bytes, &value, sizeof(value));
}

void hwclock_bytes_u64(struct hwclock_bytes *bytes, uint64_t value)
{
	hwclock_bytes_add(bytes, &value, sizeof(value));
}

void hwclock_bytes_padded(struct hwclock_bytes *bytes, const char *text)
{
	size_t len = strlen(text);

	hwclock_bytes_add(bytes, text, len);
	hwclock_bytes_add(bytes, NULL, ROUND_UP(len + 1, 8) - len);
}

void hwclock_bytes_string(struct hwclock_bytes *bytes, const char *text)
{
	hwclock_bytes_u32(bytes, ROUND_UP(strlen(text) + 1, 8));
	hwclock_bytes_padded(bytes, text);
}
