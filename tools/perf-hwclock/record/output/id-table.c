// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "id-table.h"

void id_table_add(struct hwclock_bytes *table, const char *name, uint16_t mode,
		  const struct build_id *id)
{
	size_t room = ROUND_UP(
		sizeof(struct perfdata_build_id) + strlen(name) + 1, 8);
	struct perfdata_build_id record = {
		.header = { PERFDATA_RECORD_BUILD_ID,
			    mode | PERFDATA_MISC_BUILD_ID_SIZE, room },
		.pid = -1,
		.size = id->size,
	};

	memcpy(record.bytes, id->bytes, sizeof(record.bytes));
	hwclock_bytes_add(table, &record, sizeof(record));
	hwclock_bytes_add(table, name, strlen(name));
	hwclock_bytes_add(table, NULL, room - sizeof(record) - strlen(name));
}
