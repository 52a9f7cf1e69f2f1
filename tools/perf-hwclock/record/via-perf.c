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
#include "base/id-list.h"
#include "base/map.h"
#include "host/handshake.h"
#include "host/programs.h"
#include "output/add-marks.h"
#include "via-perf.h"

/* Marks are read in each pass; the clock and the files are looked at less often. */
#define PASS_NS 10000000
#define PASSES_PER_LOOK 10
/* What --switch-output and --timestamp-filename put behind the name. */
#define STAMP_DIGITS 16
/* "perf record -o FILE -k CLOCK --sample-identifier", and the NULL. */
#define OUR_WORDS 8

struct via_perf {
	const char *output, *clock_name;
	char **words; /* the user's, less those that we have taken */
	size_t nr_words;
	bool traces, quiet;
	struct hwclock_clock *clock;
	/* The files that need nothing more, by inode and time of change. */
	struct map done;
	struct record_options targets; /* which running tasks perf may record */
	struct handshake handshake;
	struct mark_spool spool;
	struct mark_adder adder;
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

static bool to_pipe(const struct via_perf *via)
{
	return !strcmp(via->output, "-");
}

/* False unless the word at @i is this option, with a list of IDs. */
static bool note_ids(char **argv, int i, char letter, const char *name,
		     struct ids *ids)
{
	const char *list;
	int32_t first, last;

	if (!take(argv, &i, letter, name, &list))
		return false;
	while (list) {
		if (!hwclock_id_list_next(&list, &first, &last) ||
		    ids_add(ids, first))
			return false;
	}
	return true;
}

/*
 * Programs that are running already have to be searched for their marks. Searching
 * too many is only work: marks of tasks that perf did not record are left out.
 */
static void note_target(struct record_options *targets, char **argv, int i)
{
	static const char *const wide[] = { "--all-cpus", "--cpu", "--uid",
					    "--cgroup" };
	const char *word = argv[i];

	if (*word != '-' || note_ids(argv, i, 'p', "--pid", &targets->pids) ||
	    note_ids(argv, i, 't', "--tid", &targets->tids))
		return;
	/* The first letter that takes a value ends a group of them. */
	if (word[1] != '-' &&
	    strpbrk(word, "aCGptu") ==
		    word + 1 + strspn(word + 1, "bdgiqsvBNPRTW"))
		targets->system_wide = true;
	for (size_t j = 0; j < ARRAY_SIZE(wide); j++) {
		if (!strncmp(word, wide[j], strlen(wide[j])))
			targets->system_wide = true;
	}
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
		if (in_options)
			note_target(&via->targets, argv, i);
		via->traces |= in_options && strstr(argv[i], "intel_pt");
		via->quiet |= in_options && (!strcmp(argv[i], "-q") ||
					     !strcmp(argv[i], "--quiet"));
		via->words[OUR_WORDS - 1 + via->nr_words++] = argv[i];
	}
	/* With no command and no task, perf records all. */
	if (in_options && !program && !via->targets.pids.count &&
	    !via->targets.tids.count)
		via->targets.system_wide = true;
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

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	key[0] = st.st_ino;
	key[1] = st.st_mtim.tv_sec;
	key[2] = st.st_mtim.tv_nsec;
	return map_get(&via->done, key, char) && via->done.count > known;
}

static void note_failure(struct via_perf *via)
{
	pr_error("%s", hwclock_error());
	via->failures++;
}

/* @path is the file of the recording @name, which may be a directory. */
static int amend(struct via_perf *via, const char *name, const char *path,
		 bool is_last)
{
	struct amendment file;
	int err = amend_open(&file, path);

	if (!err && via->handshake.identity.id)
		err = amend_add_guest(&file, &via->handshake.identity);
	if (!err && via->clock->route == HWCLOCK_ROUTE_FITTED)
		err = amend_add_conversion(&file, via->clock);
	if (!err)
		err = add_marks(&via->adder, &file, name, is_last);
	amend_close(&file);
	return err;
}

enum visit {
	VISIT_OLD, /* it was there before perf started */
	VISIT_EARLIER, /* perf has gone on to another file */
	VISIT_LAST,
};

static void visit(struct via_perf *via, const char *name, enum visit which)
{
	char inner[PATH_MAX];
	const char *path;

	snprintf(inner, sizeof(inner), "%s/data", name);
	path = access(inner, F_OK) ? name : inner;
	if (!is_new(via, path) || which == VISIT_OLD)
		return;
	if (amend(via, name, path, which == VISIT_LAST))
		note_failure(via);
	else if (!via->quiet)
		pr_info("%s: route %s, within %llu ns of the TSC", name,
			hwclock_route_name(via->clock->route),
			(unsigned long long)via->clock->error_ns);
	is_new(via, path);
}

/* perf gives a file its stamp once it is whole. @newest is how to visit the last. */
static void visit_stamped(struct via_perf *via, enum visit newest)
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
	for (size_t i = 0; i < found.gl_pathc; i++) {
		bool has_successor = i + 1 < found.gl_pathc;

		visit(via, found.gl_pathv[i],
		      newest == VISIT_LAST && has_successor ? VISIT_EARLIER :
							      newest);
	}
	globfree(&found);
}

