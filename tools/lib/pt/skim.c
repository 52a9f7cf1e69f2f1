// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#include "pt/skim.h"

/* Sizes by first byte; 0 for the packets that need a closer look. */
#define ROW(ip_size)                                                         \
	1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, ip_size, 1, 0, 1, 0, 1, 0, 1, \
		0, 1, 0, 1, 0, 1, 0, 1, ip_size, 1, 0
const uint8_t hwclock_pt_plain_sizes[256] = {
	ROW(1), ROW(3), ROW(5), ROW(7), ROW(7), ROW(0), ROW(9), ROW(0),
};

const uint8_t *hwclock_pt_skim_scalar(const uint8_t *bytes, const uint8_t *end,
				      struct pt_skim *result)
{
	/* A copy stays in registers; @result might alias the bytes. */
	struct pt_skim skim = *result;

	while (end - bytes >= PT_PACKET_MAX) {
		unsigned int size = pt_skim_plain_size(bytes);
		bool cyc = pt_is_cyc(bytes[0]);

		if (bytes[0] == PT_OP_PAD)
			size = pt_pad_size(bytes);
		else if (bytes[0] == PT_OP_MTC)
			size = pt_skim_take_mtc(bytes, &skim);
		else if (cyc && skim.take_cyc)
			size = pt_skim_take_cyc(bytes, &skim);
		if (!size)
			break;
		skim.after_cyc = cyc || (skim.after_cyc && !bytes[0]);
		bytes += size;
	}
	*result = skim;
	return bytes;
}

/* The C library has asked the CPU already. To ask again is slow in a guest, where each CPUID exits. */
pt_skim_fn *hwclock_pt_skim_select(void)
{
#ifdef __x86_64__
	const char *off = getenv("HWCLOCK_NO_SIMD") ?: "";
	bool avx2 = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) &&
		    CPU_FEATURE_ACTIVE(BMI2);

	if (avx2 && !*off && CPU_FEATURE_ACTIVE(AVX512BW) &&
	    CPU_FEATURE_ACTIVE(AVX512_VBMI) && CPU_FEATURE_ACTIVE(AVX512_VBMI2))
		return hwclock_pt_skim_avx512;
	if (avx2 && (!*off || !strcmp(off, "avx512")))
		return hwclock_pt_skim_avx2;
#endif
	return hwclock_pt_skim_scalar;
}
