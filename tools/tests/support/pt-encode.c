// SPDX-License-Identifier: GPL-2.0
#include "pt-encode.h"

void encode(struct hwclock_bytes *out, unsigned int opcode, uint64_t payload,
	    size_t size)
{
	hwclock_bytes_add(out, &opcode, opcode > 0xff ? 2 : 1);
	hwclock_bytes_add(out, &payload, size < 8 ? size : 8);
	if (size > 8)
		hwclock_bytes_add(out, NULL, size - 8);
}

void encode_psb(struct hwclock_bytes *out)
{
	for (int i = 0; i < 8; i++)
		encode(out, 0x8202, 0, 0);
}

void encode_tma(struct hwclock_bytes *out, uint64_t ctc, uint64_t fast_counter)
{
	encode(out, OP_TMA, (ctc & 0xffff) | fast_counter << 24, 5);
}

void encode_cyc(struct hwclock_bytes *out, uint64_t cycles)
{
	encode(out, (cycles & 31) << 3 | (cycles > 31) << 2 | 3, 0, 0);
	for (cycles >>= 5; cycles; cycles >>= 7)
		encode(out, (cycles & 127) << 1 | (cycles > 127), 0, 0);
}

void encode_ip(struct hwclock_bytes *out, unsigned int opcode, uint64_t ip,
	       uint64_t *last_ip)
{
	uint64_t changed = ip ^ *last_ip;
	int64_t top = (int64_t)ip >> 47;

	if (!ip)
		encode(out, opcode, 0, 0);
	else if (!(changed >> 16))
		encode(out, opcode | 1 << 5, ip, 2);
	else if (!(changed >> 32))
		encode(out, opcode | 2 << 5, ip, 4);
	else if (!top || top == -1)
		encode(out, opcode | 3 << 5, ip, 6);
	else if (!(changed >> 48))
		encode(out, opcode | 4 << 5, ip, 6);
	else
		encode(out, opcode | 6 << 5, ip, 8);
	if (ip)
		*last_ip = ip;
}
