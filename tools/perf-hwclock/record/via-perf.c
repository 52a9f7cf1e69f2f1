// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../message.h"
#include "output/add-conversion.h"
#include "base/map.h"
#include "host/programs.h"
#include "via-perf.h"

#define PASS_NS 100000000
/* What --switch-output and --timestamp-filename put behind the name. */
#define STAMP_DIGITS 16
/* "perf record -o FILE -k CLOCK", and the NULL. */
#define OUR_WORDS 7

struct via_perf {
	const char *output, *clock_name;
	char **words; /* the user's, less those that we have taken */
	size_t nr_words;
	bool traces, quiet;
	struct hwclock_clock *clock;
	struct map
		done; /* the files that need nothing more, by inode and time of change */
	int failures;
};

/* We do not know which of perf's options take a value, but none takes two. */
static bool ends_options(char **argv, int i)
{
	return !strcmp(argv[i], "--") ||
	       (*argv[i] != '-' &&
		(i == 1 || *argv[i - 1] != '-' || strchr(argv[i - 1], '=') ||
		 !strcmp(argv[i - 1], "--perf")));
}

bool via_perf_wanted(int argc, char **argv)
{
	for (int i = 1; i < argc && !ends_options(argv, i); i++) {
		if (!strcmp(argv[i], "--perf"))
			return true;
	}
	return false;
}

/* If the word at *@i is this option, take its value. */
static bool take(char **argv, int *i, char letter, const char *name,
		 const char **value)
{
	const char *word = argv[*i];
	size_t size = strlen(name);

	if (argv[*i + 1] && (!strcmp(word, name) ||
			     (word[0] == '-' && word[1] == letter && !word[2])))
		*value = argv[++*i];
	else if (!strncmp(word, name, size) && word[size] == '=')
		*value = word + size + 1;
	else if (word[0] == '-' && word[1] == letter && word[2])
		*value = word + 2;
	else
		return false;
	return true;
}

/* Gives an exit status. */
static int sort_words(struct via_perf *via, int argc, char **argv)
{
	bool in_options = true, separated = false;
	const char *program = NULL;
	char path[PATH_MAX];

	for (int i = 1; i < argc; i++)
		separated |= !strcmp(argv[i], "--");
	for (int i = 1; i < argc; i++) {
		in_options = in_options && !ends_options(argv, i);
		if (in_options &&
		    (!strcmp(argv[i], "--perf") ||
		     take(argv, &i, 'o', "--output", &via->output) ||
		     take(argv, &i, 'k', "--clockid", &via->clock_name))) {
			if (program)
				return usage_error(
					"'%s' may be an option's value or the command; put -- before the command",
					program);
			continue;
		}
		if (in_options && !separated && *argv[i] != '-' &&
		    !find_program(argv[i], path))
			program = argv[i];
		via->traces |= in_options && strstr(argv[i], "intel_pt");
		via->quiet |= in_options && (!strcmp(argv[i], "-q") ||
					     !strcmp(argv[i], "--quiet"));
		via->words[OUR_WORDS - 1 + via->nr_words++] = argv[i];
	}
	return 0;
}

/* An unpatched perf cannot ask for the series' clocks, even where the kernel has them. */
static int open_clock(struct via_perf *via)
{
	struct hwclock_clock_opts opts = { .sz = sizeof(opts),
					   .name = via->clock_name,
					   .route = HWCLOCK_ROUTE_NATIVE };

	if (!hwclock_clock_open(&via->clock, &opts))
		return 0;
	if (via->traces)
		return hwclock_fail(
			HWCLOCK_EUNSUPPORTED,
			"'perf record' takes no clock with intel_pt, and its own has no conversion to the TSC here; leave out --perf, or use a perf and a kernel with the patch series");
	opts.route = HWCLOCK_ROUTE_FITTED;
	opts.warn = print_library_warning;
	return hwclock_clock_open(&via->clock, &opts);
}

/* True the first time for this state of the file. */
static bool is_new(struct via_perf *via, const char *path)
{
	size_t known = via->done.count;
	uint64_t key[3];
	struct stat st;

	if (stat(path, &st))
		return false;
	key[0] = st.st_ino;
	key[1] = st.st_mtim.tv_sec;
	key[2] = st.st_mtim.tv_nsec;
	return map_get(&via->done, key, char) && via->done.count > known;
}

