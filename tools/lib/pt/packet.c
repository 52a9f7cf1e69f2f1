// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "pt/packet.h"

#define CYC_MAX_BITS 48
#define CYC_MAX_SIZE 10
#define TMA_SIZE 7
#define TMA_RESERVED 0xfe00ff0000ULL

#define OP_TSC 0x19
#define OP_MODE 0x99
#define OP_TRIG 0xd9
#define EXT_PSB 0x82
#define PSB_WORD 0x8202820282028202ULL
#define MNT_LEAF 0x88
#define IP_FOLLOWS 0x80

/* By the byte after PT_OP_EXT. What is not listed is PT_BAD. */
static const struct {
	uint8_t type, size;
	bool fup_follows;
} extended[256] = {
	[0x03] = { PT_CBR, 4, false },
	[0x12] = { PT_PTW, 6, false },
	[0x13] = { PT_CFE, 4, false },
	[0x22] = { PT_PWRE, 4, false },
	[0x23] = { PT_PSBEND, 2, false },
	[0x32] = { PT_PTW, 10, false },
	[0x33] = { PT_BEP, 2, false },
	[PT_EXT_PIP] = { PT_PIP, PT_PIP_SIZE, false },
	[0x53] = { PT_EVD, 11, false },
	[0x62] = { PT_EXSTOP, 2, false },
	[0x63] = { PT_BBP, 3, false },
	[0x73] = { PT_TMA, TMA_SIZE, false },
	[EXT_PSB] = { PT_PSB, PT_PSB_SIZE, false },
	[0x83] = { PT_STOP, 2, false },
	[0x92] = { PT_PTW, 6, true },
	[0xa2] = { PT_PWRX, 7, false },
	[0xa3] = { PT_TNT, 8, false },
	[0xb2] = { PT_PTW, 10, true },
	[0xb3] = { PT_BEP, 2, true },
	[0xc2] = { PT_MWAIT, 10, false },
	[0xc3] = { PT_MNT, 11, false },
	[0xc8] = { PT_VMCS, 7, false },
	[0xe2] = { PT_EXSTOP, 2, true },
	[PT_EXT_OVF] = { PT_OVF, 2, false },
};

static enum pt_type sized(struct pt_packet *packet, enum pt_type type,
			  const uint8_t *bytes, size_t header, size_t size)
{
	packet->size = size;
	packet->payload = pt_load(bytes + header, size - header);
	return type;
}

static enum pt_type parse_cyc(const uint8_t *bytes, size_t avail,
			      struct pt_packet *packet)
{
	bool more = bytes[0] & 4;
	size_t size = 1;

	packet->payload = bytes[0] >> 3;
	for (; more && size <= avail; size++) {
		/* Erratum SKD007: an OVF takes the place of the other bytes. */
		if (bytes[size] == PT_OP_EXT && size + 1 < avail &&
		    bytes[size + 1] == PT_EXT_OVF) {
			packet->payload = 0;
			break;
		}
		if (size == CYC_MAX_SIZE)
			return PT_BAD;
		packet->payload |= (uint64_t)(bytes[size] >> 1)
				   << (7 * size - 2);
		more = bytes[size] & 1;
	}
	/* No CYC counts for a day, and sums of such numbers would wrap. */
	if (packet->payload >> CYC_MAX_BITS)
		return PT_BAD;
	packet->size = size;
	return PT_CYC;
}

static enum pt_type parse_ip(enum pt_type type, const uint8_t *bytes,
			     struct pt_packet *packet)
{
	static const uint8_t sizes[8] = { 1, 3, 5, 7, 7, 0, 9, 0 };

	packet->ip_bytes = bytes[0] >> 5;
	if (!sizes[packet->ip_bytes])
		return PT_BAD;
	return sized(packet, type, bytes, 1, sizes[packet->ip_bytes]);
}

/* Whether a packet that PSB+ may hold can start at @bytes. */
static bool fits_in_psb(const struct pt_config *config, const uint8_t *bytes)
{
	switch (bytes[0]) {
	case PT_OP_PAD:
	case PT_OP_MTC:
	case OP_MODE:
		return true;
	case PT_OP_EXT:
		return extended[bytes[1]].type != PT_BAD;
	default:
		return (bytes[0] & 0x1f) == 0x1d ||
		       (config->cyc && pt_is_cyc(bytes[0]));
	}
}

/*
 * Erratum SKZ84: under a TSC offset or scaling, TMA holds wrong values and one
 * more byte follows it. That byte counts as part of the packet here.
 */
