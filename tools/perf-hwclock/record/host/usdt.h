/* SPDX-License-Identifier: GPL-2.0 */
/* A file's static probes (USDT), from the notes that <sys/sdt.h> leaves. */
#ifndef HWCLOCK_RECORD_USDT_H
#define HWCLOCK_RECORD_USDT_H

#include "code-files.h"

/* One place of a probe, which can have several. */
struct usdt_site {
	const char *provider, *name; /* last while the file is open */
	uint64_t offset; /* in the file, of its nop */
	/* The same for the counter that tells the program of a listener, or 0. */
	uint64_t semaphore;
};

/* Step through the open @file's sites, with *@position 0 at first. */
bool usdt_next(const struct code_file *file, size_t *position,
	       struct usdt_site *site);

#endif /* HWCLOCK_RECORD_USDT_H */
