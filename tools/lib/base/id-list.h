/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* Lists of CPUs or threads as sysfs and perf write them, such as "0,2-5". */
#ifndef HWCLOCK_BASE_ID_LIST_H
#define HWCLOCK_BASE_ID_LIST_H

#include "base/util.h"

/*
 * Take the next number or range from *@text, which becomes NULL after the last.
 * False if what is there is not a list of numbers up to INT32_MAX.
 */
bool hwclock_id_list_next(const char **text, int32_t *first, int32_t *last);

#endif /* HWCLOCK_BASE_ID_LIST_H */
