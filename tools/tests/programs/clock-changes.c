// SPDX-License-Identifier: GPL-2.0
/*
 * For the test VM only: what the kernel's nanosecond clock and the user pages do
 * when the conversion from the TSC changes.
 *
 * clock-changes suspend: suspend the VM to idle and then to RAM, each time between
 *	two samples. The host's files do not come back after that, so this says what
 *	it saw on the console, and ends the VM.
 * clock-changes recalibration: take samples until the kernel has measured the TSC again.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "base/util.h"
#include "clock/clock.h"

#define PT_TYPE "/sys/bus/event_source/devices/intel_pt/type"
#define TRACEPOINT_ID "/sys/kernel/tracing/events/task/task_rename/id"

/* An event whose PMU never updates the user page by itself. */
struct watched {
	const char *name;
	int fd;
	const struct perf_event_mmap_page *page;
};

static int console;

static void put(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0 || write(fd, text, strlen(text)) < 0)
		err(1, "%s", path);
	close(fd);
}

static uint64_t number_in(const char *path)
{
	char text[32];

	if (!hwclock_read_text(text, sizeof(text), path))
		err(1, "%s", path);
	return strtoull(text, NULL, 10);
}

static void *map(int fd, size_t size, int protection, off_t offset)
{
	void *memory = mmap(NULL, size, protection, MAP_SHARED, fd, offset);

	if (memory == MAP_FAILED)
		err(1, "cannot open or map an event");
	return memory;
}

static struct watched watch(const char *name, struct perf_event_attr attr,
			    pid_t pid, int cpu)
{
	const size_t size = getpagesize();
	struct perf_event_mmap_page *page;
	int fd;

	attr.size = sizeof(attr);
	attr.inherit = pid > 0;
	hwclock_attr_set_clock(&attr, CLOCK_PERF_HW_CLOCK_NS);
	fd = hwclock_event_open(&attr, pid, cpu, -1);
	page = map(fd, 2 * size, PROT_READ | PROT_WRITE, 0);
	if (attr.type != PERF_TYPE_TRACEPOINT) {
		page->aux_offset = 2 * size;
		page->aux_size = 256 * size;
		/* Mapped read-only, the trace is overwritten and never stops. */
		map(fd, page->aux_size, PROT_READ, page->aux_offset);
	}
	return (struct watched){ name, fd, page };
}

/*
 * At the first byte that is written to sockets[0], the task exits. It leaves a
 * child on CPU 0, which inherits its events and answers each further byte.
 */
static pid_t start_parent(int sockets[2])
{
	const cpu_set_t first = { { 1 } };
	pid_t pid = fork();
	char byte;

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	if (read(sockets[1], &byte, 1) != 1 || fork() ||
	    sched_setaffinity(0, sizeof(first), &first))
		_exit(0);
	while (read(sockets[1], &byte, 1) == 1 &&
	       write(sockets[1], &byte, 1) == 1)
		;
	_exit(0);
}

static void run_child(int socket)
{
	char byte = 0;

	if (write(socket, &byte, 1) != 1 || read(socket, &byte, 1) != 1)
		err(1, "the child does not answer");
}

/* Whether the user page converts the reads to either side of the sample. */
static bool sample(const struct hwclock_probe *probe,
		   struct hwclock_bracket *bracket, struct hwclock_conv *conv)
{
	return !hwclock_probe_sample(probe, bracket) &&
	       hwclock_probe_conv(probe, conv) &&
	       hwclock_conv_to_time(conv, bracket->before) <= bracket->time &&
	       bracket->time <= hwclock_conv_to_time(conv, bracket->after);
}

/* CLOCK_BOOTTIME less the nanosecond clock. */
static int64_t boottime_lead(const struct hwclock_conv *conv)
{
	uint64_t before, after;
	struct timespec now;

	/* Try again if the VM was held up in between. */
	do {
		before = hwclock_conv_to_time(conv, hwclock_read_ticks());
		clock_gettime(CLOCK_BOOTTIME, &now);
		after = hwclock_conv_to_time(conv, hwclock_read_ticks());
	} while (after - before > NSEC_PER_SEC / 100);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec - before;
}

