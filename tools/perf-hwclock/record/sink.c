// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sink.h"

bool sink_is_stdout(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

static int keep_old(struct sink *sink, const char *path)
{
	char *old;

	if (asprintf(&old, "%s.old", path) < 0)
		return hwclock_fail_errno("cannot keep %s", path);
	if (rename(path, old)) {
		hwclock_set_errno_error("cannot keep %s as %s", path, old);
		free(old);
		return HWCLOCK_ESYS;
	}
	sink->old = old;
	return 0;
}

/* Opening a FIFO waits for its reader, and Ctrl-C must work meanwhile. */
static int open_stream(struct sink *sink, const char *path)
{
	sigset_t stop, old;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_UNBLOCK, &stop, &old);
	sink->pipe = true;
	sink->fd = open(path, O_WRONLY | O_CLOEXEC);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return sink->fd < 0 ? hwclock_fail_errno("cannot write %s", path) : 0;
}

static int open_path(struct sink *sink, const char *path)
{
	struct stat st;
	bool exists = !stat(path, &st);
	int err;

	/* A FIFO or a device is neither ours to move nor able to seek. */
	if (exists && !S_ISREG(st.st_mode))
		return open_stream(sink, path);
	/* An empty file must not push out an earlier recording. */
	err = exists && st.st_size ? keep_old(sink, path) : 0;
	if (err)
		return err;
	sink->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (sink->fd < 0)
		return hwclock_fail_errno("cannot create %s", path);
	sink->created = path;
	/* Stacks and addresses are private, whatever the file's mode was. */
	if (fchmod(sink->fd, 0600) && exists && !sink->old)
		return hwclock_fail_errno("cannot make %s private", path);
	return 0;
}

int sink_open(struct sink *sink, const char *path)
{
	int err = 0;

	*sink = (struct sink){ .name = path, .fd = -1 };
	if (sink_is_stdout(path)) {
		sink->name = "standard output";
		sink->pipe = true;
		sink->fd = STDOUT_FILENO;
	} else {
		err = open_path(sink, path);
	}
	return err ? err :
		     hwclock_writer_open(sink->fd, sink->name, sink->pipe,
					 &sink->writer);
}

void sink_discard(struct sink *sink)
{
	if (sink->old)
		rename(sink->old, sink->name);
	else if (sink->created)
		unlink(sink->created);
}

int sink_close(struct sink *sink)
{
	int err = 0;

	/* Network file systems report a full disk only now. */
	if (sink->name && sink->fd > STDERR_FILENO && close(sink->fd))
		err = hwclock_fail_errno("cannot write %s", sink->name);
	hwclock_writer_close(sink->writer);
	free(sink->old);
	*sink = (struct sink){ 0 };
	return err;
}
