// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/source.h"
#include "symbols/debuginfod.h"
#include "symbols/elf-symbols.h"
#include "symbols/jit-files.h"
#include "symbols/modules.h"
#include "symbols/resolver.h"
#include "symbols/search.h"
#include "symbols/symbol-table.h"

#define MAX_FILES_TOLD 10
#define PAGE 4096ULL
#define IMAGE_MAX_BYTES (1UL << 30)

static bool is_same_release(const struct hwclock_perfdata *file)
{
	struct utsname names;
	size_t size;
	void *data;
	bool same;

	if (hwclock_perfdata_feature(file, PERFDATA_FEAT_OSRELEASE, &data,
				     &size) ||
	    uname(&names))
		return false;
	/* It is a string behind its length. */
	same = data && size > sizeof(uint32_t) &&
	       !strncmp((char *)data + sizeof(uint32_t), names.release,
			size - sizeof(uint32_t));
	free(data);
	return same;
}

static bool is_same_kernel(const struct hwclock_symbols *symbols)
{
	const struct build_id *id =
		hwclock_maps_id_of(symbols->maps, KERNEL_NAME);
	struct build_id running;

	if (!id)
		return is_same_release(symbols->file);
	running = hwclock_build_id_of_kernel(NULL);
	return hwclock_build_id_equal(id, &running);
}

/* Of a pipe nothing is known but that it has been written by now. */
static struct timespec time_written(const struct hwclock_perfdata *file)
{
	struct timespec now;
	struct stat st;

	if (!stat(file->name, &st) && S_ISREG(st.st_mode))
		return st.st_mtim;
	clock_gettime(CLOCK_REALTIME, &now);
	return now;
}

int hwclock_resolver_init(struct hwclock_symbols *symbols,
			  const struct hwclock_symbols_opts *opts)
{
	const char *const given[] = { opts->symfs, opts->kallsyms,
				      opts->vmlinux };

	/* It is held for less time than a sleep takes, so waiters spin first. */
	symbols->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		if (given[i] && access(given[i], R_OK))
			return hwclock_fail_errno("cannot read %s", given[i]);
	}
	symbols->kernel.kallsyms = opts->kallsyms;
	symbols->kernel.vmlinux = opts->vmlinux;
	symbols->kernel.directory =
		symbols->file->directory ? symbols->file->name : NULL;
	symbols->paths.symfs = opts->symfs ?: "";
	symbols->paths.cache = opts->build_id_cache;
	symbols->paths.same_kernel = is_same_kernel(symbols);
	symbols->paths.recorded_by = time_written(symbols->file);
	symbols->paths.servers =
		hwclock_debuginfod_open(opts->download, opts->context);
	return hwclock_search_paths_init(&symbols->paths);
}

void hwclock_resolver_free(struct hwclock_symbols *symbols)
{
	struct dso *dso;
	struct jit *jit;

	map_for_each(&symbols->dsos, dso)
		hwclock_dso_free(dso);
	map_for_each(&symbols->jits, jit)
		hwclock_jit_free(jit);
	hwclock_map_free(&symbols->dsos);
	hwclock_map_free(&symbols->jits);
	hwclock_kernel_free(&symbols->kernel);
	hwclock_functions_free(&symbols->functions);
	pthread_mutex_destroy(&symbols->lock);
	hwclock_debuginfod_close(symbols->paths.servers);
	free(symbols->paths.debug_path);
	free(symbols->images);
}

static int read_plain_image(struct dso *dso, const char *path, uint64_t address)
{
	struct hwclock_source source = { .name = (char *)path,
					 .fd = hwclock_open_regular(path) };
	struct stat st;
	int err;

	if (source.fd < 0)
		return hwclock_fail(HWCLOCK_ESYS,
				    "%s is not a file that can be read", path);
	dso->size = fstat(source.fd, &st) ? 0 : st.st_size;
	if (dso->size > IMAGE_MAX_BYTES)
		err = hwclock_fail(HWCLOCK_ELIMIT,
				   "%s is larger than the limit of %lu MiB",
				   path, IMAGE_MAX_BYTES >> 20);
	else
		err = hwclock_calloc(&dso->buffer, dso->size, 1) ?:
			      hwclock_source_read(&source, 0, dso->buffer, dso->size) ?:
			      hwclock_grow(&dso->segments.list,
					   &dso->segments.capacity, 1,
					   sizeof(struct segment));
	close(source.fd);
	if (err)
		return err;
	dso->bytes = dso->buffer;
	dso->segments.list[dso->segments.count++] =
		(struct segment){ address, dso->size, 0 };
	return 0;
}

