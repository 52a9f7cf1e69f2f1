// SPDX-License-Identifier: GPL-2.0
/* Events that are scheduled together: {a,b} with modifiers behind. */
#include <stdlib.h>
#include <string.h>

#include "event.h"
#include "../host/pt.h"

int events_group(struct events *events, size_t first, char *modifiers)
{
	char *leader_samples = strchr(modifiers, 'S');
	int err = 0;

	if (leader_samples)
		memmove(leader_samples, leader_samples + 1,
			strlen(leader_samples));
	for (size_t i = first; !err && i < events->count; i++) {
		struct event *event = &events->list[i];

		if (i > first && !strcmp(event->pmu, INTEL_PT))
			return hwclock_fail(
				HWCLOCK_EARG,
				"intel_pt must come first in its group");
		event->group_size = events->count - first;
		event->place_in_group = i - first;
		event->leader_samples = leader_samples;
		err = *modifiers ? event_modify(event, modifiers) : 0;
	}
	return err;
}

void event_set_group_attr(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (event->place_in_group) {
		attr->disabled = attr->enable_on_exec = 0;
		attr->pinned = attr->exclusive = 0;
	}
	if (!event->leader_samples)
		return;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= PERF_FORMAT_GROUP;
	if (event->place_in_group)
		attr->sample_period = attr->freq = 0;
}

size_t event_words_per_count(const struct event *event)
{
	/* Its value, its ID, and perhaps its count of lost samples. */
	return event->attr.read_format & PERF_FORMAT_LOST ? 3 : 2;
}

int event_group_fd(const struct event *event, int tid, int cpu)
{
	const struct event *leader = event - event->place_in_group;

	for (size_t i = leader->nr_counters; event != leader && i--;) {
		if (leader->counters[i].tid == tid &&
		    leader->counters[i].cpu == cpu)
			return leader->counters[i].fd;
	}
	return -1;
}

void events_describe_groups(const struct events *events,
			    struct hwclock_bytes *feature)
{
	for (size_t i = 0; i < events->count; i++) {
		if (events->list[i].group_size < 2 ||
		    events->list[i].gives_stacks ||
		    events->list[i].place_in_group)
			continue;
		if (!feature->size)
			hwclock_bytes_u32(feature, 0);
		hwclock_bytes_string(feature, "{anon_group}");
		hwclock_bytes_u32(feature, i);
		hwclock_bytes_u32(feature, events->list[i].group_size);
		if (!feature->failed)
			++*(uint32_t *)feature->data;
	}
}
