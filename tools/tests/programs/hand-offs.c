// SPDX-License-Identifier: GPL-2.0
/*
 * Requests whose time is spent in another thread or process, in root_cause(), and
 * waits of each kind. "explain" has to find the way.
 * Usage: hand-offs SCENE [NUMBER [NUMBER]]
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <perf-hwclock-marks.h>

#include "base/util.h"

#define FRAME static __attribute__((noinline))
#define SLOW_US 100000
#define WAIT_US 20000
#define CHECK(call) ((call) < 0 ? err(1, #call) : (void)0)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER,
		       flag_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static bool flag;
static sem_t ready, go;
static int pipe_ends[2];
static long numbers[2];

static inline __attribute__((always_inline)) void spin(long us)
{
	struct timespec start, now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	do {
		for (volatile int i = 0; i < 50000; i++)
			;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000 +
			 (now.tv_nsec - start.tv_nsec) / 1000 <
		 us);
}

FRAME void root_cause(void)
{
	spin(SLOW_US);
}

FRAME void earlier_job(void)
{
	spin(SLOW_US);
}

static pthread_t start(void *(*function)(void *), void *argument)
{
	pthread_attr_t attr;
	pthread_t thread;

	if (pthread_attr_init(&attr) ||
	    pthread_attr_setstacksize(&attr, 1 << 16) ||
	    pthread_create(&thread, &attr, function, argument))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}

static pid_t start_process(const char *name, void (*function)(int),
			   int argument)
{
	pid_t child = fork();

	CHECK(child);
	if (child)
		return child;
	prctl(PR_SET_NAME, name);
	function(argument);
	_exit(0);
}

static inline __attribute__((always_inline)) void get_byte(int fd)
{
	char byte;

	CHECK(read(fd, &byte, 1));
}

static void set_flag(void)
{
	pthread_mutex_lock(&flag_lock);
	flag = true;
	pthread_mutex_unlock(&flag_lock);
	pthread_cond_signal(&condition);
}

FRAME void on_condition(void)
{
	pthread_mutex_lock(&flag_lock);
	while (!flag)
		pthread_cond_wait(&condition, &flag_lock);
	pthread_mutex_unlock(&flag_lock);
}

FRAME void on_lock(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

FRAME void on_futex(void)
{
	sem_wait(&go);
}

FRAME void on_pipe(void)
{
	get_byte(pipe_ends[0]);
}

FRAME void on_socket(int fd)
{
	get_byte(fd);
}

FRAME void on_child(pid_t child)
{
	CHECK(waitpid(child, NULL, 0));
}

static void compute(int unused __maybe_unused)
{
	root_cause();
}

static void serve_socket(int listener)
{
	int fd = accept(listener, NULL, NULL);

	on_child(start_process("grandchild", compute, 0));
	CHECK(write(fd, "", 1));
	get_byte(fd);
}

static void relay(int unused __maybe_unused)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)
	};
	int listener = socket(AF_INET, SOCK_STREAM, 0),
	    fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);

	CHECK(bind(listener, (struct sockaddr *)&address, size));
	CHECK(listen(listener, 1));
	CHECK(getsockname(listener, (struct sockaddr *)&address, &size));
	CHECK(connect(fd, (struct sockaddr *)&address, size));
	start_process("server", serve_socket, listener);
	on_socket(fd);
	CHECK(write(pipe_ends[1], "", 1));
	CHECK(write(fd, "", 1));
}

static void *read_pipe(void *unused)
{
	prctl(PR_SET_NAME, "reader");
	start_process("relay", relay, 0);
	on_pipe();
	sem_post(&go);
	return unused;
}

static void *signal_later(void *unused)
{
	prctl(PR_SET_NAME, "signaller");
	on_futex();
	set_flag();
	return unused;
}

static void *hold_lock(void *unused)
{
	prctl(PR_SET_NAME, "holder");
	pthread_mutex_lock(&mutex);
	sem_post(&ready);
	on_condition();
	pthread_mutex_unlock(&mutex);
	return unused;
}

/* A lock, a condition, a semaphore, a pipe, a socket and a child, through four processes. */
static void six_hops(void)
{
	sigset_t child;
	uint64_t begin;

	/* Otherwise the relay's exit could wake this thread before the holder does. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	start(hold_lock, NULL);
	start(signal_later, NULL);
	sem_wait(&ready);
	begin = hwmark_now();
	start(read_pipe, NULL);
	on_lock();
	hwmark_span("request", begin);
}

static void *work_twice(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	earlier_job();
	sem_post(&ready);
	root_cause();
	set_flag();
	return unused;
}

/* The worker does not sleep between somebody else's job and ours. */
static void busy_worker(void)
{
	uint64_t begin;

	start(work_twice, NULL);
	sem_wait(&ready);
	begin = hwmark_now();
	on_condition();
	hwmark_span("request", begin);
}

/* The last wait has a far limit, so that its timer cannot come just before the signal. */
static _Atomic bool work_is_done, in_last_wait;

FRAME void poll_flag(void)
{
	pthread_mutex_lock(&flag_lock);
	while (!flag) {
		struct timespec limit;

		clock_gettime(CLOCK_REALTIME, &limit);
		limit.tv_nsec += WAIT_US * 1000L;
		in_last_wait = work_is_done;
		limit.tv_sec +=
			limit.tv_nsec / NSEC_PER_SEC + 60L * in_last_wait;
		limit.tv_nsec %= NSEC_PER_SEC;
		pthread_cond_timedwait(&condition, &flag_lock, &limit);
	}
	pthread_mutex_unlock(&flag_lock);
}

/* Gives way until @tid sleeps, so that it is a wake-up which ends its wait. */
static void await_sleep(pid_t tid)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", tid);
	while (state != 'S') {
		FILE *file = fopen(path, "r");

		if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
			err(1, "%s", path);
		fclose(file);
	}
}

