// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <stdlib.h>

#include "base/id-list.h"

static bool take_id(const char **text, int32_t *id)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	value = strtoull(*text, &end, 10);
	*text = end;
	*id = value;
	return value <= INT32_MAX;
}

bool hwclock_id_list_next(const char **text, int32_t *first, int32_t *last)
{
	const char *at = *text;

	if (!take_id(&at, first))
		return false;
	*last = *first;
	if (*at == '-') {
		at++;
		if (!take_id(&at, last) || *last < *first)
			return false;
	}
	*text = *at ? at + 1 : NULL;
	return !*at || *at == ',';
}