/* A file can get a further event only if each sample names its own. Since perf 6.0. */
static bool perf_identifies_samples(void)
{
	char word[64];
	bool found = false;
	/* NOLINTNEXTLINE(cert-env33-c): the command is fixed */
	FILE *options = popen("perf record --list-opts 2>/dev/null", "re");

	if (!options)
		return false;
	while (fscanf(options, "%63s", word) == 1)
		found |= !strcmp(word, "--sample-identifier");
	pclose(options);
	return found;
}

/* Put our words in front of the user's. */
static char **perf_command(struct via_perf *via)
{
	const char *ours[OUR_WORDS] = { "perf", "record", "-o", via->output };
	size_t count = 4;

	if (via->clock->id != HWCLOCK_ID_DEFAULT) {
		ours[count++] = "-k";
		ours[count++] = hwclock_clock_name(via->clock->id);
	}
	if (!to_pipe(via) && perf_identifies_samples())
		ours[count++] = "--sample-identifier";
	return memcpy(via->words + OUR_WORDS - 1 - count, ours,
		      count * sizeof(*ours));
}

static int start_perf(struct via_perf *via, const sigset_t *mask, pid_t *pid)
{
	char **argv = perf_command(via);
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

static void read_marks(struct via_perf *via, bool is_last)
{
	if (!to_pipe(via) && mark_spool_pass(&via->spool, is_last))
		note_failure(via);
}

/* Gives perf's status, as from waitpid(). */
static int watch_perf(struct via_perf *via, pid_t pid, const sigset_t *caught)
{
	const struct timespec pass = { .tv_nsec = PASS_NS };
	siginfo_t signal_info;
	int status = 0;

	for (uint64_t count = 1; !waitpid(pid, &status, WNOHANG); count++) {
		/* The terminal's signals reach perf by themselves. */
		if (sigtimedwait(caught, &signal_info, &pass) > 0 &&
		    signal_info.si_code <= SI_USER)
			kill(pid, signal_info.si_signo);
		handshake_repeat(&via->handshake);
		read_marks(via, false);
		if (count % PASSES_PER_LOOK)
			continue;
		update_clock(via);
		/* While perf has no file under the plain name, it may be about to end. */
		if (!access(via->output, F_OK))
			visit_stamped(via, VISIT_EARLIER);
	}
	return status;
}

static void finish_output(struct via_perf *via, int status)
{
	bool reader_left = WIFEXITED(status) && WEXITSTATUS(status) > 128;

	update_clock(via);
	if (to_pipe(via)) {
		if (via->clock->route == HWCLOCK_ROUTE_FITTED && !reader_left &&
		    append_conversion(STDOUT_FILENO, via->clock))
			note_failure(via);
		return;
	}
	read_marks(via, true);
	visit_stamped(via, VISIT_LAST);
	visit(via, via->output, VISIT_LAST);
	via->adder.losses.missed += via->spool.sources.losses.missed;
	mark_losses_report(&via->adder.losses, &via->spool.open);
}

static int run(struct via_perf *via)
{
	static const int passed_on[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2,
					 SIGCHLD };
	sigset_t caught, old;
	int status;
	pid_t pid;

	sigemptyset(&caught);
	for (size_t i = 0; i < ARRAY_SIZE(passed_on); i++)
		sigaddset(&caught, passed_on[i]);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &caught, &old);
	visit(via, via->output, VISIT_OLD);
	visit_stamped(via, VISIT_OLD);
	if (!to_pipe(via))
		mark_spool_open(&via->spool, &via->targets);
	via->adder.spool = &via->spool;
	via->adder.clock = via->clock;
	if (!to_pipe(via) && handshake_open(&via->handshake))
		return library_failure();
	if (start_perf(via, &old, &pid))
		return library_failure();
	status = watch_perf(via, pid, &caught);
	finish_output(via, status);

	if (WIFEXITED(status) && WEXITSTATUS(status))
		return WEXITSTATUS(status);
	/* perf ends by raising the signal that stopped it. */
	if (WIFSIGNALED(status) && !sigismember(&caught, WTERMSIG(status)))
		return 128 + WTERMSIG(status);
	return !!via->failures;
}

int via_perf_record(int argc, char **argv)
{
	struct via_perf via = { .output = "perf.data" };
	int status;

	if (hwclock_calloc(&via.words, argc + OUR_WORDS, sizeof(*via.words)))
		return library_failure();
	status = sort_words(&via, argc, argv);
	if (!status)
		status = open_clock(&via) ? library_failure() : run(&via);
	handshake_close(&via.handshake);
	mark_adder_free(&via.adder);
	mark_spool_close(&via.spool);
	hwclock_clock_close(via.clock);
	hwclock_map_free(&via.done);
	free(via.targets.pids.list);
	free(via.targets.tids.list);
	free(via.words);
	return status;
}
