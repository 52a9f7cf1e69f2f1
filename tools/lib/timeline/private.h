/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Opening a timeline reads the records once (index.c). Those that make events
 * go into a table sorted by time; the AUX data is noted in queues (queues.c),
 * and who ran on which CPU in a second table (owners.c). A pass then merges the
 * first table with a track through each queue (merge.c), or adds them up
 * (summary.c, tally.c).
 */
#ifndef HWCLOCK_TIMELINE_PRIVATE_H
#define HWCLOCK_TIMELINE_PRIVATE_H

#include "perfdata/sample.h"
#include "pt/assemble.h"
#include "pt/feed.h"
#include "timeline/ratios.h"
#include "timeline/summary.h"
#include "timeline/table.h"
#include "timeline/threads.h"

#define TIMELINE_MAX_QUEUES 8192
#define TIMELINE_MAX_PIECES (1 << 22)
#define TIMELINE_DETAIL_MAX 4096

/* Kinds of entry beside enum hwclock_kind. They only name threads. */
enum {
	ENTRY_COMM = 30,
	ENTRY_FORK,
};

/* Beside enum hwclock_event_flag. */
#define ENTRY_INFERRED (1 << 15)
#define ENTRY_HAS_OTHER (1 << 14)
#define ENTRY_LOST_SAMPLES (1 << 13)
#define ENTRY_FLAGS (ENTRY_INFERRED | ENTRY_HAS_OTHER | ENTRY_LOST_SAMPLES)

#define ENTRY_NO_EVSEL UINT16_MAX

/* What is kept of a record. */
struct entry {
	uint64_t time; /* on the file's clock; 0 when unknown */
	uint64_t pos;
	uint64_t ip, addr;
	union {
		uint64_t value;
		const char *comm;
		struct task other; /* a switch's other side; a fork's parent */
	};
	int32_t cpu, pid, tid;
	uint16_t evsel;
	uint16_t flags;
	uint8_t kind;
};

/* From @ticks on, @after runs on @cpu. */
struct owner {
	uint64_t ticks;
	uint64_t pos;
	int32_t cpu;
	struct task before, after;
	bool leaves; /* a switch-out, whose @after may be unknown */
};

struct queue {
	uint64_t key;
	int32_t cpu, tid; /* one of them is -1 */
	struct pt_pieces pieces; /* until they are assembled */
	struct pt_stream stream;
	const struct table *owners;
	uint64_t first_owner, end_owner;
	uint64_t errors_told; /* how many of its errors a warning has covered */
	bool end_told;
};

/* A selection in the units that passes compare with. Bounds are inclusive. */
struct filter {
	struct hwclock_selection selection;
	uint32_t kinds;
	uint64_t start, end; /* ticks */
};

/* One pass's way through a queue. */
struct track {
	struct hwclock_timeline *timeline;
	struct queue *queue;
	struct pt_feed *feed;
	size_t lane;
	const struct pt_event *next, *end; /* @next is NULL after the last */
	struct pt_event last; /* of the batch before */
	uint64_t batch_work; /* of the batches before this one */
	struct pt_counts counts; /* including this one */

	/* As of the last event that was taken. */
	uint64_t stretch_work; /* at the start of the stretch */
	uint64_t stretch_cycles;
	uint64_t cycles;
	uint64_t errors, losses;
	bool enabled;
	struct thread *thread; /* NULL when unknown */
	bool vacant; /* the thread is on its way out */
	struct table_cursor owners;
	const struct owner *next_owner;
};

struct pass {
	struct filter filter;
	struct table_cursor entries;
	const struct entry *entry;
	uint64_t entry_ticks;
	size_t next_mark;
	struct pt_source *sources;
	struct pt_feed *feed;
	struct track *tracks;
	size_t nr_tracks;
	void **heap; /* of the tracks that have not ended */
	size_t heap_size;
	bool started;
	int status; /* once it has ended or failed */
	/* Before this time, the first track's MTC and CYC events have no rival. */
	uint64_t streak_end;

	/* The last event, and what its detail is made from. */
	struct hwclock_event event;
	struct entry last_entry;
	const struct pt_event *last_pt;
};

struct hwclock_timeline {
	struct hwclock_timeline_opts opts;
	struct hwclock_timeline_info info;
	struct hwclock_perfdata *file;
	const struct hwclock_timebase *time; /* the file's */
	bool ticks_are_time; /* for perf script --time */
	struct pt_setup setup;

	struct table entries, owners;
	struct threads threads;
	struct queue *queues;
	size_t nr_queues, queues_capacity;
	size_t nr_pieces;
	bool has_switches;
	unsigned int errors_told;
	bool skz84_told;

	uint64_t pt_done; /* bytes of the queues that this pass has finished */
	struct pass pass;
	struct hwclock_cursor cursor; /* to go back to a tracepoint's record */
	char detail[TIMELINE_DETAIL_MAX];
};

#define timeline_warn(timeline, ...)                                  \
	hwclock_warn((timeline)->opts.warn, (timeline)->opts.context, \
		     __VA_ARGS__)

