// SPDX-License-Identifier: GPL-2.0
/*
 * What a mark costs beside a bare rdtsc. Each round is a new process, so that none
 * reuses memory, and counts CPU time, so that other load matters little.
 * Usage: mark-cost FILE
 */
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>

#include "perf-hwclock-marks.h"
#include "base/util.h"

#define MARKS 1000000
/* So many fit in a ring, and so wait for the CSV file to be flushed. */
#define FEW_MARKS 200000
#define WORST_OF 50000000
/* Reserving this much faults in a whole ring. */
#define RING_BYTES (1 << 20)
#define ROUNDS 9
#define MAX_THREADS 2

enum style {
	LITERAL,
	SPAN,
	SCOPE,
	VARIABLE
};

static const struct variant {
	const char *title;
	enum style style;
	int threads, marks;
	bool csv, fresh;
} variants[] = {
	{ "hwmark(\"request\")", LITERAL, 1, MARKS, false, false },
	{ "back-to-back spans", SPAN, 1, MARKS, false, false },
	{ "HWMARK_SCOPE(), two stamps", SCOPE, 1, MARKS, false, false },
	{ "hwmark(variable)", VARIABLE, 1, MARKS, false, false },
	{ "hwmark(), two threads", LITERAL, 2, MARKS, false, false },
	{ "hwmark(), in a new ring", LITERAL, 1, MARKS, false, true },
	{ "hwmark(), with a CSV file", LITERAL, 1, FEW_MARKS, true, false },
	{ "the same, past a full ring", LITERAL, 1, MARKS, true, false },
};

/* Nanoseconds per mark. */
struct results {
	double rdtsc[ROUNDS], mark[ROUNDS], write[ROUNDS];
};

struct worker {
	pthread_t thread;
	const struct variant *variant;
	double rdtsc, mark;
};

static const char *volatile variable_name = "request";

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	enum style style = worker->variant->style;
	int marks = worker->variant->marks;
	uint64_t begin = hwmark_now();
	double start = cpu_ns();

	for (int i = 0; i < (style == SCOPE ? 2 : 1) * marks; i++)
		hwmark_now();
	worker->rdtsc = (cpu_ns() - start) / marks;

	if (!worker->variant->fresh)
		hwmark_reserve(RING_BYTES);
	start = cpu_ns();
	for (int i = 0; style == LITERAL && i < marks; i++)
		hwmark("request");
	for (int i = 0; style == SPAN && i < marks; i++) {
		uint64_t end = hwmark_now();

		hwmark_span_at("request", begin, end);
		begin = end;
	}
	for (int i = 0; style == SCOPE && i < marks; i++) {
		HWMARK_SCOPE("request");
	}
	for (int i = 0; style == VARIABLE && i < marks; i++)
		hwmark(variable_name);
	worker->mark = (cpu_ns() - start) / marks;
	return NULL;
}

static int run_round(const char *path, const struct variant *variant,
		     struct results *results, int round)
{
	struct worker workers[MAX_THREADS] = {};
	int threads = variant->threads;
	double start;

	if (variant->csv && hwmark_open(path))
		return -1;
	for (int i = 0; i < threads; i++) {
		workers[i].variant = variant;
		errno = pthread_create(&workers[i].thread, NULL, work,
				       &workers[i]);
		if (errno)
			return -1;
	}
	for (int i = 0; i < threads; i++) {
		pthread_join(workers[i].thread, NULL);
		results->rdtsc[round] += workers[i].rdtsc / threads;
		results->mark[round] += workers[i].mark / threads;
	}
	start = cpu_ns();
	if (hwmark_close())
		return -1;
	results->write[round] = (cpu_ns() - start) / variant->marks / threads;
	return 0;
}

static int compare(const void *a, const void *b)
{
	double x = *(const double *)a, y = *(const double *)b;

	return (x > y) - (x < y);
}

static double median(double *values)
{
	qsort(values, ROUNDS, sizeof(*values), compare);
	return values[ROUNDS / 2];
}

static int measure(const char *path, const struct variant *variant,
		   struct results *results)
{
	double rdtsc, mark;

	memset(results, 0, sizeof(*results));
	for (int round = 0; round < ROUNDS; round++) {
		int status;

		if (!fork()) {
			status = run_round(path, variant, results, round);
			if (status)
				perror(path);
			_exit(!!status);
		}
		if (wait(&status) < 0 || status)
			return -1;
	}
	rdtsc = median(results->rdtsc);
	mark = median(results->mark);
	printf("%-28s %8.1f %8.1f %8.1f %7.2fx %12.1f\n", variant->title, rdtsc,
	       mark, mark - rdtsc, mark / rdtsc, median(results->write));
	return 0;
}

/* No mark takes longer than the slowest thousand do together. */
static double worst_mark_us(void)
{
	const int batch = 1000;
	double worst = 0, last = cpu_ns();

	for (int i = 0; i < WORST_OF / batch; i++) {
		double start = last;

		for (int j = 0; j < batch; j++)
			hwmark("request");
		last = cpu_ns();
		worst = last - start > worst ? last - start : worst;
	}
	return worst / 1000;
}

int main(int argc, char **argv)
{
	struct results *results = mmap(NULL, sizeof(*results),
				       PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || results == MAP_FAILED)
		return 2;
	printf("%-28s %8s %8s %8s %8s %12s\n", "ns per mark", "rdtsc", "mark",
	       "beyond", "ratio", "later: write");
	for (size_t i = 0; i < ARRAY_SIZE(variants); i++) {
		if (measure(argv[1], &variants[i], results))
			return 1;
	}
	printf("the worst of %d marks: under %.0f us", WORST_OF,
	       worst_mark_us());
	if (hwmark_open(argv[1]))
		return 1;
	printf(", and %.0f us with a CSV file\n", worst_mark_us());
	return 0;
}