static void *work_for_poller(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	root_cause();
	work_is_done = true;
	while (!in_last_wait)
		sched_yield();
	await_sleep(getpid());
	set_flag();
	return unused;
}

static void polling(void)
{
	uint64_t begin = hwmark_now();

	start(work_for_poller, NULL);
	poll_flag();
	hwmark_span("request", begin);
}

static void *second_stage(void *unused)
{
	prctl(PR_SET_NAME, "stage-2");
	for (uint64_t id = 1; id <= 5; id++) {
		uint64_t begin;

		on_pipe();
		begin = hwmark_now();
		if (id == 4)
			root_cause();
		hwmark_span_id("reply", begin, id);
		if (id < 4)
			sem_post(&ready);
	}
	return unused;
}

/* Request 4 is slow, and request 5 waits behind it between its own two spans. */
static void pipeline(void)
{
	pthread_t thread = start(second_stage, NULL);

	for (uint64_t id = 1; id <= 5; id++) {
		hwmark_span_id("accept", hwmark_now(), id);
		CHECK(write(pipe_ends[1], "", 1));
		if (id < 4)
			sem_wait(&ready);
	}
	pthread_join(thread, NULL);
}

/* The two ends of a request through standard input and output. */
static void ask(void)
{
	uint64_t begin = hwmark_now();

	CHECK(write(STDOUT_FILENO, "", 1));
	get_byte(STDIN_FILENO);
	hwmark_span("request", begin);
}

static void answer(void)
{
	prctl(PR_SET_NAME, "outsider");
	get_byte(STDIN_FILENO);
	root_cause();
	CHECK(write(STDOUT_FILENO, "", 1));
}

FRAME void query(long us)
{
	usleep(us);
}

FRAME void from_cache(void)
{
	query(numbers[0]);
}

FRAME void from_database(void)
{
	query(numbers[1]);
}

/* Two callers of one function, each for so many microseconds. */
static void callers(void)
{
	for (int i = 0; i < 5; i++) {
		uint64_t begin = hwmark_now();

		from_cache();
		from_database();
		hwmark_span("request", begin);
	}
}

static void *deadlock_other(void *unused)
{
	pthread_mutex_lock(&mutex);
	sem_post(&ready);
	on_condition();
	return unused;
}

static void hang(void)
{
	start(deadlock_other, NULL);
	sem_wait(&ready);
	hwmark_begin("request");
	ualarm(3 * SLOW_US, 0);
	on_lock();
}

/* Of the waits below, each is ended by a child once it has begun. */
static void wake_parent(int kind)
{
	const uint64_t one = 1;

	await_sleep(getppid());
	usleep(WAIT_US);
	if (kind == 'e')
		CHECK(write(numbers[0], &one, sizeof(one)));
	if (kind == 'm')
		CHECK(semop(numbers[0], &(struct sembuf){ .sem_op = 1 }, 1));
	if (kind == 'u')
		kill(getppid(), SIGUSR1);
	if (kind == 's') {
		kill(getppid(), SIGSTOP);
		usleep(SLOW_US);
		kill(getppid(), SIGCONT);
	}
}

