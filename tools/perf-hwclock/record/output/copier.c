// SPDX-License-Identifier: GPL-2.0
/*
 * An open file can be copied after its container has gone, but it can be opened only
 * before. So one thread opens debug files as soon as it can, and another copies.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../host/programs.h"
#include "../host/report.h"
#include "copier.h"
#include "machine/maps.h"
#include "symbols/debug-file.h"
#include "symbols/kallsyms.h"
#include "worker.h"

struct copier {
	struct worker opener, writer;
	/* These are the writer's. */
	struct cache cache;
	char *kallsyms;
};

struct copy {
	struct job job;
	struct copier *copier;
	struct cache_key key;
	struct original original;
	char name[];
};

struct program {
	struct job job;
	struct copier *copier;
	struct build_id id;
	struct original
		original; /* its descriptor is -1 if it has to be opened again */
	struct perfdata_mmap2 map; /* the name follows */
};

static void release(const struct original *original)
{
	free((void *)original->bytes);
	if (original->fd >= 0)
		close(original->fd);
}

static void write_copy(struct job *job)
{
	struct copy *copy = container_of(job, struct copy, job);

	cache_store(&copy->copier->cache, &copy->key, &copy->original);
	release(&copy->original);
	free(copy);
}

static void add_copy(struct copier *copier, void (*run)(struct job *job),
		     const struct cache_key *key,
		     const struct original *original)
{
	size_t size = strlen(key->name) + 1;
	struct copy *copy = copier ? malloc(sizeof(*copy) + size) : NULL;

	if (!copy) {
		release(original);
		return;
	}
	*copy = (struct copy){ { .run = run }, copier, *key, *original };
	copy->key.name = memcpy(copy->name, key->name, size);
	worker_add(&copier->writer, &copy->job);
}

static struct original original_of(int fd)
{
	struct original original = { .fd = fd };

	fstat(fd, &original.st);
	return original;
}

void copier_add_log(struct copier *copier, const struct cache_key *key, int fd)
{
	struct original original = original_of(fd);

	original.grows = true;
	add_copy(copier, write_copy, key, &original);
}

void copier_add_bytes(struct copier *copier, const struct cache_key *key,
		      void *bytes, size_t size)
{
	add_copy(copier, write_copy, key,
		 &(struct original){
			 .bytes = bytes, .fd = -1, .st.st_size = size });
}

/* The lines of one module come in a row, and each ends in a tab and "[NAME]". */
static const char *find_module(const char *text, const char *name, off_t *size)
{
	const char *start, *end;
	char tail[NAME_MAX];

	snprintf(tail, sizeof(tail), "\t%s\n", name);
	start = strstr(text, tail);
	if (!start)
		return NULL;
	end = start + strlen(tail);
	for (const char *tab;
	     (tab = strchr(end, '\t')) && !strncmp(tab, tail, strlen(tail));)
		end = tab + strlen(tail);
	while (start > text && start[-1] != '\n')
		start--;
	*size = end - start;
	return start;
}

static void write_kallsyms(struct job *job)
{
	struct copy *copy = container_of(job, struct copy, job);
	struct copier *copier = copy->copier;
	struct original original = { .fd = -1 };

	if (!cache_has(&copier->cache, &copy->key, 1)) {
		if (!copier->kallsyms)
			copier->kallsyms =
				hwclock_kallsyms_read(RUNNING_KALLSYMS);
		original.bytes = copier->kallsyms;
	}
	if (original.bytes && !strcmp(copy->name, KERNEL_NAME))
		original.st.st_size = strlen(original.bytes);
	else if (original.bytes)
		original.bytes = find_module(original.bytes, copy->name,
					     &original.st.st_size);
	if (original.bytes)
		cache_store(&copier->cache, &copy->key, &original);
	free(copy);
}

