// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* Joins the symbols, which know only of files and maps, to a recording. */
#include <stdlib.h>

#include "symbols/stack.h"
#include "timeline/recording.h"

static void warn(const void *recording, enum hwclock_problem problem,
		 const char *message)
{
	hwclock_recording_warn(recording, problem, "%s", message);
}

int hwclock_symbols_open(struct hwclock_symbols **result,
			 const struct hwclock_recording *recording,
			 const struct hwclock_symbols_opts *given)
{
	struct hwclock_symbols_opts opts;
	struct hwclock_symbols *symbols;
	int err = hwclock_copy_sized(&opts, sizeof(opts), given) ?:
			  hwclock_calloc(&symbols, 0, sizeof(*symbols));

	*result = NULL;
	if (err)
		return err;
	symbols->file = recording->file;
	symbols->maps = &recording->maps;
	symbols->warn = warn;
	symbols->context = recording;
	err = hwclock_resolver_init(symbols, &opts) ?:
		      hwclock_stacks_init(symbols);
	if (err)
		hwclock_symbols_close(symbols);
	else
		*result = symbols;
	return err;
}

void hwclock_symbols_close(struct hwclock_symbols *symbols)
{
	if (!symbols)
		return;
	hwclock_stacks_free(symbols);
	hwclock_resolver_free(symbols);
	free(symbols);
}
