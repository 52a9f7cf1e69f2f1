// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* What only the recorder's command line, in the file's header, tells. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "perfdata/private.h"

/* The start of an argument is enough to know it by. */
#define ARGUMENT_PREFIX 32

/* @words is an argument, a space and the next argument. */
static bool is_pausing_option(const char *words)
{
	/* perf takes abbreviations, and several short options in one argument. */
	static const char *const patterns[] = {
		"--con*([a-z])[= ]@(fd|fifo):*",
		"--del*([a-z])[= ]+([0-9])-[0-9]*",
		"-*([a-zA-Z])D?( )+([0-9])-[0-9]*",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], words, FNM_EXTMATCH))
			return true;
	}
	return false;
}

int hwclock_perfdata_may_pause(const struct hwclock_perfdata *file,
			       bool *may_pause)
{
	struct perfdata_bytes bytes = { 0 };
	char words[2 * ARGUMENT_PREFIX + 2];
	const char *previous = "";
	void *data;
	int err = hwclock_perfdata_feature(file, PERFDATA_FEAT_CMDLINE, &data,
					   &bytes.left);

	*may_pause = false;
	if (err || !data)
		return err;
	bytes.at = data;
	bytes_u32(&bytes); /* how many arguments there are */
	/* After the last argument comes an empty one, which overruns. */
	while (!bytes.overrun && !*may_pause && strcmp(previous, "--") != 0) {
		const char *argument = bytes_text(&bytes);

		snprintf(words, sizeof(words), "%.*s %.*s", ARGUMENT_PREFIX,
			 previous, ARGUMENT_PREFIX, argument);
		*may_pause = is_pausing_option(words);
		previous = argument;
	}
	free(data);
	return 0;
}
