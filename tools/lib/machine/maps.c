// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "machine/maps.h"

/* The spaces that one process ID has had, the earliest first. */
struct process {
	struct life {
		uint64_t from;
		struct address_space *space;
	} * lives;
	size_t count, capacity;
};

struct file_key {
	struct file_identity identity;
	struct build_id id;
	uint64_t kind;
	char name[PATH_MAX];
};

bool hwclock_is_anonymous(const char *name)
{
	static const char *const prefixes[] = { "//anon",    "/anon_hugepage",
						"/dev/zero", "/memfd:",
						"/SYSV",     "[anon",
						"[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

/* /proc/PID/maps adds " (deleted)" to the name of one that has been removed. */
bool hwclock_is_jitdump(const char *name)
{
	return !fnmatch("*/jit-[0-9]*.dump", name, 0) ||
	       !fnmatch("*/jit-[0-9]*.dump (deleted)", name, 0);
}

static int intern_file(struct maps *maps, const struct mapped_file *file,
		       const struct mapped_file **result)
{
	size_t known = maps->files.count,
	       length = strnlen(file->name, PATH_MAX);
	struct mapped_file *own;
	struct file_key key;

	key.identity = file->identity;
	key.id = file->id;
	key.kind = file->kind;
	memcpy(key.name, file->name, length);
	own = hwclock_map_get(&maps->files, &key,
			      offsetof(struct file_key, name) + length,
			      sizeof(*own));
	if (!own)
		return HWCLOCK_ESYS;
	if (maps->files.count > known) {
		*own = *file;
		own->name = (const char *)hwclock_map_key(own) +
			    offsetof(struct file_key, name);
		own->index = known;
	}
	*result = own;
	return 0;
}

int hwclock_maps_declare(struct maps *maps, struct mapping mapping,
			 const struct mapped_file *file, size_t *index)
{
	struct mapping *own;
	int err;

	if (maps->nr_mappings == MAPS_MAX_MAPPINGS)
		return hwclock_fail(HWCLOCK_ELIMIT,
				    "more than the limit of %d mappings",
				    MAPS_MAX_MAPPINGS);
	err = hwclock_grow(&maps->mappings, &maps->mappings_capacity,
			   maps->nr_mappings + 1, sizeof(void *));
	if (!err && file)
		err = intern_file(maps, file, &mapping.file);
	if (err)
		return err;
	own = malloc(sizeof(*own));
	if (!own)
		return hwclock_fail_errno("cannot allocate a mapping");
	*index = mapping.index = maps->nr_mappings++;
	*own = mapping;
	maps->mappings[*index] = own;
	return 0;
}

int hwclock_maps_build_id(struct maps *maps, const char *name,
			  const struct build_id *id)
{
	struct build_id *own = hwclock_map_get(&maps->header_ids, name,
					       strlen(name), sizeof(*own));

	if (!own)
		return HWCLOCK_ESYS;
	/* With two for one name it could be either, so it gets one that no file has. */
	*own = own->size && !hwclock_build_id_equal(own, id) ? NO_FILE_ID : *id;
	return 0;
}

const struct build_id *hwclock_maps_id_of(const struct maps *maps,
					  const char *name)
{
	return hwclock_map_find(&maps->header_ids, name, strlen(name));
}

int hwclock_maps_poke(struct maps *maps, struct text_poke poke)
{
	size_t size = poke.old_size + poke.new_size;
	uint8_t *copy;
	int err =
		hwclock_grow(&maps->pokes, &maps->pokes_capacity, maps->nr_pokes + 1, sizeof(poke)) ?:
			hwclock_moments_add(&maps->kernel.maps.changes, poke.time) ?:
			hwclock_calloc(&copy, size, 1);

	if (err)
		return err;
	poke.bytes = memcpy(copy, poke.bytes, size);
	maps->pokes[maps->nr_pokes++] = poke;
	maps->longest_poke = max_u64(maps->longest_poke,
				     max_u64(poke.old_size, poke.new_size));
	return 0;
}

/* The process's present space, or with @fresh a new one that starts at @time. */
static struct address_space *get_space(struct maps *maps, int32_t pid,
				       bool fresh, uint64_t time)
{
	struct process *process =
		map_get(&maps->processes, pid, struct process);
	struct address_space *space;

	if (!process)
		return NULL;
	if (process->count && !fresh)
		return process->lives[process->count - 1].space;
	if (hwclock_grow(&process->lives, &process->capacity,
			 process->count + 1, sizeof(*process->lives)) ||
	    hwclock_calloc(&space, 0, sizeof(*space)))
		return NULL;
	*space = (struct address_space){ .pid = pid,
					 .index = ++maps->nr_spaces,
					 .from = time };
	process->lives[process->count++] = (struct life){ time, space };
	return space;
}

int hwclock_maps_place(struct maps *maps, int32_t pid, size_t index)
{
	struct address_space *space = pid < 0 ? &maps->kernel :
						get_space(maps, pid, false, 0);
	struct mapping *mapping = maps->mappings[index];

	if (!space)
		return HWCLOCK_ESYS;
	if (mapping->file && !space->jitdump &&
	    hwclock_is_jitdump(mapping->file->name))
		space->jitdump = mapping;
	/* It may cover one of the parent's. */
	if (space->parent &&
	    hwclock_moments_add(&space->maps.changes, mapping->from))
		return HWCLOCK_ESYS;
	return hwclock_history_add(
		&space->maps, (struct history_item){ .start = mapping->start,
						     .end = mapping->end,
						     .from = mapping->from,
						     .value = mapping });
}

int hwclock_maps_fork(struct maps *maps, int32_t pid, int32_t parent,
		      uint64_t time)
{
	const struct address_space *origin;
	struct address_space *space;

	/* What ran before the recording has records of all its maps. */
	if (pid == parent || pid < 0 || !time)
		return 0;
	origin = hwclock_maps_space(maps, parent, time, &ALL_TIME);
	space = get_space(maps, pid, true, time);
	if (!space)
		return HWCLOCK_ESYS;
	space->parent = origin;
	return 0;
}

int hwclock_maps_exec(struct maps *maps, int32_t pid, uint64_t time)
{
	return pid < 0 || !time || get_space(maps, pid, true, time) ?
		       0 :
		       HWCLOCK_ESYS;
}

static int by_address_and_time(const void *a, const void *b)
{
	const struct text_poke *x = a, *y = b;

	return compare_leading_u64(x, y) ?:
		       compare_leading_u64(&x->time, &y->time);
}

/*
 * A module's record has the start of its code and the size of all its parts. From Linux 6.4
 * on those lie apart, so the record can reach over the code of the modules that follow.
 */
static void trim_modules(struct history *kernel)
{
	uint64_t next = UINT64_MAX;

	if (kernel->count)
		qsort(kernel->items, kernel->count, sizeof(*kernel->items),
		      compare_leading_u64);
	for (size_t i = kernel->count; i--;) {
		struct history_item *item = &kernel->items[i];
		struct mapping *mapping = item->value;

		if (!mapping->file || mapping->file->kind != FILE_MODULE)
			continue;
		if (next > item->start)
			item->end = mapping->end = min_u64(item->end, next);
		next = item->start;
	}
}

/* Whether the files that have one path may be different ones. */
struct namesakes {
	uint64_t inode;
	bool differ;
};

static int find_namesakes(const struct maps *maps, struct map *names)
{
	const struct mapped_file *file;

	map_for_each(&maps->files, file) {
		struct namesakes *same;

		if (!file->identity.inode && !file->id.size)
			continue;
		same = hwclock_map_get(names, file->name, strlen(file->name),
				       sizeof(*same));
		if (!same)
			return HWCLOCK_ESYS;
		same->differ |= file->id.size;
		same->differ |= same->inode &&
				same->inode != file->identity.inode;
		same->inode = file->identity.inode;
	}
	return 0;
}

/* Our recorder gives IDs by identity. perf gives them by path, which can be several files'. */
static void assign_id(const struct maps *maps, const struct map *names,
		      struct mapped_file *file)
{
	const struct namesakes *same =
		hwclock_map_find(names, file->name, strlen(file->name));
	const struct build_id *id;

	id = hwclock_maps_id_of(maps,
				hwclock_name_of_copy(&file->identity).text);
	if (id) {
		file->copy_id = *id;
		return;
	}
	id = hwclock_maps_id_of(maps,
				hwclock_name_of_build_id(&file->identity).text);
	if (!id && !(same && same->differ))
		id = hwclock_maps_id_of(maps, file->kind == FILE_KERNEL ?
						      KERNEL_NAME :
						      file->name);
	if (id)
		file->id = *id;
}

static int assign_ids(struct maps *maps)
{
	struct map names = { 0 };
	struct mapped_file *file;
	int err = find_namesakes(maps, &names);

	map_for_each(&maps->files, file) {
		if (!file->id.size)
			assign_id(maps, &names, file);
	}
	hwclock_map_free(&names);
	return err;
}

int hwclock_maps_finish(struct maps *maps)
{
	struct process *process;
	int err;

	trim_modules(&maps->kernel.maps);
	err = hwclock_history_finish(&maps->kernel.maps);
	if (!err)
		err = assign_ids(maps);
	map_for_each(&maps->processes, process) {
		for (size_t i = 0; !err && i < process->count; i++)
			err = hwclock_history_finish(
				&process->lives[i].space->maps);
	}
	hwclock_moments_sort(&maps->kernel.maps.changes);
	if (maps->nr_pokes)
		qsort(maps->pokes, maps->nr_pokes, sizeof(*maps->pokes),
		      by_address_and_time);
	return err;
}

void hwclock_maps_free(struct maps *maps)
{
	struct process *process;

	map_for_each(&maps->processes, process) {
		for (size_t i = 0; i < process->count; i++) {
			hwclock_history_free(&process->lives[i].space->maps);
			free(process->lives[i].space);
		}
		free(process->lives);
	}
	for (size_t i = 0; i < maps->nr_mappings; i++)
		free(maps->mappings[i]);
	for (size_t i = 0; i < maps->nr_pokes; i++)
		free(maps->pokes[i].bytes);
	hwclock_history_free(&maps->kernel.maps);
	hwclock_map_free(&maps->processes);
	hwclock_map_free(&maps->files);
	hwclock_map_free(&maps->header_ids);
	free(maps->mappings);
	free(maps->pokes);
}

const struct address_space *hwclock_maps_space(const struct maps *maps,
					       int32_t pid, uint64_t time,
					       struct period *period)
{
	const struct process *process = map_find(&maps->processes, pid);
	size_t at;

	if (!process || !process->count)
		return NULL;
	at = last_at_most(process->lives, process->count,
			  sizeof(*process->lives), time);
	if (at)
		period->from = max_u64(period->from, process->lives[at].from);
	if (at + 1 < process->count)
		period->until =
			min_u64(period->until, process->lives[at + 1].from);
	return process->lives[at].space;
}

const struct mapping *hwclock_space_find(const struct address_space *space,
					 uint64_t address, uint64_t time,
					 bool or_later)
{
	const struct history_item *item = NULL;
	uint64_t then = time;

	for (const struct address_space *at = space; at && !item;
	     at = at->parent) {
		item = hwclock_history_at(&at->maps, address, then);
		then = at->from;
	}
	if (!item && space && or_later)
		item = hwclock_history_after(&space->maps, address, time);
	return item ? item->value : NULL;
}

int hwclock_space_refresh(struct address_space *space)
{
	int err = 0;

	for (; space && !err; space = (struct address_space *)space->parent)
		err = hwclock_history_refresh(&space->maps);
	return err;
}

/* Whether later mappings leave any of @mapping uncovered. */
static bool shows(const struct address_space *space,
		  const struct mapping *mapping)
{
	for (uint64_t address = mapping->start; address < mapping->end;) {
		const struct mapping *top =
			hwclock_space_find(space, address, UINT64_MAX, false);

		if (!top || top == mapping)
			return top;
		address = top->end;
	}
	return false;
}

static int by_index(const void *a, const void *b)
{
	const struct mapping *const *x = a, *const *y = b;

	return ((*x)->index > (*y)->index) - ((*x)->index < (*y)->index);
}

int hwclock_space_list(struct address_space *space,
		       const struct mapping ***list, size_t *count)
{
	uint64_t until = UINT64_MAX;
	size_t capacity = 0;
	int err = hwclock_space_refresh(space);

	*list = NULL;
	*count = 0;
	for (const struct address_space *at = space; at; at = at->parent) {
		for (size_t i = 0; !err && i < at->maps.count; i++) {
			const struct mapping *mapping = at->maps.items[i].value;

			if (mapping->from > until || !shows(space, mapping))
				continue;
			err = hwclock_grow(list, &capacity, *count + 1,
					   sizeof(void *));
			if (!err)
				(*list)[(*count)++] = mapping;
		}
		until = at->from;
	}
	if (*count)
		qsort(*list, *count, sizeof(void *), by_index);
	return err;
}

static size_t overlay(uint8_t *bytes, uint64_t address, size_t size,
		      size_t known, uint64_t at, const uint8_t *text,
		      size_t length)
{
	uint64_t count = overlap_u64(address, address + size, at, at + length);
	uint64_t first = max_u64(address, at);

	if (!count)
		return known;
	memcpy(bytes + (first - address), text + (first - at), count);
	return first - address <= known ?
		       max_u64(known, first - address + count) :
		       known;
}

/* The code was copied at some moment, so undo all later changes and redo all earlier ones. */
size_t hwclock_maps_apply_pokes(const struct maps *maps, uint64_t address,
				uint64_t time, uint8_t *bytes, size_t size,
				size_t known)
{
	const struct text_poke *pokes = maps->pokes;
	size_t first, end;

	if (!maps->nr_pokes)
		return known;
	first = last_at_most(pokes, maps->nr_pokes, sizeof(*pokes),
			     address - maps->longest_poke);
	end = last_at_most(pokes, maps->nr_pokes, sizeof(*pokes),
			   address + size - 1) +
	      1;
	for (size_t i = end; i-- > first;) {
		if (pokes[i].time > time)
			known = overlay(bytes, address, size, known,
					pokes[i].address, pokes[i].bytes,
					pokes[i].old_size);
	}
	for (size_t i = first; i < end; i++) {
		if (pokes[i].time <= time)
			known = overlay(bytes, address, size, known,
					pokes[i].address,
					pokes[i].bytes + pokes[i].old_size,
					pokes[i].new_size);
	}
	return known;
}
