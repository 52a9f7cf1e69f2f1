// SPDX-License-Identifier: GPL-2.0
/* The critical paths of the slowest spans, each on a track beside its span. */
#include <stdlib.h>
#include <string.h>

#include "../explain/explain.h"
#include "../message.h"
#include "exporter.h"

#define SLOWEST_SPANS 20
#define MAX_STEPS (1 << 18)

struct path_step {
	struct hwclock_path_piece piece;
	const struct hwclock_explained *span;
	const struct hwclock_function *function; /* of a wait, or NULL */
};

struct collector {
	struct paths *paths;
	const struct hwclock_explained *span;
};

static bool continues(const struct path_step *later,
		      const struct path_step *step)
{
	return later->span == step->span &&
	       later->piece.thread == step->piece.thread &&
	       later->piece.state == step->piece.state &&
	       later->piece.reason == step->piece.reason &&
	       later->function == step->function;
}

static int add_piece(void *context, const struct hwclock_path_piece *piece)
{
	const struct collector *collector = context;
	const struct hwclock_stack *stack = piece->stack;
	struct path_step step = { *piece, collector->span, NULL };
	struct paths *paths = collector->paths;
	struct path_step *later =
		paths->count ? &paths->steps[paths->count - 1] : NULL;
	int err;

	if (stack && stack->own_depth)
		step.function = stack->functions[stack->own_depth - 1];
	if (later && continues(later, &step)) {
		later->piece.start = piece->start;
		return 0;
	}
	if (paths->count == MAX_STEPS)
		return HWCLOCK_END;
	err = hwclock_grow(&paths->steps, &paths->capacity, paths->count + 1,
			   sizeof(step));
	if (!err)
		paths->steps[paths->count++] = step;
	return err;
}

/* A thread has one such track, and a span inside another shares that one's path. */
static bool overlaps_slower(const struct hwclock_explanation *explanation,
			    size_t index)
{
	const struct hwclock_explained *span = explanation->spans[index];

	for (size_t i = 0; i < index; i++) {
		const struct hwclock_explained *slower = explanation->spans[i];

		if (slower->thread == span->thread &&
		    overlap_u64(slower->start, slower->end, span->start,
				span->end))
			return true;
	}
	return false;
}

static int compare_steps(const void *a, const void *b)
{
	const struct path_step *x = a, *y = b;

	return compare_leading_u64(&x->piece.start, &y->piece.start);
}

int paths_find(struct exporter *exporter)
{
	const struct reader *reader = exporter->reader;
	struct paths *paths = &exporter->paths;
	int err;

	if (!reader->info->has_wakeups || !reader->info->has_ns ||
	    !hwclock_marks_count(reader->selection.mark_table))
		return 0;
	err = hwclock_explain(&paths->explanation, reader->recording,
			      &reader->selection, SLOWEST_SPANS);
	for (size_t i = 0; !err && i < paths->explanation->nr_spans; i++) {
		struct collector collector = { paths,
					       paths->explanation->spans[i] };
		size_t before = paths->count;

		if (!collector.span->mark || !collector.span->thread ||
		    overlaps_slower(paths->explanation, i))
			continue;
		err = hwclock_path_each(paths->explanation, collector.span,
					add_piece, &collector);
		if (err == HWCLOCK_END) {
			pr_info("the path of a span '%s' has too many steps, and is left out",
				collector.span->mark->name);
			paths->count = before;
			err = 0;
		}
	}
	if (paths->count)
		qsort(paths->steps, paths->count, sizeof(*paths->steps),
		      compare_steps);
	return err;
}

static void export_step(struct exporter *exporter, const struct path_step *step)
{
	const struct hwclock_path_piece *piece = &step->piece;
	const char *comm = hwclock_thread_name(piece->thread, piece->end);
	const char *reason = hwclock_reason_name(piece->reason);
	char name[PACKET_TEXT_MAX];
	struct item item;
	const bool *kept;

	snprintf(name, sizeof(name), "%s %s", comm ? comm : "[unknown]",
		 state_name(piece->state));
	kept = hwclock_map_get(&exporter->paths.names, name, strlen(name),
			       sizeof(*kept));
	exporter->tracks.no_memory |= !kept;
	if (!kept)
		return;
	item_slice(&item, hwclock_map_key(kept),
		   export_ns(exporter, piece->start),
		   export_ns(exporter, piece->end));
	packet_add_number(&item.event, "tid", piece->thread->tid);
	if (reason)
		packet_add_text(&item.event, "reason", reason);
	if (step->function)
		packet_add_text(&item.event, "function", step->function->name);
	packet_add_text(&item.event, "span", step->span->mark->name);
	export_item(exporter,
		    tracks_thread(&exporter->tracks, step->span->thread),
		    TRACK_PATH, &item);
}

void export_paths(struct exporter *exporter)
{
	for (size_t i = 0; i < exporter->paths.count; i++) {
		const struct path_step *step = &exporter->paths.steps[i];

		if (step->piece.thread &&
		    step->piece.state != HWCLOCK_CAUSE_UNKNOWN)
			export_step(exporter, step);
	}
}

void paths_free(struct paths *paths)
{
	hwclock_explanation_free(paths->explanation);
	free(paths->steps);
	hwclock_map_free(&paths->names);
}
