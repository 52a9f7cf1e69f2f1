/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a file that another process has mapped, without keeping a descriptor. One page
 * of the file is held by a map, and what follows that page is mapped from it at need.
 */
#ifndef HWCLOCK_RECORD_FOREIGN_MEMORY_H
#define HWCLOCK_RECORD_FOREIGN_MEMORY_H

#include "base/util.h"

#define FOREIGN_PAGE 4096U

/* These give NULL when too many pages are held, or there are no addresses left. */
const uint8_t *foreign_hold_first(int fd);
/* The page that is @distance bytes after the held @page. */
const uint8_t *foreign_hold_later(const uint8_t *page, size_t distance);
/* Takes NULL too. */
void foreign_release(const uint8_t *page);

/* Map @size bytes from the held @page on, for a moment. NULL on failure. */
const uint8_t *foreign_map(const uint8_t *page, size_t size);
void foreign_unmap(const uint8_t *bytes, size_t size);

/* The only way to read these maps. False if the other process has cut the file short. */
bool foreign_copy(void *to, const uint8_t *from, size_t size);

#endif /* HWCLOCK_RECORD_FOREIGN_MEMORY_H */
