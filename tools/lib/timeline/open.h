/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
#ifndef HWCLOCK_TIMELINE_OPEN_H
#define HWCLOCK_TIMELINE_OPEN_H

#include "timeline/recording.h"

/* As hwclock_timeline_open(). */
int hwclock_recording_open(struct hwclock_recording **recording,
			   const char *path,
			   const struct hwclock_timeline_opts *opts);
void hwclock_recording_close(struct hwclock_recording *recording);

#endif /* HWCLOCK_TIMELINE_OPEN_H */
