/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Intel PT packets, as in the chapter "Intel Processor Trace" of the SDM. */
#ifndef HWCLOCK_PT_PACKET_H
#define HWCLOCK_PT_PACKET_H

#include <string.h>

#include "base/util.h"

#define PT_PSB_SIZE 16
/* The parser never looks further than this. */
#define PT_PACKET_MAX 16
#define PT_SHORT_TNT_BITS 6

/* First bytes. */
#define PT_OP_PAD 0x00
#define PT_OP_EXT 0x02
#define PT_OP_MTC 0x59
/* Second bytes, after PT_OP_EXT. */
#define PT_EXT_PIP 0x43
#define PT_EXT_OVF 0xf3

#define PT_MTC_SIZE 2
#define PT_PIP_SIZE 8
#define PT_PIP_NON_ROOT 1 /* in its payload */

enum pt_type {
	/* Not packets: the walk ends here. */
	PT_BAD,
	PT_CUT, /* the data ends inside a packet */
	PT_END,

	/* These may stand inside a block of BIP packets. */
	PT_PAD,
	PT_TSC,
	PT_TMA,
	PT_MTC,
	PT_CYC,
	PT_CBR,
	PT_FUP,
	PT_MNT,
	PT_EXSTOP,
	PT_PWRE,
	PT_PWRX,
	PT_BIP,

	PT_BBP,
	PT_BEP,
	PT_TNT,
	PT_TIP,
	PT_PGE,
	PT_PGD,
	PT_MODE,
	PT_PIP,
	PT_VMCS,
	PT_STOP,
	PT_OVF,
	PT_PSB,
	PT_PSBEND,
	PT_PTW,
	PT_MWAIT,
	PT_CFE,
	PT_EVD,
	PT_TRIG,
};

struct pt_packet {
	enum pt_type type;
	uint8_t size;
	uint8_t ip_bytes; /* the IPBytes field of TIP, PGE, PGD and FUP */
	bool fup_follows; /* and it belongs to this packet */
	bool corrupt; /* a TMA with erratum SKZ84 */
	uint64_t payload; /* its first 8 bytes; for PT_BAD, the opcode */
};

/* What a recording's packets mean. Zero ratios are unknown. */
struct pt_config {
	uint32_t tsc_ctc_n, tsc_ctc_d;
	uint32_t nonturbo;
	uint32_t whole_mtc_ticks; /* optional: an MTC period, if it has no fraction */
	uint8_t mtc_period;
	bool cyc; /* without it, a CYC packet is garbage */
	bool has_mtc;
	bool on_host; /* so a TSC from inside a guest may not be the trace's own */
	bool sees_root_mode; /* so a PIP that says non-root is of a guest of the traced machine */
	bool skz84; /* every TMA is corrupt, whatever it looks like */
};

/* A place between packets, with all that the next one's size depends on. */
struct pt_cursor {
	uint64_t pos;
	bool in_psb;
	uint8_t bip_size; /* of the payload; 0 outside a block */
};

static inline bool pt_is_packet(enum pt_type type)
{
	return type > PT_END;
}

static inline bool pt_is_cyc(uint8_t first_byte)
{
	return (first_byte & 3) == 3;
}

static inline uint64_t pt_load(const uint8_t *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, sizeof(value));
	return size >= 8 ? value : value & ((1ULL << 8 * size) - 1);
}

/* PAD comes in runs, of which up to 7 count as one packet. */
static inline unsigned int pt_pad_size(const uint8_t *bytes)
{
	return __builtin_ctzll(pt_load(bytes, 8) | 1ULL << 63) / 8;
}

/*
 * Parse the packet at @bytes and move @cursor past it, if it is one. @avail
 * bytes are trace, and at least PT_PACKET_MAX are readable.
 */
enum pt_type hwclock_pt_parse(const struct pt_config *config,
			      const uint8_t *bytes, size_t avail,
			      struct pt_cursor *cursor,
			      struct pt_packet *packet);

/* The address in an IP packet that has one, given the last. */
uint64_t hwclock_pt_expand_ip(const struct pt_packet *packet, uint64_t last_ip);

#endif /* HWCLOCK_PT_PACKET_H */
