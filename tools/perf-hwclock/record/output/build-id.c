// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../capture/pass.h"
#include "../host/programs.h"
#include "build-id.h"
#include "id-table.h"
#include "machine/maps.h"

struct seen_file {
	struct build_id id; /* its own, or the made-up one */
	bool opened;
};

static void add_user_record(struct build_ids *ids, const char *name,
			    const struct build_id *id)
{
	id_table_add(&ids->records, name, PERF_RECORD_MISC_USER, id);
}

static struct build_id id_of_image(char *image, size_t size)
{
	Elf *elf = elf_memory(image, size);
	struct build_id id = hwclock_build_id_of_elf(elf);

	elf_end(elf);
	return id;
}

/* With an ID perf looks only in the cache, and without one at its own vdso. So this copy cannot wait. */
static void add_own_vdso(struct build_ids *ids, struct cache *cache)
{
	struct cache_key key = { VDSO_NAME, "vdso", {} };
	size_t size;
	char *image = hwclock_vdso_copy(&size);

	if (!image)
		return;
	key.id = id_of_image(image, size);
	if (key.id.size &&
	    cache_store(cache, &key,
			&(struct original){ .bytes = image,
					    .st.st_size = size }))
		add_user_record(ids, VDSO_NAME, &key.id);
	free(image);
}

static void add_vdso32(struct build_ids *ids, const struct perfdata_mmap2 *map)
{
	struct cache_key key = { VDSO32_NAME, "vdso", {} };
	size_t size;
	char *image = ids->copier ? read_vdso(map->pid, map, &size) : NULL;

	if (image)
		key.id = id_of_image(image, size);
	if (!key.id.size || hwclock_build_id_equal(&key.id, &ids->vdso32)) {
		free(image);
		return;
	}
	ids->vdso32 = key.id;
	add_user_record(ids, VDSO32_NAME, &key.id);
	copier_add_bytes(ids->copier, &key, image, size);
}

int build_ids_start(struct build_ids *ids, const struct record_options *options,
		    const struct hwclock_clock *clock)
{
	uint64_t limit = options->cache_bytes ? options->cache_bytes :
						CACHE_DEFAULT_LIMIT;
	struct cache cache;
	int err;

	if (options->no_build_ids)
		return 0;
	ids->clock = clock;
	elf_version(EV_CURRENT);
	if (!options->no_cache && cache_open(&cache, limit)) {
		add_own_vdso(ids, &cache);
		err = copier_start(&ids->copier, &cache);
		if (err)
			return err;
	}
	err = jit_logs_open(&ids->jit_logs, ids->copier, &ids->records);
	ids->on = !err;
	return err;
}

/* The time of day of @map in nanoseconds, or 0 if it was there before the recording. */
static uint64_t wall_time_of_map(const struct build_ids *ids,
				 const struct perfdata_mmap2 *map)
{
	uint64_t time = record_time(&map->header);
	struct timespec now;
	int64_t ticks_ago;

	if (!time)
		return 0;
	ticks_ago =
		hwclock_read_ticks() - hwclock_clock_to_ticks(ids->clock, time);
	clock_gettime(CLOCK_REALTIME, &now);
	return wall_time_of(now) -
	       (int64_t)(ticks_ago * 1e6 / hwclock_clock_tsc_khz(ids->clock));
}

/* A file that was written since it was mapped has the same inode, but other code. */
static bool is_overwritten(int fd, uint64_t mapped)
{
	struct timespec now;
	struct stat st;

	if (fstat(fd, &st))
		return true;
	clock_gettime(CLOCK_REALTIME, &now);
	return mapped && wall_time_of(st.st_mtim) > mapped &&
	       wall_time_of(st.st_mtim) <= wall_time_of(now);
}

/* The kernel has found the build ID, so the file is opened only to be copied. */
static void add_by_build_id(struct build_ids *ids,
			    const struct perfdata_mmap2 *map,
			    struct seen_file *seen)
{
	struct mapped_program program;

