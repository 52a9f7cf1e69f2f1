// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../host/procfs.h"
#include "../host/report.h"
#include "mark-search.h"
#include "mark-sources.h"
#include "perf-hwclock/clock.h"

/* By then a ring has the thread's ID. */
#define INTRODUCTION_PASSES 256

/* A count of unshared marks is a page's distance from here, in pages; 0 stands for 1. */
#define UNSHARED_BASE 0x484d00000000ULL
#define UNSHARED_LIMIT (1ULL << 20)

/* The tid of a start from before the recording, until it has proved to be open. */
#define TID_PENDING 0

struct introduction {
	int32_t tid;
	uint64_t pass;
	ino_t memory; /* 0 once it has been looked for */
};

struct mark_notice mark_notice_of(const struct perfdata_mmap2 *map)
{
	uint64_t count = (map->start - UNSHARED_BASE) / MARK_BLOCK;

	if (map->offset >= MARK_MEMORY_MAX &&
	    !strcmp(map->name, MARK_MEMORY_NAME))
		return (struct mark_notice){ NOTICE_THREAD,
					     (map->offset - MARK_MEMORY_MAX) /
						     MARK_BLOCK };
	if (count < UNSHARED_LIMIT && map->size == MARK_BLOCK &&
	    map->prot == PROT_EXEC && !strcmp(map->name, "//anon"))
		return (struct mark_notice){ NOTICE_UNSHARED,
					     max_u64(count, 1) };
	return (struct mark_notice){ NOTICE_NONE, 0 };
}

void mark_losses_report(const struct mark_losses *losses,
			const struct open_spans *spans)
{
	if (losses->overwritten)
		report_warning(
			"lost %" PRIu64
			" marks, which were made faster than they could be recorded",
			losses->overwritten);
	if (losses->unshared)
		report_warning(
			"lost %" PRIu64
			" marks, because their program could not share a ring; that takes two free descriptors, memfd_create(), and 20 KiB under its limits on file size, addresses and locked memory",
			losses->unshared);
	if (losses->missed)
		report_warning(
			"could not get at the marks of %" PRIu64
			" threads or processes, which had ended, are another user's, or are too many",
			losses->missed);
	if (spans->forgotten)
		report_warning(
			"more than %d spans were open at once, so the oldest %" PRIu64
			" are not shown as open; end each span with the name and the stamp of its start",
			MAX_OPEN_SPANS, spans->forgotten);
}

void mark_sources_open(struct mark_sources *sources, struct open_spans *spans)
{
	*sources = (struct mark_sources){ .spans = spans };
	mark_offers_open(&sources->offers);
}

void mark_sources_close(struct mark_sources *sources)
{
	struct mark_memory *memory;

	map_for_each(&sources->memories, memory)
		mark_memory_close(memory);
	mark_offers_close(&sources->offers);
	hwclock_map_free(&sources->memories);
	hwclock_map_free(&sources->threads);
	hwclock_map_free(&sources->unshared);
}

/* Only a memfd has seals, and reading one cannot hang. */
static void add_memory(void *context, int fd, int pid)
{
	struct mark_sources *sources = context;
	struct mark_memory *memory;
	struct stat st;

	if (fcntl(fd, F_GET_SEALS) < 0 || fstat(fd, &st) ||
	    map_find(&sources->memories, st.st_ino))
		return;
	memory = map_get(&sources->memories, st.st_ino, struct mark_memory);
	if (!memory) {
		sources->losses.missed++;
		return;
	}
	memory->pid = pid;
	memory->was_there = !sources->pass;
	mark_memory_open(memory, fd, st.st_size);
}

/* False if the memory cannot be had. */
static bool find_memory(struct mark_sources *sources, int pid, ino_t inode)
{
	return map_find(&sources->memories, inode) ||
	       mark_search_open(pid, inode, add_memory, sources);
}

struct process_search {
	struct mark_sources *sources;
	int pid;
	ino_t missed; /* the last that could not be had */
};

static void visit_map(void *context, ino_t inode)
{
	struct process_search *search = context;

	if (inode != search->missed &&
	    !find_memory(search->sources, search->pid, inode))
		search->missed = inode;
}

static void search_process(struct mark_sources *sources, int pid)
{
	struct process_search search = { sources, pid, 0 };

	mark_search_maps(pid, visit_map, &search);
	sources->losses.missed += !!search.missed;
}

void mark_sources_search(struct mark_sources *sources,
			 const struct record_options *options)
{
	DIR *all = options->system_wide ? open_processes() : NULL;
	int pid;

	for (size_t i = 0; i < options->pids.count; i++)
		search_process(sources, process_of(options->pids.list[i]));
	for (size_t i = 0; i < options->tids.count; i++)
		search_process(sources, process_of(options->tids.list[i]));
	while ((pid = next_id(all)))
		search_process(sources, pid);
}

void mark_sources_begin(struct mark_sources *sources)
{
	struct mark_memory *memory;

	sources->pass++;
	sources->began = hwclock_read_ticks();
	mark_offers_take(&sources->offers, add_memory, sources);
	map_for_each(&sources->memories, memory) {
		memory->has_ended = memory->pid <= 0 ||
				    (kill(memory->pid, 0) && errno == ESRCH);
		mark_memory_begin(memory);
	}
}

