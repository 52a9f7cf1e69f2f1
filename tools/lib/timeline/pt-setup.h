/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding out how a recording's PT packets are to be read. */
#ifndef HWCLOCK_TIMELINE_PT_SETUP_H
#define HWCLOCK_TIMELINE_PT_SETUP_H

#include "timeline/recording.h"

/* A step of opening. */
int hwclock_recording_set_up(struct hwclock_recording *recording);

void hwclock_warn_of_skz84(const struct hwclock_recording *recording);

#endif /* HWCLOCK_TIMELINE_PT_SETUP_H */
