// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../host/procfs.h"
#include "base/sysfs.h"
#include "mark-memory.h"
#include "mark-search.h"
#include "symbols/dso.h"

void mark_search_maps(int pid, void (*visit)(void *context, ino_t inode),
		      void *context)
{
	char path[64], line[PATH_MAX];
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", pid);
	maps = fopen(path, "re");
	if (!maps)
		return;
	while (fgets(line, sizeof(line), maps)) {
		char inode[24];

		/* A map that is not writable is another recorder's. */
		if (strstr(line, MARK_MEMORY_NAME) &&
		    sscanf(line, "%*s rw-s %*s %*s %23s", inode) == 1)
			visit(context, strtoull(inode, NULL, 10));
	}
	fclose(maps);
}

/* Gives a descriptor, or -1 if @link leads elsewhere. */
static int open_link(const char *link, ino_t inode)
{
	char target[sizeof(MARK_MEMORY_NAME)] = {};
	struct stat st;

	if (readlink(link, target, sizeof(target)) != sizeof(target) - 1 ||
	    strcmp(target, MARK_MEMORY_NAME) != 0 || stat(link, &st) ||
	    st.st_ino != inode)
		return -1;
	return hwclock_open_regular(link);
}

/* Only root may open a map's file, which still works after a daemon has closed the descriptor. */
bool mark_search_open(int pid, ino_t inode, mark_memory_fn *take, void *context)
{
	char pattern[64];
	glob_t links;
	int fd = -1;

	snprintf(pattern, sizeof(pattern), "/proc/%d/{fd,map_files}/*", pid);
	if (glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links))
		return false;
	for (size_t i = 0; i < links.gl_pathc && fd < 0; i++)
		fd = open_link(links.gl_pathv[i], inode);
	globfree(&links);
	if (fd < 0)
		return false;
	take(context, fd, pid);
	close(fd);
	return true;
}

/* The last number in the thread's NSpid line, or 0. */
static uint32_t innermost_id(int pid, uint32_t tid)
{
	char path[64], text[4096], *line, *end;

	snprintf(path, sizeof(path), "/proc/%d/task/%u/status", pid, tid);
	hwclock_read_text(text, sizeof(text), path);
	line = strstr(text, "\nNSpid:");
	end = line ? strchr(line + 1, '\n') : NULL;
	end = end ? memrchr(line, '\t', end - line) : NULL;
	return end ? strtoul(end, NULL, 10) : 0;
}

int32_t mark_search_thread(int pid, uint32_t own_tid)
{
	int32_t found = -1, tid;
	DIR *threads;

	if (innermost_id(pid, own_tid) == own_tid)
		return own_tid;
	/* The process numbers its threads as we do, so that one has ended. */
	if (innermost_id(pid, pid) == (uint32_t)pid)
		return -1;
	threads = open_threads(pid);
	while ((tid = next_id(threads))) {
		if (found < 0 && innermost_id(pid, tid) == own_tid)
			found = tid;
	}
	return found;
}
