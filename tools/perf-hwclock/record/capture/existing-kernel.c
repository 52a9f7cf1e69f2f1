// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../host/kernel-text.h"
#include "existing.h"
#include "machine/maps.h"

struct mmap_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
};

static void kernel_map(struct hwclock_bytes *records, const char *name,
		       uint64_t start, uint64_t size, uint64_t offset)
{
	struct mmap_record record = {
		.header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0 },
		.pid = -1,
		.start = start,
		.size = size,
		.offset = offset,
	};

	add_record(records, &record, sizeof(record), name, NULL);
}

/* Lines are "NAME SIZE USERS DEPENDANTS STATE ADDRESS". */
static void describe_modules(struct hwclock_bytes *records)
{
	FILE *file = fopen("/proc/modules", "re");
	char *line = NULL, name[128];
	size_t capacity;

	while (file && getline(&line, &capacity, file) > 0) {
		char *rest = line, *module = strsep(&rest, " ");
		const char *address = rest ? strstr(rest, " 0x") : NULL;

		if (!address)
			continue;
		snprintf(name, sizeof(name), "[%s]", module);
		kernel_map(records, name, strtoull(address, NULL, 16),
			   strtoull(rest, NULL, 10), 0);
	}
	free(line);
	if (file)
		fclose(file);
}

bool describe_kernel(struct hwclock_bytes *records)
{
	const struct kernel_text *text = kernel_text();
	char name[64];

	if (!text->start)
		return false;
	/* The offset says where the named symbol is, despite KASLR. */
	snprintf(name, sizeof(name), KERNEL_NAME "%s", text->start_symbol);
	kernel_map(records, name, text->start, text->end - text->start,
		   text->start);
	describe_modules(records);
	describe_bpf_programs(records);
	return true;
}
