// SPDX-License-Identifier: GPL-2.0
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/map.h"
#include "listeners.h"

/* The columns of /proc/net/tcp that are used. */
enum {
	COLUMN_LOCAL = 1,
	COLUMN_STATE = 3,
	COLUMN_INODE = 9,
	NR_COLUMNS
};

/* Add the port of each listening socket to @listeners, by the socket's inode. */
static void read_table(int pid, const char *table, struct map *listeners)
{
	char path[64], line[512];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/net/%s", pid, table);
	file = fopen(path, "re");
	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		char *columns[NR_COLUMNS], *rest, *port;
		uint64_t inode;
		int *kept;

		for (int i = 0; i < NR_COLUMNS; i++)
			columns[i] = strtok_r(i ? NULL : line, " ", &rest);
		port = columns[COLUMN_INODE] ?
			       strchr(columns[COLUMN_LOCAL], ':') :
			       NULL;
		if (!port)
			continue;
		/* They come first, and a server may have a million others. */
		if (strtol(columns[COLUMN_STATE], NULL, 16) != TCP_LISTEN)
			break;
		inode = strtoull(columns[COLUMN_INODE], NULL, 10);
		kept = map_get(listeners, inode, int);
		if (kept)
			*kept = strtol(port + 1, NULL, 16);
	}
	fclose(file);
}

int find_listening_ports(int pid, struct ids *ports)
{
	struct map listeners = { 0 };
	const struct dirent *entry;
	char path[64];
	int err = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return 0;
	read_table(pid, "tcp", &listeners);
	read_table(pid, "tcp6", &listeners);
	while (!err && listeners.count && (entry = readdir(dir))) {
		char link[64] = "";
		const int *port;
		uint64_t inode;

		if (readlinkat(dirfd(dir), entry->d_name, link,
			       sizeof(link) - 1) < 0 ||
		    strncmp(link, "socket:[", strlen("socket:[")) != 0)
			continue;
		inode = strtoull(link + strlen("socket:["), NULL, 10);
		port = map_find(&listeners, inode);
		if (port)
			err = ids_add(ports, *port);
	}
	closedir(dir);
	hwclock_map_free(&listeners);
	return err;
}
