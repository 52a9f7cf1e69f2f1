// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "mark-sources.h"
#include "symbols/dso.h"
#include "../host/procfs.h"

#define RECORDERS 16
#define MAX_CALLERS 256
/* By then a ring has the thread's ID. */
#define INTRODUCTION_PASSES 256

struct introduction {
	int32_t tid;
	uint64_t pass;
	ino_t memory; /* 0 once it has been looked for */
};

void mark_sources_open(struct mark_sources *sources)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC,
			0);

	*sources = (struct mark_sources){ .listener = fd };
	for (int i = 0; fd >= 0 && i < RECORDERS; i++) {
		int size = sprintf(address.sun_path + 1,
				   "perf-hwclock-marks-%c", 'a' + i);

		if (!bind(fd, (void *)&address,
			  offsetof(struct sockaddr_un, sun_path) + 1 + size) &&
		    !listen(fd, SOMAXCONN))
			return;
	}
	close(fd);
	sources->listener = -1;
}

void mark_sources_close(struct mark_sources *sources)
{
	struct mark_memory *memory;

	map_for_each(&sources->memories, memory)
		mark_memory_close(memory);
	for (size_t i = 0; i < sources->callers.count; i++)
		close(sources->callers.list[i]);
	if (sources->listener > 0)
		close(sources->listener);
	free(sources->callers.list);
	hwclock_map_free(&sources->memories);
	hwclock_map_free(&sources->threads);
}

/* It takes @fd. Only a memfd has seals, and reading one cannot hang. */
static void add_memory(struct mark_sources *sources, int fd, int pid,
		       bool was_there)
{
	struct mark_memory *memory = NULL;
	struct stat st;

	if (fcntl(fd, F_GET_SEALS) >= 0 && !fstat(fd, &st) &&
	    !map_find(&sources->memories, st.st_ino))
		memory = map_get(&sources->memories, st.st_ino,
				 struct mark_memory);
	if (memory)
		*memory = (struct mark_memory){ .fd = fd,
						.pid = pid,
						.was_there = was_there };
	else
		close(fd);
}

/* False if it has sent nothing yet. */
static bool receive(struct mark_sources *sources, int channel)
{
	char byte,
		control[CMSG_LEN(sizeof(int))] __attribute__((aligned(8))) = {};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 },
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	const struct cmsghdr *header = (void *)control;
	struct ucred peer = {};
	socklen_t size = sizeof(peer);
	int fd;

	if (recvmsg(channel, &message, MSG_CMSG_CLOEXEC) < 0 && errno == EAGAIN)
		return false;
	getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	close(channel);
	if (header->cmsg_type == SCM_RIGHTS &&
	    header->cmsg_len == sizeof(control)) {
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
		add_memory(sources, fd, peer.pid, false);
	}
	return true;
}

static void take_calls(struct mark_sources *sources)
{
	struct ids *callers = &sources->callers;
	size_t kept = 0;
	int fd;

	for (size_t i = 0; i < callers->count; i++) {
		if (!receive(sources, callers->list[i]))
			callers->list[kept++] = callers->list[i];
	}
	callers->count = kept;
	for (int i = 0;
	     i < SOMAXCONN && (fd = accept4(sources->listener, NULL, NULL,
					    SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;
	     i++) {
		if (!receive(sources, fd) &&
		    (callers->count == MAX_CALLERS || ids_add(callers, fd)))
			close(fd);
	}
}

static bool try_link(struct mark_sources *sources, const char *path, int pid,
		     bool was_there)
{
	char target[sizeof(MARK_MEMORY_NAME)] = {};
	int fd = -1;

	if (readlink(path, target, sizeof(target)) == sizeof(target) - 1 &&
	    !strcmp(target, MARK_MEMORY_NAME))
		fd = hwclock_open_regular(path);
	if (fd >= 0)
		add_memory(sources, fd, pid, was_there);
	return fd >= 0;
}

static bool maps_marks(int pid)
{
	char path[64], line[PATH_MAX];
	bool found = false;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	while (maps && !found && fgets(line, sizeof(line), maps))
		found = strstr(line, MARK_MEMORY_NAME);
	if (maps)
		fclose(maps);
	return found;
}

/* Only root may open a map's file, which still works after a daemon has closed the descriptor. */
static bool search_process(struct mark_sources *sources, int pid,
			   bool was_there)
{
	bool found = false;
	char pattern[64];
	glob_t links;

	snprintf(pattern, sizeof(pattern), "/proc/%d/{map_files,fd}/*", pid);
	if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links))
		return false;
	for (size_t i = 0; i < links.gl_pathc; i++)
		found |= try_link(sources, links.gl_pathv[i], pid, was_there);
	globfree(&links);
	return found;
}

static void search_old(struct mark_sources *sources, int pid)
{
	if (maps_marks(pid) && !search_process(sources, pid, true))
		sources->missed++;
}

