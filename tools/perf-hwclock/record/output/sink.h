/* SPDX-License-Identifier: GPL-2.0 */
/* Where a recording goes. */
#ifndef HWCLOCK_RECORD_SINK_H
#define HWCLOCK_RECORD_SINK_H

#include "perfdata/writer.h"

struct sink {
	const char *name; /* for messages */
	int fd;
	bool pipe;
	int flags; /* that a pipe's descriptor had */
	const char *created; /* the path of a file or directory that we made */
	char *old; /* where the one before it went */
	struct hwclock_writer *writer;
};

/*
 * An existing recording becomes PATH.old. With @directory, PATH is made a
 * directory, and the records go to the file "data" in it. A NULL @path is
 * standard output.
 */
int sink_open(struct sink *sink, const char *path, bool directory);

/* Nothing was recorded after all: put the earlier recording back. */
void sink_discard(struct sink *sink);

int sink_close(struct sink *sink);

#endif /* HWCLOCK_RECORD_SINK_H */
