// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/elf-symbols.h"
#include "symbols/functions.h"
#include "symbols/symbol-table.h"

#define UNNAMED_MAX 320

/* Retpolines and return thunks, of the compilers and of the kernel. */
static bool is_thunk(const char *name)
{
	static const char *const patterns[] = { "__x86_indirect_*",
						"*_return_thunk",
						"__llvm_retpoline_*",
						"srso_*safe_ret", "__SCT__*" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (!fnmatch(patterns[i], name, 0))
			return true;
	}
	return false;
}

static const char *keep(struct functions *functions, const char *name)
{
	const void *value =
		hwclock_map_get(&functions->names, name, strlen(name), 0);

	return value ? hwclock_map_key(value) : NULL;
}

static struct function *add(struct functions *functions, struct dso *dso,
			    const char *name, uint32_t flags)
{
	struct function *function = name ? malloc(sizeof(*function)) : NULL;

	if (!function || hwclock_grow(&functions->list, &functions->capacity,
				      functions->count + 1, sizeof(void *))) {
		free(function);
		functions->no_memory = true;
		return NULL;
	}
	*function = (struct function){
		.shown = { name, dso->name, functions->count,
			   dso->flags | flags },
		.dso = dso,
		.whole = function,
	};
	functions->list[functions->count++] = function;
	return function;
}

/* The length of an ELF symbol's name without a version, as in "memcpy@@GLIBC_2.14". */
static size_t unversioned_length(const struct dso *dso, const char *name)
{
	size_t length = strcspn(name, "@ ");

	/* The names of Go and of JIT compilers can have an @ of their own. */
	if (!dso->elf || dso->is_go || !length || name[length] != '@' ||
	    strpbrk(name + length, " /:"))
		return strlen(name);
	return length;
}

/* Demangled, and without a version. NULL if there is no memory. */
static const char *shown_name(struct functions *functions,
			      const struct dso *dso, const char *symbol,
			      const char *suffix)
{
	char *bare = strndup(symbol, unversioned_length(dso, symbol));
	char *plain = bare ? hwclock_demangle(bare) : NULL, *whole;
	const char *name = NULL;

	if (bare &&
	    asprintf(&whole, "%s%s", plain ? plain : bare, suffix) >= 0) {
		name = keep(functions, whole);
		free(whole);
	}
	free(plain);
	free(bare);
	return name;
}

static struct function *add_demangled(struct functions *functions,
				      struct dso *dso, const char *name,
				      bool is_stub)
{
	return add(functions, dso,
		   shown_name(functions, dso, name, is_stub ? "@plt" : ""),
		   is_stub || is_thunk(name) ? HWCLOCK_FUNCTION_STUB : 0);
}

static struct function *add_unnamed(struct functions *functions,
				    struct dso *dso, uint64_t offset)
{
	char name[UNNAMED_MAX];

	snprintf(name, sizeof(name), "%.255s+0x%" PRIx64, basename(dso->name),
		 offset);
	return add(functions, dso, keep(functions, name),
		   HWCLOCK_FUNCTION_UNNAMED);
}

static struct function *add_named(struct functions *functions, struct dso *dso,
				  const struct symbol *symbol)
{
	struct function *function =
		add_demangled(functions, dso, symbol->name, symbol->is_stub);

	if (function && !symbol->is_stub && strstr(symbol->name, "setjmp"))
		function->traits |= FUNCTION_SETJMP;
	if (function && dso->flags & HWCLOCK_FUNCTION_KERNEL &&
	    !strcmp(symbol->name, "__switch_to"))
		function->traits |= FUNCTION_SWITCHES_TASKS;
	return function;
}

/* Where ".cold" or ".cold.N" ends the name of a part that the compiler has split off, or NULL. */
static const char *cold_suffix(const struct dso *dso, const char *name)
{
	const char *cold = name && !dso->is_go ? strstr(name, ".cold") : NULL;
	const char *rest = cold ? cold + strlen(".cold") : NULL;

	return rest && !rest[strspn(rest, ".0123456789")] ? cold : NULL;
}

struct function *hwclock_function_of(struct functions *functions,
				     struct dso *dso, struct symbol *symbol)
{
	struct function *function;
	struct symbol *whole;
	const char *cold;

	if (symbol->function)
		return symbol->function;
	function = symbol->name ? add_named(functions, dso, symbol) :
				  add_unnamed(functions, dso, symbol->start);
	symbol->function = function;
	if (!function)
		return NULL;
	cold = cold_suffix(dso, symbol->name);
	whole = cold ? hwclock_symbol_named(dso, symbol->name,
					    cold - symbol->name) :
		       NULL;
	if (whole && !whole->function)
		whole->function = add_named(functions, dso, whole);
	if (whole && whole->function)
		function->whole = whole->function;
	/* A cold part whose function is not known belongs to whichever jumps to it. */
	else if (cold || (!symbol->name &&
			  hwclock_elf_is_mid_function(dso, symbol->start)))
		function->shown.flags |= HWCLOCK_FUNCTION_STUB;
	return function;
}

/* The keys of dso->unnamed. */
enum key_kind {
	BY_OFFSET,
	BY_NAME,
	REGION
};

static struct function **slot_for(struct functions *functions, struct dso *dso,
				  enum key_kind kind, uint64_t value)
{
	const uint64_t key[] = { kind, value };
	struct function **slot = map_get(&dso->unnamed, key, struct function *);

	functions->no_memory |= !slot;
	return slot;
}

struct function *hwclock_function_at(struct functions *functions,
				     struct dso *dso, uint64_t offset)
{
	struct function **slot = slot_for(functions, dso, BY_OFFSET, offset);

	if (slot && !*slot)
		*slot = add_unnamed(functions, dso, offset);
	return slot ? *slot : NULL;
}

struct function *hwclock_function_region(struct functions *functions,
					 struct dso *dso)
{
	struct function **slot = slot_for(functions, dso, REGION, 0);

	if (slot && !*slot)
		*slot = add(functions, dso, basename(dso->name),
			    HWCLOCK_FUNCTION_UNNAMED);
	if (slot && *slot)
		(*slot)->traits = FUNCTION_REGION;
	return slot ? *slot : NULL;
}

struct function *hwclock_function_named(struct functions *functions,
					struct dso *dso, const char *name)
{
	const char *kept = keep(functions, name);
	struct function **slot =
		kept ? slot_for(functions, dso, BY_NAME, (uintptr_t)kept) :
		       NULL;

	if (slot && !*slot)
		*slot = add_demangled(functions, dso, kept, false);
	return slot ? *slot : NULL;
}

void hwclock_functions_free(struct functions *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		free(functions->list[i]);
	free(functions->list);
	hwclock_map_free(&functions->names);
}
