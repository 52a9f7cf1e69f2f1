/* SPDX-License-Identifier: GPL-2.0 */
/* Writing PT packets. Nothing here is shared with the decoder under test. */
#ifndef HWCLOCK_TESTS_PT_ENCODE_H
#define HWCLOCK_TESTS_PT_ENCODE_H

#include "perfdata/writer.h"

/* Opcodes, first byte lowest. */
enum {
	OP_PGD = 0x01,
	OP_TIP = 0x0d,
	OP_PGE = 0x11,
	OP_FUP = 0x1d,
	OP_TSC = 0x19,
	OP_MTC = 0x59,
	OP_MODE = 0x99,
	OP_CBR = 0x0302,
	OP_PSBEND = 0x2302,
	OP_PIP = 0x4302,
	OP_TMA = 0x7302,
	OP_OVF = 0xf302,
	OP_PTW = 0x3202,
	OP_PTW_FUP = 0xb202,
};

/* The opcode, then @size bytes of @payload; those past the eighth are 0. */
void encode(struct hwclock_bytes *out, unsigned int opcode, uint64_t payload,
	    size_t size);
void encode_psb(struct hwclock_bytes *out);
void encode_tma(struct hwclock_bytes *out, uint64_t ctc, uint64_t fast_counter);
void encode_cyc(struct hwclock_bytes *out, uint64_t cycles);
/* As short as @last_ip allows, which is updated. @ip 0 is suppressed. */
void encode_ip(struct hwclock_bytes *out, unsigned int opcode, uint64_t ip,
	       uint64_t *last_ip);

#endif /* HWCLOCK_TESTS_PT_ENCODE_H */