void copier_add_kallsyms(struct copier *copier, const char *name,
			 const struct build_id *id)
{
	add_copy(copier, write_kallsyms,
		 &(struct cache_key){ name, "kallsyms", *id },
		 &(struct original){ .fd = -1 });
}

/* Follow a link of the file @fd, which is at @from, in the process's root or else in ours. */
static int open_linked(const struct program *program, int fd, const char *from,
		       bool alt, struct build_id *id, char found[PATH_MAX])
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	struct debug_link link = alt ? hwclock_debug_alt_link(elf) :
				       hwclock_debug_link(elf);
	char root[32];

	snprintf(root, sizeof(root), "/proc/%d/root", program->map.pid);
	fd = hwclock_debug_file_find(root, from, &link, found);
	if (fd < 0)
		fd = hwclock_debug_file_find("", from, &link, found);
	*id = link.id;
	elf_end(elf);
	return fd;
}

static void add_file(struct copier *copier, const char *name, const char *kind,
		     const struct build_id *id, int fd)
{
	struct original original;

	if (fd < 0)
		return;
	original = original_of(fd);
	add_copy(copier, write_copy, &(struct cache_key){ name, kind, *id },
		 &original);
}

static void add_with_debug_files(struct program *program)
{
	const char *name = program->map.name;
	char debug_path[PATH_MAX], alt_path[PATH_MAX];
	int fd = program->original.fd, debug, alt;
	struct build_id id;

	debug = open_linked(program, fd, name, false, &id, debug_path);
	if (debug >= 0)
		alt = open_linked(program, debug, debug_path, true, &id,
				  alt_path);
	else
		alt = open_linked(program, fd, name, true, &id, alt_path);
	add_copy(program->copier, write_copy,
		 &(struct cache_key){ name, "elf", program->id },
		 &program->original);
	add_file(program->copier, name, "debug", &program->id, debug);
	add_file(program->copier, alt_path, "debug", &id, alt);
}

static void open_program(struct job *job)
{
	struct program *program = container_of(job, struct program, job);
	struct mapped_program file;

	worker_is_behind(&program->copier->writer, true);
	/* The writer verifies that this still has the size and time that the first had. */
	if (program->original.fd < 0 &&
	    open_mapped_program(&program->map, program->map.name, &file))
		program->original.fd = file.fd;
	if (program->original.fd >= 0)
		add_with_debug_files(program);
	free(program);
}

void copier_add_program(struct copier *copier, const struct perfdata_mmap2 *map,
			const struct build_id *id, int fd)
{
	struct program *program =
		copier ? malloc(sizeof(*program) + map->header.size) : NULL;

	if (!program) {
		close(fd);
		return;
	}
	program->job.run = open_program;
	program->copier = copier;
	program->id = *id;
	program->original = original_of(fd);
	memcpy(&program->map, map, map->header.size);
	if (worker_is_behind(&copier->opener, false)) {
		close(fd);
		program->original.fd = -1;
	}
	worker_add(&copier->opener, &program->job);
}

int copier_start(struct copier **result, const struct cache *cache)
{
	struct copier *copier;
	int err = hwclock_calloc(&copier, 1, sizeof(*copier));

	if (err)
		return err;
	copier->cache = *cache;
	err = worker_start(&copier->writer);
	if (err)
		goto free;
	err = worker_start(&copier->opener);
	if (err)
		goto stop;
	*result = copier;
	return 0;
stop:
	worker_stop(&copier->writer);
free:
	cache_close(&copier->cache);
	free(copier);
	return err;
}

void copier_stop(struct copier *copier)
{
	struct cache *cache;

	if (!copier)
		return;
	worker_stop(&copier->opener);
	worker_stop(&copier->writer);
	cache = &copier->cache;
	if (cache->nr_failures)
		report_warning(
			"%s lacks %u of the recording's files, whose names will last only as long as they do (%s)",
			cache->root, cache->nr_failures, cache->first_failure);
	cache_close(cache);
	free(copier->kallsyms);
	free(copier);
}
