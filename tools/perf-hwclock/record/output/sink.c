// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kcore.h"
#include "sink.h"
#include "base/sysfs.h"

static const char *data_in(const char *directory, char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/data", directory);
	return path;
}

/* As --kcore and "perf record --threads" make them. */
static bool is_recording_directory(const char *path)
{
	char data[PATH_MAX], magic[sizeof("PERFILE2")];

	return hwclock_read_text(magic, sizeof(magic), data_in(path, data)) &&
	       !strcmp(magic, "PERFILE2");
}

/* A directory that has anything else in it stays, with that. */
static void remove_recording(const char *path)
{
	char data[PATH_MAX];

	if (!unlink(path) || errno != EISDIR)
		return;
	kcore_remove(path);
	unlink(data_in(path, data));
	rmdir(path);
}

static int keep_old(struct sink *sink, const char *path, bool directory)
{
	size_t len = strlen(path);
	struct stat st;
	char *old;

	while (len > 1 && path[len - 1] == '/')
		len--;
	if (asprintf(&old, "%.*s.old", (int)len, path) < 0)
		return hwclock_fail_errno("cannot keep %s", path);
	/* rename() replaces only a file, and only by a file. */
	if (!lstat(old, &st) &&
	    (S_ISDIR(st.st_mode) ? is_recording_directory(old) : directory))
		remove_recording(old);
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

static int create_file(struct sink *sink, const char *path)
{
	sink->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	return sink->fd < 0 ? hwclock_fail_errno("cannot create %s", path) : 0;
}

static int create_directory(struct sink *sink, const char *path)
{
	char data[PATH_MAX];

	if (mkdir(path, 0700))
		return hwclock_fail_errno("cannot make the directory %s", path);
	sink->created = path;
	return create_file(sink, data_in(path, data));
}

static int open_path(struct sink *sink, const char *path, bool directory)
{
	struct stat st;
	bool exists = !stat(path, &st);
	int err = 0;

	if (exists && is_recording_directory(path))
		err = keep_old(sink, path, true);
	/* An empty file must not push out an earlier recording. */
	else if (exists && S_ISREG(st.st_mode) && st.st_size)
		err = keep_old(sink, path, false);
	else if (exists && S_ISREG(st.st_mode) && directory)
		unlink(path);
	/* A FIFO or a device is neither ours to move nor able to seek. */
	else if (exists && !S_ISREG(st.st_mode) && !directory)
		return open_stream(sink, path);
	if (err)
		return err;
	if (directory)
		return create_directory(sink, path);
	err = create_file(sink, path);
	if (err)
		return err;
	sink->created = path;
	/* Stacks and addresses are private, whatever the file's mode was. */
	if (fchmod(sink->fd, 0600) && exists && !sink->old)
		return hwclock_fail_errno("cannot make %s private", path);
	return 0;
}

int sink_open(struct sink *sink, const char *path, bool directory)
{
	int err = 0;

	*sink = (struct sink){ .name = path, .fd = -1 };
	if (!path) {
		sink->name = "standard output";
		sink->pipe = true;
		sink->fd = STDOUT_FILENO;
	} else {
		err = open_path(sink, path, directory);
	}
	if (err)
		return err;
	/* So that a reader that has stalled cannot keep us from our signals. */
	if (sink->pipe) {
		sink->flags = fcntl(sink->fd, F_GETFL);
		fcntl(sink->fd, F_SETFL, sink->flags | O_NONBLOCK);
	}
	return hwclock_writer_open(sink->fd, sink->name, sink->pipe,
				   &sink->writer);
}

void sink_discard(struct sink *sink)
{
	if (sink->created)
		remove_recording(sink->created);
	if (sink->old)
		rename(sink->old, sink->name);
}

int sink_close(struct sink *sink)
{
	int err = 0;

	if (sink->writer && sink->pipe)
		fcntl(sink->fd, F_SETFL, sink->flags);
	/* Network file systems report a full disk only now. */
	if (sink->name && sink->fd > STDERR_FILENO && close(sink->fd))
		err = hwclock_fail_errno("cannot write %s", sink->name);
	hwclock_writer_close(sink->writer);
	free(sink->old);
	*sink = (struct sink){ 0 };
	return err;
}
