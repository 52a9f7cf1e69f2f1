/* SPDX-License-Identifier: GPL-2.0 */
/* A trace unit that is told of branches, and writes their packets as the SDM allows. */
#ifndef HWCLOCK_TESTS_PT_TRACER_H
#define HWCLOCK_TESTS_PT_TRACER_H

#include "pt-encode.h"

#define TRACER_RETURNS 64
#define TRACER_DEFERRED 8

enum tsx_state {
	TSX_OUTSIDE,
	TSX_INSIDE,
	TSX_ABORTS,
};

/* Its TSC:CTC ratio is 100:2, its MTC period 3, and its two bus ratios 20 and 40. */
struct tracer {
	struct hwclock_bytes out;
	bool defers, compresses, mtc, cyc, pads;
	unsigned int tnt_size;

	bool overflowing, in_guest, in_transaction;
	uint64_t tsc, cyc_tsc, tnt_tsc, last_ip;
	uint64_t bits, deferred[TRACER_DEFERRED], returns[TRACER_RETURNS];
	unsigned int nr_bits, nr_deferred, depth, top;
};

void tracer_flush(struct tracer *tracer);
void tracer_pass(struct tracer *tracer, uint64_t ticks);
void tracer_psb(struct tracer *tracer, uint64_t ip);
void tracer_bit(struct tracer *tracer, bool taken);
void tracer_ip(struct tracer *tracer, unsigned int opcode, uint64_t ip);
/* The TIP of an indirect call or jump, which may be deferred. */
void tracer_indirect(struct tracer *tracer, uint64_t ip);
void tracer_call(struct tracer *tracer, uint64_t return_address);
void tracer_return(struct tracer *tracer, uint64_t ip);
/* MODE.TSX and its FUP. */
void tracer_tsx(struct tracer *tracer, enum tsx_state state, uint64_t ip);
/* The PIP and the TIP of a VM entry or a VM exit. */
void tracer_switch_guest(struct tracer *tracer, uint64_t ip);
void tracer_end_overflow(struct tracer *tracer, uint64_t ip);

#endif /* HWCLOCK_TESTS_PT_TRACER_H */
