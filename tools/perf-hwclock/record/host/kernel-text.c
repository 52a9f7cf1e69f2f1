// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel-text.h"

/* Lines are "ADDRESS TYPE NAME", in order of address. */
static void read_symbols(FILE *file, struct kernel_text *text)
{
	char line[1024], *name;

	while (!text->end && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &name, 16);

		name += strnlen(name, strlen(" T "));
		if (!strcmp(name, "_text\n")) {
			text->start_symbol = "_text";
			text->start = address;
		} else if (!strcmp(name, "_stext\n") && !text->start) {
			text->start_symbol = "_stext";
			text->start = address;
			if (!address)
				return;
		} else if (!strcmp(name, "__entry_text_start\n")) {
			text->entry_start = address;
		} else if (!strcmp(name, "__entry_text_end\n")) {
			text->entry_end = address;
		} else if (!strcmp(name, "sched_cfs_period_timer\n")) {
			text->period_timer = address;
		} else if (!strcmp(name, "sched_cfs_slack_timer\n")) {
			text->slack_timer = address;
		} else if (!strcmp(name, "throttle_cfs_rq_work\n")) {
			text->defers_throttling = true;
		} else if (!strcmp(name, "_etext\n")) {
			text->end = address;
		}
	}
}

const struct kernel_text *kernel_text(void)
{
	static struct kernel_text text;
	static bool known;
	FILE *file = known ? NULL : fopen("/proc/kallsyms", "re");

	known = true;
	if (file) {
		read_symbols(file, &text);
		fclose(file);
	}
	if (!text.start || text.start >= text.end)
		text = (struct kernel_text){};
	return &text;
}
