// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "pass.h"

void add_record(struct hwclock_bytes *records, void *head, size_t size,
		const char *name, const struct sample_id *id)
{
	struct perf_event_header *header = head;
	size_t room = name ? ROUND_UP(strlen(name) + 1, 8) : 0;

	if (size + room + sizeof(*id) > UINT16_MAX)
		return;
	header->size = size + room + sizeof(*id);
	hwclock_bytes_add(records, head, size);
	if (name)
		hwclock_bytes_padded(records, name);
	hwclock_bytes_add(records, id, sizeof(*id));
}

void add_edge(struct hwclock_bytes *records, const struct sample_id *id,
	      bool resumes)
{
	struct perfdata_lost_samples none = {
		.header.type = PERF_RECORD_LOST_SAMPLES,
		.header.misc = resumes ? 0 : PERFDATA_MISC_FILTERED,
	};

	add_record(records, &none, sizeof(none), NULL, id);
}
