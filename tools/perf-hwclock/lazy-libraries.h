/* SPDX-License-Identifier: GPL-2.0 */
/* The shared libraries that the command loads when it first calls them. */
#ifndef HWCLOCK_LAZY_LIBRARIES_H
#define HWCLOCK_LAZY_LIBRARIES_H

/* Load them now, for work that a missing one must not cut short. Exits if one is missing. */
void load_lazy_libraries(void);

#endif /* HWCLOCK_LAZY_LIBRARIES_H */
