// SPDX-License-Identifier: GPL-2.0
/*
 * The first 2 kB as code and the rest as its trace. One thread must agree with two, and
 * the totals must be the same with stacks as from the tight loop that runs without them.
 */
#undef NDEBUG
#include <assert.h>

#include "input.h"
#include "perf-hwclock/calls.h"

#define IMAGE_BYTES 2048

static uint64_t hash_profile(const char *image, const char *trace, int threads)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts),
					      .raw = true,
					      .threads = threads };
	struct hwclock_selection selection = { .sz = sizeof(selection) };
	const uint64_t address = 0x400000;
	struct hwclock_recording *recording;
	struct hwclock_profile *profile;
	uint64_t hash;

	if (hwclock_recording_open(&recording, trace, &opts))
		return 0;
	assert(!hwclock_symbols_open(&selection.symbols, recording, NULL));
	/* It fails for what starts like an ELF file and is none. */
	hwclock_symbols_add_image(selection.symbols, image, &address);
	assert(!hwclock_profile_open(&profile, recording, &selection,
				     threads == 1 ? HWCLOCK_PROFILE_STACKS :
						    0));
	hash = mix(mix(profile->calls, profile->instructions), profile->errors);
	for (size_t i = 0; i < profile->nr_functions; i++) {
		const struct hwclock_function_totals *totals =
			profile->functions[i];

		hash = mix(mix(hash, totals->self.ticks), totals->total.ticks);
		hash = mix(mix(hash, totals->calls),
			   totals->total.instructions);
		hash = mix(mix(hash, totals->median), totals->max);
	}
	hwclock_profile_close(profile);
	hwclock_symbols_close(selection.symbols);
	hwclock_recording_close(recording);
	return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *image, *trace;

	if (size <= IMAGE_BYTES)
		return -1;
	image = input_file(0, data, IMAGE_BYTES);
	trace = input_file(1, data + IMAGE_BYTES, size - IMAGE_BYTES);
	assert(hash_profile(image, trace, 1) == hash_profile(image, trace, 2));
	return 0;
}