bool mark_sources_note_map(struct mark_sources *sources,
			   const struct perfdata_mmap2 *map)
{
	struct mark_notice notice = mark_notice_of(map);

	if (notice.kind == NOTICE_THREAD) {
		const int32_t key[] = { map->pid, notice.value };
		struct introduction *thread =
			map_get(&sources->threads, key, struct introduction);

		if (thread)
			*thread = (struct introduction){ map->tid,
							 sources->pass,
							 map->file.inode };
	} else if (notice.kind == NOTICE_UNSHARED) {
		const int32_t key[] = { map->pid, map->tid };
		uint64_t *count = map_get(&sources->unshared, key, uint64_t);

		if (count)
			*count += notice.value;
	}
	return notice.kind != NOTICE_NONE;
}

static void follow_introductions(struct mark_sources *sources,
				 const struct followed *followed)
{
	struct introduction *thread, *next;

	for (thread = hwclock_map_next(&sources->threads, NULL); thread;
	     thread = next) {
		const int32_t *pid = hwclock_map_key(thread);

		next = hwclock_map_next(&sources->threads, thread);
		if (thread->memory && followed_has(followed, *pid) &&
		    !find_memory(sources, *pid, thread->memory))
			sources->losses.missed++;
		thread->memory = 0;
		if (sources->pass - thread->pass > INTRODUCTION_PASSES)
			hwclock_map_remove(&sources->threads, thread);
	}
}

static void take_unshared(struct mark_sources *sources,
			  const struct followed *followed)
{
	struct mark_sample lost = { .version = MARK_SAMPLE_VERSION,
				    .kind = MARK_SAMPLE_LOST };
	const uint64_t *count;

	map_for_each(&sources->unshared, count) {
		const int32_t *task = hwclock_map_key(count);
		struct mark_origin origin = { .pid = task[0], .tid = task[1] };

		if (!followed_has(followed, origin.pid))
			continue;
		lost.id = *count;
		sources->losses.unshared += *count;
		open_spans_take(sources->spans, &origin, &lost);
	}
	hwclock_map_free(&sources->unshared);
}

/* Without an introduction, the thread has to be alive. */
static int32_t find_tid(const struct mark_sources *sources,
			const struct mark_origin *origin)
{
	const int32_t key[] = { origin->pid, origin->own_tid };
	const struct introduction *thread = map_find(&sources->threads, key);

	if (thread)
		return thread->tid;
	return mark_search_thread(origin->pid, origin->own_tid);
}

static bool is_for_file(const struct mark_sources *sources,
			const struct mark_memory *memory,
			const struct mark_sample *mark)
{
	if (mark->kind == MARK_SAMPLE_LOST)
		return mark->id;
	return !memory->was_there || mark->end >= sources->first;
}

static void take_mark(void *context, struct mark_memory *memory,
		      struct mark_ring *ring, const struct mark_sample *mark)
{
	struct mark_sources *sources = context;
	struct mark_origin *origin = &ring->origin;

	if (!origin->stream) {
		origin->stream = ++sources->nr_streams;
		origin->pid = memory->pid;
	}
	if (origin->own_tid != ring->own_tid) {
		origin->own_tid = ring->own_tid;
		origin->tid = TID_PENDING;
	}
	/* An old ring may have had a thousand threads, so look up none of them yet. */
	if (!is_for_file(sources, memory, mark)) {
		open_spans_note(sources->spans, origin, mark);
		return;
	}
	if (origin->tid == TID_PENDING)
		origin->tid = find_tid(sources, origin);
	if (mark->kind == MARK_SAMPLE_LOST)
		sources->losses.overwritten += mark->id;
	open_spans_take(sources->spans, origin, mark);
}

/* A span whose thread ended before the recording is none of its business. */
static bool settle_old_span(void *context, struct mark_origin *origin)
{
	if (origin->tid != TID_PENDING)
		return true;
	origin->tid = find_tid(context, origin);
	return origin->tid > 0;
}

static void drop_memory(struct mark_sources *sources,
			struct mark_memory *memory)
{
	open_spans_end_process(sources->spans, memory->pid, sources->began);
	mark_memory_close(memory);
	hwclock_map_remove(&sources->memories, memory);
}

bool mark_sources_read(struct mark_sources *sources,
		       const struct followed *followed)
{
	size_t known = sources->memories.count;
	struct mark_memory *memory, *next;
	bool found;

	/* A program calls before it introduces its thread. */
	mark_offers_take(&sources->offers, add_memory, sources);
	follow_introductions(sources, followed);
	found = sources->memories.count > known;
	take_unshared(sources, followed);

	map_for_each(&sources->memories, memory) {
		if (!memory->seen || !followed_has(followed, memory->pid))
			continue;
		mark_memory_read(memory, take_mark, sources);
		sources->losses.missed += memory->incomplete &&
					  !memory->counted;
		memory->counted = memory->incomplete;
	}
	open_spans_end_pass(sources->spans);
	/* The first pass reads all of the old entries, unless a program overtakes it. */
	if (sources->pass <= 2)
		open_spans_filter(sources->spans, settle_old_span, sources);

	/* Memory that is not yet seen may be of a process whose fork we have yet to read. */
	for (memory = hwclock_map_next(&sources->memories, NULL); memory;
	     memory = next) {
		next = hwclock_map_next(&sources->memories, memory);
		if (memory->seen &&
		    (memory->has_ended || !followed_has(followed, memory->pid)))
			drop_memory(sources, memory);
	}
	return found;
}
