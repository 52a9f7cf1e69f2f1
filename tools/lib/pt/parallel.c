// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "base/pool.h"
#include "pt/parallel.h"

/* For the events of all batches together. */
#define EVENT_MEMORY (32 << 20)
#define MIN_EVENTS 32
#define MAX_EVENTS 16384
#define MIN_CHUNK (4 << 10)
#define MAX_CHUNK (1 << 20)
/* A batch ends after this much even without events, to let progress show. */
#define MAX_BATCH_BYTES (4 << 20)
#define JOBS_PER_THREAD 4

struct job {
	struct pool_job work;
	struct pt_parallel *parallel;
	const struct pt_source *source;
	uint64_t from, until;
	bool usable;
	struct pt_state entry, exit;
	struct pt_batch batch;
};

/* The reader's progress through one source. Only its thread comes here. */
struct lane {
	const struct pt_source *source;
	struct pt_state state;
	uint64_t until; /* the end of the chunk that the state is in */
	struct pt_batch batch;
	struct job *jobs; /* a ring, of the chunks that follow */
	size_t first_job, nr_jobs;
	uint64_t planned; /* the end of the last of those */
	uint64_t chunk;
};

struct pt_parallel {
	struct lane *lanes;
	size_t nr_lanes;
	size_t depth; /* of each lane's ring; 0 on one thread */
	unsigned int threads;
	uint64_t done;
	struct pool *pool;
	struct pt_decoder *decoders; /* for each of its threads */
};

static void run_job(struct pool_job *work, unsigned int thread)
{
	struct job *job = container_of(work, struct job, work);
	struct pt_decoder *decoder = &job->parallel->decoders[thread];

	hwclock_pt_decoder_attach(decoder, job->source->stream,
				  &job->source->request, SIZE_MAX);
	job->usable = hwclock_pt_decoder_guess(decoder, job->from, job->until,
					       &job->batch);
	job->entry = decoder->state;
	/* The reader meets a failure again, and has the message then. */
	if (job->usable && hwclock_pt_decode(decoder, job->until,
					     MAX_BATCH_BYTES, &job->batch))
		job->usable = false;
	job->exit = decoder->state;
}

static void plan_jobs(struct pt_parallel *parallel, struct lane *lane)
{
	if (lane->planned < lane->state.cursor.pos)
		lane->planned = lane->state.cursor.pos;
	while (lane->nr_jobs < parallel->depth &&
	       lane->planned < lane->source->stream->size) {
		struct job *job =
			&lane->jobs[(lane->first_job + lane->nr_jobs++) %
				    parallel->depth];

		job->work.run = run_job;
		job->parallel = parallel;
		job->source = lane->source;
		job->from = lane->planned;
		lane->planned += lane->chunk;
		job->until = lane->planned;
		hwclock_pool_submit(parallel->pool, &job->work);
	}
}

/* Move on to the next chunk. True when a worker's batch serves for it. */
static bool take_job(struct pt_parallel *parallel, struct lane *lane)
{
	struct job *job = &lane->jobs[lane->first_job];
	bool taken;

	if (!lane->nr_jobs) {
		lane->until = PT_NONE;
		return false;
	}
	taken = hwclock_pool_claim(parallel->pool, &job->work) && job->usable &&
		hwclock_pt_state_equal(&job->entry, &lane->state);
	if (taken) {
		struct pt_batch spare = lane->batch;

		lane->batch = job->batch;
		job->batch = spare;
		lane->state = job->exit;
	}
	lane->until = job->until;
	lane->first_job = (lane->first_job + 1) % parallel->depth;
	lane->nr_jobs--;
	plan_jobs(parallel, lane);
	return taken;
}

static int decode_here(struct pt_parallel *parallel, struct lane *lane)
{
	int err;

	hwclock_pt_decoder_attach(parallel->decoders, lane->source->stream,
				  &lane->source->request,
				  parallel->nr_lanes > 1 ? 2 * lane->chunk :
							   SIZE_MAX);
	parallel->decoders->state = lane->state;
	err = hwclock_pt_decode(parallel->decoders, lane->until,
				MAX_BATCH_BYTES, &lane->batch);
	lane->state = parallel->decoders->state;
	return err;
}

/* A chunk should half fill a batch, and leave every thread several. */
static void size_chunks(const struct pt_parallel *parallel, struct lane *lane,
			uint64_t bytes, size_t events)
{
	uint64_t share = lane->source->stream->size /
			 (parallel->threads * JOBS_PER_THREAD);
	uint64_t fits = bytes * (lane->batch.capacity / 2) / (events + 1);

	lane->chunk =
		pt_clamp(fits < share ? fits : share, MIN_CHUNK, MAX_CHUNK);
}

