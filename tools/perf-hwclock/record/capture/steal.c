// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "steal.h"

/* The counter's own steps are 10 ms. */
#define READ_NS (8 * NSEC_PER_MSEC)
#define STEAL_COLUMN 8

/* @line is "N USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ STEAL ...". */
static int take_cpu(struct steal *steal, struct notes *notes, char *line,
		    uint64_t ticks)
{
	struct sched_note note = { .kind = NOTE_STEAL };
	size_t cpu = strtoul(line, &line, 10);
	struct steal_reading *last;
	uint64_t count = 0;
	int err;

	for (int i = 0; i < STEAL_COLUMN; i++)
		count = strtoull(line, &line, 10);
	err = hwclock_grow_zeroed(&steal->cpus, &steal->nr_cpus, cpu + 1,
				  sizeof(*steal->cpus));
	if (err)
		return err;
	last = &steal->cpus[cpu];
	if (last->ticks && count > last->count) {
		note.steal.cpu = cpu;
		note.steal.unit_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
		note.steal.ns = (count - last->count) * note.steal.unit_ns;
		notes_add_now(notes, (struct own_sample){ .task = NO_TASK },
			      note, last->ticks);
	}
	*last = (struct steal_reading){ ticks, count };
	return 0;
}

static int read_cpus(struct steal *steal, struct notes *notes)
{
	uint64_t ticks = hwclock_read_ticks();
	FILE *file = fopen("/proc/stat", "re");
	char line[512];
	int err = 0;

	if (!file)
		return 0;
	while (!err && fgets(line, sizeof(line), file) &&
	       !strncmp(line, "cpu", 3)) {
		if (isdigit((unsigned char)line[3]))
			err = take_cpu(steal, notes, line + 3, ticks);
	}
	fclose(file);
	return err;
}

int steal_read(struct steal *steal, struct notes *notes, bool last)
{
	int err;

	if (last)
		return read_cpus(steal, notes);
	if (!pacer_begin(&steal->pacer, notes, READ_NS))
		return 0;
	err = read_cpus(steal, notes);
	pacer_end(&steal->pacer);
	return err;
}

void steal_free(struct steal *steal)
{
	free(steal->cpus);
}