int hwclock_symbols_add_image(struct hwclock_symbols *symbols, const char *path,
			      const uint64_t *address)
{
	size_t key = SIZE_MAX - symbols->dsos.count;
	struct image image = { .dso = map_get(&symbols->dsos, key,
					      struct dso) };
	struct dso *dso = image.dso;
	int err;

	if (access(path, R_OK))
		return hwclock_fail_errno("cannot read %s", path);
	if (!dso || hwclock_grow(&symbols->images, &symbols->images_capacity,
				 symbols->nr_images + 1, sizeof(image)))
		return HWCLOCK_ESYS;
	if (hwclock_dso_open(dso, path, &(struct build_id){},
			     &symbols->paths)) {
		image.bias = address ? (dso->segments.list->address & -PAGE) -
					       *address :
				       0;
	} else if (address) {
		free(dso->problem);
		dso->problem = NULL;
		dso->path = strdup(path);
		err = dso->path ? read_plain_image(dso, path, *address) :
				  hwclock_fail_errno("%s", path);
		if (err)
			return err;
	} else {
		return hwclock_fail(
			HWCLOCK_EARG,
			"%s is no ELF program, so it needs an address", path);
	}
	dso->name = dso->path;
	dso->flags =
		is_kernel_address(dso->segments.list->address - image.bias) ?
			HWCLOCK_FUNCTION_KERNEL :
			0;
	symbols->images[symbols->nr_images++] = image;
	symbols->last_code = (struct found_code){};
	return 0;
}

static bool is_runtime(const char *path)
{
	static const char *const patterns[] = {
		"libc[.-]*",   "libpthread[.-]*", "librt[.-]*", "ld-*",
		"libstdc++.*", "libc++*",	  "libgcc_s.*", "[[]vdso*"
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], basename(path), 0))
			return true;
	}
	return false;
}

/* The slot of a mapping's file. Its name is NULL until it has been loaded. */
static struct dso *slot_of(struct hwclock_symbols *symbols,
			   const struct mapping *mapping)
{
	struct dso *dso =
		map_get(&symbols->dsos, mapping->file->index, struct dso);

	symbols->functions.no_memory |= !dso;
	return dso;
}

/* Modules and the code of both depend on it. */
static void load_kernel(struct hwclock_symbols *symbols)
{
	const struct history *history = &symbols->maps->kernel.maps;

	for (size_t i = 0; !symbols->kernel.loaded && i < history->count; i++) {
		const struct mapping *mapping = history->items[i].value;
		struct dso *dso = mapping->file && mapping->file->kind ==
							   FILE_KERNEL ?
					  slot_of(symbols, mapping) :
					  NULL;

		if (!dso)
			continue;
		dso->flags = HWCLOCK_FUNCTION_KERNEL;
		hwclock_kernel_load(&symbols->kernel, dso, mapping,
				    &symbols->paths);
	}
	symbols->kernel.loaded = true;
}

void hwclock_resolver_load_kernel(struct hwclock_symbols *symbols)
{
	pthread_mutex_lock(&symbols->lock);
	load_kernel(symbols);
	pthread_mutex_unlock(&symbols->lock);
}

static struct dso *get_dso(struct hwclock_symbols *symbols,
			   const struct mapping *mapping)
{
	const struct mapped_file *file = mapping->file;
	struct dso *dso;

	if (file->kind >= FILE_KERNEL)
		load_kernel(symbols);
	dso = slot_of(symbols, mapping);
	if (!dso || dso->name)
		return dso;
	dso->name = file->name;
	dso->flags = file->kind >= FILE_KERNEL ? HWCLOCK_FUNCTION_KERNEL :
		     is_runtime(file->name)    ? HWCLOCK_FUNCTION_RUNTIME :
						 0;
	if (file->kind == FILE_USER)
		hwclock_dso_find(dso, file, &symbols->paths);
	else if (file->kind == FILE_KERNEL)
		hwclock_kernel_load(&symbols->kernel, dso, mapping,
				    &symbols->paths);
	else if (file->kind == FILE_MODULE)
		hwclock_module_load(&symbols->kernel, dso, mapping,
				    &symbols->paths);
	else
		hwclock_symbol_add(&dso->symbols,
				   (struct symbol){ .end = UINT32_MAX,
						    .name = file->name });
	return dso;
}

static struct jit *get_jit(struct hwclock_symbols *symbols,
			   const struct address_space *space)
{
	struct jit *jit = map_get(&symbols->jits, space->index, struct jit);

	symbols->functions.no_memory |= !jit;
	if (jit && !jit->dso.name)
		hwclock_jit_load(jit, symbols->maps, space,
				 &symbols->file->time, &symbols->paths);
	return jit;
}

