// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "frame-names.h"
#include "message.h"
#include "text.h"

#define NAME_MAX_SIZE 8192

static char *make_text(const char *name, bool csv)
{
	char escaped[NAME_MAX_SIZE], text[2 * NAME_MAX_SIZE], *at = text;

	text_escape(escaped, sizeof(escaped), name);
	for (const char *from = escaped; *from; from++) {
		if (csv && *from == '"')
			*at++ = '"';
		*at++ = *from == ';' ? ':' : *from;
	}
	return strndup(text, at - text);
}

const struct frame_name *frame_name(struct frame_names *names,
				    const struct hwclock_function *function)
{
	static const struct frame_name unknown = { "[unknown]",
						   sizeof("[unknown]") - 1 };
	struct frame_name *name;

	if (!function)
		return &unknown;
	if (function->index >= names->capacity &&
	    hwclock_grow_zeroed(&names->list, &names->capacity,
				function->index + 1, sizeof(*name))) {
		names->failed = true;
		return &unknown;
	}
	name = &names->list[function->index];
	if (!name->text) {
		name->text = make_text(function->name, names->csv);
		names->failed |= !name->text;
		name->size = name->text ? strlen(name->text) : 0;
	}
	return name->text ? name : &unknown;
}

int frame_names_free(struct frame_names *names)
{
	for (size_t i = 0; i < names->capacity; i++)
		free((void *)names->list[i].text);
	free(names->list);
	return names->failed ? failure("no memory for the functions' names") :
			       0;
}
