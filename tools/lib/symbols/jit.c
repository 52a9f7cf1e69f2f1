// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <string.h>
#include <sys/mman.h>

#include "symbols/jit.h"

/* In an untimed history the order in the file stands for the time. Old code all has this one. */
#define BEFORE_RECORDING 1

void hwclock_jit_add(struct jit *jit, const struct jit_code *code,
		     size_t offset, uint64_t time)
{
	size_t index = jit->codes.count;
	struct jit_code *own = map_get(&jit->codes, index, struct jit_code);

	if (!own)
		return;
	*own = *code;
	if (jit->untimed)
		time = BEFORE_RECORDING +
		       (offset < jit->old_size ? 0 : index + 1);
	hwclock_history_add(&jit->history,
			    (struct history_item){ .start = code->symbol.start,
						   .end = code->symbol.end,
						   .from = time,
						   .value = own });
}

/* A perf map has no bytes, so there a line that is repeated changes nothing. */
static bool is_repeated(const struct jit_code *a, const struct jit_code *b)
{
	return !a->bytes && !b->bytes &&
	       !strcmp(a->symbol.name, b->symbol.name);
}

/* Any of those that were at @address since the recording began could be the one. */
static enum jit_answer find_untimed(const struct history *history,
				    uint64_t address, struct jit_code **code)
{
	const struct history_item *item =
		hwclock_history_at(history, address, BEFORE_RECORDING);
	uint64_t time = BEFORE_RECORDING;

	*code = item ? item->value : NULL;
	while ((item = hwclock_history_after(history, address, time))) {
		if (*code && !is_repeated(*code, item->value)) {
			*code = NULL;
			return JIT_AMBIGUOUS;
		}
		*code = item->value;
		time = item->from;
	}
	return *code ? JIT_FOUND : JIT_NOTHING;
}

enum jit_answer hwclock_jit_find(const struct jit *jit, uint64_t address,
				 uint64_t time, bool later,
				 struct period *period, struct jit_code **code)
{
	const struct history *history = &jit->history;
	const struct history_item *item;

	if (jit->untimed)
		return find_untimed(history, address, code);
	hwclock_moments_narrow(&history->changes, time, period);
	item = later ? hwclock_history_after(history, address, time) :
		       hwclock_history_at(history, address, time);
	*code = item ? item->value : NULL;
	return item ? JIT_FOUND : JIT_NOTHING;
}

void hwclock_jit_free(struct jit *jit)
{
	struct jit_code *code;

	map_for_each(&jit->codes, code)
		hwclock_map_free(&code->rules);
	hwclock_history_free(&jit->history);
	hwclock_map_free(&jit->codes);
	hwclock_dso_free(&jit->dso);
	if (jit->text)
		munmap(jit->text, jit->size);
}