int hwclock_pt_parallel_next(struct pt_parallel *parallel, size_t index,
			     const struct pt_batch **batch)
{
	struct lane *lane = &parallel->lanes[index];
	uint64_t pos = lane->state.cursor.pos;
	bool taken = false;
	int err;

	if (lane->state.mode == PT_DONE)
		return HWCLOCK_END;
	while (!taken && pt_state_reached(&lane->state, lane->until))
		taken = take_job(parallel, lane);
	err = taken ? 0 : decode_here(parallel, lane);
	if (err)
		return err;

	parallel->done += lane->state.cursor.pos - pos;
	if (lane->state.cursor.pos > pos + MIN_CHUNK / 4)
		size_chunks(parallel, lane, lane->state.cursor.pos - pos,
			    lane->batch.nr_events);
	*batch = &lane->batch;
	return 0;
}

const struct pt_state *
hwclock_pt_parallel_state(const struct pt_parallel *parallel, size_t index)
{
	return &parallel->lanes[index].state;
}

uint64_t hwclock_pt_parallel_done(const struct pt_parallel *parallel)
{
	return parallel->done;
}

static int init_batch(struct pt_batch *batch, size_t capacity)
{
	batch->capacity = capacity;
	batch->events = malloc(capacity * sizeof(*batch->events));
	return batch->events ? 0 : hwclock_fail_errno("cannot allocate events");
}

static int init_lane(struct pt_parallel *parallel, struct lane *lane,
		     const struct pt_source *source)
{
	size_t batches = parallel->nr_lanes * (parallel->depth + 1);
	size_t capacity =
		pt_clamp(EVENT_MEMORY / sizeof(struct pt_event) / batches,
			 MIN_EVENTS, MAX_EVENTS);
	int err = init_batch(&lane->batch, capacity);

	lane->source = source;
	lane->chunk = MIN_CHUNK;
	if (source->from) {
		lane->state = *source->from;
		/* That was for another request. */
		lane->state.next_reading = 0;
	}
	lane->until = parallel->depth ? lane->state.cursor.pos + lane->chunk :
					PT_NONE;
	lane->planned = lane->until;
	if (!source->stream->nr_runs)
		lane->state.mode = PT_DONE;
	if (err || !parallel->depth)
		return err;
	lane->jobs = calloc(parallel->depth, sizeof(*lane->jobs));
	if (!lane->jobs)
		return hwclock_fail_errno("cannot allocate jobs");
	for (size_t i = 0; !err && i < parallel->depth; i++)
		err = init_batch(&lane->jobs[i].batch, capacity);
	if (!err)
		plan_jobs(parallel, lane);
	return err;
}

static int init_parallel(struct pt_parallel *parallel,
			 const struct pt_config *config,
			 const struct pt_source *sources, size_t nr_sources,
			 unsigned int threads)
{
	uint64_t chunks = 0;
	int err;

	parallel->lanes = calloc(nr_sources + 1, sizeof(*parallel->lanes));
	if (!parallel->lanes)
		return hwclock_fail_errno("cannot allocate queues");
	parallel->nr_lanes = nr_sources;
	for (size_t i = 0; i < nr_sources; i++)
		chunks += sources[i].stream->size / (2 * MIN_CHUNK);
	parallel->threads = pt_clamp(threads < chunks ? threads : chunks, 1,
				     PT_MAX_THREADS);
	if (parallel->threads > 1)
		parallel->depth =
			(parallel->threads * JOBS_PER_THREAD - 1) / nr_sources +
			1;

	err = hwclock_calloc(&parallel->decoders, parallel->threads,
			     sizeof(*parallel->decoders));
	for (size_t i = 0; !err && i < parallel->threads; i++)
		err = hwclock_pt_decoder_init(&parallel->decoders[i], config);
	err = err ?: hwclock_pool_open(&parallel->pool, parallel->threads);
	for (size_t i = 0; !err && i < nr_sources; i++)
		err = init_lane(parallel, &parallel->lanes[i], &sources[i]);
	return err;
}

int hwclock_pt_parallel_open(struct pt_parallel **result,
			     const struct pt_config *config,
			     const struct pt_source *sources, size_t nr_sources,
			     unsigned int threads)
{
	struct pt_parallel *parallel = calloc(1, sizeof(*parallel));
	int err;

	if (!parallel)
		return hwclock_fail_errno("cannot allocate a decoder");
	err = init_parallel(parallel, config, sources, nr_sources, threads);
	if (err)
		hwclock_pt_parallel_close(parallel);
	else
		*result = parallel;
	return err;
}

void hwclock_pt_parallel_close(struct pt_parallel *parallel)
{
	if (!parallel)
		return;
	hwclock_pool_close(parallel->pool);
	for (size_t i = 0; i < parallel->nr_lanes; i++) {
		struct lane *lane = &parallel->lanes[i];

		for (size_t j = 0; lane->jobs && j < parallel->depth; j++)
			free(lane->jobs[j].batch.events);
		free(lane->jobs);
		free(lane->batch.events);
	}
	for (size_t i = 0; parallel->decoders && i < parallel->threads; i++)
		hwclock_pt_decoder_free(&parallel->decoders[i]);
	free(parallel->decoders);
	free(parallel->lanes);
	free(parallel);
}
