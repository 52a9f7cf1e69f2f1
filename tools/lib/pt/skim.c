// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "pt/skim.h"

/* Sizes by first byte; 0 for the packets that need a closer look. */
#define ROW(ip_size)                                                         \
	1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, ip_size, 1, 0, 1, 0, 1, 0, 1, \
		0, 1, 0, 1, 0, 1, 0, 1, ip_size, 1, 0
static const uint8_t plain_size[256] = {
	ROW(1), ROW(3), ROW(5), ROW(7), ROW(7), ROW(0), ROW(9), ROW(0),
};

static unsigned int take_mtc(const uint8_t *bytes, struct pt_skim *skim)
{
	unsigned int periods = (uint8_t)(bytes[1] - skim->last_mtc - 1) + 1;

	if (skim->periods + periods > skim->max_periods)
		return 0;
	skim->mtcs++;
	skim->periods += periods;
	skim->last_mtc = bytes[1];
	skim->mtc_cycles = skim->cycles;
	skim->mtc_exact = skim->after_cyc;
	return 2;
}

static unsigned int take_cyc(const uint8_t *bytes, struct pt_skim *skim)
{
	unsigned int size = 1;

	if (bytes[0] & 4) {
		size = 2 + (bytes[1] & 1);
		/* Too long, or perhaps cut short by an OVF (SKD007). */
		if (bytes[size - 1] & 1 || bytes[size] == PT_EXT_OVF)
			return 0;
	}
	skim->cycles += pt_skim_cyc_value(pt_load(bytes, 4), size);
	return size;
}

const uint8_t *hwclock_pt_skim_scalar(const uint8_t *bytes, const uint8_t *end,
				      struct pt_skim *result)
{
	/* A copy stays in registers; @result might alias the bytes. */
	struct pt_skim skim = *result;

	while (end - bytes >= PT_PACKET_MAX) {
		unsigned int size = plain_size[bytes[0]];
		bool cyc = (bytes[0] & 3) == 3;

		if (bytes[0] == PT_OP_EXT)
			size = bytes[1] == PT_EXT_PIP ? PT_PIP_SIZE : 0;
		else if (bytes[0] == PT_OP_MTC)
			size = take_mtc(bytes, &skim);
		else if (cyc && skim.take_cyc)
			size = take_cyc(bytes, &skim);
		if (!size)
			break;
		skim.after_cyc = cyc || (skim.after_cyc && !bytes[0]);
		bytes += size;
	}
	*result = skim;
	return bytes;
}

pt_skim_fn *hwclock_pt_skim_select(void)
{
#ifdef __x86_64__
	const char *off = getenv("HWCLOCK_NO_SIMD");

	if ((!off || !*off) && __builtin_cpu_supports("avx2") &&
	    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
		return hwclock_pt_skim_avx2;
#endif
	return hwclock_pt_skim_scalar;
}