FRAME void on_eventfd(void)
{
	uint64_t count;

	numbers[0] = eventfd(0, 0);
	start_process("waker", wake_parent, 'e');
	CHECK(read(numbers[0], &count, sizeof(count)));
}

FRAME void on_semop(void)
{
	numbers[0] = semget(IPC_PRIVATE, 1, 0600);
	start_process("waker", wake_parent, 'm');
	semop(numbers[0], &(struct sembuf){ .sem_op = -1 }, 1);
	CHECK(semctl(numbers[0], 0, IPC_RMID));
}

FRAME void on_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	start_process("waker", wake_parent, 'u');
	CHECK(sigwaitinfo(&set, NULL));
}

FRAME void on_stop(void)
{
	pid_t child = start_process("waker", wake_parent, 's');

	while (!waitpid(child, NULL, WNOHANG))
		usleep(WAIT_US);
}

FRAME void on_flock(void)
{
	int held = open("lock", O_CREAT | O_RDWR, 0600);

	CHECK(flock(held, LOCK_EX));
	start_process("waker", wake_parent, 0);
	close(held);
	CHECK(flock(open("lock", O_RDWR), LOCK_EX));
}

FRAME void on_timerfd(void)
{
	const struct itimerspec once = { .it_value.tv_nsec = SLOW_US * 1000L };
	int fd = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t count;

	CHECK(timerfd_settime(fd, 0, &once, NULL));
	CHECK(read(fd, &count, sizeof(count)));
}

/* The child cannot exec until a writer has opened the FIFO. */
static void open_fifo(int unused __maybe_unused)
{
	usleep(SLOW_US);
	CHECK(open("fifo", O_WRONLY));
}

FRAME void on_spawn(void)
{
	posix_spawn_file_actions_t actions;
	pid_t child;

	CHECK(mkfifo("fifo", 0600));
	start_process("waker", open_fifo, 0);
	if (posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_addopen(&actions, 0, "fifo", O_RDONLY,
					     0) ||
	    posix_spawnp(&child, "true", &actions, NULL,
			 (char *[]){ "true", NULL }, environ))
		errx(1, "cannot spawn");
	posix_spawn_file_actions_destroy(&actions);
}

static void waits(void)
{
	uint64_t begin = hwmark_now();

	on_eventfd();
	on_semop();
	on_signal();
	on_stop();
	on_flock();
	on_timerfd();
	on_spawn();
	hwmark_span("request", begin);
}

static sem_t *turns;

static void *pass_token(void *argument)
{
	sem_t *own = argument, *next = &turns[(own - turns + 1) % numbers[0]];

	for (long i = 0; i < numbers[1] / numbers[0]; i++) {
		uint64_t begin = hwmark_now();

		sem_wait(own);
		sem_post(next);
		hwmark_span_id("turn", begin,
			       1 + (own - turns) + i * numbers[0]);
	}
	return NULL;
}

/* So many threads pass a token round, so many times. Each wait is a span through them all. */
static void ring(void)
{
	pthread_t *threads = calloc(numbers[0], sizeof(*threads));

	turns = calloc(numbers[0], sizeof(*turns));
	if (!threads || !turns)
		err(1, "calloc");
	for (long i = 0; i < numbers[0]; i++)
		sem_init(&turns[i], 0, 0);
	for (long i = 0; i < numbers[0]; i++)
		threads[i] = start(pass_token, &turns[i]);
	sem_post(turns);
	for (long i = 0; i < numbers[0]; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "six-hops", six_hops }, { "busy-worker", busy_worker },
		{ "polling", polling },	  { "pipeline", pipeline },
		{ "ask", ask },		  { "answer", answer },
		{ "callers", callers },	  { "hang", hang },
		{ "waits", waits },	  { "ring", ring },
	};

	for (int i = 2; i < argc && i < 4; i++)
		numbers[i - 2] = strtol(argv[i], NULL, 0);
	CHECK(pipe(pipe_ends));
	sem_init(&ready, 0, 0);
	sem_init(&go, 0, 0);
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "usage: hand-offs SCENE [NUMBER [NUMBER]]");
}
