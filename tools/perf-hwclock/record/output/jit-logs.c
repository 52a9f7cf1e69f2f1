// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../host/programs.h"
#include "id-table.h"
#include "jit-logs.h"

/* A compiler may write its map's only lines just before it makes their code executable. */
#define MAP_SLACK_NS NSEC_PER_SEC

/* The descriptors are -1 where there is none. */
struct jit_process {
	int32_t pid;
	int pidfd;

	/* Its /tmp stays open, since some runtimes write their map only as they exit. */
	int tmp;
	char map_name[32];
	uint64_t old_map_size;
	uint64_t wall_time;

	int dump;
	struct build_id dump_id;
};

int jit_logs_open(struct jit_logs *logs, struct copier *copier,
		  struct hwclock_bytes *table)
{
	*logs = (struct jit_logs){ .copier = copier,
				   .table = table,
				   .exits = epoll_create1(EPOLL_CLOEXEC) };
	return logs->exits < 0 ? hwclock_fail_errno("cannot watch processes") :
				 0;
}

static struct build_id make_id(uint64_t old_size)
{
	struct jit_file_id id = { .old_size = old_size };

	if (getrandom(id.random, sizeof(id.random), GRND_INSECURE) !=
	    sizeof(id.random))
		return NO_FILE_ID;
	return hwclock_build_id(&id, sizeof(id));
}

static bool stat_map(const struct jit_process *process, struct stat *st)
{
	return !fstatat(process->tmp, process->map_name, st,
			AT_SYMLINK_NOFOLLOW) &&
	       S_ISREG(st->st_mode);
}

static void copy_map(struct jit_logs *logs, const struct jit_process *process)
{
	struct cache_key key = { "[perf-map]", "perf-map",
				 make_id(process->old_map_size) };
	struct stat st;
	int fd;

	if (!stat_map(process, &st))
		return;
	id_table_add(logs->table, hwclock_name_of_perf_map(process->pid).text,
		     PERF_RECORD_MISC_USER, &key.id);
	/* An earlier process with the same ID has left it. An empty copy keeps readers from it. */
	if (wall_time_of(st.st_mtim) + MAP_SLACK_NS < process->wall_time) {
		copier_add_bytes(logs->copier, &key, strdup(""), 0);
		return;
	}
	fd = openat(process->tmp, process->map_name,
		    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd >= 0)
		copier_add_log(logs->copier, &key, fd);
}

static void copy_dump(struct jit_logs *logs, struct jit_process *process)
{
	if (process->dump >= 0)
		copier_add_log(logs->copier,
			       &(struct cache_key){ "[jitdump]", "jitdump",
						    process->dump_id },
			       process->dump);
	process->dump = -1;
}

static void end_process(struct jit_logs *logs, struct jit_process *process)
{
	copy_map(logs, process);
	copy_dump(logs, process);
	if (process->tmp >= 0)
		close(process->tmp);
	if (process->pidfd >= 0)
		close(process->pidfd);
	hwclock_map_remove(&logs->processes, process);
}

static void start_process(struct jit_logs *logs, struct jit_process *process)
{
	struct epoll_event exit = { .events = EPOLLIN, .data.ptr = process };
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int32_t pid = process->pid;
	char path[64];
	struct stat st;

	process->dump = -1;
	process->pidfd = syscall(SYS_pidfd_open, pid, 0);
	epoll_ctl(logs->exits, EPOLL_CTL_ADD, process->pidfd, &exit);
	snprintf(path, sizeof(path), "/proc/%d/root/tmp", pid);
	process->tmp = open(path, flags);
	/* Of a process that has gone already, only a map of the host's can be found. */
	if (process->tmp >= 0)
		pid = hwclock_innermost_pid(pid);
	else
		process->tmp = open("/tmp", flags);
	snprintf(process->map_name, sizeof(process->map_name), "perf-%d.map",
		 pid);
	if (!process->wall_time && stat_map(process, &st))
		process->old_map_size = st.st_size;
}

static struct jit_process *get_process(struct jit_logs *logs, int32_t pid,
				       uint64_t wall_time)
{
	struct jit_process *process =
		map_get(&logs->processes, pid, struct jit_process);

	if (process && !process->pid) {
		process->pid = pid;
		process->wall_time = wall_time;
		start_process(logs, process);
	}
	return process;
}

void jit_logs_add_process(struct jit_logs *logs, int32_t pid,
			  uint64_t wall_time)
{
	get_process(logs, pid, wall_time);
}

void jit_logs_add_dump(struct jit_logs *logs, const struct perfdata_mmap2 *map,
		       uint64_t wall_time)
{
	struct jit_process *process = get_process(logs, map->pid, wall_time);
	struct file_identity identity = identity_in_map(map);
	struct mapped_program file;
	struct stat st = {};

	/* Children that were forked before the recording have their parent's dump mapped too. */
	if (!wall_time && map_find(&logs->old_dumps, identity))
		return;
	if (!process || !open_mapped_program(map, map->name, &file))
		return;
	copy_dump(logs, process);
	if (!wall_time) {
		map_get(&logs->old_dumps, identity, char);
		fstat(file.fd, &st);
	}
	process->dump = file.fd;
	process->dump_id = make_id(st.st_size);
	id_table_add(logs->table, hwclock_name_of_copy(&identity).text,
		     PERF_RECORD_MISC_USER, &process->dump_id);
}

void jit_logs_check(struct jit_logs *logs)
{
	struct jit_process *process = hwclock_map_next(&logs->processes, NULL),
			   *next;
	struct epoll_event exit;

	/* These had gone before they could be watched. */
	for (; process; process = next) {
		next = hwclock_map_next(&logs->processes, process);
		if (process->pidfd < 0)
			end_process(logs, process);
	}
	while (logs->processes.count &&
	       epoll_wait(logs->exits, &exit, 1, 0) == 1)
		end_process(logs, exit.data.ptr);
}

void jit_logs_close(struct jit_logs *logs)
{
	for (struct jit_process *process;
	     (process = hwclock_map_next(&logs->processes, NULL));)
		end_process(logs, process);
	hwclock_map_free(&logs->old_dumps);
	close(logs->exits);
}
