/* SPDX-License-Identifier: GPL-2.0 */
/* The TCP ports on which a process listens, in its own network namespace. */
#ifndef HWCLOCK_RECORD_LISTENERS_H
#define HWCLOCK_RECORD_LISTENERS_H

#include "procfs.h"

/* Add them to @ports. There are none if we may not look. */
int find_listening_ports(int pid, struct ids *ports);

#endif /* HWCLOCK_RECORD_LISTENERS_H */
