/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The code that a process compiled as it ran: what was at an address at some time. */
#ifndef HWCLOCK_SYMBOLS_JIT_H
#define HWCLOCK_SYMBOLS_JIT_H

#include "symbols/dso.h"

/* Its addresses are as if it followed the code, at the next multiple of 8 from the code's start. */
struct eh_frame {
	const char *bytes;
	size_t size; /* 0 for none */
};

/* Its symbol has the addresses that the process had. */
struct jit_code {
	struct symbol symbol;
	const uint8_t *bytes; /* NULL if only the name is known */
	struct eh_frame eh_frame;
	struct map rules; /* for unwinding, by address */
};

/* What one jitdump or perf map says. */
struct jit {
	struct dso dso;
	struct history history; /* of struct jit_code */
	struct map codes; /* by the order of their adding */
	bool untimed; /* it has no times, or none that can be tied to the recording's */
	char *text; /* the file's contents, mapped */
	size_t size;
	uint64_t old_size; /* so much of it is known to be from before the recording */
};

/* @code is copied. The file has it at @offset, and @time is ignored if @jit is untimed. */
void hwclock_jit_add(struct jit *jit, const struct jit_code *code,
		     size_t offset, uint64_t time);

enum jit_answer {
	JIT_NOTHING, /* the file has no code there at that time */
	JIT_FOUND,
	JIT_AMBIGUOUS, /* it has several, and cannot tell which was there */
};

/*
 * The code at @address at @time, or with @later the first that comes there afterwards.
 * @period is cut down to when the answer holds.
 */
enum jit_answer hwclock_jit_find(const struct jit *jit, uint64_t address,
				 uint64_t time, bool later,
				 struct period *period, struct jit_code **code);
void hwclock_jit_free(struct jit *jit);

#endif /* HWCLOCK_SYMBOLS_JIT_H */
