// SPDX-License-Identifier: GPL-2.0
/*
 * Makes marks in the ways that a recorder must cope with.
 * Usage: share-marks killed|threads|forks|daemon|steady|flood|scribble|slow [COUNT]
 */
#include <err.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <perf-hwclock-marks.h>

static long count = 1000;

static void repeat(const char *name)
{
	for (long i = 0; i < count; i++)
		hwmark(name);
}

static void killed(void)
{
	repeat("last words");
	raise(SIGKILL);
}

/* Its marks have the thread's name. */
static void *named_thread(void *name)
{
	prctl(PR_SET_NAME, name);
	hwmark_span_id(name, hwmark_now(), 7);
	hwmark_span_id(name, hwmark_now(), 8);
	return NULL;
}

/* One after the other, so that each takes over the ring of the last. */
static void threads(void)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;
		char name[32];

		snprintf(name, sizeof(name), "thread-%ld", i);
		if (pthread_create(&thread, NULL, named_thread, name) ||
		    pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
	}
}

static void forks(void)
{
	named_thread("parent");
	if (!fork()) {
		named_thread("child");
		_exit(0);
	}
	wait(NULL);
	named_thread("parent");
}

static void as_daemon(void)
{
	named_thread("before");
	closefrom(STDERR_FILENO + 1);
	if (open("own-file", O_RDWR | O_CREAT, 0600) < 0)
		err(1, "own-file");
	threads();
}

static void steady(void)
{
	for (long i = 0; i < count; i++) {
		named_thread("steady");
		usleep(1000);
	}
}

/* The recorder is our parent, and must not keep up. */
static void flood(void)
{
	hwmark("drop");
	count--;
	kill(getppid(), SIGSTOP);
	repeat("drop");
	kill(getppid(), SIGCONT);
}

static void scribble(void)
{
	struct hwmark__ring *ring;

	hwmark("honest");
	ring = hwmark__self2.ring;
	if (!ring || hwmark_reserve(1 << 16))
		errx(1, "there is no ring");
	for (long i = 0; i < count; i++) {
		for (int j = 0; j < 1 << 16; j++)
			ring->blocks[j] = random() % 2 ? random() % 4 :
							 random();
		ring->head = i % 10 ? random() % (1 << 16) : random();
		ring->size = i % 7 ? 1U << (random() % 24) : random();
		usleep(1000);
	}
	/* The recorder has this memory mapped. */
	if (ftruncate(hwmark__process2->memory.fd, 0))
		err(1, "ftruncate");
	usleep(50000);
	_exit(0);
}

__attribute__((noinline)) static void rare_function(void)
{
	usleep(50000);
}

/* Among short requests, so many slow ones. */
static void slow(void)
{
	for (long i = 1; i <= count * 500; i++) {
		uint64_t begin = hwmark_now();

		if (i % 500 == 400)
			rare_function();
		hwmark_span_id(i % 500 == 400 ? "slow" : "fast", begin, i);
		usleep(500);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "killed", killed },	  { "threads", threads },
		{ "forks", forks },	  { "daemon", as_daemon },
		{ "steady", steady },	  { "flood", flood },
		{ "scribble", scribble }, { "slow", slow },
	};

	if (argc > 2)
		count = strtol(argv[2], NULL, 0);
	for (size_t i = 0; argc > 1 && i < sizeof(ways) / sizeof(*ways); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		ways[i].run();
		return 0;
	}
	return 2;
}
