// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <stdlib.h>

#include "base/pool.h"
#include "pt/parallel.h"

/* For the events of all batches together. */
#define EVENT_MEMORY (32 << 20)
#define MIN_EVENTS 32
#define MAX_EVENTS 16384
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define MIN_CHUNK 256 /* so that a short input has several */
/* So that every job runs, and a run can be repeated. */
#define READER_RUNS_JOBS true
#else
#define MIN_CHUNK (4 << 10)
#define READER_RUNS_JOBS false
#endif
#define MAX_CHUNK (1 << 20)
/* A batch ends after this much even without events, to let progress show. */
#define MAX_BATCH_BYTES (4 << 20)
#define JOBS_PER_THREAD 4

/* For the blocks of all threads together. */
#define BLOCK_MEMORY (128 << 20)

/* Where decoding has got to, and what it gave last. */
struct progress {
	struct pt_state state;
	struct pt_batch batch;
	/* With code, these take the place of the batch. */
	struct flow_state flow;
	struct flow_steps steps;
};

struct job {
	struct pool_job work;
	struct pt_parallel *parallel;
	const struct pt_source *source;
	uint64_t from, until;
	bool usable;
	struct pt_state entry;
	struct progress result;
};

/* The reader's progress through one source. Only its thread comes here. */
struct lane {
	const struct pt_source *source;
	struct progress at;
	uint64_t until; /* the end of the chunk that the state is in */
	struct job *jobs; /* a ring, of the chunks that follow */
	size_t first_job, nr_jobs;
	uint64_t planned; /* the end of the last of those */
	uint64_t chunk;
};

/* One thread's means. */
struct worker {
	struct pt_decoder decoder;
	/* With code. */
	struct flow_decoder *flow;
	struct pt_batch branches;
};

struct pt_parallel {
	struct lane *lanes;
	size_t nr_lanes;
	size_t depth; /* of each lane's ring; 0 on one thread */
	size_t batch_size; /* in events or steps */
	uint64_t longest; /* of the streams */
	unsigned int threads;
	uint64_t done;
	struct pool *pool;
	struct worker *workers; /* for each of its threads */
};

/* From one PSB+ to the next at a time, so that where a chunk starts changes no step. */
static int follow_code(const struct pt_parallel *parallel,
		       struct worker *worker, const struct pt_source *source,
		       uint64_t until, struct progress *to)
{
	const struct pt_state *state = &worker->decoder.state;
	/* A job that stops short leaves the rest of its chunk to the reader. */
	size_t most = parallel->depth ? 4 * parallel->batch_size :
					parallel->batch_size / 64 + 1;
	uint64_t end = state->cursor.pos + MAX_BATCH_BYTES;
	int err = 0;

	to->steps.count = 0;
	to->steps.waits = (struct flow_waits){};
	while (!err && !pt_state_reached(state, until) &&
	       to->steps.count < most && state->cursor.pos < end)
		err = hwclock_pt_decode(&worker->decoder, state->at_seam ? state->psb + 1 : 0, INT64_MAX, &worker->branches) ?:
			      hwclock_flow_follow(worker->flow, source->code,
						  &to->flow, &worker->branches,
						  &to->steps);
	return err;
}

static int decode(const struct pt_parallel *parallel, struct worker *worker,
		  const struct pt_source *source, uint64_t until,
		  struct progress *to)
{
	int err = source->code ?
			  follow_code(parallel, worker, source, until, to) :
			  hwclock_pt_decode(&worker->decoder, until,
					    MAX_BATCH_BYTES, &to->batch);

	to->state = worker->decoder.state;
	return err;
}