static inline void timeline_progress(const struct hwclock_timeline *timeline,
				     uint64_t done, uint64_t total)
{
	if (timeline->opts.progress)
		timeline->opts.progress(timeline->opts.context, done, total);
}

static inline uint64_t
timeline_record_ns(const struct hwclock_timeline *timeline, uint64_t time)
{
	return hwclock_timebase_is_raw(timeline->time) ?
		       hwclock_timeline_to_ns(timeline, time) :
		       time;
}

/* index.c */
int hwclock_index_records(struct hwclock_timeline *timeline);
/* Keep the names of threads up to date, and give the entry's, if any. */
int hwclock_entry_apply(struct hwclock_timeline *timeline,
			const struct entry *entry, struct thread **thread);

/* queues.c */
struct queue_index {
	struct perfdata_id_index_entry *ids;
	size_t nr_ids, nr_sorted, ids_capacity;
	struct aux_loss *losses;
	size_t nr_losses, losses_capacity;
};

int hwclock_queues_add_record(struct hwclock_timeline *timeline,
			      struct queue_index *index,
			      const struct hwclock_record *record,
			      const struct hwclock_sample *sample);
/* The CPU that a sample's event was opened on, or -1. */
int32_t hwclock_queues_cpu_of(struct queue_index *index,
			      const struct hwclock_sample *sample);
int hwclock_queues_add_raw(struct hwclock_timeline *timeline);
int hwclock_queues_assemble(struct hwclock_timeline *timeline,
			    struct queue_index *index);
void hwclock_queue_index_free(struct queue_index *index);
void hwclock_queues_free(struct hwclock_timeline *timeline);

/* ratios.c */
int hwclock_timeline_set_up(struct hwclock_timeline *timeline);

/* extent.c */
int hwclock_timeline_find_extent(struct hwclock_timeline *timeline);

/* owners.c */
int hwclock_owners_compare(const void *a, const void *b);
int hwclock_owners_index(struct hwclock_timeline *timeline);
/* The times after @after at which @queue changes hands, then UINT64_MAX. */
void hwclock_owners_times(const struct queue *queue, uint64_t after,
			  uint64_t times[PT_CUTS]);
int hwclock_owners_start(struct track *track);
int hwclock_owners_step(struct track *track);
int hwclock_owners_anticipate(struct track *track);

/* track.c */
int hwclock_track_start(struct track *track, struct hwclock_timeline *timeline,
			struct queue *queue, struct pt_feed *feed, size_t lane);
int hwclock_track_take_any(struct track *track, const struct pt_event **taken);
void hwclock_track_free(struct track *track);
void hwclock_warn_of_skz84(struct hwclock_timeline *timeline);

/* The running total at track->next. */
static inline uint64_t track_cycles(const struct track *track)
{
	const struct pt_config *config = &track->timeline->setup.config;
	uint64_t work =
		track->batch_work + track->next->work - track->stretch_work;

	if (!config->cyc)
		work = config->nonturbo ? work / config->nonturbo : 0;
	return track->stretch_cycles + work;
}

/* Nearly all events change nothing but the time and the cycles. */
static inline bool track_next_is_plain(const struct track *track)
{
	const struct pt_event *event = track->next;

	return pt_kind_is_plain(event->kind) && event + 1 != track->end &&
	       (!track->next_owner || event->time < track->next_owner->ticks);
}

/* Bring the track up to track->next, and move on. @taken lasts until the next. */
static inline int track_take(struct track *track, const struct pt_event **taken)
{
	track->cycles = track_cycles(track);
	if (!track_next_is_plain(track))
		return hwclock_track_take_any(track, taken);
	*taken = track->next++;
	return 0;
}

/* filter.c */
int hwclock_filter_init(struct filter *filter,
			const struct hwclock_timeline *timeline,
			const struct hwclock_selection *selection);
bool hwclock_filter_has_cpu(const struct filter *filter, int32_t cpu);
bool hwclock_filter_has_tid(const struct filter *filter, int32_t tid);
bool hwclock_filter_has_queue(const struct filter *filter,
			      const struct queue *queue);
bool hwclock_filter_has_entry(const struct filter *filter,
			      const struct entry *entry, uint64_t ticks);

static inline bool filter_has_ticks(const struct filter *filter, uint64_t ticks)
{
	return ticks >= filter->start && ticks <= filter->end;
}

/* merge.c */
void hwclock_pass_free(struct pass *pass);

/* summary.c: the totals of @thread, which may be NULL. */
int hwclock_summary_thread(struct summary *summary, const struct thread *thread,
			   struct thread_summary **result);

/* tally.c */
int hwclock_tally_queue(struct hwclock_timeline *timeline,
			const struct filter *filter, struct queue *queue,
			struct summary *summary);

/* detail.c */
void hwclock_describe_pt(const struct hwclock_timeline *timeline,
			 const struct pt_event *event, char *text, size_t size);
uint64_t hwclock_cbr_mhz(const struct hwclock_timeline *timeline,
			 unsigned int cbr);

#endif /* HWCLOCK_TIMELINE_PRIVATE_H */
