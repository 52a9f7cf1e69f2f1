// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>

#include "base/util.h"
#include "duration.h"

struct duration_text duration_of_ns(uint64_t ns)
{
	static const char *const units[] = { "us", "ms", "s" };
	struct duration_text shown;
	double value = ns / 1000.0;
	size_t unit = 0;

	for (; value >= 999.995 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	if (ns < 1000)
		snprintf(shown.text, sizeof(shown.text), "%" PRIu64 " ns", ns);
	else
		snprintf(shown.text, sizeof(shown.text), "%.2f %s", value,
			 units[unit]);
	return shown;
}

struct duration_text
duration_of_ticks(const struct hwclock_recording *recording, uint64_t ticks)
{
	struct duration_text shown;

	if (hwclock_recording_info(recording)->has_ns)
		return duration_of_ns(
			hwclock_recording_duration_ns(recording, ticks));
	snprintf(shown.text, sizeof(shown.text), "%" PRIu64 " tk", ticks);
	return shown;
}

void duration_write(struct json *json,
		    const struct hwclock_recording *recording, const char *stem,
		    uint64_t ticks, bool known)
{
	char key[32];

	snprintf(key, sizeof(key), "%s_ns", stem);
	json_u64_or_null(json, key,
			 hwclock_recording_duration_ns(recording, ticks),
			 known && hwclock_recording_info(recording)->has_ns);
	snprintf(key, sizeof(key), "%s_ticks", stem);
	json_u64_or_null(json, key, ticks, known);
}
