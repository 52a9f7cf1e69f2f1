// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/sysfs.h"
#include "symbols/kallsyms.h"
#include "thread-state.h"

/* Fields of /proc/PID/stat, as proc(5) counts them. */
#define STATE_FIELD 3
#define CPU_FIELD 39

static bool read_file(char *text, size_t size, int tid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return hwclock_read_text(text, size, path);
}

char thread_state(int tid, int32_t *cpu)
{
	char text[1024], state;
	const char *at;

	read_file(text, sizeof(text), tid, "stat");
	at = strrchr(text, ')');
	if (!at || !at[1])
		return 0;
	state = at[2];
	for (int field = STATE_FIELD; at && field <= CPU_FIELD; field++)
		at = strchr(at + 1, ' ');
	*cpu = at ? strtol(at, NULL, 10) : -1;
	return state;
}

uint64_t thread_runtime(int tid)
{
	char text[128];

	read_file(text, sizeof(text), tid, "schedstat");
	return strtoull(text, NULL, 10);
}

/* Lines are "ADDRESS TYPE NAME", and a module's go on with a tab. Gives 0 for none. */
static uint64_t search_kallsyms(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at += length) {
		const char *line = memrchr(text, '\n', at - text);

		if (at > text && at[-1] == ' ' && strchr("\t\n", at[length]))
			return strtoull(line ? line : text, NULL, 16);
	}
	return 0;
}

void kernel_names_load(struct kernel_names *names)
{
	if (!names->loaded)
		names->kallsyms = hwclock_kallsyms_read(RUNNING_KALLSYMS);
	names->loaded = true;
}

static uint64_t address_of(struct kernel_names *names, const char *name)
{
	size_t known = names->addresses.count;
	uint64_t *address = hwclock_map_get(&names->addresses, name,
					    strlen(name), sizeof(*address));

	if (!address)
		return 0;
	kernel_names_load(names);
	if (names->addresses.count > known && names->kallsyms && *name)
		*address = search_kallsyms(names->kallsyms, name);
	return *address;
}

void kernel_names_free(struct kernel_names *names)
{
	free(names->kallsyms);
	hwclock_map_free(&names->addresses);
}

/* Lines are "[<0>] NAME+0xOFFSET/0xSIZE". Gives 0 if the address is not known. */
static uint64_t parse_frame(struct kernel_names *names, char *line)
{
	uint64_t start, offset, size;
	const char *name;

	strsep(&line, " ");
	name = strsep(&line, "+");
	if (!line)
		return 0;
	offset = strtoull(line, &line, 16);
	size = *line == '/' ? strtoull(line + 1, NULL, 16) : 0;
	start = size ? address_of(names, name) : 0;
	/* A call can be the last instruction of its function. */
	return start ? start + min_u64(offset, size - 1) : 0;
}

size_t thread_kernel_frames(int tid, struct kernel_names *names,
			    uint64_t *frames, size_t room)
{
	char text[8192], *rest = text;
	size_t count = 0;

	read_file(text, sizeof(text), tid, "stack");
	while (rest && count < room) {
		frames[count] = parse_frame(names, strsep(&rest, "\n"));
		count += frames[count] != 0;
	}
	return count;
}

/* The text is "running", or numbers of which the last two are wanted. */
bool thread_user_position(int tid, uint64_t *sp, uint64_t *ip)
{
	char text[256];

	*sp = *ip = 0;
	read_file(text, sizeof(text), tid, "syscall");
	for (char *at = strchr(text, ' '); at; at = strchr(at + 1, ' ')) {
		*sp = *ip;
		*ip = strtoull(at, NULL, 16);
	}
	return *sp && *ip;
}

size_t thread_read_memory(int tid, uint64_t address, void *to, size_t size)
{
	struct iovec here = { to, size };
	struct iovec there = { (void *)(uintptr_t)address, size };
	ssize_t copied = process_vm_readv(tid, &here, 1, &there, 1, 0);

	return copied > 0 ? copied : 0;
}
