/* SPDX-License-Identifier: GPL-2.0 */
/* The bpf() system call, which libc lacks. */
#ifndef HWCLOCK_RECORD_BPF_H
#define HWCLOCK_RECORD_BPF_H

#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

#endif /* HWCLOCK_RECORD_BPF_H */
