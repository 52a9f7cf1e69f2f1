// SPDX-License-Identifier: GPL-2.0
/*
 * Make marks with the header, and print each as list-marks should read it back.
 * Usage: write-marks threads|fork|edges|full FILE
 */
#include <inttypes.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "perf-hwclock-marks.h"

#define THREADS 4
#define MARKS 15000
#define NAMES 300

#define require(condition)                             \
	do {                                           \
		if (!(condition)) {                    \
			perror("failed: " #condition); \
			_exit(1);                      \
		}                                      \
	} while (0)

static void instant(const char *name, uint64_t tsc)
{
	hwmark_at(name, tsc);
	printf("%" PRIu64 "||%d|%s\n", tsc, gettid(), name);
}

static void span(const char *name, uint64_t tsc, uint64_t end)
{
	hwmark_span_at(name, tsc, end);
	printf("%" PRIu64 "|%" PRIu64 "|%d|%s\n", tsc, end, gettid(), name);
}

/* Of any length up to 60 bits. */
static uint64_t random_number(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> (4 + (*state >> 20) % 60);
}

static void *make_marks(void *argument)
{
	uint64_t state = *(int *)argument;
	char name[32];

	if (state == 1)
		require(!hwmark_reserve(100000));
	for (int i = 0; i < MARKS; i++) {
		uint64_t tsc = random_number(&state);

		snprintf(name, sizeof(name), "%0*d", 1 + i % 20,
			 (int)(state >> 33) % NAMES);
		if (i % 3)
			span(name, tsc, tsc + random_number(&state));
		else
			instant(i % 2 ? name : "literal", tsc);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t workers[THREADS];
	int seeds[THREADS];

	for (int i = 0; i < THREADS; i++) {
		seeds[i] = i;
		require(!pthread_create(&workers[i], NULL, make_marks,
					&seeds[i]));
	}
	for (int i = 0; i < THREADS; i++) {
		require(!hwmark_flush());
		pthread_join(workers[i], NULL);
	}
}

static void forks(void)
{
	int status;

	instant("before", 1);
	fflush(stdout);
	if (!fork()) {
		instant("child", 2);
		exit(0);
	}
	require(wait(&status) > 0 && !status);
	instant("after", 3);
}

static void edges(const char *path)
{
	char name[400] = {};

	require(hwmark_open(path) && errno == EBUSY);
	instant("of the first file", 1);
	require(!hwmark_close());
	hwmark("while closed");
	require(!hwmark_close());
	require(hwmark_open("no/such/directory") && errno == ENOENT);
	require(!hwmark_open("second.csv"));

	instant("a,\"b\";\t c ", UINT64_MAX);
	span("everything", 0, UINT64_MAX);
	span("nothing", 7, 7);

	/* The limit falls inside the last character. */
	memset(name, '"', HWMARK_NAME_MAX - 1);
	printf("8||%d|%s\n9||%d|?\n", gettid(), name, gettid());
	memcpy(name + HWMARK_NAME_MAX - 1, "\xc3\xa9", sizeof("\xc3\xa9"));
	hwmark_at(name, 8);
	hwmark_at("", 9);
}

static void full(void)
{
	const struct rlimit limit = { 100, 100 };

	require(!setrlimit(RLIMIT_FSIZE, &limit));
	for (int i = 0; i < 10; i++)
		hwmark("too many");
	require(hwmark_flush() && errno == EFBIG);
	require(hwmark_flush() && errno == EFBIG);
}

int main(int argc, char **argv)
{
	require(argc == 3);
	hwmark("before the file is open");
	require(!hwmark_open(argv[2]));
	if (!strcmp(argv[1], "threads"))
		threads();
	else if (!strcmp(argv[1], "fork"))
		forks();
	else if (!strcmp(argv[1], "edges"))
		edges(argv[2]);
	else
		full();
	return 0;
}
