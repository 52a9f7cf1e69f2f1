/* SPDX-License-Identifier: GPL-2.0 */
/* An output file that appears whole or not at all. */
#ifndef HWCLOCK_OUTPUT_H
#define HWCLOCK_OUTPUT_H

#include <stdbool.h>

struct output {
	int fd;
	const char *name; /* for messages */
	bool stream; /* standard output, a FIFO or a device: written directly */
	char *path, *temporary;
};

/*
 * These print their own errors and give an exit status. @path may be "-". It
 * must not be, or lie in, the recording @input. The file gets mode 0600, since
 * a recording shows addresses and command lines.
 */
int output_open(struct output *output, const char *path, const char *input);
/* Put the file in place, replacing any writable one of that name. */
int output_commit(struct output *output);
/* Always needed. Without a commit, nothing is left behind. */
void output_close(struct output *output);

#endif /* HWCLOCK_OUTPUT_H */