static void visit(struct via_perf *via, const char *name, bool convert)
{
	char inner[PATH_MAX];
	const char *path;

	snprintf(inner, sizeof(inner), "%s/data", name);
	path = access(inner, F_OK) ? name : inner;
	if (!is_new(via, path) || !convert)
		return;
	if (via->clock->route == HWCLOCK_ROUTE_FITTED &&
	    add_conversion(path, via->clock)) {
		pr_error("%s", hwclock_error());
		via->failures++;
	} else if (!via->quiet) {
		pr_info("%s: route %s, within %llu ns of the TSC", name,
			hwclock_route_name(via->clock->route),
			(unsigned long long)via->clock->error_ns);
	}
	is_new(via, path);
}

/* perf gives a file its stamp once it is whole. */
static void visit_stamped(struct via_perf *via, bool convert)
{
	char pattern[2 * PATH_MAX], *at = pattern;
	glob_t found;

	for (const char *from = via->output;
	     *from && from < via->output + PATH_MAX / 2; from++)
		at += sprintf(at, "%s%c", strchr("*?[\\", *from) ? "\\" : "",
			      *from);
	at = stpcpy(at, ".");
	for (int i = 0; i < STAMP_DIGITS; i++)
		at = stpcpy(at, "[0-9]");
	if (glob(pattern, 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		visit(via, found.gl_pathv[i], convert);
	globfree(&found);
}

static int start_perf(struct via_perf *via, const sigset_t *mask, pid_t *pid)
{
	const char *ours[] = { "perf", "record",
			       "-o",   via->output,
			       "-k",   hwclock_clock_name(via->clock->id) };
	size_t count = ARRAY_SIZE(ours) -
		       (via->clock->id == HWCLOCK_ID_DEFAULT ? 2 : 0);
	char **argv = memcpy(via->words + OUR_WORDS - 1 - count, ours,
			     count * sizeof(*ours));
	posix_spawnattr_t attr;

	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, mask);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	errno = posix_spawnp(pid, "perf", NULL, &attr, argv, environ);
	posix_spawnattr_destroy(&attr);
	return errno ? hwclock_fail_errno(
			       "--perf cannot run 'perf' (Debian has it in linux-perf)") :
		       0;
}

static void update_clock(struct via_perf *via)
{
	if (hwclock_clock_update(via->clock) < 0 && !via->failures++)
		pr_error("%s; later times may be wrong", hwclock_error());
}

static int run(struct via_perf *via)
{
	static const int passed_on[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2,
					 SIGCHLD };
	const struct timespec pass = { .tv_nsec = PASS_NS };
	sigset_t caught, old;
	siginfo_t signal_info;
	int status;
	pid_t pid;

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaddset(&caught, passed_on[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &caught, &old);
	visit(via, via->output, false);
	visit_stamped(via, false);
	if (start_perf(via, &old, &pid))
		return library_failure();
	while (!waitpid(pid, &status, WNOHANG)) {
		/* The terminal's signals reach perf by themselves. */
		if (sigtimedwait(&caught, &signal_info, &pass) > 0 &&
		    signal_info.si_code <= SI_USER)
			kill(pid, signal_info.si_signo);
		update_clock(via);
		visit_stamped(via, true);
	}
	update_clock(via);
	visit_stamped(via, true);
	if (strcmp(via->output, "-") != 0)
		visit(via, via->output, true);
	else if (via->clock->route == HWCLOCK_ROUTE_FITTED &&
		 !(WIFEXITED(status) && WEXITSTATUS(status) > 128) &&
		 append_conversion(STDOUT_FILENO, via->clock))
		return library_failure();
	/* perf ends by raising the signal that stopped it. */
	status = WIFEXITED(status) ? WEXITSTATUS(status) :
		 sigismember(&caught, WTERMSIG(status)) ?
				     0 :
				     128 + WTERMSIG(status);
	return status ?: !!via->failures;
}

int via_perf_record(int argc, char **argv)
{
	struct via_perf via = { .output = "perf.data" };
	int status;

	if (hwclock_calloc(&via.words, argc + OUR_WORDS, sizeof(*via.words)))
		return library_failure();
	status = sort_words(&via, argc, argv) ?:
			 open_clock(&via)     ? library_failure() :
						run(&via);
	hwclock_clock_close(via.clock);
	hwclock_map_free(&via.done);
	free(via.words);
	return status;
}
