/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The table of functions that Go's runtime needs, and which stripping therefore leaves. */
#ifndef HWCLOCK_SYMBOLS_GO_SYMBOLS_H
#define HWCLOCK_SYMBOLS_GO_SYMBOLS_H

#include "symbols/dso.h"

/* Add its functions to dso->symbols, if Go 1.18 or later built the file. */
void hwclock_go_read_symbols(struct dso *dso);

#endif /* HWCLOCK_SYMBOLS_GO_SYMBOLS_H */
