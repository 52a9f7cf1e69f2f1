// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../host/programs.h"
#include "../host/thread-state.h"
#include "frame-size.h"
#include "unwinder.h"

#define CACHE_BITS 12
/* How much of a blocked thread's stack is read, and of the code of each function. */
#define BLOCKED_BYTES 65536

/*
 * The unwind tables of one file. They are read into memory, because a mapping
 * would fault if somebody truncated the file.
 */
struct tables {
	Elf *elf; /* NULL if the file could not be opened */
	void *image; /* of the vdso */
	Dwarf_CFI *cfi;
	struct segments segments;
	struct map rules;
	int32_t tried_pid; /* through which it was last looked for */
	bool used; /* since the model of the tasks last restarted */
};

/* What is at an address, for as long as its process maps nothing new. */
struct place {
	const struct address_space *space;
	uint64_t address;
	size_t nr_maps;
	const struct unwind_rule *rule;
	bool is_code;
};

struct unwinder {
	struct tasks *tasks;
	uint64_t restarts; /* of @tasks, as last seen */
	struct map files; /* struct tables, by build ID or inode */
	struct place cache[1 << CACHE_BITS];

	/* Of the present sample. */
	struct address_space *space;
	uint64_t *frames;
	size_t count;
	bool left_code; /* an address was no code, so the stack ends there */
};

struct unwinder *unwinder_new(struct tasks *tasks)
{
	struct unwinder *unwinder;

	if (hwclock_calloc(&unwinder, 1, sizeof(*unwinder)))
		return NULL;
	unwinder->tasks = tasks;
	elf_version(EV_CURRENT);
	return unwinder;
}

static void drop_unused_tables(struct unwinder *unwinder, bool all)
{
	struct tables *tables = hwclock_map_next(&unwinder->files, NULL), *next;

	for (; tables; tables = next) {
		next = hwclock_map_next(&unwinder->files, tables);
		if (tables->used && !all) {
			tables->used = false;
			continue;
		}
		if (tables->cfi)
			dwarf_cfi_end(tables->cfi);
		elf_end(tables->elf);
		free(tables->image);
		free(tables->segments.list);
		hwclock_map_free(&tables->rules);
		hwclock_map_remove(&unwinder->files, tables);
	}
}

void unwinder_free(struct unwinder *unwinder)
{
	if (unwinder)
		drop_unused_tables(unwinder, true);
	free(unwinder);
}

static void read_tables(struct tables *tables, const struct perfdata_mmap2 *map,
			int32_t pid)
{
	struct mapped_program program = { .fd = -1 };
	struct perfdata_mmap2 own = *map;
	size_t size;

	/* The record may be of a parent that has gone. */
	own.pid = tables->tried_pid = pid;
	if (!strcmp(map->name, VDSO_NAME)) {
		tables->image = read_vdso(pid, map, &size);
		if (tables->image)
			tables->elf = elf_memory(tables->image, size);
	} else if (open_mapped_program(&own, map->name, &program)) {
		tables->elf = elf_begin(program.fd, ELF_C_READ, NULL);
	} else {
		return;
	}
	if (tables->elf &&
	    !hwclock_segments_read(&tables->segments, tables->elf))
		tables->cfi = dwarf_getcfi_elf(tables->elf);
	if (program.fd >= 0) {
		elf_cntl(tables->elf, ELF_C_FDDONE);
		close(program.fd);
	}
}

/* The tables that cover *@address, which becomes an address in their file; or NULL. */
static struct tables *find_tables(struct unwinder *unwinder,
				  const struct perfdata_mmap2 *map,
				  uint64_t *address)
{
	int32_t pid = unwinder->space->pid;
	struct tables *tables;

	/* JIT code has no file, and the vdso has neither a build ID nor an inode. */
	if (!map->file.inode && !build_id_in_map(map).size &&
	    strcmp(map->name, VDSO_NAME) != 0)
		return NULL;
	if (is_vdso32(map->name, map->start))
		tables = map_get(&unwinder->files, VDSO32_NAME, struct tables);
	else
		tables = map_get(&unwinder->files, map->file, struct tables);
	if (!tables)
		return NULL;
	tables->used = true;
	if (!tables->elf && tables->tried_pid != pid)
		read_tables(tables, map, pid);
	if (!tables->cfi ||
	    !hwclock_segments_address(&tables->segments,
				      *address - map->start + map->offset,
				      address))
		return NULL;
	return tables;
}

static const struct unwind_rule *find_rule(struct unwinder *unwinder,
					   const struct perfdata_mmap2 *map,
					   uint64_t address)
{
	struct tables *tables = find_tables(unwinder, map, &address);

	if (!tables)
		return NULL;
	return hwclock_unwind_cfi_rule(tables->cfi, &tables->rules, address);
}

