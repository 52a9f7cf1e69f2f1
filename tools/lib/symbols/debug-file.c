// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * These are the places where gdb and libdwfl look. libdwfl's own search is of no use
 * here, since it cannot look inside a container and ends in a silent download.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "symbols/debug-file.h"
#include "symbols/dso.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* Both kinds of link are a name and then @rest_size bytes. NULL if @elf has no such section. */
static const char *read_link(Elf *elf, const char *section, size_t *rest_size)
{
	Elf_Data *data = elf_rawdata(hwclock_elf_section(elf, section), NULL);
	const char *name = data ? data->d_buf : NULL;
	size_t size = name ? strnlen(name, data->d_size) + 1 : 0;

	if (!name || size >= data->d_size)
		return NULL;
	*rest_size = data->d_size - size;
	return name;
}

struct debug_link hwclock_debug_link(Elf *elf)
{
	size_t checksum_size;

	return (struct debug_link){ hwclock_build_id_of_elf(elf),
				    read_link(elf, ".gnu_debuglink",
					      &checksum_size) };
}

struct debug_link hwclock_debug_alt_link(Elf *elf)
{
	size_t id_size;
	const char *name = read_link(elf, ".gnu_debugaltlink", &id_size);

	if (!name)
		return (struct debug_link){};
	return (struct debug_link){
		hwclock_build_id(name + strlen(name) + 1, id_size), name
	};
}

int hwclock_debug_file_open(const char *path, const struct build_id *id)
{
	int fd = hwclock_open_regular(path);
	struct build_id own;
	bool right;
	Elf *elf;

	if (fd < 0)
		return -1;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	own = hwclock_build_id_of_elf(elf);
	/* The stripped program has the same ID, and often the same name. */
	right = (!id->size || hwclock_build_id_equal(id, &own)) &&
		(hwclock_elf_section(elf, ".symtab") ||
		 hwclock_elf_section(elf, ".debug_str") ||
		 hwclock_elf_section(elf, ".debug_info"));
	elf_end(elf);
	if (right)
		return fd;
	close(fd);
	return -1;
}

static int open_inside(const char *root, const char *name,
		       const struct build_id *id)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", root, name);
	return hwclock_debug_file_open(path, id);
}

int hwclock_debug_file_find(const char *root, const char *from,
			    const struct debug_link *link, char found[PATH_MAX])
{
	static const struct {
		const char *before, *after; /* the directory of @from */
	} places[] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
	struct build_id_text text = hwclock_build_id_text(&link->id);
	int directory = basename(from) - from, fd = -1;

	if (link->id.size) {
		snprintf(found, PATH_MAX, DEBUG_ROOT "/.build-id/%.2s/%s.debug",
			 text.hex, text.hex + 2);
		fd = open_inside(root, found, &link->id);
	}
	if (fd >= 0 || !link->name)
		return fd;
	if (link->name[0] == '/') {
		snprintf(found, PATH_MAX, "%s", link->name);
		return open_inside(root, found, &link->id);
	}
	for (size_t i = 0; fd < 0 && i < ARRAY_SIZE(places); i++) {
		snprintf(found, PATH_MAX, "%s%.*s%s%s", places[i].before,
			 directory, from, places[i].after, link->name);
		fd = open_inside(root, found, &link->id);
	}
	return fd;
}
