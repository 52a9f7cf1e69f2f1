/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy of the running kernel's code, in the "kcore_dir" of a recording, where
 * perf looks for it. vmlinux will not do to decode a trace, because the kernel
 * rewrites its code at boot and after.
 */
#ifndef HWCLOCK_RECORD_KCORE_H
#define HWCLOCK_RECORD_KCORE_H

/* Whether we may read it; fails with the remedy. */
int kcore_check(void);

int kcore_copy(const char *recording);
void kcore_remove(const char *recording);

#endif /* HWCLOCK_RECORD_KCORE_H */