static void run_job(struct pool_job *work, unsigned int thread)
{
	struct job *job = container_of(work, struct job, work);
	struct worker *worker = &job->parallel->workers[thread];
	const struct pt_source *source = job->source;
	struct progress *result = &job->result;

	hwclock_pt_decoder_attach(&worker->decoder, source->stream,
				  &source->request, SIZE_MAX);
	job->usable = hwclock_pt_decoder_guess(
		&worker->decoder, job->from, job->until,
		source->code ? &worker->branches : &result->batch);
	job->entry = worker->decoder.state;
	/* The reader meets a failure again, and has the message then. */
	if (job->usable && source->code) {
		result->flow = (struct flow_state){};
		job->usable = !hwclock_flow_follow(worker->flow, source->code,
						   &result->flow,
						   &worker->branches,
						   &result->steps);
	}
	job->usable = job->usable && !decode(job->parallel, worker, source,
					     job->until, result);
}

static void plan_jobs(struct pt_parallel *parallel, struct lane *lane)
{
	if (lane->planned < lane->at.state.cursor.pos)
		lane->planned = lane->at.state.cursor.pos;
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
	if (READER_RUNS_JOBS)
		run_job(&job->work, 1);
	taken = (hwclock_pool_claim(parallel->pool, &job->work) ||
		 READER_RUNS_JOBS) &&
		job->usable &&
		hwclock_pt_state_equal(&job->entry, &lane->at.state);
	if (taken) {
		struct progress spare = lane->at;

		lane->at = job->result;
		job->result = spare;
	}
	lane->until = job->until;
	lane->first_job = (lane->first_job + 1) % parallel->depth;
	lane->nr_jobs--;
	plan_jobs(parallel, lane);
	return taken;
}

static int decode_here(struct pt_parallel *parallel, struct lane *lane)
{
	struct worker *worker = parallel->workers;

	hwclock_pt_decoder_attach(
		&worker->decoder, lane->source->stream, &lane->source->request,
		parallel->nr_lanes > 1 ? 2 * lane->chunk : SIZE_MAX);
	worker->decoder.state = lane->at.state;
	return decode(parallel, worker, lane->source, lane->until, &lane->at);
}

/* A chunk should half fill a batch, and leave every thread several. */
static void size_chunks(const struct pt_parallel *parallel, struct lane *lane,
			uint64_t bytes, size_t events)
{
	uint64_t share = lane->source->stream->size /
			 (parallel->threads * JOBS_PER_THREAD);
	uint64_t fits = bytes * (parallel->batch_size / 2) / (events + 1);

	lane->chunk =
		pt_clamp(fits < share ? fits : share, MIN_CHUNK, MAX_CHUNK);
}

int hwclock_pt_parallel_next(struct pt_parallel *parallel, size_t index,
			     const struct pt_batch **batch)
{
	struct lane *lane = &parallel->lanes[index];
	uint64_t pos = lane->at.state.cursor.pos;
	bool taken = false;
	int err;

	if (lane->at.state.mode == PT_DONE)
		return HWCLOCK_END;
	while (!taken && pt_state_reached(&lane->at.state, lane->until))
		taken = take_job(parallel, lane);
	err = taken ? 0 : decode_here(parallel, lane);
	if (err)
		return err;

	parallel->done += lane->at.state.cursor.pos - pos;
	if (lane->at.state.cursor.pos > pos + MIN_CHUNK / 4)
		size_chunks(parallel, lane, lane->at.state.cursor.pos - pos,
			    lane->at.batch.nr_events + lane->at.steps.count);
	*batch = &lane->at.batch;
	return 0;
}

int hwclock_pt_parallel_steps(struct pt_parallel *parallel, size_t index,
			      const struct flow_steps **steps)
{
	const struct pt_batch *unused;

	*steps = &parallel->lanes[index].at.steps;
	return hwclock_pt_parallel_next(parallel, index, &unused);
}

const struct pt_state *
hwclock_pt_parallel_state(const struct pt_parallel *parallel, size_t index)
{
	return &parallel->lanes[index].at.state;
}

uint64_t hwclock_pt_parallel_done(const struct pt_parallel *parallel)
{
	return parallel->done;
}

