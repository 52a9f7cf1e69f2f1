// SPDX-License-Identifier: GPL-2.0
/*
 * Write a recording with the maps and samples that standard input lists. Numbers are
 * hexadecimal, and a map of the kernel's half of the addresses is the kernel's or a module's.
 *   map START SIZE OFFSET NAME
 *   id NAME BUILD-ID
 *   sample ADDRESS
 */
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "../support/pipe-records.h"

static uint16_t mode_of(uint64_t address)
{
	return (int64_t)address < 0 ? PERF_RECORD_MISC_KERNEL :
				      PERF_RECORD_MISC_USER;
}

/* @head starts with a header, whose size is set here. @tail zeros follow the name. */
static void put_named(void *head, size_t size, const char *name, size_t tail)
{
	struct perf_event_header *common = head;
	size_t room = ROUND_UP(strlen(name) + 1, 8) + tail;

	common->size = size + room;
	put(head, size);
	for (size_t i = 0; i < room; i++)
		putc(*name ? *name++ : 0, out);
}

static void put_map(char *line)
{
	struct perfdata_mmap2 map = { .header.type = PERF_RECORD_MMAP2,
				      .prot = PROT_READ | PROT_EXEC };
	struct stat st;

	map.start = strtoull(line, &line, 16);
	map.size = strtoull(line, &line, 16);
	map.offset = strtoull(line, &line, 16);
	map.header.misc = mode_of(map.start);
	map.pid = map.tid = map.header.misc == PERF_RECORD_MISC_USER ? 41 : -1;
	if (!stat(++line, &st)) {
		map.file.major = major(st.st_dev);
		map.file.minor = minor(st.st_dev);
		map.file.inode = st.st_ino;
	}
	put_named(&map, sizeof(map), line, 2 * sizeof(uint64_t));
}

static void put_id(char *line)
{
	struct perfdata_build_id id = {
		.header = { PERFDATA_RECORD_BUILD_ID, PERF_RECORD_MISC_USER,
			    0 },
		.pid = -1,
	};
	const char *name = strsep(&line, " ");

	for (size_t i = 0; i < sizeof(id.bytes) && 2 * i < strlen(line); i++)
		id.bytes[i] = strtoul((char[3]){ line[2 * i], line[2 * i + 1] },
				      NULL, 16);
	put_named(&id, sizeof(id), name, 0);
}

static void put_sample(uint64_t address, uint64_t time)
{
	const uint64_t body[] = { address, THREAD, time };
	struct perf_event_header head = { PERF_RECORD_SAMPLE, mode_of(address),
					  sizeof(head) + sizeof(body) };

	put(&head, sizeof(head));
	put(body, sizeof(body));
}

int main(void)
{
	uint64_t time = SECOND;
	char line[PATH_MAX];

	out = stdout;
	put(WORDS(PERFDATA_MAGIC, PERFDATA_PIPE_HEADER_SIZE));
	event(cpu_clock(0), 1);
	while (fgets(line, sizeof(line), stdin)) {
		char *rest = line;
		const char *word;

		line[strcspn(line, "\n")] = '\0';
		word = strsep(&rest, " ");
		if (rest && !strcmp(word, "map"))
			put_map(rest);
		else if (rest && !strcmp(word, "id") && strchr(rest, ' '))
			put_id(rest);
		else if (rest && !strcmp(word, "sample"))
			put_sample(strtoull(rest, NULL, 16), time++);
		else
			errx(EXIT_FAILURE, "cannot read the line '%s'", word);
	}
	return fflush(out) ? EXIT_FAILURE : EXIT_SUCCESS;
}
