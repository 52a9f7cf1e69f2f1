/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The address ranges that a recording traced, from the filter in its AUXTRACE_INFO. */
#ifndef HWCLOCK_TIMELINE_ADDRESS_FILTER_H
#define HWCLOCK_TIMELINE_ADDRESS_FILTER_H

#include "machine/maps.h"

/* Whether a "filter" range of @filter has @address, which is in @mapping or in none. */
bool hwclock_address_filter_has(const char *filter,
				const struct mapping *mapping,
				uint64_t address);

#endif /* HWCLOCK_TIMELINE_ADDRESS_FILTER_H */
