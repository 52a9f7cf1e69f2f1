// SPDX-License-Identifier: GPL-2.0
/*
 * For the test VM only: suspend it to RAM, between two samples on the kernel's
 * nanosecond clock. The host's files do not come back after that, so this says
 * what it saw on the console, and ends the VM.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

#include "clock/clock.h"

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

/* Whether the user page converts the reads to either side of the sample. */
static bool sample(const struct hwclock_probe *probe,
		   struct hwclock_bracket *bracket)
{
	struct hwclock_conv conv;

	return !hwclock_probe_sample(probe, bracket) &&
	       hwclock_probe_conv(probe, &conv) &&
	       hwclock_conv_to_time(&conv, bracket->before) <= bracket->time &&
	       bracket->time <= hwclock_conv_to_time(&conv, bracket->after);
}

int main(void)
{
	struct hwclock_bracket before = { 0 }, after = { 0 };
	int console = open("/dev/console", O_WRONLY);
	struct hwclock_probe probe;
	bool exact;

	if (access("/run/job/script", F_OK))
		errx(2, "this would suspend and restart a real machine");
	if (hwclock_probe_open(&probe, CLOCK_PERF_HW_CLOCK_NS))
		errx(1, "%s", hwclock_error());
	if (console < 0 || mlockall(MCL_CURRENT))
		err(1, "cannot prepare");

	exact = sample(&probe, &before);
	put("/sys/class/rtc/rtc0/wakealarm", "+2");
	put("/sys/power/state", "mem");
	exact &= sample(&probe, &after);

	dprintf(console, "resumed: tsc %s, ns %" PRId64 ", conversion %s\n",
		after.after < before.after ? "restarted" : "went on",
		(int64_t)(after.time - before.time), exact ? "exact" : "wrong");
	tcdrain(console);
	return reboot(RB_AUTOBOOT);
}