static void find_symbol(struct location *at)
{
	struct dso *dso = at->dso;
	uint64_t next, next_frame;

	if (dso->elf && !dso->has_symbols)
		hwclock_elf_read_symbols(dso);
	dso->has_symbols = true;
	at->symbol = hwclock_symbol_find(&dso->symbols, at->address, &next);
	if (!at->symbol && dso->elf) {
		if (!dso->has_frames)
			hwclock_elf_read_frames(dso);
		dso->has_frames = true;
		at->symbol = hwclock_symbol_find(&dso->frames, at->address,
						 &next_frame);
		next = min_u64(next, next_frame);
	}
	at->size = min_u64(at->size,
			   min_u64(next, at->symbol ? at->symbol->end : next) -
				   at->address);
}

static enum jit_answer ask_jit(struct hwclock_symbols *symbols,
			       const struct address_space *space, uint64_t time,
			       bool later, struct period *valid,
			       struct location *at)
{
	struct jit *jit = get_jit(symbols, space);
	enum jit_answer answer;

	if (!jit)
		return JIT_NOTHING;
	answer = hwclock_jit_find(jit, at->address, time, later, valid,
				  &at->jit_code);
	if (!at->dso || at->jit_code)
		at->dso = &jit->dso;
	return answer;
}

static void find_in_jit(struct hwclock_symbols *symbols,
			const struct address_space *space, uint64_t time,
			struct location *at)
{
	enum jit_answer answer =
		ask_jit(symbols, space, time, false, &at->valid, at);

	/* A child has the code that its parent had at the fork. */
	for (const struct address_space *child = space;
	     answer == JIT_NOTHING &&
	     hwclock_space_find(child->parent, at->address, child->from, false);
	     child = child->parent)
		answer = ask_jit(symbols, child->parent, child->from, false,
				 &ALL_TIME, at);
	/* A compiler may log code after it has begun to run. */
	if (answer == JIT_NOTHING)
		ask_jit(symbols, space, time, true, &at->valid, at);
	if (!at->jit_code)
		return;
	at->symbol = &at->jit_code->symbol;
	at->size = at->symbol->end - at->address;
}

static bool find_in_images(const struct hwclock_symbols *symbols,
			   struct location *at)
{
	for (size_t i = symbols->nr_images; i--;) {
		const struct image *image = &symbols->images[i];

		if (!hwclock_segment_at(&image->dso->segments,
					at->address + image->bias))
			continue;
		at->dso = image->dso;
		at->address += image->bias;
		find_symbol(at);
		return true;
	}
	return false;
}

static struct location find(struct hwclock_symbols *symbols,
			    const struct address_space *space, uint64_t address,
			    uint64_t time, bool or_later)
{
	struct location at = { .address = address,
			       .size = UINT64_MAX,
			       .valid = ALL_TIME };
	const struct mapping *mapping;

	if (find_in_images(symbols, &at))
		return at;
	mapping = hwclock_space_find(space, address, time, or_later);
	if (!mapping || !mapping->file) {
		/* A broken chain of frame pointers has the same such addresses again and again. */
		bool never = !mapping &&
			     !hwclock_space_find(space, address, time, true);

		at.valid =
			(struct period){ time, never ? UINT64_MAX : time + 1 };
		return at;
	}
	at.valid.from = mapping->from;
	at.size = mapping->end - address;
	hwclock_moments_narrow(&space->maps.changes, time, &at.valid);
	if (mapping->file->kind == FILE_ANONYMOUS) {
		find_in_jit(symbols, space, time, &at);
		return at;
	}
	at.dso = get_dso(symbols, mapping);
	if (at.dso && mapping->file->kind == FILE_MODULE &&
	    hwclock_module_ends_before(at.dso, address))
		at.dso = NULL;
	if (!at.dso)
		return at;
	at.address = address - mapping->start;
	if (mapping->file->kind == FILE_USER)
		at.address += mapping->offset;
	else if (mapping->file->kind != FILE_KSYMBOL && !at.dso->problem)
		at.address = address + at.dso->bias;
	if (mapping->file->kind != FILE_USER ||
	    hwclock_segments_address(&at.dso->segments, at.address,
				     &at.address))
		find_symbol(&at);
	return at;
}

