// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "probed-files.h"

enum rank {
	RANK_NAMED, /* by its path after '@' */
	RANK_PROGRAM,
	RANK_LIBRARY,
	RANK_OTHER_PROGRAM, /* with -a */
	RANK_OTHER_LIBRARY,
	NR_RANKS
};

struct lister {
	struct code_files files;
	const char *named; /* or NULL */
};

static int list_process(struct lister *lister, int pid, enum rank rank)
{
	/* In a container the path may be another file than it is for us. */
	if (lister->named && lister->named[0] == '/')
		return code_files_add(&lister->files, lister->named, pid,
				      RANK_NAMED);
	return code_files_add_process(&lister->files, pid, rank);
}

static int list_processes(struct lister *lister, const struct ids *pids)
{
	int err = 0;

	for (size_t i = 0; i < pids->count && !err; i++)
		err = list_process(lister, pids->list[i], RANK_PROGRAM);
	return err;
}

static int list_every_process(struct lister *lister)
{
	DIR *all = open_processes();
	int err = 0, pid;

	while ((pid = next_id(all))) {
		if (!err && pid != getpid())
			err = list_process(lister, pid, RANK_OTHER_PROGRAM);
	}
	return err;
}

static int list_files(struct lister *lister,
		      const struct record_options *options)
{
	int err = list_processes(lister, &options->pids);

	if (!err)
		err = list_processes(lister, &options->tids);
	if (!err && options->command && !options_attach(options))
		err = code_files_add_command(&lister->files,
					     options->command[0], RANK_PROGRAM);
	if (!err && options->system_wide)
		err = list_every_process(lister);
	if (!err && lister->named)
		err = code_files_add(&lister->files, lister->named, 0,
				     RANK_NAMED);
	return err;
}

/* Whether "@libc", say, means @file. */
static bool is_called(const struct code_file *file, const char *name)
{
	const char *base = basename(file->name);
	size_t length = strlen(name);

	return !strncmp(base, name, length) && strchr(".- ", base[length]);
}

static bool is_wanted(const struct file_search *search,
		      const struct code_file *file)
{
	return !search->file || file->rank == RANK_NAMED ||
	       is_called(file, search->file);
}

/* Gives 1 if it has the name. */
static int search_file(struct file_search *search, struct code_file *file)
{
	int result = code_file_open(file);

	if (!result)
		result = search->probe(search, file);
	else if (file->rank != RANK_NAMED)
		result = 0; /* such as a script, or a JIT compiler's output */
	code_file_close(file);
	return result;
}

/* Gives 1 if files of that @rank have the name. */
static int search_rank(struct file_search *search, struct code_files *files,
		       int rank)
{
	struct name_list found = { 0 };

	for (size_t i = 0; i < files->count; i++) {
		struct code_file *file = &files->list[i];
		const char *base = basename(file->name);
		int result;

		if (file->rank != rank || !is_wanted(search, file))
			continue;
		result = search_file(search, file);
		if (result < 0)
			return result;
		/* An upgrade leaves "NAME (deleted)". */
		if (result)
			name_list_add(&found, "@%.*s", (int)strcspn(base, " "),
				      base);
	}
	if (found.count > 1)
		return hwclock_fail(
			HWCLOCK_EARG,
			"more than one file has the %s '%s'; add one of %s",
			search->kind, search->name, name_list_text(&found));
	return found.count;
}

static int fail_no_file(const struct file_search *search,
			const struct code_files *files)
{
	struct name_list nearest = { 0 };

	if (!search->file)
		return hwclock_fail(
			HWCLOCK_EARG,
			"there is no program that we may look in; name one with @FILE");
	for (size_t i = 0; i < files->count; i++)
		name_list_offer(&nearest, basename(search->file),
				basename(files->list[i].name));
	return hwclock_fail(HWCLOCK_EARG, "there is no file '%s'%s%s",
			    search->file,
			    nearest.count ? "; the nearest are " : "",
			    name_list_text(&nearest));
}

static int fail_not_found(struct file_search *search,
			  const struct code_files *files)
{
	const struct code_file *first = NULL;

	for (size_t i = 0; i < files->count && !first; i++) {
		if (is_wanted(search, &files->list[i]))
			first = &files->list[i];
	}
	if (!first)
		return fail_no_file(search, files);
	return hwclock_fail(
		HWCLOCK_EARG, "%s has no %s '%s'%s%s; %s",
		first->rank >= RANK_OTHER_PROGRAM && !search->file ?
			"the running code" :
			first->name,
		search->kind, search->name,
		search->nearest.count ? "; the nearest are " : "",
		name_list_text(&search->nearest),
		search->file ?
			"a stripped file needs its debug package" :
			"its libraries were searched too, but a stripped file needs its debug package, and code that is loaded later needs @FILE");
}

int search_files(struct file_search *search,
		 const struct record_options *options)
{
	struct lister lister = { .named = search->file };
	int result = list_files(&lister, options);

	for (int rank = 0; rank < NR_RANKS && !result; rank++)
		result = search_rank(search, &lister.files, rank);
	if (!result)
		result = fail_not_found(search, &lister.files);
	code_files_free(&lister.files);
	return result < 0 ? result : 0;
}
