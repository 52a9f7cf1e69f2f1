/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Downloads from the debuginfod servers in $DEBUGINFOD_URLS. */
#ifndef HWCLOCK_SYMBOLS_DEBUGINFOD_H
#define HWCLOCK_SYMBOLS_DEBUGINFOD_H

#include "base/build-id.h"

struct debuginfod;

/* NULL if no server is set up. @tell gets the news of downloads, and may be NULL. */
struct debuginfod *hwclock_debuginfod_open(hwclock_warn_fn *tell,
					   void *context);
void hwclock_debuginfod_close(struct debuginfod *servers);

enum download_kind {
	DOWNLOAD_PROGRAM,
	DOWNLOAD_DEBUG_FILE,
};

/* The path of the downloaded file, to be freed, or NULL. @servers may be NULL. @name is for messages. */
char *hwclock_debuginfod_get(struct debuginfod *servers,
			     enum download_kind kind, const struct build_id *id,
			     const char *name);

#endif /* HWCLOCK_SYMBOLS_DEBUGINFOD_H */