/* A short stream is unlikely to have more events than bytes. */
static size_t most_events(const struct pt_parallel *parallel)
{
	return min_u64(MAX_EVENTS, parallel->longest + MIN_EVENTS);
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
	size_t capacity = source->code ? 1 : parallel->batch_size;
	int err = init_batch(&lane->at.batch, capacity);

	lane->source = source;
	lane->chunk = MIN_CHUNK;
	if (source->from) {
		lane->at.state = *source->from;
		/* That was for another request. */
		lane->at.state.next_reading = 0;
	}
	lane->until = parallel->depth ?
			      lane->at.state.cursor.pos + lane->chunk :
			      PT_NONE;
	lane->planned = lane->until;
	if (!source->stream->nr_runs)
		lane->at.state.mode = PT_DONE;
	if (err || !parallel->depth)
		return err;
	lane->jobs = calloc(parallel->depth, sizeof(*lane->jobs));
	if (!lane->jobs)
		return hwclock_fail_errno("cannot allocate jobs");
	for (size_t i = 0; !err && i < parallel->depth; i++)
		err = init_batch(&lane->jobs[i].result.batch, capacity);
	if (!err)
		plan_jobs(parallel, lane);
	return err;
}

static int init_worker(const struct pt_parallel *parallel,
		       struct worker *worker, const struct pt_config *config,
		       bool follows_code)
{
	int err = hwclock_pt_decoder_init(&worker->decoder, config,
					  parallel->longest);

	if (err || !follows_code)
		return err;
	worker->flow = calloc(1, sizeof(*worker->flow));
	if (!worker->flow)
		return hwclock_fail_errno("cannot allocate a decoder");
	worker->flow->max_blocks =
		BLOCK_MEMORY / sizeof(struct block) / parallel->threads;
	worker->flow->has_cyc = config->cyc;
	worker->flow->places_cyc = config->cyc &&
				   (config->tsc_ctc_d || config->nonturbo);
	if (!config->cyc && config->tsc_ctc_d && !config->skz84 &&
	    config->has_mtc)
		worker->flow->mtc_ticks =
			pt_clock_time(&(struct pt_clock){}, config, 1);
	return init_batch(&worker->branches, most_events(parallel));
}

static void free_worker(struct worker *worker)
{
	hwclock_pt_decoder_free(&worker->decoder);
	if (worker->flow)
		hwclock_block_cache_clear(&worker->flow->cache);
	free(worker->flow);
	free(worker->branches.events);
}

static void free_progress(struct progress *progress)
{
	free(progress->batch.events);
	free(progress->steps.list);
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
	for (size_t i = 0; i < nr_sources; i++) {
		chunks += sources[i].stream->size / (2 * MIN_CHUNK);
		parallel->longest =
			max_u64(parallel->longest, sources[i].stream->size);
	}
	parallel->threads = pt_clamp(threads < chunks ? threads : chunks, 1,
				     PT_MAX_THREADS);
	if (parallel->threads > 1)
		parallel->depth =
			(parallel->threads * JOBS_PER_THREAD - 1) / nr_sources +
			1;

	parallel->batch_size =
		pt_clamp(EVENT_MEMORY / sizeof(struct pt_event) /
				 ((nr_sources ?: 1) * (parallel->depth + 1)),
			 MIN_EVENTS, most_events(parallel));
	err = hwclock_calloc(&parallel->workers, parallel->threads,
			     sizeof(*parallel->workers));
	for (size_t i = 0; !err && i < parallel->threads; i++)
		err = init_worker(parallel, &parallel->workers[i], config,
				  nr_sources && sources->code);
	if (!err)
		err = hwclock_pool_open(&parallel->pool,
					READER_RUNS_JOBS ? 1 :
							   parallel->threads);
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
			free_progress(&lane->jobs[j].result);
		free(lane->jobs);
		free_progress(&lane->at);
	}
	for (size_t i = 0; parallel->workers && i < parallel->threads; i++)
		free_worker(&parallel->workers[i]);
	free(parallel->workers);
	free(parallel->lanes);
	free(parallel);
}
