// SPDX-License-Identifier: GPL-2.0
/*
 * A scan walks the mounted hierarchy, and lists the threads under each quota.
 * Unlike the paths in /proc/PID/cgroup, that works the same in any namespace.
 * A cgroup is watched from when a followed thread is first found under it.
 */
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "../host/cgroups.h"
#include "../host/kernel-text.h"
#include "quotas.h"

#define READ_NS (8 * NSEC_PER_MSEC)
#define SCAN_NS (1000 * NSEC_PER_MSEC)
/* While there may be a change to find. */
#define URGENT_SCAN_NS (90 * NSEC_PER_MSEC)

struct cgroup {
	char *path;
	struct cgroup *parent; /* the next with a quota */
	uint64_t scan; /* the last that found it */
	uint32_t number; /* in the file; 0 until it is watched */
	bool has_unseen; /* threads, whose switches are not recorded */
	uint64_t read_at; /* ticks; 0 before the first reading */
	struct cgroup_counters counters;
};

struct member {
	struct cgroup *cgroup; /* the innermost with a quota */
	uint64_t scan;
	uint32_t noted[NOTE_MAX_QUOTAS];
};

void quotas_take_move(struct quotas *quotas, uint64_t ticks)
{
	if (!quotas->last_move || ticks < quotas->first_move)
		quotas->first_move = ticks;
	quotas->last_move = max_u64(quotas->last_move, ticks);
}

/* @since is when followed threads can first have been under it, or 0 if before the recording. */
static void read_cgroup(struct quotas *quotas, struct notes *notes,
			struct cgroup *cgroup, uint64_t since)
{
	struct sched_note note = { .kind = NOTE_QUOTA };
	uint64_t ticks = hwclock_read_ticks();
	struct cgroup_counters now;

	if (!cgroup_read_counters(cgroup->path, &now))
		return;
	note.quota.cgroup = cgroup->number;
	note.quota.periods = now.periods - cgroup->counters.periods;
	note.quota.throttled_ns =
		now.throttled_ns - cgroup->counters.throttled_ns;
	if (cgroup->has_unseen || !cgroup->read_at)
		note.flags |= NOTE_UNMATCHED;
	if (kernel_text()->defers_throttling)
		note.flags |= NOTE_DEFERRED;
	if (cgroup->read_at) {
		since = cgroup->read_at;
		quotas->throttling |= note.quota.throttled_ns != 0;
	}
	if (since && (note.quota.periods || note.quota.throttled_ns))
		notes_add_now(notes, (struct own_sample){ .task = NO_TASK },
			      note, since);
	cgroup->counters = now;
	cgroup->read_at = ticks;
}

static void read_watched(struct quotas *quotas, struct notes *notes)
{
	struct cgroup *cgroup;

	map_for_each(&quotas->cgroups, cgroup) {
		if (cgroup->number)
			read_cgroup(quotas, notes, cgroup, 0);
	}
}

static int add_member(struct quotas *quotas, struct cgroup *cgroup, int32_t tid)
{
	bool followed = followed_has_thread(quotas->followed, tid);
	bool unseen = !tid || (!followed && !quotas->sees_all_tasks);
	struct member *member;

	for (struct cgroup *above = cgroup; above; above = above->parent) {
		above->has_unseen |= unseen;
		if (followed && !above->number) {
			above->number = ++quotas->last_number;
			quotas->nr_watched++;
		}
	}
	if (unseen)
		return 0;
	member = map_get(&quotas->members, tid, struct member);
	if (!member)
		return HWCLOCK_ESYS;
	member->cgroup = cgroup;
	member->scan = quotas->scans;
	return 0;
}

static int add_members(struct quotas *quotas, struct cgroup *cgroup,
		       const char *path)
{
	FILE *threads = cgroup_open_threads(path);
	char line[32];
	int err = 0;

	if (!threads)
		return 0;
	while (!err && fgets(line, sizeof(line), threads))
		err = add_member(quotas, cgroup, strtol(line, NULL, 10));
	fclose(threads);
	return err;
}

/* A directory's fts_pointer is the innermost cgroup with a quota at or above it. */
static int visit(struct quotas *quotas, FTSENT *dir)
{
	struct cgroup *cgroup = dir->fts_parent->fts_pointer;

	if (cgroup_has_quota(dir->fts_path)) {
		struct cgroup *parent = cgroup;

		cgroup = map_get(&quotas->cgroups, dir->fts_ino, struct cgroup);
		if (!cgroup)
			return HWCLOCK_ESYS;
		free(cgroup->path);
		cgroup->path = strdup(dir->fts_path);
		if (!cgroup->path)
			return hwclock_fail_errno("cannot list the cgroups");
		cgroup->parent = parent;
		cgroup->scan = quotas->scans;
		cgroup->has_unseen = false;
	}
	dir->fts_pointer = cgroup;
	return cgroup ? add_members(quotas, cgroup, dir->fts_path) : 0;
}

static int walk(struct quotas *quotas)
{
	char *const roots[] = { (char *)cgroups_root(), NULL };
	FTS *tree = fts_open(roots,
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT | FTS_XDEV,
			     NULL);
	FTSENT *entry;
	int err = 0;

	if (!tree)
		return hwclock_fail_errno("cannot list the cgroups");
	while (!err && (entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D)
			err = visit(quotas, entry);
	}
	fts_close(tree);
	return err;
}

