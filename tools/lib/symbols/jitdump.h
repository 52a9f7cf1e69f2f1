/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The jitdump format, in which a compiler logs its code, with times and unwind tables. */
#ifndef HWCLOCK_SYMBOLS_JITDUMP_H
#define HWCLOCK_SYMBOLS_JITDUMP_H

#include "perfdata/timebase.h"
#include "symbols/jit.h"

/* Add the code in jit->text. @mapped is the recording's time of the dump's mapping, or 0. */
void hwclock_jitdump_read(struct jit *jit, uint64_t mapped,
			  const struct hwclock_timebase *base);

#endif /* HWCLOCK_SYMBOLS_JITDUMP_H */
