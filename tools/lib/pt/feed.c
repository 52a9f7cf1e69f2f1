// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "pt/feed.h"

/* For the events of all batches together. */
#define EVENT_MEMORY (32 << 20)
#define MIN_EVENTS 32
#define MAX_EVENTS 16384
#define MIN_CHUNK (4 << 10)
#define MAX_CHUNK (1 << 20)
/* A batch ends after this much even without events, to let progress show. */
#define MAX_BATCH_BYTES (4 << 20)
#define JOBS_PER_THREAD 4

enum job_status {
	JOB_QUEUED,
	JOB_RUNNING,
	JOB_DONE,
};

struct job {
	TAILQ_ENTRY(job) link;
	enum job_status status;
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

struct worker {
	struct pt_feed *feed;
	pthread_t thread;
	struct pt_decoder decoder;
};

struct pt_feed {
	struct lane *lanes;
	size_t nr_lanes;
	size_t depth; /* of each lane's ring; 0 on one thread */
	unsigned int threads;
	uint64_t done;
	struct pt_decoder decoder;

	struct worker *workers;
	unsigned int nr_workers;
	pthread_mutex_t lock; /* for what follows, and the status of jobs */
	pthread_cond_t job_queued, job_done;
	TAILQ_HEAD(, job) queue;
	bool closing;
};

/* Called and left with the lock held. */
static void run_job(struct pt_feed *feed, struct pt_decoder *decoder)
{
	struct job *job = TAILQ_FIRST(&feed->queue);

	TAILQ_REMOVE(&feed->queue, job, link);
	job->status = JOB_RUNNING;
	pthread_mutex_unlock(&feed->lock);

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

	pthread_mutex_lock(&feed->lock);
	job->status = JOB_DONE;
	pthread_cond_signal(&feed->job_done);
}

static void *work(void *arg)
{
	struct worker *worker = arg;
	struct pt_feed *feed = worker->feed;

	pthread_mutex_lock(&feed->lock);
	while (!feed->closing) {
		if (TAILQ_EMPTY(&feed->queue))
			pthread_cond_wait(&feed->job_queued, &feed->lock);
		else
			run_job(feed, &worker->decoder);
	}
	pthread_mutex_unlock(&feed->lock);
	return NULL;
}

/* Called with the lock held. */
static void plan_jobs(struct pt_feed *feed, struct lane *lane)
{
	if (lane->planned < lane->state.cursor.pos)
		lane->planned = lane->state.cursor.pos;
	while (lane->nr_jobs < feed->depth &&
	       lane->planned < lane->source->stream->size) {
		struct job *job =
			&lane->jobs[(lane->first_job + lane->nr_jobs++) %
				    feed->depth];

		job->status = JOB_QUEUED;
		job->source = lane->source;
		job->from = lane->planned;
		lane->planned += lane->chunk;
		job->until = lane->planned;
		TAILQ_INSERT_TAIL(&feed->queue, job, link);
		pthread_cond_signal(&feed->job_queued);
	}
}

/* Move on to the next chunk. True when a worker's batch serves for it. */
static bool take_job(struct pt_feed *feed, struct lane *lane)
{
	struct job *job = &lane->jobs[lane->first_job];
	bool taken;

	if (!lane->nr_jobs) {
		lane->until = PT_NONE;
		return false;
	}
	pthread_mutex_lock(&feed->lock);
	if (job->status == JOB_QUEUED)
		TAILQ_REMOVE(&feed->queue, job, link);
	while (job->status == JOB_RUNNING) {
		if (TAILQ_EMPTY(&feed->queue))
			pthread_cond_wait(&feed->job_done, &feed->lock);
		else
			run_job(feed, &feed->decoder);
	}

	taken = job->status == JOB_DONE && job->usable &&
		hwclock_pt_state_equal(&job->entry, &lane->state);
	if (taken) {
		struct pt_batch spare = lane->batch;

		lane->batch = job->batch;
		job->batch = spare;
		lane->state = job->exit;
	}
	lane->until = job->until;
	lane->first_job = (lane->first_job + 1) % feed->depth;
	lane->nr_jobs--;
	plan_jobs(feed, lane);
	pthread_mutex_unlock(&feed->lock);
	return taken;
}

static int decode_here(struct pt_feed *feed, struct lane *lane)
{
	int err;

	hwclock_pt_decoder_attach(
		&feed->decoder, lane->source->stream, &lane->source->request,
		feed->nr_lanes > 1 ? 2 * lane->chunk : SIZE_MAX);
	feed->decoder.state = lane->state;
	err = hwclock_pt_decode(&feed->decoder, lane->until, MAX_BATCH_BYTES,
				&lane->batch);
	lane->state = feed->decoder.state;
	return err;
}

/* A chunk should half fill a batch, and leave every thread several. */
static void size_chunks(const struct pt_feed *feed, struct lane *lane,
			uint64_t bytes, size_t events)
{
	uint64_t share =
		lane->source->stream->size / (feed->threads * JOBS_PER_THREAD);
	uint64_t fits = bytes * (lane->batch.capacity / 2) / (events + 1);

	lane->chunk =
		pt_clamp(fits < share ? fits : share, MIN_CHUNK, MAX_CHUNK);
}

int hwclock_pt_feed_next(struct pt_feed *feed, size_t index,
			 const struct pt_batch **batch)
{
	struct lane *lane = &feed->lanes[index];
	uint64_t pos = lane->state.cursor.pos;
	bool taken = false;
	int err;

	if (lane->state.mode == PT_DONE)
		return HWCLOCK_END;
	while (!taken && pt_state_reached(&lane->state, lane->until))
		taken = take_job(feed, lane);
	err = taken ? 0 : decode_here(feed, lane);
	if (err)
		return err;

	feed->done += lane->state.cursor.pos - pos;
	if (lane->state.cursor.pos > pos + MIN_CHUNK / 4)
		size_chunks(feed, lane, lane->state.cursor.pos - pos,
			    lane->batch.nr_events);
	*batch = &lane->batch;
	return 0;
}

uint64_t hwclock_pt_feed_done(const struct pt_feed *feed)
{
	return feed->done;
}

static int init_batch(struct pt_batch *batch, size_t capacity)
{
	batch->capacity = capacity;
	batch->events = malloc(capacity * sizeof(*batch->events));
	return batch->events ? 0 : hwclock_fail_errno("cannot allocate events");
}

static int init_lane(struct pt_feed *feed, struct lane *lane,
		     const struct pt_source *source)
{
	size_t batches = feed->nr_lanes * (feed->depth + 1);
	size_t capacity =
		pt_clamp(EVENT_MEMORY / sizeof(struct pt_event) / batches,
			 MIN_EVENTS, MAX_EVENTS);
	int err = init_batch(&lane->batch, capacity);

	lane->source = source;
	lane->chunk = MIN_CHUNK;
	lane->until = feed->depth ? lane->chunk : PT_NONE;
	lane->planned = lane->until;
	if (!source->stream->nr_runs)
		lane->state.mode = PT_DONE;
	if (err || !feed->depth)
		return err;
	lane->jobs = calloc(feed->depth, sizeof(*lane->jobs));
	if (!lane->jobs)
		return hwclock_fail_errno("cannot allocate jobs");
	for (size_t i = 0; !err && i < feed->depth; i++)
		err = init_batch(&lane->jobs[i].batch, capacity);
	if (!err)
		plan_jobs(feed, lane);
	return err;
}

/* The reader does whatever no worker has taken, so any number will do. */
static void start_workers(struct pt_feed *feed, const struct pt_config *config)
{
	sigset_t all, old;

	feed->workers = calloc(feed->threads - 1, sizeof(*feed->workers));
	if (!feed->workers)
		return;
	/* Signals are for the application's threads. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	for (; feed->nr_workers < feed->threads - 1; feed->nr_workers++) {
		struct worker *worker = &feed->workers[feed->nr_workers];

		worker->feed = feed;
		if (hwclock_pt_decoder_init(&worker->decoder, config) ||
		    pthread_create(&worker->thread, NULL, work, worker)) {
			hwclock_pt_decoder_free(&worker->decoder);
			break;
		}
	}
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

static int init_feed(struct pt_feed *feed, const struct pt_config *config,
		     const struct pt_source *sources, size_t nr_sources,
		     unsigned int threads)
{
	uint64_t chunks = 0;
	int err;

	feed->lanes = calloc(nr_sources + 1, sizeof(*feed->lanes));
	if (!feed->lanes)
		return hwclock_fail_errno("cannot allocate queues");
	feed->nr_lanes = nr_sources;
	for (size_t i = 0; i < nr_sources; i++)
		chunks += sources[i].stream->size / (2 * MIN_CHUNK);
	feed->threads = pt_clamp(threads < chunks ? threads : chunks, 1,
				 PT_MAX_THREADS);
	if (feed->threads > 1)
		feed->depth =
			(feed->threads * JOBS_PER_THREAD - 1) / nr_sources + 1;

	err = hwclock_pt_decoder_init(&feed->decoder, config);
	for (size_t i = 0; !err && i < nr_sources; i++)
		err = init_lane(feed, &feed->lanes[i], &sources[i]);
	if (!err && feed->threads > 1)
		start_workers(feed, config);
	return err;
}

int hwclock_pt_feed_open(struct pt_feed **result,
			 const struct pt_config *config,
			 const struct pt_source *sources, size_t nr_sources,
			 unsigned int threads)
{
	struct pt_feed *feed = calloc(1, sizeof(*feed));
	int err;

	if (!feed)
		return hwclock_fail_errno("cannot allocate a decoder");
	pthread_mutex_init(&feed->lock, NULL);
	pthread_cond_init(&feed->job_queued, NULL);
	pthread_cond_init(&feed->job_done, NULL);
	TAILQ_INIT(&feed->queue);
	err = init_feed(feed, config, sources, nr_sources, threads);
	if (err)
		hwclock_pt_feed_close(feed);
	else
		*result = feed;
	return err;
}

void hwclock_pt_feed_close(struct pt_feed *feed)
{
	if (!feed)
		return;
	pthread_mutex_lock(&feed->lock);
	feed->closing = true;
	pthread_cond_broadcast(&feed->job_queued);
	pthread_mutex_unlock(&feed->lock);
	for (unsigned int i = 0; i < feed->nr_workers; i++) {
		pthread_join(feed->workers[i].thread, NULL);
		hwclock_pt_decoder_free(&feed->workers[i].decoder);
	}
	for (size_t i = 0; i < feed->nr_lanes; i++) {
		struct lane *lane = &feed->lanes[i];

		for (size_t j = 0; lane->jobs && j < feed->depth; j++)
			free(lane->jobs[j].batch.events);
		free(lane->jobs);
		free(lane->batch.events);
	}
	hwclock_pt_decoder_free(&feed->decoder);
	pthread_cond_destroy(&feed->job_done);
	pthread_cond_destroy(&feed->job_queued);
	pthread_mutex_destroy(&feed->lock);
	free(feed->workers);
	free(feed->lanes);
	free(feed);
}
