// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../host/programs.h"
#include "base/map.h"
#include "base/sysfs.h"
#include "existing.h"

struct lister {
	struct hwclock_bytes *records;
	bool data_maps, wants_build_ids;
	struct map build_ids; /* by device and inode */
};

/* Put the file's build ID in place of its inode, as the kernel would. */
static void add_build_id(struct lister *lister, struct perfdata_mmap2 *map,
			 const char *name)
{
	struct mapped_program program;
	struct build_id *id;

	if (!lister->wants_build_ids)
		return;
	id = map_get(&lister->build_ids, map->file, struct build_id);
	if (id && !id->size && open_mapped_program(map, name, &program)) {
		*id = program.id;
		close(program.fd);
	}
	if (!id || !id->size)
		return;
	map->header.misc |= PERFDATA_MISC_MMAP_BUILD_ID;
	memset(&map->build_id, 0, sizeof(map->build_id));
	map->build_id.size = id->size;
	memcpy(map->build_id.bytes, id->bytes, id->size);
}

static void describe_thread(struct lister *lister, int pid, int tid, int parent)
{
	/* The flag stops perf copying the parent's maps to a new process. */
	struct perfdata_task fork = {
		.header = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC, 0 },
		.pid = pid,
		.ppid = parent,
		.tid = tid,
		.ptid = parent,
	};
	struct perfdata_comm comm = { { PERF_RECORD_COMM, 0, 0 }, pid, tid };
	char path[64], name[16];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/comm", pid, tid);
	if (!hwclock_read_text(name, sizeof(name), path))
		return;
	add_record(lister->records, &fork, sizeof(fork), NULL, NULL);
	add_record(lister->records, &comm, sizeof(comm), name, NULL);
}

/* Lines are "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". */
static void describe_map(struct lister *lister, int pid, char *line)
{
	struct perfdata_mmap2 record = {
		.header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, 0 },
		.pid = pid,
		.tid = pid,
	};
	const char *mode;

	record.start = strtoull(line, &line, 16);
	record.size = strtoull(line + 1, &line, 16) - record.start;
	mode = line + 1;
	record.offset = strtoull(line + strlen(" rwxp "), &line, 16);
	record.file.major = strtoul(line, &line, 16);
	record.file.minor = strtoul(line + 1, &line, 16);
	record.file.inode = strtoull(line, &line, 10);
	line += strspn(line, " ");
	line[strcspn(line, "\n")] = '\0';

	record.prot = (mode[0] == 'r' ? PROT_READ : 0) |
		      (mode[1] == 'w' ? PROT_WRITE : 0) |
		      (mode[2] == 'x' ? PROT_EXEC : 0);
	record.flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	if (record.prot & PROT_EXEC)
		add_build_id(lister, &record, line);
	else if (lister->data_maps && record.prot & PROT_READ)
		record.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	else
		return;
	add_record(lister->records, &record, sizeof(record),
		   *line ? line : "//anon", NULL);
}

/* False when the thread shows no maps, as a leader that has exited does. */
static bool describe_maps(struct lister *lister, int pid, int tid)
{
	char path[64], *line = NULL;
	bool any = false;
	size_t capacity;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/maps", pid, tid);
	file = fopen(path, "re");
	if (!file)
		return false;
	for (; getline(&line, &capacity, file) > 0; any = true)
		describe_map(lister, pid, line);
	free(line);
	fclose(file);
	return any;
}

static void describe_process(struct lister *lister, int pid, bool followed)
{
	DIR *threads = open_threads(pid);
	bool needs_maps = followed;
	int tid;

	describe_thread(lister, pid, pid, parent_of(pid));
	if (needs_maps)
		needs_maps = !describe_maps(lister, pid, pid);
	while ((tid = next_id(threads))) {
		if (tid == pid)
			continue;
		describe_thread(lister, pid, tid, pid);
		if (needs_maps)
			needs_maps = !describe_maps(lister, pid, tid);
	}
}

static void add_processes_of(const struct ids *tasks, struct ids *pids)
{
	for (size_t i = 0; i < tasks->count; i++) {
		int pid = process_of(tasks->list[i]);

		if (pid)
			ids_add(pids, pid);
	}
}

void describe_running_tasks(struct hwclock_bytes *records,
			    const struct plan *plan,
			    const struct record_options *options)
{
	struct lister lister = { .records = records,
				 .data_maps = plan->data_maps,
				 .wants_build_ids = !options->no_build_ids };
	struct ids named = { 0 };

	add_processes_of(&options->pids, &named);
	add_processes_of(&options->tids, &named);
	if (options->system_wide || plan->sees_all_tasks) {
		DIR *all = open_processes();

		for (int pid; (pid = next_id(all));)
			describe_process(&lister, pid,
					 options->system_wide ||
						 ids_has(&named, pid));
	} else {
		for (size_t i = 0; i < named.count; i++)
			describe_process(&lister, named.list[i], true);
	}
	hwclock_map_free(&lister.build_ids);
	free(named.list);
}
