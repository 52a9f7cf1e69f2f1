// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "perf-hwclock/base.h"

uint64_t hwclock_conv_to_time(const struct hwclock_conv *conv, uint64_t ticks)
{
	unsigned __int128 scaled = (unsigned __int128)ticks * conv->mult;

	return conv->zero + (uint64_t)(scaled >> (conv->shift & 63));
}

uint64_t hwclock_conv_to_ticks(const struct hwclock_conv *conv, uint64_t time)
{
	unsigned __int128 scaled = time - conv->zero;

	if (!conv->mult)
		return 0;
	return ((scaled << (conv->shift & 63)) + conv->mult - 1) / conv->mult;
}
