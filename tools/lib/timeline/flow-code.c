// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include "timeline/address-filter.h"
#include "timeline/flow-code.h"

/* Of the changes to an image's code, so many are looked at one by one, and then the last. */
#define MAX_CHANGES 8

static uint64_t time_of(const struct hwclock_recording *recording,
			uint64_t ticks)
{
	if (!ticks || ticks >= UINT64_MAX - 1)
		return ticks;
	return min_u64(hwclock_recording_time_of(recording, ticks),
		       UINT64_MAX - 1);
}

/* In ticks, and later than @after. */
static uint64_t end_of(const struct hwclock_recording *recording,
		       struct period valid, uint64_t after)
{
	if (valid.until == UINT64_MAX ||
	    !hwclock_timebase_has_tsc(recording->time))
		return UINT64_MAX;
	return max_u64(hwclock_unwrap_time(recording->time, valid.until),
		       after + 1);
}

static void find_image(const struct code_source *source, bool kernel,
		       struct period ticks, struct code_image *image)
{
	const struct flow_code *code =
		container_of(source, const struct flow_code, source);
	const struct hwclock_recording *recording = code->recording;
	struct period owned = ALL_TIME, valid = ALL_TIME, life = ALL_TIME;
	struct hwclock_symbols *symbols = code->symbols;
	const struct hwclock_thread *thread = NULL;
	int32_t pid;

	if (!kernel)
		thread = hwclock_owner_at(recording, code->queue, ticks.from,
					  &owned);
	pid = thread ? thread->pid : -1;
	image->time = image->last_time = time_of(recording, ticks.from);
	image->space = hwclock_resolve_space(symbols, pid, kernel, image->time,
					     &valid);
	image->since = valid.from;
	image->until = image->space_until =
		min_u64(owned.until, end_of(recording, valid, ticks.from));
	if (image->space && time_of(recording, ticks.until) >= valid.until) {
		/* What comes after an exec is another image altogether. */
		hwclock_maps_space(&recording->maps, pid, image->time, &life);
		image->last_time = min_u64(time_of(recording, ticks.until),
					   life.until - 1);
		valid = ALL_TIME;
		hwclock_resolve_space(symbols, pid, kernel, image->last_time,
				      &valid);
	}
	image->last_since = valid.from;
	image->next_change = valid.until < life.until ?
				     end_of(recording, valid, ticks.until) :
				     UINT64_MAX;
}

/* Whether anything but @function is at @address before the end of @image. */
static bool is_replaced(struct hwclock_symbols *symbols,
			const struct code_image *image, uint64_t address,
			const struct function *function)
{
	const struct address_space *space = image->space;
	uint64_t time = image->time;

	for (int i = 0; time < image->last_time; i++) {
		struct period valid = ALL_TIME;
		struct code_place place;
		uint8_t byte;

		hwclock_resolve_space(symbols, space->pid, false, time, &valid);
		time = i < MAX_CHANGES ?
			       min_u64(valid.until, image->last_time) :
			       image->last_time;
		hwclock_resolve_code(symbols, space, address, time, &byte, 1,
				     &place);
		if (place.function != function)
			return true;
	}
	return false;
}

static size_t read_code(const struct code_source *source,
			const struct code_image *image, uint64_t address,
			uint8_t *bytes, size_t size, struct code_owner *owner)
{
	const struct flow_code *code =
		container_of(source, const struct flow_code, source);
	const struct hwclock_pt_info *pt = code->recording->file->pt;
	struct hwclock_symbols *symbols = code->symbols;
	struct code_place place;

	size = hwclock_resolve_code(symbols, image->space, address, image->time,
				    bytes, size, owner ? &place : NULL);
	if (!owner)
		return size;
	*owner = (struct code_owner){
		.function = place.function,
		.callee = place.callee,
		.size = place.size,
		.is_entry = place.is_entry,
		.is_replaced =
			is_replaced(symbols, image, address, place.function),
	};
	if (pt && pt->filter)
		owner->in_filter = hwclock_address_filter_has(
			pt->filter,
			hwclock_space_find(image->space, address, image->time,
					   true),
			address);
	return size;
}

void hwclock_flow_code_init(struct flow_code *code,
			    const struct hwclock_recording *recording,
			    struct hwclock_symbols *symbols,
			    const struct queue *queue)
{
	*code = (struct flow_code){
		{ find_image, read_code }, recording, symbols, queue
	};
}
