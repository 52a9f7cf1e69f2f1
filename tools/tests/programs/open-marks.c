// SPDX-License-Identifier: GPL-2.0
/*
 * Starts spans, and ends all but those called "hung".
 * Usage: open-marks dies|hangs|hands-over|overflows|abandons
 */
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>

#include <perf-hwclock-marks.h>

#include "base/util.h"

#define HANDED_OVER 20000

static int queue[2];
static pthread_barrier_t started;

static pthread_t start_thread(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
	return thread;
}

static void finish_some(void)
{
	for (int i = 0; i < 100; i++) {
		HWMARK_SCOPE("outer");
		uint64_t begin = hwmark_begin("inner");

		hwmark_span("inner", begin);
	}
}

/* Prints the span's start, as readers should give it. */
static void *hang(void *unused __maybe_unused)
{
	uint64_t begin;

	prctl(PR_SET_NAME, "stuck");
	begin = hwmark_begin_id("hung", 42);
	/* A first phase with the same stamp does not end it. */
	hwmark_span("phase", begin);
	finish_some();
	printf("%" PRIu64 "\n", begin);
	fflush(stdout);
	pthread_barrier_wait(&started);
	for (;;)
		pause();
	return NULL;
}

static void start_hanging(void)
{
	pthread_barrier_init(&started, NULL, 2);
	start_thread(hang);
	pthread_barrier_wait(&started);
}

static void dies(void)
{
	finish_some();
	start_hanging();
	usleep(50000);
	raise(SIGKILL);
}

static void *abandon(void *unused __maybe_unused)
{
	hwmark_begin("of a thread that is gone");
	return NULL;
}

static void hangs(void)
{
	pthread_join(start_thread(abandon), NULL);
	start_hanging();
	for (;;) {
		HWMARK_SCOPE("steady");

		usleep(5000);
	}
}

static void *end_spans(void *unused __maybe_unused)
{
	uint64_t begin;

	hwmark("first ring");
	pthread_barrier_wait(&started);
	while (read(queue[0], &begin, sizeof(begin)) == sizeof(begin))
		hwmark_span("request", begin);
	return NULL;
}

/* The ends are in the ring that a recorder reads first. */
static void hands_over(void)
{
	pthread_t worker;

	if (pipe(queue))
		err(1, "pipe");
	pthread_barrier_init(&started, NULL, 2);
	worker = start_thread(end_spans);
	pthread_barrier_wait(&started);
	for (int i = 0; i < HANDED_OVER; i++) {
		uint64_t begin = hwmark_begin("request");

		if (write(queue[1], &begin, sizeof(begin)) != sizeof(begin))
			err(1, "write");
	}
	close(queue[1]);
	pthread_join(worker, NULL);
	start_hanging();
}

/* The recorder, our parent, sees a span start, and is stopped until its end is overwritten. */
static void overflows(void)
{
	uint64_t begin = hwmark_begin("ended unseen");
	char filler[200] = "";

	memset(filler, '.', sizeof(filler) - 1);
	start_hanging();
	usleep(200000);
	kill(getppid(), SIGSTOP);
	usleep(50000);
	hwmark_span("ended unseen", begin);
	for (int i = 0; i < 30000; i++)
		hwmark(filler);
	kill(getppid(), SIGCONT);
}

static void abandons(void)
{
	for (int i = 0; i < 70000; i++)
		hwmark_begin("abandoned");
	start_hanging();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "dies", dies },
		{ "hangs", hangs },
		{ "hands-over", hands_over },
		{ "overflows", overflows },
		{ "abandons", abandons },
	};

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(ways); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		ways[i].run();
		return 0;
	}
	return 2;
}
