// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sysfs.h"
#include "procfs.h"

bool ids_has(const struct ids *ids, int id)
{
	return ids->count && id_selected(ids->list, ids->count, id);
}

int ids_add(struct ids *ids, int id)
{
	int err;

	if (ids_has(ids, id))
		return 0;
	err = hwclock_grow(&ids->list, &ids->capacity, ids->count + 1,
			   sizeof(id));
	if (!err)
		ids->list[ids->count++] = id;
	return err;
}

DIR *open_processes(void)
{
	return opendir("/proc");
}

DIR *open_threads(int pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return opendir(path);
}

int next_id(DIR *dir)
{
	const struct dirent *entry;

	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		if (isdigit((unsigned char)entry->d_name[0]))
			return strtol(entry->d_name, NULL, 10);
	}
	closedir(dir);
	return 0;
}

static int status_field(int tid, const char *label)
{
	char path[64], text[1024];
	const char *at;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	hwclock_read_text(text, sizeof(text), path);
	at = strstr(text, label);
	return at ? strtol(at + strlen(label), NULL, 10) : 0;
}

int process_of(int tid)
{
	return status_field(tid, "\nTgid:");
}

int parent_of(int pid)
{
	return status_field(pid, "\nPPid:");
}

static int add_threads_of(int pid, struct ids *threads)
{
	DIR *dir = open_threads(pid);
	int tid, err = 0;

	if (!dir)
		return hwclock_fail(HWCLOCK_ESYS, "there is no process %d",
				    pid);
	while ((tid = next_id(dir))) {
		if (!err)
			err = ids_add(threads, tid);
	}
	return err;
}

int find_threads(const struct ids *pids, const struct ids *tids,
		 struct ids *threads)
{
	int err = 0;

	for (size_t i = 0; i < pids->count && !err; i++)
		err = add_threads_of(pids->list[i], threads);
	for (size_t i = 0; i < tids->count && !err; i++) {
		if (!process_of(tids->list[i]))
			return hwclock_fail(HWCLOCK_ESYS,
					    "there is no thread %d",
					    tids->list[i]);
		err = ids_add(threads, tids->list[i]);
	}
	return err;
}