static const struct place *look_up(struct unwinder *unwinder, uint64_t address)
{
	struct address_space *space = unwinder->space;
	uint64_t hash = (address + (uintptr_t)space) * 0x9e3779b97f4a7c15;
	struct place *place = &unwinder->cache[hash >> (64 - CACHE_BITS)];
	const struct perfdata_mmap2 *map;

	if (likely(place->space == space && place->address == address &&
		   place->nr_maps == space->maps.count))
		return place;
	map = tasks_map_at(unwinder->tasks, space, address);
	*place = (struct place){ space, address, space->maps.count, NULL,
				 map && map->prot & PROT_EXEC };
	if (place->is_code)
		place->rule = find_rule(unwinder, map, address);
	return place;
}

/* A word that is no address of code is the task's data, and is not stored. */
static bool add_frame(void *context, uint64_t ip, bool is_return,
		      const struct unwind_rule **rule)
{
	struct unwinder *unwinder = context;
	const struct place *place = look_up(unwinder, ip - is_return);

	unwinder->left_code = !place->is_code;
	if (place->is_code || !unwinder->count)
		unwinder->frames[unwinder->count++] = ip;
	*rule = place->rule;
	return place->is_code && unwinder->count < UNWINDER_MAX_FRAMES;
}

/* False if nothing is known of the process's maps. */
static bool begin_stack(struct unwinder *unwinder, int32_t pid,
			uint64_t *frames)
{
	if (unwinder->restarts != unwinder->tasks->restarts) {
		unwinder->restarts = unwinder->tasks->restarts;
		memset(unwinder->cache, 0, sizeof(unwinder->cache));
		drop_unused_tables(unwinder, false);
	}
	unwinder->space = tasks_space(unwinder->tasks, pid);
	unwinder->frames = frames;
	unwinder->count = 0;
	unwinder->left_code = false;
	return unwinder->space;
}

size_t unwinder_frames(struct unwinder *unwinder,
		       const struct hwclock_sample *sample,
		       struct call_chain chain,
		       uint64_t frames[UNWINDER_MAX_FRAMES])
{
	const struct unwind_rule *rule;
	struct unwind_state state;

	if (!begin_stack(unwinder, sample->pid, frames)) {
		frames[0] = chain.count ? call_chain_take(&chain) : 0;
		return frames[0] != 0;
	}
	if (hwclock_unwind_start(&state, sample))
		hwclock_unwind_stack(&state, &chain, add_frame, unwinder);
	while (chain.count && !unwinder->left_code &&
	       unwinder->count < UNWINDER_MAX_FRAMES)
		add_frame(unwinder, call_chain_take(&chain), unwinder->count,
			  &rule);
	return unwinder->count;
}

struct blocked_thread {
	struct unwinder *unwinder;
	int32_t tid;
	struct unwind_state state;
};

static void find_frame_pointer(struct blocked_thread *thread, uint64_t ip,
			       bool is_return)
{
	static uint8_t code[BLOCKED_BYTES];
	struct unwinder *unwinder = thread->unwinder;
	uint64_t *registers = thread->state.registers;
	uint64_t address = ip - is_return, setup, size, frame_size;
	const struct tables *tables = find_tables(
		unwinder,
		tasks_map_at(unwinder->tasks, unwinder->space, address),
		&address);

	setup = tables ? frame_setup_before(tables->cfi, address) : 0;
	size = address + is_return - setup;
	if (!setup || size > sizeof(code) ||
	    thread_read_memory(thread->tid, ip - size, code, size) != size ||
	    !frame_size_after(code, size, &frame_size))
		return;
	registers[UNWIND_BP] = registers[UNWIND_SP] + frame_size;
	thread->state.known |= 1 << UNWIND_BP;
}

static bool add_blocked_frame(void *context, uint64_t ip, bool is_return,
			      const struct unwind_rule **rule)
{
	struct blocked_thread *thread = context;

	if (!add_frame(thread->unwinder, ip, is_return, rule))
		return false;
	if (*rule && !(thread->state.known & 1 << UNWIND_BP))
		find_frame_pointer(thread, ip, is_return);
	return true;
}

size_t unwinder_blocked_frames(struct unwinder *unwinder, struct task task,
			       uint64_t frames[UNWINDER_MAX_FRAMES])
{
	static char stack[BLOCKED_BYTES];
	struct blocked_thread thread = { .unwinder = unwinder,
					 .tid = task.tid };
	struct unwind_state *state = &thread.state;

	if (!begin_stack(unwinder, task.pid, frames) ||
	    !thread_user_position(task.tid, &state->stack_start,
				  &state->registers[UNWIND_IP]))
		return 0;
	state->registers[UNWIND_SP] = state->stack_start;
	state->known = 1 << UNWIND_SP | 1 << UNWIND_IP;
	state->interrupted = true;
	state->stack = stack;
	state->stack_size = thread_read_memory(task.tid, state->stack_start,
					       stack, sizeof(stack));
	hwclock_unwind_stack(state, &(struct call_chain){ 0 },
			     add_blocked_frame, &thread);
	return unwinder->count;
}
