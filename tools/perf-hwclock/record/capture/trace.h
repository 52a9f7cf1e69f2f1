/* SPDX-License-Identifier: GPL-2.0 */
/* From the AUX areas of Intel PT to a pass, and keeping the trace going. */
#ifndef HWCLOCK_RECORD_TRACE_H
#define HWCLOCK_RECORD_TRACE_H

#include "capture.h"

/* The kernel had no room for the trace that follows @offset. */
void trace_note_truncation(struct capture *capture, struct ring *ring,
			   uint64_t offset);
/* Add the ring's new trace, after its records have been read. */
void trace_drain(struct capture *capture, struct ring *ring, struct pass *pass);

/* With -S: add what each AUX area holds. */
void trace_snapshot(struct capture *capture, struct pass *pass);
/* Make the kernel hand over all that has been traced so far. */
void trace_flush(struct capture *capture);

#endif /* HWCLOCK_RECORD_TRACE_H */
