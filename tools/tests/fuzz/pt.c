// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes as a bare PT stream, or as a perf.data if they start like one. The
 * scalar path on one thread must agree with a vector path on two.
 */
#undef NDEBUG
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "perf-hwclock/analysis.h"

/* Of the events that are not timing packets. */
static uint64_t hash_events(const struct hwclock_recording *recording,
			    uint32_t kinds)
{
	struct hwclock_selection selection = { .sz = sizeof(selection),
					       .kinds = kinds };
	const struct hwclock_event *event;
	struct hwclock_iterator *events;
	uint64_t hash = 0, time = 0;
	int err = hwclock_iterator_open(&events, recording, &selection);

	while (!err && !(err = hwclock_iterator_next(events, &event))) {
		assert(hwclock_kind_name(event->kind));
		if (event->queue >= 0) {
			assert(event->tsc >= time);
			time = event->tsc;
		}
		if (HWCLOCK_KIND_BIT(event->kind) & HWCLOCK_KINDS_TIMING)
			continue;
		hash = mix(mix(mix(hash, event->tsc), event->cycles),
			   event->ip);
		hash = mix(mix(hash, event->offset), event->tid);
		hash = mix(hash, strlen(hwclock_iterator_detail(events)));
	}
	assert(err == HWCLOCK_END);
	hwclock_iterator_close(events);
	return hash;
}

static uint64_t hash_summary(const struct hwclock_recording *recording)
{
	struct hwclock_summary *summary;
	uint64_t hash = 0;

	assert(!hwclock_summarize(&summary, recording, NULL));
	for (size_t i = 0; i < summary->nr_queues; i++) {
		const struct hwclock_queue_totals *queue = summary->queues[i];

		hash = mix(mix(hash, queue->pt.cycles), queue->pt.traced);
		hash = mix(mix(hash, queue->held), queue->skipped_mtcs);
	}
	hwclock_summary_free(summary);
	return hash;
}

/* The size picks one of the two passes, which gives twice as many runs. */
static uint64_t decode(const char *path, struct hwclock_timeline_opts opts,
		       const char *no_simd, size_t size)
{
	bool fast = strcmp(no_simd, "1") != 0;
	struct hwclock_recording *recording;
	uint64_t hash;

	setenv("HWCLOCK_NO_SIMD", no_simd, 1);
	opts.threads = 1 + fast;
	if (hwclock_recording_open(&recording, path, &opts))
		return 0;
	hash = size / 128 % 2 ? hash_summary(recording) :
				hash_events(recording,
					    fast ? ~HWCLOCK_KINDS_TIMING : ~0u);
	hwclock_recording_close(recording);
	return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts) };
	const char *path = input_file(0, data, size);

	opts.raw = size < 8 || memcmp(data, "PERFILE2", 8) != 0;
	/* The size picks whether the ratios are given, and which. */
	if (opts.raw && size % 4) {
		opts.tsc_art_n = 250;
		opts.tsc_art_d = size % 4;
		opts.max_nonturbo_ratio = 20;
		opts.has_mtc_period = true;
		opts.mtc_period = size % 8 < 4 ? 3 : size / 8 % 16;
	}
	assert(decode(path, opts, "1", size) ==
	       decode(path, opts, size % 3 ? "" : "avx512", size));
	return 0;
}
