/* SPDX-License-Identifier: GPL-2.0 */
/* From a timeline's events to items on tracks. */
#ifndef HWCLOCK_EXPORT_EXPORTER_H
#define HWCLOCK_EXPORT_EXPORTER_H

#include "../reader.h"
#include "thinning.h"

struct pt_queue {
	struct owner *owner;
	uint64_t shown_cycles, shown_mhz;
};

struct paths {
	struct hwclock_explanation *explanation;
	struct path_step *steps; /* in order of time */
	size_t count, capacity;
	struct map names; /* of their slices, as its keys */
};

struct exporter {
	struct reader *reader;
	struct hwclock_iterator *events; /* of the present pass */
	struct tracks tracks;
	struct thinning thinning;
	struct pt_queue *queues;
	struct paths paths;
	struct map
		tabled; /* the threads that have the viewer's own state track, by index */
	uint64_t start, end; /* --time, in nanoseconds */
	uint64_t timing_interval; /* between readings of the cycles, in ticks */
	uint64_t untimed; /* events that have no time to be shown at */
	Perfetto__ClockId clock;
	bool reduced; /* something has been left out to keep to the size */
};

/* Write the recording in about @max_bytes at most. Gives a library status. */
int export_recording(struct exporter *exporter, FILE *out, uint64_t max_bytes);
void exporter_free(struct exporter *exporter);

/* Write the marks, after the recording, which names their threads. */
int export_marks(struct exporter *exporter);

/* Whether -C, and --tid or the like, let these through. */
static inline bool export_has_cpu(const struct exporter *exporter, int32_t cpu)
{
	const struct hwclock_selection *wanted = &exporter->reader->selection;

	return id_selected(wanted->cpus, wanted->nr_cpus, cpu);
}

static inline bool export_has_thread(const struct exporter *exporter,
				     const struct hwclock_thread *thread)
{
	const struct hwclock_selection *wanted = &exporter->reader->selection;

	if (wanted->threads)
		return thread && wanted->threads[thread->index];
	return id_selected(wanted->tids, wanted->nr_tids,
			   thread ? thread->tid : -1);
}

/* A time on the file's clock as the viewer's, or 0 if it has none. */
uint64_t export_ns(const struct exporter *exporter, uint64_t time);

/* Add the part of @item that lies inside --time. @owner may be NULL. */
void export_item(struct exporter *exporter, struct owner *owner,
		 enum track_kind kind, struct item *item);

/* Fill in an instant, or a slice, with no arguments yet. */
void item_instant(struct item *item, const char *name, uint64_t ns);
void item_slice(struct item *item, const char *name, uint64_t start,
		uint64_t end);

/* Each of these may take up to half of *@room, and takes what it used off it. */
int export_calls(struct exporter *exporter, uint64_t *room);
int export_sched_tables(struct exporter *exporter, uint64_t *room);
int export_sample_tables(struct exporter *exporter, uint64_t *room);

/* sched.c: which thread runs where, and which waits. */
int export_sched(struct exporter *exporter);

/* paths.c: find the slowest spans' paths once, and add them in each pass. */
int paths_find(struct exporter *exporter);
void export_paths(struct exporter *exporter);
void paths_free(struct paths *paths);

/* host.c: the tracks of --host, if that was given. */
int export_host(struct exporter *exporter);

/* pt.c: the frequent events, the rare ones, and the traced slices. */
void export_pt_reading(struct exporter *exporter,
		       const struct hwclock_event *event);
void export_pt_state(struct exporter *exporter,
		     const struct hwclock_event *event);
int export_pt_traced(struct exporter *exporter);

#endif /* HWCLOCK_EXPORT_EXPORTER_H */
