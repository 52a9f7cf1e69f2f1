/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says of where a thread is. Nothing here stops it or signals it. */
#ifndef HWCLOCK_RECORD_THREAD_STATE_H
#define HWCLOCK_RECORD_THREAD_STATE_H

#include "base/map.h"

/* The kernel prints its frames by name. This turns them back into addresses. All zeros to start. */
struct kernel_names {
	bool loaded;
	char *kallsyms;
	struct map addresses;
};

/* This is slow, and is otherwise done at the first need. */
void kernel_names_load(struct kernel_names *names);
void kernel_names_free(struct kernel_names *names);

/* The state's letter, as ps shows it, or 0 if the thread has gone. */
char thread_state(int tid, int32_t *cpu);
/* Its CPU time in nanoseconds, or 0 if that is not known. */
uint64_t thread_runtime(int tid);

/* Its kernel frames, innermost first. Gives how many: none unless we are root. */
size_t thread_kernel_frames(int tid, struct kernel_names *names,
			    uint64_t *frames, size_t room);
/* Where a blocked thread left user space. This needs the right to trace it. */
bool thread_user_position(int tid, uint64_t *sp, uint64_t *ip);
/* Copy as much from @address on as is mapped. Gives how many bytes, or 0 and errno. */
size_t thread_read_memory(int tid, uint64_t address, void *to, size_t size);

#endif /* HWCLOCK_RECORD_THREAD_STATE_H */
