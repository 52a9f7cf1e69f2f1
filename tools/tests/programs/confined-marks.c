// SPDX-License-Identifier: GPL-2.0
/*
 * Makes marks where resources are short, and fails if that harms the program.
 * Usage: confined-marks WAY [CSV]
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <perf-hwclock-marks.h>

#include "base/util.h"

#define CROWD 100
#define MEGABYTE (1L << 20)

static pthread_barrier_t together;
static long marks_each = 10;

static void set_limit(int resource, rlim_t value)
{
	if (setrlimit(resource, &(struct rlimit){ value, value }))
		err(1, "setrlimit");
}

static void *make_marks(void *unused __maybe_unused)
{
	for (long i = 0; i < marks_each; i++)
		hwmark("mark");
	pthread_barrier_wait(&together);
	pthread_barrier_wait(&together);
	return NULL;
}

/* Call @meanwhile, which may be NULL, while all of the threads have their rings. */
static void run_threads(int count, void (*meanwhile)(void))
{
	pthread_t threads[CROWD];
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 65536);
	pthread_barrier_init(&together, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], &attr, make_marks, NULL))
			errx(1, "cannot start a thread");
	}
	pthread_barrier_wait(&together);
	if (meanwhile)
		meanwhile();
	pthread_barrier_wait(&together);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void crowd(void)
{
	run_threads(CROWD, NULL);
}

static void flood(void)
{
	marks_each = 300000;
	run_threads(2, NULL);
}

/* Gives the last that was free. */
static int use_up_descriptors(void)
{
	int last = -1, fd;

	set_limit(RLIMIT_NOFILE, 64);
	while ((fd = dup(STDERR_FILENO)) >= 0)
		last = fd;
	return last;
}

static void no_descriptors(void)
{
	use_up_descriptors();
	crowd();
}

static void one_descriptor(void)
{
	close(use_up_descriptors());
	crowd();
	if (dup(STDERR_FILENO) < 0)
		err(1, "the last descriptor is gone");
}

/* The thread that failed recovers too. */
static void descriptors_return(void)
{
	int last = use_up_descriptors();

	hwmark("unshared");
	close(last);
	close(last - 1);
	hwmark("shared");
	crowd();
}

static void map(size_t size)
{
	if (mmap(NULL, size, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
		err(1, "the program's own mmap()");
}

static void map_little(void)
{
	map(2 * MEGABYTE);
}

static void map_much(void)
{
	map(48 * MEGABYTE);
}

static void lock_memory(void)
{
	set_limit(RLIMIT_MEMLOCK, 8 * MEGABYTE);
	if (mlockall(MCL_CURRENT | MCL_FUTURE))
		err(1, "mlockall");
}

/* Each ring fills, so together they are larger than the limit. */
static void locked_first(void)
{
	lock_memory();
	marks_each = 100000;
	run_threads(4, map_little);
}

static void locked_later(void)
{
	run_threads(4, lock_memory);
}

static void few_addresses(void)
{
	set_limit(RLIMIT_AS, 64 * MEGABYTE);
	marks_each = 80000;
	run_threads(5, map_much);
}

static void mark_without_memory(void)
{
	while (mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0) != MAP_FAILED)
		;
	for (int i = 0; i < 500; i++)
		hwmark("unshared");
}

static void no_addresses(void)
{
	set_limit(RLIMIT_AS, MEGABYTE);
	mark_without_memory();
}

static void all_locked(void)
{
	lock_memory();
	mark_without_memory();
}

static void expect_next_descriptor(int most)
{
	int fd = open("/dev/null", O_RDONLY);

	if (fd < 0 || fd > most)
		errx(1, "open() gives %d", fd);
}

static void daemon_threads(void)
{
	for (int i = 0; i < 100; i++) {
		run_threads(1, NULL);
		if (i % 40 == 0)
			closefrom(STDERR_FILENO + 1);
	}
	expect_next_descriptor(STDERR_FILENO + 2);
}

static void no_standard_streams(void)
{
	closefrom(STDIN_FILENO);
	crowd();
	expect_next_descriptor(STDIN_FILENO);
}

/* The mark has the thread's name. */
static void sign(const char *name)
{
	prctl(PR_SET_NAME, name);
	hwmark(name);
}

static void *sign_thread(void *name)
{
	sign(name);
	return NULL;
}

static void wait_for_children(void)
{
	int status;

	while (wait(&status) > 0) {
		if (status)
			errx(1, "a child ended with status %#x", status);
	}
}

static void in_child(long pid, const char *name)
{
	if (!pid) {
		sign(name);
		if (!syscall(SYS_fork))
			sign("grandchild");
		wait_for_children();
		_exit(!!hwmark_flush());
	}
	wait_for_children();
	sign("parent");
}

/* A new thread makes the child's first mark, before the one that has a stale ring. */
static long fork_with_thread(void)
{
	pthread_t thread;
	pid_t pid = fork();

	if (!pid && !pthread_create(&thread, NULL, sign_thread, "thread"))
		pthread_join(thread, NULL);
	return pid;
}

static void children(void)
{
	char *words[] = { "confined-marks", "spawned", NULL };
	pid_t pid;

	sign("parent");
	in_child(fork_with_thread(), "fork");
	in_child(_Fork(), "_Fork");
	in_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), "clone");
	in_child(syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0),
		 "clone-files");
	if (posix_spawn(&pid, "/proc/self/exe", NULL, NULL, words, environ))
		errx(1, "cannot spawn");
	wait_for_children();
}

static void spawned(void)
{
	sign("spawned");
}

/* They all live until the last has made its mark. */
static void many_processes(void)
{
	int marked[2], done[2];
	char byte = 0;

	if (pipe(marked) || pipe(done))
		err(1, "pipe");
	for (int i = 0; i < 300; i++) {
		if (!fork()) {
			close(done[1]);
			hwmark("mark");
			_exit(write(marked[1], &byte, 1) != 1 ||
			      read(done[0], &byte, 1));
		}
		if (read(marked[0], &byte, 1) != 1)
			err(1, "read");
	}
	usleep(100000);
	close(done[1]);
	wait_for_children();
}

/* As a later header might write them: of other kinds, and with more words. */
static void later_entries(void)
{
	for (unsigned int i = 0; i < 1000; i++) {
		hwmark__add((2 + 2 * (i % 7)) << 4 | i % 16, "later", 1, 2, 3);
		hwmark__self2.ring->count--;
		hwmark("mark");
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {
		{ "crowd", crowd },
		{ "flood", flood },
		{ "no-descriptors", no_descriptors },
		{ "one-descriptor", one_descriptor },
		{ "descriptors-return", descriptors_return },
		{ "locked-first", locked_first },
		{ "locked-later", locked_later },
		{ "few-addresses", few_addresses },
		{ "no-addresses", no_addresses },
		{ "all-locked", all_locked },
		{ "daemon-threads", daemon_threads },
		{ "no-standard-streams", no_standard_streams },
		{ "children", children },
		{ "spawned", spawned },
		{ "many-processes", many_processes },
		{ "later-entries", later_entries },
	};

	if (argc > 2 && hwmark_open(argv[2]))
		err(1, "%s", argv[2]);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(ways); i++) {
		if (strcmp(argv[1], ways[i].name) != 0)
			continue;
		ways[i].run();
		return 0;
	}
	return 2;
}
