// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "progress.h"
#include "base/util.h"

#define DELAY_MS 500
#define INTERVAL_MS 100
#define ERASE_LINE "\r\033[K"

static uint64_t due_ms;
static bool shown, stopped;

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void progress_show(void *context, uint64_t done, uint64_t total)
{
	const char *const *activity = context;
	uint64_t now;

	if (stopped)
		return;
	now = now_ms();
	if (!due_ms) {
		due_ms = now + DELAY_MS;
		stopped = !isatty(STDERR_FILENO);
	}
	if (total && done >= total) {
		progress_clear();
	} else if (now >= due_ms) {
		if (total)
			fprintf(stderr, ERASE_LINE "%s: %.0f%%", *activity,
				100.0 * done / total);
		else
			fprintf(stderr, ERASE_LINE "%s: %.0f MB", *activity,
				done / 1e6);
		due_ms = now + INTERVAL_MS;
		shown = true;
	}
}

void progress_clear(void)
{
	if (shown)
		fputs(ERASE_LINE, stderr);
	shown = false;
}

void progress_stop(void)
{
	progress_clear();
	stopped = true;
}