	if (!seen->id.size) {
		seen->id = build_id_in_map(map);
		add_user_record(ids, map->name, &seen->id);
	}
	if (seen->opened || !ids->copier ||
	    !open_mapped_program(map, map->name, &program))
		return;
	seen->opened = true;
	copier_add_program(ids->copier, map, &seen->id, program.fd);
}

/* The inode may have other contents each time. If it does, readers get two IDs and use neither. */
static void add_by_inode(struct build_ids *ids,
			 const struct perfdata_mmap2 *map,
			 struct seen_file *seen)
{
	struct file_identity identity = identity_in_map(map);
	struct mapped_program program;
	struct build_id id;

	if (!open_mapped_program(map, map->name, &program))
		return;
	id = program.id.size ? program.id : hwclock_file_stamp(program.fd);
	if (is_overwritten(program.fd, wall_time_of_map(ids, map)))
		id = NO_FILE_ID;
	/* A program can map its data as code, and we keep no copy of that. */
	if (!program.is_elf || hwclock_build_id_equal(&id, &seen->id)) {
		close(program.fd);
		return;
	}
	seen->id = id;
	if (hwclock_build_id_equal(&id, &program.id)) {
		add_user_record(ids, map->name, &id);
		add_user_record(ids, hwclock_name_of_build_id(&identity).text,
				&id);
	} else {
		add_user_record(ids, hwclock_name_of_copy(&identity).text, &id);
	}
	if (id.size > NO_FILE_ID.size)
		copier_add_program(ids->copier, map, &id, program.fd);
	else
		close(program.fd);
}

static void add_program(struct build_ids *ids, const struct perfdata_mmap2 *map)
{
	size_t size = strnlen(map->name, PATH_MAX);
	char key[sizeof(map->file) + PATH_MAX];
	struct seen_file *seen;

	memcpy(mempcpy(key, &map->file, sizeof(map->file)), map->name, size);
	seen = hwclock_map_get(&ids->seen, key, sizeof(map->file) + size,
			       sizeof(*seen));
	if (!seen)
		return;
	if (build_id_in_map(map).size)
		add_by_build_id(ids, map, seen);
	else
		add_by_inode(ids, map, seen);
}

void build_ids_add_map(struct build_ids *ids, const struct perfdata_mmap2 *map)
{
	if (!ids->on)
		return;
	if (is_vdso32(map->name, map->start))
		add_vdso32(ids, map);
	else if (hwclock_is_anonymous(map->name))
		jit_logs_add_process(&ids->jit_logs, map->pid,
				     wall_time_of_map(ids, map));
	else if (hwclock_is_jitdump(map->name))
		jit_logs_add_dump(&ids->jit_logs, map,
				  wall_time_of_map(ids, map));
	else if (map->name[0] == '/')
		add_program(ids, map);
}

static void add_kernel_code(struct build_ids *ids, const char *name,
			    const char *module, bool symbols)
{
	struct build_id id = hwclock_build_id_of_kernel(module);

	if (!ids->on || !id.size)
		return;
	id_table_add(&ids->records, name, PERF_RECORD_MISC_KERNEL, &id);
	if (symbols)
		copier_add_kallsyms(ids->copier, name, &id);
}

void build_ids_add_kernel(struct build_ids *ids, bool symbols)
{
	add_kernel_code(ids, KERNEL_NAME, NULL, symbols);
}

void build_ids_add_module(struct build_ids *ids, const char *module)
{
	char name[NAME_MAX];

	snprintf(name, sizeof(name), "[%s]", module);
	add_kernel_code(ids, name, module, true);
}

void build_ids_finish(struct build_ids *ids)
{
	if (ids->on)
		jit_logs_close(&ids->jit_logs);
	ids->on = false;
}

void build_ids_free(struct build_ids *ids)
{
	build_ids_finish(ids);
	copier_stop(ids->copier);
	hwclock_map_free(&ids->seen);
	free(ids->records.data);
}
