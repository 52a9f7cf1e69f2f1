/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/* The struct code_source of a flow track: the code that its threads had at a given time. */
#ifndef HWCLOCK_TIMELINE_FLOW_CODE_H
#define HWCLOCK_TIMELINE_FLOW_CODE_H

#include "timeline/flow-track.h"

void hwclock_track_find_image(const struct code_source *code, bool kernel,
			      struct period ticks, struct code_image *image);
size_t hwclock_track_read_code(const struct code_source *code,
			       const struct code_image *image, uint64_t address,
			       uint8_t *bytes, size_t size,
			       struct code_owner *owner);

#endif /* HWCLOCK_TIMELINE_FLOW_CODE_H */
