// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes as a bare PT stream, or as a perf.data if they start like one. The
 * scalar path on one thread must agree with a vector path on two.
 */
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/summary.h"
#include "timeline/timeline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t mix(uint64_t hash, uint64_t value)
{
	return (hash ^ value) * 0x100000001b3 + 1;
}

/* Of the events that are not timing packets. */
static uint64_t hash_events(struct hwclock_timeline *timeline, uint32_t kinds)
{
	struct hwclock_selection selection = { .sz = sizeof(selection),
					       .kinds = kinds };
	const struct hwclock_event *event;
	uint64_t hash = 0, time = 0;
	int err = hwclock_timeline_select(timeline, &selection);

	while (!err && !(err = hwclock_timeline_next(timeline, &event))) {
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
		hash = mix(hash, strlen(hwclock_timeline_detail(timeline)));
	}
	assert(err == HWCLOCK_END);
	return hash;
}

static uint64_t hash_summary(struct hwclock_timeline *timeline)
{
	struct summary summary;
	uint64_t hash = 0;

	if (hwclock_summarize(timeline->recording, NULL, NULL, &summary))
		abort();
	for (size_t i = 0; i < summary.nr_queues; i++) {
		const struct queue_summary *queue = &summary.queues[i];

		hash = mix(mix(hash, queue->pt.cycles), queue->pt.traced);
		hash = mix(mix(hash, queue->facts.counts.held),
			   queue->facts.counts.lost_mtcs);
	}
	hwclock_summary_free(&summary);
	return hash;
}

static uint64_t decode(const char *path, struct hwclock_timeline_opts opts,
		       const char *no_simd)
{
	struct hwclock_timeline *timeline;
	bool fast = strcmp(no_simd, "1") != 0;
	uint64_t hash;

	setenv("HWCLOCK_NO_SIMD", no_simd, 1);
	opts.threads = 1 + fast;
	if (hwclock_timeline_open(&timeline, path, &opts))
		return 0;
	hash = hash_events(timeline, fast ? ~HWCLOCK_KINDS_TIMING : ~0u);
	hash = mix(hash, hash_summary(timeline));
	hwclock_timeline_close(timeline);
	return hash;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hwclock_timeline_opts opts = { .sz = sizeof(opts) };
	int fd = memfd_create("input", 0);
	char path[32];

	if (fd < 0 || write(fd, data, size) != (ssize_t)size)
		abort();
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	opts.raw = size < 8 || memcmp(data, "PERFILE2", 8) != 0;
	/* The size picks whether the ratios are given, and which. */
	if (opts.raw && size % 4) {
		opts.tsc_art_n = 250;
		opts.tsc_art_d = size % 4;
		opts.max_nonturbo_ratio = 20;
		opts.has_mtc_period = true;
		opts.mtc_period = size % 8 < 4 ? 3 : size / 8 % 16;
	}
	assert(decode(path, opts, "1") ==
	       decode(path, opts, size % 3 ? "" : "avx512"));
	close(fd);
	return 0;
}
