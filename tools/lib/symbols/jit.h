/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The code that a process compiled as it ran, from its jitdump file or its perf-PID.map. */
#ifndef HWCLOCK_SYMBOLS_JIT_H
#define HWCLOCK_SYMBOLS_JIT_H

#include "perfdata/timebase.h"
#include "symbols/dso.h"

/* Its symbol has the addresses that the process had. */
struct jit_code {
	struct symbol symbol;
	const uint8_t *bytes; /* NULL if only the name is known */
};

struct jit {
	struct dso dso;
	struct history history; /* of struct jit_code */
	struct map codes; /* by the compiler's number for each, or by the line */
	bool untimed; /* the dump's clock could not be tied to the recording's */
	void *dump;
	size_t dump_size;
};

/* Fill in the zeroed @jit with what can be read. */
void hwclock_jit_load(struct jit *jit, const struct address_space *space,
		      const struct hwclock_timebase *time,
		      const struct search_paths *paths);
/* NULL if nothing is known to be there. @period is cut down to when the answer holds. */
struct jit_code *hwclock_jit_find(const struct jit *jit, uint64_t address,
				  uint64_t time, struct period *period);
void hwclock_jit_free(struct jit *jit);

#endif /* HWCLOCK_SYMBOLS_JIT_H */
