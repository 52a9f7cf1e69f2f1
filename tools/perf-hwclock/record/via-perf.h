/* SPDX-License-Identifier: GPL-2.0 */
/* record --perf: the installed perf records, and we add the conversion to the TSC. */
#ifndef HWCLOCK_RECORD_VIA_PERF_H
#define HWCLOCK_RECORD_VIA_PERF_H

#include <stdbool.h>

/* Whether --perf is among the options. */
bool via_perf_wanted(int argc, char **argv);
/* Gives an exit status. */
int via_perf_record(int argc, char **argv);

#endif /* HWCLOCK_RECORD_VIA_PERF_H */