static void check_tma(const struct pt_config *config, const uint8_t *bytes,
		      size_t avail, bool in_psb, struct pt_packet *packet)
{
	packet->corrupt = config->skz84 || packet->payload & TMA_RESERVED ||
			  (in_psb && avail > TMA_SIZE + 1 &&
			   !fits_in_psb(config, bytes + TMA_SIZE));
	if (packet->corrupt && avail > TMA_SIZE)
		packet->size++;
}

static enum pt_type parse_extended(const uint8_t *bytes, size_t avail,
				   struct pt_packet *packet)
{
	enum pt_type type = extended[bytes[1]].type;
	size_t size = extended[bytes[1]].size;

	if (avail < 2 || avail < size)
		return PT_CUT;
	if (type == PT_BAD || (type == PT_MNT && bytes[2] != MNT_LEAF))
		return PT_BAD;
	if (type == PT_PSB && (pt_load(bytes, 8) != PSB_WORD ||
			       pt_load(bytes + 8, 8) != PSB_WORD))
		return PT_BAD;
	packet->fup_follows = extended[bytes[1]].fup_follows ||
			      (type == PT_CFE && bytes[2] & IP_FOLLOWS);
	return sized(packet, type, bytes, 2, size);
}

static enum pt_type parse_odd(const uint8_t *bytes, size_t avail,
			      struct pt_packet *packet)
{
	switch (bytes[0] & 0x1f) {
	case 0x01:
		return parse_ip(PT_PGD, bytes, packet);
	case 0x0d:
		return parse_ip(PT_TIP, bytes, packet);
	case 0x11:
		return parse_ip(PT_PGE, bytes, packet);
	case 0x1d:
		return parse_ip(PT_FUP, bytes, packet);
	}
	switch (bytes[0]) {
	case PT_OP_MTC:
		return sized(packet, PT_MTC, bytes, 1, PT_MTC_SIZE);
	case OP_TSC:
		return sized(packet, PT_TSC, bytes, 1, 8);
	case OP_MODE:
		/* Only MODE.Exec and MODE.TSX exist. */
		if (avail > 1 && bytes[1] >> 5 > 1)
			return PT_BAD;
		return sized(packet, PT_MODE, bytes, 1, 2);
	case OP_TRIG:
		/* Bit 6 announces an instruction count. */
		packet->fup_follows = bytes[1] & IP_FOLLOWS;
		return sized(packet, PT_TRIG, bytes, 1,
			     bytes[1] & 0x40 ? 5 : 3);
	}
	return PT_BAD;
}

static enum pt_type identify(const struct pt_config *config,
			     const uint8_t *bytes, size_t avail,
			     const struct pt_cursor *cursor,
			     struct pt_packet *packet)
{
	if (!avail)
		return PT_END;
	if (pt_is_cyc(bytes[0]))
		return config->cyc ? parse_cyc(bytes, avail, packet) : PT_BAD;
	if (bytes[0] & 1)
		return parse_odd(bytes, avail, packet);
	if (bytes[0] == PT_OP_EXT)
		return parse_extended(bytes, avail, packet);
	if (cursor->bip_size && (bytes[0] & 7) == 4)
		return sized(packet, PT_BIP, bytes, 1, 1 + cursor->bip_size);
	packet->payload = bytes[0] >> 1;
	return bytes[0] == PT_OP_PAD ? PT_PAD : PT_TNT;
}

enum pt_type hwclock_pt_parse(const struct pt_config *config,
			      const uint8_t *bytes, size_t avail,
			      struct pt_cursor *cursor,
			      struct pt_packet *packet)
{
	enum pt_type type;

	*packet = (struct pt_packet){ .size = 1 };
	type = identify(config, bytes, avail, cursor, packet);
	if (pt_is_packet(type) && packet->size > avail)
		type = PT_CUT;
	packet->type = type;
	if (!pt_is_packet(type)) {
		packet->payload = bytes[0] == PT_OP_EXT && avail > 1 ?
					  PT_OP_EXT << 8 | bytes[1] :
					  bytes[0];
		return type;
	}

	if (type == PT_TMA)
		check_tma(config, bytes, avail, cursor->in_psb, packet);
	if (type >= PT_BBP) {
		cursor->bip_size = 0;
		if (type == PT_BBP)
			cursor->bip_size = packet->payload & 0x80 ? 4 : 8;
		if (type == PT_PSB || type == PT_PSBEND || type == PT_OVF)
			cursor->in_psb = type == PT_PSB;
	}
	cursor->pos += packet->size;
	return type;
}

uint64_t hwclock_pt_expand_ip(const struct pt_packet *packet, uint64_t last_ip)
{
	unsigned int bits = 8 * (packet->size - 1);

	if (packet->ip_bytes == 3)
		return (uint64_t)((int64_t)(packet->payload << 16) >> 16);
	return bits == 64 ? packet->payload :
			    last_ip >> bits << bits | packet->payload;
}