void mark_sources_search(struct mark_sources *sources,
			 const struct record_options *options)
{
	glob_t all;

	for (size_t i = 0; i < options->pids.count; i++)
		search_old(sources, process_of(options->pids.list[i]));
	for (size_t i = 0; i < options->tids.count; i++)
		search_old(sources, process_of(options->tids.list[i]));
	if (!options->system_wide ||
	    glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &all))
		return;
	for (size_t i = 0; i < all.gl_pathc; i++)
		search_old(sources,
			   strtol(basename(all.gl_pathv[i]), NULL, 10));
	globfree(&all);
}

void mark_sources_begin(struct mark_sources *sources)
{
	struct mark_memory *memory;

	sources->pass++;
	take_calls(sources);
	map_for_each(&sources->memories, memory) {
		memory->has_ended = memory->pid <= 0 ||
				    (kill(memory->pid, 0) && errno == ESRCH);
		mark_memory_begin(memory);
	}
}

bool mark_sources_note_map(struct mark_sources *sources,
			   const struct perfdata_mmap2 *map)
{
	const int32_t key[] = { map->pid,
				(map->offset - MARK_MEMORY_SIZE) / MARK_BLOCK };
	struct introduction *thread;

	if (map->offset < MARK_MEMORY_SIZE ||
	    strcmp(map->name, MARK_MEMORY_NAME) != 0)
		return false;
	thread = map_get(&sources->threads, key, struct introduction);
	if (thread)
		*thread = (struct introduction){ map->tid, sources->pass,
						 map->file.inode };
	return true;
}

static void follow_introductions(struct mark_sources *sources,
				 const struct followed *followed)
{
	struct introduction *thread = hwclock_map_next(&sources->threads, NULL),
			    *next;

	for (; thread; thread = next) {
		const int32_t *pid = hwclock_map_key(thread);

		next = hwclock_map_next(&sources->threads, thread);
		if (thread->memory && followed_has(followed, *pid) &&
		    !map_find(&sources->memories, thread->memory))
			sources->missed +=
				!search_process(sources, *pid, false);
		thread->memory = 0;
		if (sources->pass - thread->pass > INTRODUCTION_PASSES)
			hwclock_map_remove(&sources->threads, thread);
	}
}

bool mark_sources_read(struct mark_sources *sources,
		       const struct followed *followed, mark_visitor *visit,
		       void *context)
{
	size_t known = sources->memories.count;
	struct mark_memory *memory, *next;
	bool found;

	/* A program calls before it introduces its thread. */
	take_calls(sources);
	follow_introductions(sources, followed);
	found = sources->memories.count > known;
	memory = hwclock_map_next(&sources->memories, NULL);
	/* Those found since the pass began may be of a process whose fork we have yet to see. */
	for (; known--; memory = next) {
		bool wanted = followed_has(followed, memory->pid);

		next = hwclock_map_next(&sources->memories, memory);
		if (wanted)
			mark_memory_read(memory, visit, context);
		if (wanted && !memory->has_ended)
			continue;
		mark_memory_close(memory);
		hwclock_map_remove(&sources->memories, memory);
	}
	return found;
}

/* The last number in its NSpid line. */
static uint32_t innermost_id(const char *status_path)
{
	char text[4096], *line, *end;

	hwclock_read_text(text, sizeof(text), status_path);
	line = strstr(text, "\nNSpid:");
	end = line ? strchr(line + 1, '\n') : NULL;
	end = end ? memrchr(line, '\t', end - line) : NULL;
	return end ? strtoul(end, NULL, 10) : 0;
}

/* Without an introduction, the thread has to be alive. */
static int32_t find_thread(int pid, uint32_t own_tid)
{
	int32_t tid = -1;
	char path[64];
	glob_t all;

	snprintf(path, sizeof(path), "/proc/%d/task/%u/status", pid, own_tid);
	if (own_tid && innermost_id(path) == own_tid)
		return own_tid;
	snprintf(path, sizeof(path), "/proc/%d/task/*/status", pid);
	if (!own_tid || glob(path, GLOB_NOSORT, NULL, &all))
		return -1;
	for (size_t i = 0; i < all.gl_pathc && tid < 0; i++) {
		if (innermost_id(all.gl_pathv[i]) == own_tid)
			tid = strtol(strstr(all.gl_pathv[i], "task/") +
					     strlen("task/"),
				     NULL, 10);
	}
	globfree(&all);
	return tid;
}

int32_t mark_sources_tid(const struct mark_sources *sources,
			 const struct mark_memory *memory,
			 struct mark_ring *ring)
{
	const int32_t key[] = { memory->pid, ring->own_tid };
	const struct introduction *thread;

	if (ring->tid && ring->known_tid == ring->own_tid)
		return ring->tid;
	thread = map_find(&sources->threads, key);
	ring->known_tid = ring->own_tid;
	ring->tid = thread ? thread->tid :
			     find_thread(memory->pid, ring->own_tid);
	return ring->tid;
}