/* Gives the conversion that holds afterwards. */
static struct hwclock_conv suspend(const struct hwclock_probe *probe,
				   const char *state)
{
	struct hwclock_bracket before = { 0 }, after = { 0 };
	struct hwclock_conv old = { 0 }, new = { 0 };
	bool exact = sample(probe, &before, &old);
	int64_t lead = boottime_lead(&old);

	/* The emulator ends a suspend to RAM by itself. */
	if (!strcmp(state, "freeze"))
		put("/sys/class/rtc/rtc0/wakealarm", "+5");
	put("/sys/power/state", state);
	exact &= sample(probe, &after, &new);

	dprintf(console,
		"%s: tsc %s, ns %" PRId64 ", uncounted %" PRId64
		", conversion %s and %s\n",
		state, after.after < before.after ? "restarted" : "went on",
		(int64_t)(after.time - before.time), boottime_lead(&new) - lead,
		exact ? "exact" : "wrong",
		new.zero == old.zero ? "unchanged" : "changed");
	return new;
}

/* The changes give the conversion that holds afterwards. */
typedef struct hwclock_conv change_fn(const struct hwclock_probe *probe);

static struct hwclock_conv suspend_twice(const struct hwclock_probe *probe)
{
	suspend(probe, "freeze");
	return suspend(probe, "mem");
}

static struct hwclock_conv recalibration(const struct hwclock_probe *probe)
{
	struct hwclock_bracket before = { 0 }, after = { 0 };
	struct hwclock_conv old = { 0 }, new = { 0 };
	bool exact = sample(probe, &before, &old);

	do {
		usleep(10000);
		sample(probe, &after, &new);
	} while (new.mult == old.mult &&
		 after.time - before.time < 3 * NSEC_PER_SEC);
	/* The change may have fallen inside that sample. */
	exact &= sample(probe, &after, &new);
	dprintf(console,
		"recalibration: scale %+.0f ppm, step %" PRId64
		" ppm, conversion %s\n",
		(1e6 * new.mult / old.mult) - 1e6,
		(int64_t)(after.time -
			  hwclock_conv_to_time(&old, after.before)) *
			1000000 / (int64_t)(after.time - before.time),
		exact ? "exact" : "wrong");
	return new;
}

static void watch_change(const struct hwclock_probe *probe, int sockets[2],
			 change_fn *change)
{
	const struct perf_event_attr pt = {
		.type = number_in(PT_TYPE),
		.exclude_kernel = 1,
		.disabled = 1,
	};
	const struct perf_event_attr tracepoint = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = number_in(TRACEPOINT_ID),
	};
	pid_t parent = start_parent(sockets);
	const struct watched events[] = {
		watch("intel_pt event", pt, 0, -1),
		watch("inherited tracepoint", tracepoint, parent, 0),
		watch("thread's tracepoint", tracepoint, 0, -1),
		watch("CPU's tracepoint", tracepoint, -1, 0),
	};
	struct hwclock_conv conv;

	if (write(sockets[0], "", 1) != 1 || waitpid(parent, NULL, 0) != parent)
		err(1, "cannot start a child");
	run_child(sockets[0]);
	conv = change(probe);
	/*
	 * After a suspend, the driver would oops if this had run before: it takes the register with
	 * the buffer's address to have kept its value.
	 */
	ioctl(events[0].fd, PERF_EVENT_IOC_ENABLE, 0);
	run_child(sockets[0]);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		dprintf(console, "the page of the %s is %s\n", events[i].name,
			events[i].page->time_zero == conv.zero ? "current" :
								 "stale");
}

int main(int argc, char **argv)
{
	bool suspends = argc == 2 && !strcmp(argv[1], "suspend");
	struct hwclock_probe probe;
	int sockets[2];

	if (access("/run/job/script", F_OK))
		errx(2, "this could suspend and restart a real machine");
	if (hwclock_probe_open(&probe, CLOCK_PERF_HW_CLOCK_NS))
		errx(1, "%s", hwclock_error());
	console = suspends ? open("/dev/console", O_WRONLY) : STDERR_FILENO;
	if (console < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) ||
	    (suspends && mlockall(MCL_CURRENT)))
		err(1, "cannot prepare");

	watch_change(&probe, sockets, suspends ? suspend_twice : recalibration);
	if (!suspends)
		return shutdown(sockets[0], SHUT_RDWR);
	tcdrain(console);
	return reboot(RB_AUTOBOOT);
}
