/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /proc gives a blocked thread's stack pointer, but not its frame pointer. A
 * function's own instructions say how far apart the two are.
 */
#ifndef HWCLOCK_RECORD_FRAME_SIZE_H
#define HWCLOCK_RECORD_FRAME_SIZE_H

#include <elfutils/libdw.h>

#include "base/util.h"

/*
 * The address just after its function has set the frame pointer, if the frame
 * at @address can only be unwound by that; or else 0.
 */
uint64_t frame_setup_before(Dwarf_CFI *cfi, uint64_t address);

/*
 * How far the stack pointer is below the frame pointer after @code, which runs
 * from that address. False if it depends on more than the instructions.
 */
bool frame_size_after(const uint8_t *code, size_t size, uint64_t *frame_size);

#endif /* HWCLOCK_RECORD_FRAME_SIZE_H */