const struct address_space *
hwclock_resolve_space(struct hwclock_symbols *symbols, int32_t pid, bool kernel,
		      uint64_t time, struct period *period)
{
	const struct address_space *space =
		kernel ? &symbols->maps->kernel :
			 hwclock_maps_space(symbols->maps, pid, time, period);
	const struct jit *jit;

	if (!space)
		return NULL;
	hwclock_moments_narrow(&space->maps.changes, time, period);
	if (!space->jitdump)
		return space;
	pthread_mutex_lock(&symbols->lock);
	jit = get_jit(symbols, space);
	pthread_mutex_unlock(&symbols->lock);
	if (jit && !jit->untimed)
		hwclock_moments_narrow(&jit->history.changes, time, period);
	return space;
}

struct function *hwclock_resolve(struct hwclock_symbols *symbols,
				 const struct address_space *space,
				 uint64_t address, uint64_t time,
				 struct location *at)
{
	struct function *function = NULL;

	pthread_mutex_lock(&symbols->lock);
	*at = find(symbols, space, address, time, false);
	if (at->symbol)
		function = hwclock_function_of(&symbols->functions, at->dso,
					       at->symbol);
	else if (at->dso)
		function = hwclock_function_at(&symbols->functions, at->dso,
					       at->address);
	pthread_mutex_unlock(&symbols->lock);
	return function;
}

static size_t read_file(const struct location *at, uint8_t *bytes, size_t size)
{
	const struct segment *segment =
		at->dso ? hwclock_segment_at(&at->dso->segments, at->address) :
			  NULL;

	if (at->jit_code && at->jit_code->bytes) {
		size = min_u64(size, at->size);
		memcpy(bytes,
		       at->jit_code->bytes + (at->address - at->symbol->start),
		       size);
		return size;
	}
	if (!segment)
		return 0;
	size = min_u64(size, segment->size - (at->address - segment->address));
	memcpy(bytes,
	       at->dso->bytes + segment->offset +
		       (at->address - segment->address),
	       size);
	return size;
}

/* A decoder mostly asks next for code further on in the same function. */
static struct location find_code(struct hwclock_symbols *symbols,
				 const struct address_space *space,
				 uint64_t address, uint64_t time)
{
	struct found_code *last = &symbols->last_code;
	uint64_t further = address - last->address;
	struct location at = last->at;

	/* Another mapping may cover a part of a function, but only whole pages. */
	if (space == last->space && time == last->time && further < at.size &&
	    at.symbol && !at.jit_code &&
	    address / PAGE == last->address / PAGE) {
		at.address += further;
		at.size -= further;
		return at;
	}
	at = find(symbols, space, address, time, true);
	*last = (struct found_code){ space, address, time, at };
	return at;
}

static struct code_place place_of(struct functions *functions,
				  const struct location *at)
{
	struct code_place place = { .size = at->size };
	struct function *function = NULL;

	if (at->symbol)
		function = hwclock_function_of(functions, at->dso, at->symbol);
	else if (at->dso)
		function = hwclock_function_region(functions, at->dso);
	if (!function)
		return place;
	place.function = function->whole;
	place.callee = at->symbol ? function->whole :
				    hwclock_function_at(functions, at->dso,
							at->address);
	place.is_entry = at->symbol && function == function->whole &&
			 at->address == at->symbol->start;
	return place;
}

size_t hwclock_resolve_code(struct hwclock_symbols *symbols,
			    const struct address_space *space, uint64_t address,
			    uint64_t time, uint8_t *bytes, size_t size,
			    struct code_place *place)
{
	bool kernel = space == &symbols->maps->kernel;
	struct location at;
	size_t got = 0;

	pthread_mutex_lock(&symbols->lock);
	at = find_code(symbols, space, address, time);
	/* The kernel rewrites its code as it boots, so a vmlinux is only second best. */
	if (kernel) {
		load_kernel(symbols);
		got = hwclock_kernel_read(&symbols->kernel, address, bytes,
					  size);
	}
	got = got ?: read_file(&at, bytes, size);
	if (kernel)
		got = hwclock_maps_apply_pokes(symbols->maps, address, time,
					       bytes, size, got);
	if (place)
		*place = place_of(&symbols->functions, &at);
	pthread_mutex_unlock(&symbols->lock);
	return got;
}

void hwclock_resolver_tell(struct hwclock_symbols *symbols, struct dso *dso)
{
	if (!dso || !dso->problem || dso->told)
		return;
	dso->told = true;
	if (symbols->nr_told < MAX_FILES_TOLD)
		symbols->warn(symbols->context, dso->problem_code,
			      dso->problem);
	else if (symbols->nr_told == MAX_FILES_TOLD)
		symbols->warn(
			symbols->context, HWCLOCK_PROBLEM_OTHER,
			"more files have no symbols; their functions are named by offsets");
	symbols->nr_told++;
}
