// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "code-files.h"
#include "programs.h"
#include "symbols/elf-symbols.h"
#include "symbols/search.h"
#include "symbols/symbol-table.h"

static int add(struct code_files *files, const char *name, const char *path,
	       int pid, int rank)
{
	struct code_file *file;
	struct stat st;
	int err;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return 0;
	for (size_t i = 0; i < files->count; i++) {
		file = &files->list[i];
		if (file->device != st.st_dev || file->inode != st.st_ino)
			continue;
		if (rank < file->rank)
			file->rank = rank;
		return 0;
	}
	err = hwclock_grow(&files->list, &files->capacity, files->count + 1,
			   sizeof(*file));
	if (err)
		return err;
	file = &files->list[files->count++];
	*file = (struct code_file){ .name = strdup(name),
				    .path = strdup(path),
				    .pid = pid,
				    .rank = rank,
				    .device = st.st_dev,
				    .inode = st.st_ino };
	if (!file->name || !file->path)
		return hwclock_fail_errno("cannot keep the name %s", name);
	return 0;
}

int code_files_add(struct code_files *files, const char *name, int pid,
		   int rank)
{
	char path[PATH_MAX + 32];

	if (!pid)
		return add(files, name, name, 0, rank);
	snprintf(path, sizeof(path), "/proc/%d/root/%s", pid, name);
	return add(files, name, path, pid, rank);
}

/* Lines are "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". */
static int add_mapping(struct code_files *files, char *line, int pid, int rank)
{
	char *name = strchr(line, '/'), *at, path[96];
	unsigned long start = strtoul(line, &at, 16);
	unsigned long end = strtoul(at + 1, &at, 16);

	if (!name || at[strlen(" rw")] != 'x')
		return 0;
	name[strcspn(name, "\n")] = '\0';
	/* This is the mapped file even after an upgrade, but only root may open it. */
	snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", pid, start,
		 end);
	if (access(path, R_OK))
		return code_files_add(files, name, pid, rank);
	return add(files, name, path, pid, rank);
}

int code_files_add_process(struct code_files *files, int pid, int rank)
{
	char path[64], name[PATH_MAX] = "", *line = NULL;
	size_t capacity;
	FILE *maps;
	int err;

	snprintf(path, sizeof(path), "/proc/%d/exe", pid);
	if (readlink(path, name, sizeof(name) - 1) < 0)
		return 0;
	err = add(files, name, path, pid, rank);
	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return err;
	while (!err && getline(&line, &capacity, maps) > 0)
		err = add_mapping(files, line, pid, rank + 1);
	free(line);
	fclose(maps);
	return err;
}

/* The dynamic loader that @program names. False if it is static, or no ELF file. */
static bool find_loader(const char *program, char loader[PATH_MAX])
{
	int fd = hwclock_open_regular(program);
	GElf_Phdr header;
	Elf *elf;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	memset(loader, 0, PATH_MAX);
	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_INTERP && header.p_filesz < PATH_MAX &&
		    pread(fd, loader, header.p_filesz, header.p_offset) > 0)
			break;
	}
	elf_end(elf);
	close(fd);
	return *loader;
}

/* Lines are "NAME => PATH (ADDRESS)". */
static int add_listed_libraries(struct code_files *files, FILE *list, int rank)
{
	char line[2 * PATH_MAX];
	int err = 0;

	while (!err && fgets(line, sizeof(line), list)) {
		char *arrow = strstr(line, " => "), *end = strrchr(line, '(');

		if (!arrow || !end)
			continue;
		end[-1] = '\0';
		err = code_files_add(files, arrow + strlen(" => "), 0, rank);
	}
	return err;
}

/* Ask the loader, as ldd does. It runs none of the program's code. */
static int add_libraries(struct code_files *files, char *program, int rank)
{
	char loader[PATH_MAX], *argv[] = { loader, "--list", program, NULL };
	posix_spawn_file_actions_t actions;
	int err = 0;
	FILE *list;
	pid_t pid;

	if (!find_loader(program, loader))
		return 0;
	list = tmpfile();
	if (!list)
		return hwclock_fail_errno("cannot list the libraries of %s",
					  program);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(list), STDOUT_FILENO);
	if (!posix_spawn(&pid, loader, &actions, NULL, argv, environ)) {
		waitpid(pid, NULL, 0);
		rewind(list);
		err = add_listed_libraries(files, list, rank);
	}
	posix_spawn_file_actions_destroy(&actions);
	fclose(list);
	return err;
}

int code_files_add_command(struct code_files *files, const char *command,
			   int rank)
{
	char path[PATH_MAX], real[PATH_MAX];
	int err;

	/* The loader takes $ORIGIN from the name that it is given. */
	if (find_program(command, path) || !realpath(path, real))
		return 0;
	err = code_files_add(files, real, 0, rank);
	if (err)
		return err;
	return add_libraries(files, real, rank + 1);
}

void code_files_free(struct code_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		code_file_close(&files->list[i]);
		free(files->list[i].name);
		free(files->list[i].path);
	}
	free(files->list);
}

int code_file_open(struct code_file *file)
{
	const struct build_id any = {};
	int err;

	file->paths = (struct search_paths){ .symfs = "" };
	err = hwclock_search_paths_init(&file->paths);
	if (err)
		return err;
	file->mapped =
		(struct mapped_file){ .name = file->name, .pid = file->pid };
	file->dso.file = &file->mapped;
	file->dso.name = file->name;
	if (!hwclock_dso_open(&file->dso, file->path, &any, &file->paths))
		return file->dso.problem ?
			       hwclock_fail(HWCLOCK_EARG,
					    "%s is no ELF program",
					    file->name) :
			       hwclock_fail_errno("cannot read %s", file->name);
	hwclock_elf_read_symbols(&file->dso);
	return 0;
}

void code_file_close(struct code_file *file)
{
	hwclock_dso_free(&file->dso);
	free(file->paths.debug_path);
	file->dso = (struct dso){ 0 };
	file->paths.debug_path = NULL;
}

uint64_t code_file_offset(const struct code_file *file, uint64_t address)
{
	const struct segment *segment =
		hwclock_segment_at(&file->dso.segments, address);

	return segment ? address - segment->address + segment->offset : 0;
}

static uint64_t section_end(const struct dso *dso, uint64_t address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(dso->elf, section))) {
		if (gelf_getshdr(section, &header) &&
		    header.sh_flags & SHF_EXECINSTR &&
		    address - header.sh_addr < header.sh_size)
			return header.sh_addr + header.sh_size;
	}
	return UINT64_MAX;
}

struct code_range function_around(struct dso *dso, uint64_t address)
{
	uint64_t next;
	const struct symbol *symbol =
		hwclock_symbol_find(&dso->symbols, address, &next);

	if (!dso->has_frames)
		hwclock_elf_read_frames(dso);
	dso->has_frames = true;
	if (!symbol)
		symbol = hwclock_symbol_find(&dso->frames, address, &next);
	if (!symbol || symbol->is_stub)
		return (struct code_range){ 0 };
	return (struct code_range){
		symbol->start,
		min_u64(symbol->end, section_end(dso, address)) - symbol->start
	};
}
