/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adds to a finished recording of stock perf's, in place, so that it keeps its
 * compression and all of its features. After each step it is a whole recording.
 */
#ifndef HWCLOCK_RECORD_AMEND_H
#define HWCLOCK_RECORD_AMEND_H

#include "clock/clock.h"
#include "perfdata/kvm-format.h"

struct amendment {
	const char *path;
	int fd;
	struct perfdata_header header;
	uint64_t size; /* of the file */
};

/* Close it after a failure too. */
int amend_open(struct amendment *file, const char *path);
void amend_close(struct amendment *file);

bool amend_has_feature(const struct amendment *file, unsigned int feature);

/* Put @records behind those that it has. */
int amend_add_records(struct amendment *file,
		      const struct hwclock_bytes *records);
/* Before an event is added: what ties a guest's recording to its host's. */
int amend_add_guest(struct amendment *file, const struct guest_identity *guest);
/* Once at most. The file's events must have PERF_SAMPLE_IDENTIFIER. */
int amend_add_event(struct amendment *file, const struct perf_event_attr *attr,
		    const char *name, uint64_t id);

/* The conversion between the recording's clock and the TSC: to a file, or to a pipe. */
int amend_add_conversion(struct amendment *file,
			 const struct hwclock_clock *clock);
int append_conversion(int fd, const struct hwclock_clock *clock);

#endif /* HWCLOCK_RECORD_AMEND_H */
