// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/* A recording may be several files. Positions count through all of them. */
#include <stdio.h>

#include "perfdata/private.h"

#define PROGRESS_STEP (8 << 20)

void hwclock_perfdata_progress(struct hwclock_perfdata *file, uint64_t done,
			       uint64_t total)
{
	struct perfdata_private *priv = file->priv;

	if (done < priv->next_progress)
		return;
	priv->next_progress = done + PROGRESS_STEP;
	if (priv->opts.progress)
		priv->opts.progress(priv->opts.context, done, total);
}

size_t hwclock_perfdata_nr_parts(const struct hwclock_perfdata *file)
{
	return file->priv->nr_parts;
}

const struct perfdata_part *
hwclock_perfdata_part(const struct hwclock_perfdata *file, uint64_t pos)
{
	const struct perfdata_part *parts = file->priv->parts;
	size_t low = 0, high = file->priv->nr_parts;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (parts[middle].start <= pos)
			low = middle;
		else
			high = middle;
	}
	return &parts[low];
}

int hwclock_perfdata_read(const struct hwclock_perfdata *file, uint64_t pos,
			  void *buf, size_t size)
{
	const struct perfdata_part *part = hwclock_perfdata_part(file, pos);
	struct perfdata_section range = { pos - part->start, size };

	if (!perfdata_source_holds(&part->source, &range))
		return hwclock_fail(
			HWCLOCK_EARG,
			"%s: cannot read past the end of the records",
			part->source.name);
	return hwclock_source_read(&part->source, range.offset, buf, size);
}

const char *hwclock_perfdata_where(const struct hwclock_perfdata *file,
				   uint64_t pos, char buf[PERFDATA_WHERE_MAX])
{
	const struct perfdata_part *part = hwclock_perfdata_part(file, pos);
	size_t len = strlen(hwclock_source_where(
		&part->source, pos - part->start + part->origin, buf));

	if (part->expanded && pos >= part->expanded_from)
		snprintf(buf + len, PERFDATA_WHERE_MAX - len,
			 " after decompression");
	return buf;
}