static void note_member(struct notes *notes, struct member *member,
			uint64_t since)
{
	struct task task = { -1, *(const int32_t *)hwclock_map_key(member) };
	struct sched_note note = { .kind = NOTE_MEMBER };
	uint32_t numbers[NOTE_MAX_QUOTAS] = { 0 };
	size_t count = 0;

	for (const struct cgroup *cgroup = member->cgroup;
	     cgroup && count < NOTE_MAX_QUOTAS; cgroup = cgroup->parent) {
		if (cgroup->number)
			numbers[count++] = cgroup->number;
	}
	if (!memcmp(numbers, member->noted, sizeof(numbers)))
		return;
	memcpy(member->noted, numbers, sizeof(numbers));
	memcpy(note.quotas, numbers, sizeof(numbers));
	task.pid = process_of(task.tid);
	/* One that has exited was a member to the last. */
	if (!task.pid) {
		task.pid = -1;
		since = UINT64_MAX;
	}
	notes_add_now(notes, (struct own_sample){ .task = task }, note, since);
}

static void note_members(struct quotas *quotas, struct notes *notes,
			 uint64_t since)
{
	struct member *member = hwclock_map_next(&quotas->members, NULL), *next;

	for (; member; member = next) {
		next = hwclock_map_next(&quotas->members, member);
		if (member->scan != quotas->scans)
			member->cgroup = NULL;
		note_member(notes, member, since);
		if (!member->cgroup)
			hwclock_map_remove(&quotas->members, member);
	}
}

/* Take the first reading of each cgroup that is newly watched, and the last of each that has no quota now. */
static void renew_cgroups(struct quotas *quotas, struct notes *notes,
			  uint64_t since)
{
	struct cgroup *cgroup = hwclock_map_next(&quotas->cgroups, NULL), *next;

	for (; cgroup; cgroup = next) {
		bool gone = cgroup->scan != quotas->scans;

		next = hwclock_map_next(&quotas->cgroups, cgroup);
		if (cgroup->number && (gone || !cgroup->read_at))
			read_cgroup(quotas, notes, cgroup, since);
		if (!gone)
			continue;
		quotas->nr_watched -= cgroup->number != 0;
		free(cgroup->path);
		hwclock_map_remove(&quotas->cgroups, cgroup);
	}
}

static int scan(struct quotas *quotas, struct notes *notes)
{
	uint64_t before = quotas->scanned;
	uint64_t since = max_u64(before, quotas->last_move);
	size_t known = quotas->cgroups.count;
	int err;

	quotas->scanned = hwclock_read_ticks();
	quotas->scans++;
	quotas->refills.has_new_timer = false;
	refills_forget_stopped(&quotas->refills, notes);
	err = walk(quotas);
	if (err)
		return err;
	/* A new quota is as good as a move: threads that have exited may have been under it. */
	if (before && quotas->cgroups.count > known)
		quotas_take_move(quotas, before);
	note_members(quotas, notes, since);
	renew_cgroups(quotas, notes, since);
	if (quotas->last_move)
		notes_add_now(notes, (struct own_sample){ .task = NO_TASK },
			      (struct sched_note){ .kind = NOTE_MOVES },
			      quotas->first_move);
	quotas->last_move = 0;
	return 0;
}

/* NULL if no scan is due. Moves have a pacer of their own, so that no other scan makes one wait. */
static struct pacer *begin_scan(struct quotas *quotas,
				const struct notes *notes)
{
	bool is_urgent = !quotas->sees_moves || quotas->refills.has_new_timer;
	uint64_t age =
		notes_ns_between(notes, quotas->scanned, hwclock_read_ticks());

	if (quotas->last_move && pacer_begin(&quotas->after_moves, notes, 0))
		return &quotas->after_moves;
	if (quotas->scanned && age < (is_urgent ? URGENT_SCAN_NS : SCAN_NS))
		return NULL;
	return pacer_begin(&quotas->scanning, notes, 0) ? &quotas->scanning :
							  NULL;
}

static int read_if_due(struct quotas *quotas, struct notes *notes)
{
	struct pacer *pacer;
	int err;

	if (quotas->nr_watched &&
	    pacer_begin(&quotas->reading, notes, READ_NS)) {
		read_watched(quotas, notes);
		pacer_end(&quotas->reading);
	}
	pacer = begin_scan(quotas, notes);
	if (!pacer)
		return 0;
	err = scan(quotas, notes);
	pacer_end(pacer);
	return err;
}

int quotas_read(struct quotas *quotas, struct notes *notes, bool last)
{
	bool may_have_changed = quotas->last_move ||
				quotas->refills.has_new_timer;
	int err;

	if (!cgroups_root())
		return 0;
	if (last) {
		read_watched(quotas, notes);
		err = may_have_changed ? scan(quotas, notes) : 0;
	} else {
		err = read_if_due(quotas, notes);
	}
	refills_end_pass(&quotas->refills, notes,
			 quotas->nr_watched || may_have_changed);
	return err;
}

void quotas_free(struct quotas *quotas)
{
	struct cgroup *cgroup;

	map_for_each(&quotas->cgroups, cgroup)
		free(cgroup->path);
	hwclock_map_free(&quotas->cgroups);
	hwclock_map_free(&quotas->members);
	refills_free(&quotas->refills);
}
