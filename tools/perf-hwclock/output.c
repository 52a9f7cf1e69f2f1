// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "message.h"
#include "output.h"

static const char *volatile to_remove;

static int cannot_write(const struct output *output)
{
	return failure("cannot write %s: %s", output->name, strerror(errno));
}

static const char *directory_of(const char *path, char buf[PATH_MAX])
{
	snprintf(buf, PATH_MAX, "%s", path);
	return dirname(buf);
}

static bool is_file(const char *path, const struct stat *file)
{
	struct stat st;

	return !stat(path, &st) && st.st_dev == file->st_dev &&
	       st.st_ino == file->st_ino;
}

static bool touches(const struct output *output, const char *input)
{
	char buf[PATH_MAX];
	struct stat in;

	if (strcmp(input, "-") ? stat(input, &in) : fstat(STDIN_FILENO, &in))
		return false;
	if (!output->path)
		return S_ISREG(in.st_mode) && is_file("/dev/stdout", &in);
	return is_file(output->path, &in) ||
	       is_file(directory_of(output->path, buf), &in);
}

static void remove_and_die(int signal)
{
	if (to_remove)
		unlink(to_remove);
	raise(signal);
}

static void remove_on_signals(const char *path)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	struct sigaction action = { .sa_handler = remove_and_die,
				    .sa_flags = SA_RESETHAND };
	struct sigaction old;

	to_remove = path;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!sigaction(signals[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	}
}

/* A new name in the directory of the output, and an empty file there. */
static int create_named(struct output *output)
{
	char buf[PATH_MAX], *name;
	int fd;

	if (asprintf(&name, "%s/.perf-hwclock-XXXXXX",
		     directory_of(output->path, buf)) < 0)
		return -1;
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0) {
		free(name);
		return -1;
	}
	output->temporary = name;
	remove_on_signals(name);
	return fd;
}

/* A file with no name vanishes however we die; naming it takes /proc. */
static int create(struct output *output)
{
	char buf[PATH_MAX];
	int fd = -1;

	if (!access("/proc/self/fd", X_OK))
		fd = open(directory_of(output->path, buf),
			  O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	return fd >= 0 ? fd : create_named(output);
}

int output_open(struct output *output, const char *path, const char *input)
{
	bool is_stdout = !strcmp(path, "-");
	struct stat st;

	*output = (struct output){
		.fd = -1,
		.name = is_stdout ? "standard output" : path,
		.stream = is_stdout ||
			  (!stat(path, &st) && !S_ISREG(st.st_mode)),
	};
	if (!is_stdout) {
		/* Replace what a symbolic link leads to, not the link. */
		output->path = output->stream ? NULL : realpath(path, NULL);
		if (!output->path)
			output->path = strdup(path);
		if (!output->path)
			return cannot_write(output);
	}
	if (touches(output, input))
		return failure(
			"%s is the input or a part of it; choose another output",
			output->name);

	/* Replacing needs only the directory's permission; respect the file's. */
	if (!output->stream && access(output->path, W_OK) && errno != ENOENT)
		return cannot_write(output);

	/* Past a file size limit, fail with a message. */
	signal(SIGXFSZ, SIG_IGN);
	if (is_stdout)
		output->fd = dup(STDOUT_FILENO);
	else if (output->stream)
		output->fd = open(path, O_WRONLY | O_CLOEXEC);
	else
		output->fd = create(output);
	if (output->fd < 0)
		return cannot_write(output);
	if (isatty(output->fd))
		return failure("%s is a terminal, and the output is binary",
			       output->name);
	return EXIT_SUCCESS;
}

/* linkat() replaces nothing, so an existing file takes a detour. */
static int link_in_place(struct output *output)
{
	char self[32];
	int fd;

	snprintf(self, sizeof(self), "/proc/self/fd/%d", output->fd);
	if (!linkat(AT_FDCWD, self, AT_FDCWD, output->path, AT_SYMLINK_FOLLOW))
		return 0;
	fd = errno == EEXIST ? create_named(output) : -1;
	if (fd < 0)
		return -1;
	close(fd);
	unlink(output->temporary);
	return linkat(AT_FDCWD, self, AT_FDCWD, output->temporary,
		      AT_SYMLINK_FOLLOW);
}

int output_commit(struct output *output)
{
	if (output->stream)
		return EXIT_SUCCESS;
	if (fsync(output->fd) && errno != EINVAL)
		return cannot_write(output);
	if (!output->temporary && link_in_place(output))
		return cannot_write(output);
	if (output->temporary && rename(output->temporary, output->path))
		return cannot_write(output);
	to_remove = NULL;
	return EXIT_SUCCESS;
}

void output_close(struct output *output)
{
	if (to_remove)
		unlink(to_remove);
	to_remove = NULL;
	if (output->fd >= 0)
		close(output->fd);
	free(output->temporary);
	free(output->path);
}
