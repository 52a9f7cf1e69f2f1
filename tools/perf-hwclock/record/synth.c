// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "synth.h"
#include "base/sysfs.h"

struct mmap_record {
	struct perf_event_header header;
	int32_t pid, tid;
	uint64_t start, size, offset;
};

void synth_record(const struct synth *synth, void *head, size_t size,
		  const char *name, const struct sample_id *id)
{
	static const struct sample_id zeros;
	struct perf_event_header *header = head;
	size_t len = name ? strlen(name) : 0;
	size_t room = name ? ROUND_UP(len + 1, 8) : 0;

	if (size + room + sizeof(*id) > UINT16_MAX)
		return;
	header->size = size + room + sizeof(*id);
	hwclock_writer_write(synth->writer, head, size);
	hwclock_writer_write(synth->writer, name, len);
	hwclock_writer_write(synth->writer, &zeros, room - len);
	hwclock_writer_write(synth->writer, id ? id : &zeros, sizeof(*id));
}

static void kernel_map(const struct synth *synth, const char *name,
		       uint64_t start, uint64_t size, uint64_t offset)
{
	struct mmap_record record = {
		.header = { PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, 0 },
		.pid = -1,
		.start = start,
		.size = size,
		.offset = offset,
	};

	synth_record(synth, &record, sizeof(record), name, NULL);
}

/* Lines are "NAME SIZE USERS DEPENDANTS STATE ADDRESS". */
static void synth_modules(const struct synth *synth)
{
	FILE *file = fopen("/proc/modules", "re");
	char *line = NULL, name[128];
	size_t capacity;

	while (file && getline(&line, &capacity, file) > 0) {
		char *rest = line, *module = strsep(&rest, " ");
		const char *address = rest ? strstr(rest, " 0x") : NULL;

		if (!address)
			continue;
		snprintf(name, sizeof(name), "[%s]", module);
		kernel_map(synth, name, strtoull(address, NULL, 16),
			   strtoull(rest, NULL, 10), 0);
		build_ids_add_module(synth->build_ids, module);
	}
	free(line);
	if (file)
		fclose(file);
}

bool synth_kernel(const struct synth *synth)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	const char *name = KERNEL_NAME "_stext";
	uint64_t start = 0, end = 0;
	char line[1024], *symbol;

	while (file && !end && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &symbol, 16);

		symbol += strnlen(symbol, strlen(" T "));
		if (!strcmp(symbol, "_text\n")) {
			name = KERNEL_NAME "_text";
			start = address;
		} else if (!strcmp(symbol, "_stext\n")) {
			if (!address)
				break;
			start = start ? start : address;
		} else if (!strcmp(symbol, "_etext\n")) {
			end = address;
		}
	}
	if (file)
		fclose(file);
	build_ids_add_kernel(synth->build_ids, start < end);
	if (start >= end)
		return false;
	/* The offset says where the named symbol is, despite KASLR. */
	kernel_map(synth, name, start, end - start, start);
	synth_modules(synth);
	synth_bpf_programs(synth);
	return true;
}

/* The next entry that is a number, or 0 after closing @dir. */
static int next_id(DIR *dir)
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

static DIR *open_threads(int pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task", pid);
	return opendir(path);
}

/* 0 when the task has gone. */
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

static void synth_thread(const struct synth *synth, int pid, int tid,
			 int parent)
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
	synth_record(synth, &fork, sizeof(fork), NULL, NULL);
	synth_record(synth, &comm, sizeof(comm), name, NULL);
}

/* Lines are "START-END rwxp OFFSET MAJOR:MINOR INODE NAME". */
static void synth_map(const struct synth *synth, int pid, char *line)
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
		build_ids_stamp_map(synth->build_ids, &record, line);
	else if (synth->data_maps && record.prot & PROT_READ)
		record.header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	else
		return;
	synth_record(synth, &record, sizeof(record), *line ? line : "//anon",
		     NULL);
}

/* False when the thread shows no maps, as a leader that has exited does. */
static bool synth_maps(const struct synth *synth, int pid, int tid)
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
		synth_map(synth, pid, line);
	free(line);
	fclose(file);
	return any;
}

static void synth_process(const struct synth *synth, int pid)
{
	DIR *threads = open_threads(pid);
	bool mapped;
	int tid;

	synth_thread(synth, pid, pid, status_field(pid, "\nPPid:"));
	mapped = synth_maps(synth, pid, pid);
	while ((tid = next_id(threads))) {
		if (tid == pid)
			continue;
		synth_thread(synth, pid, tid, pid);
		mapped = mapped || synth_maps(synth, pid, tid);
	}
}

void synth_tasks(const struct synth *synth,
		 const struct record_options *options, bool all_tasks)
{
	const struct ids *lists[] = { &options->pids, &options->tids };
	DIR *all = options->system_wide || all_tasks ? opendir("/proc") : NULL;
	struct ids pids = { 0 };
	int pid;

	while ((pid = next_id(all)))
		synth_process(synth, pid);
	for (size_t i = 0; !all_tasks && i < ARRAY_SIZE(lists); i++) {
		for (size_t j = 0; j < lists[i]->count; j++) {
			size_t before = pids.count;

			pid = process_of(lists[i]->list[j]);
			if (pid && (ids_add(&pids, pid) || pids.count > before))
				synth_process(synth, pid);
		}
	}
	free(pids.list);
}

int find_threads(const struct record_options *options, struct ids *threads)
{
	int err = 0, tid;

	for (size_t i = 0; i < options->pids.count && !err; i++) {
		DIR *dir = open_threads(options->pids.list[i]);

		if (!dir)
			return hwclock_fail(HWCLOCK_ESYS,
					    "there is no process %d",
					    options->pids.list[i]);
		while ((tid = next_id(dir)))
			err = err ? err : ids_add(threads, tid);
	}
	for (size_t i = 0; i < options->tids.count && !err; i++) {
		tid = options->tids.list[i];
		if (!process_of(tid))
			return hwclock_fail(HWCLOCK_ESYS,
					    "there is no thread %d", tid);
		err = ids_add(threads, tid);
	}
	return err;
}
