/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Finding and reading a process's jitdump, or else its perf-PID.map. */
#ifndef HWCLOCK_SYMBOLS_JIT_FILES_H
#define HWCLOCK_SYMBOLS_JIT_FILES_H

#include "perfdata/timebase.h"
#include "symbols/jit.h"

/* Fill in the zeroed @jit with what can be read. */
void hwclock_jit_load(struct jit *jit, const struct maps *maps,
		      const struct address_space *space,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths);

#endif /* HWCLOCK_SYMBOLS_JIT_FILES_H */
