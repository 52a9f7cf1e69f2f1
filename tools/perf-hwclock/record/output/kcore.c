// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kcore.h"
#include "base/util.h"

#define KCORE "/proc/kcore"
#define PAGE 4096ULL
/* kallsyms gives no sizes, so this much is kept behind a symbol in a module. */
#define LONGEST_FUNCTION (64 << 10)

struct range {
	uint64_t start, end;
};

struct ranges {
	struct range *list;
	size_t count, capacity;
};

struct segments {
	Elf64_Phdr *list;
	size_t count, capacity;
};

static const char *path_in(const char *recording, const char *name,
			   char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/kcore_dir/%s", recording, name);
	return path;
}

int kcore_check(void)
{
	int fd = open(KCORE, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return close(fd);
	return hwclock_fail_errno(
		"--kcore needs %s, and cannot read " KCORE,
		errno == ENOENT ? "a kernel with CONFIG_PROC_KCORE" :
				  "root and a kernel that is not locked down");
}

/* Append up to @size bytes from @offset in @from. False with errno set. */
static bool copy_bytes(int from, uint64_t offset, uint64_t size, int to)
{
	static char data[1 << 16];

	while (size) {
		ssize_t got = pread(from, data,
				    size < sizeof(data) ? size : sizeof(data),
				    offset);

		if (got <= 0)
			return !got;
		/* What a short write means. */
		errno = ENOSPC;
		if (write(to, data, got) != got)
			return false;
		offset += got;
		size -= got;
	}
	return true;
}

static int create(const char *path)
{
	return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* A kernel that cannot load modules has no list of them. perf wants the file. */
static int copy_from_proc(const char *recording, const char *name)
{
	char source[32], path[PATH_MAX];
	int from, to = create(path_in(recording, name, path)), err = 0;

	snprintf(source, sizeof(source), "/proc/%s", name);
	from = open(source, O_RDONLY | O_CLOEXEC);
	if (to < 0 || (from >= 0 && !copy_bytes(from, 0, UINT64_MAX, to)))
		err = hwclock_fail_errno("cannot copy %s to %s", source, path);
	if (from >= 0)
		close(from);
	if (to >= 0)
		close(to);
	return err;
}

static int add_range(struct ranges *ranges, uint64_t start, uint64_t end)
{
	int err = hwclock_grow(&ranges->list, &ranges->capacity,
			       ranges->count + 1, sizeof(*ranges->list));

	if (!err)
		ranges->list[ranges->count++] =
			(struct range){ start & -PAGE, ROUND_UP(end, PAGE) };
	return err;
}

/* Lines are "ADDRESS TYPE NAME", and outside the kernel proper "\t[OWNER]". */
static int find_code(const char *kallsyms, struct ranges *ranges)
{
	FILE *file = fopen(kallsyms, "re");
	uint64_t start = 0, end = 0;
	char line[1024], *rest;
	int err = 0;

	if (!file)
		return hwclock_fail_errno("cannot read %s", kallsyms);
	while (!err && fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &rest, 16);

		if (!strcmp(rest, " T _stext\n"))
			start = address;
		else if (strlen(rest) > 2 && !strcmp(rest + 2, " _etext\n"))
			end = address;
		else if (strchr(rest, '\t') && strchr("tTwW", rest[1]))
			err = add_range(ranges, address,
					address + LONGEST_FUNCTION);
	}
	fclose(file);
	if (!err && start >= end)
		return hwclock_fail(
			HWCLOCK_ESYS,
			"--kcore needs the kernel's addresses; run 'sysctl kernel.kptr_restrict=0'");
	return err ? err : add_range(ranges, start, end);
}

static int by_start(const void *a, const void *b)
{
	const struct range *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

static void join_ranges(struct ranges *ranges)
{
	struct range *last = ranges->list;

	qsort(ranges->list, ranges->count, sizeof(*last), by_start);
	for (size_t i = 1; i < ranges->count; i++) {
		if (ranges->list[i].start > last->end)
			*++last = ranges->list[i];
		else if (ranges->list[i].end > last->end)
			last->end = ranges->list[i].end;
	}
	ranges->count = last + 1 - ranges->list;
}

/* Add the parts of @whole that hold code. */
static int select_code(const Elf64_Phdr *whole, const struct ranges *ranges,
		       struct segments *segments)
{
	for (size_t i = 0; i < ranges->count && whole->p_type == PT_LOAD; i++) {
		uint64_t start = ranges->list[i].start,
			 end = ranges->list[i].end;
		uint64_t limit = whole->p_vaddr + whole->p_filesz;
		int err;

		start = start > whole->p_vaddr ? start : whole->p_vaddr;
		end = end < limit ? end : limit;
		if (start >= end)
			continue;
		err = hwclock_grow(&segments->list, &segments->capacity,
				   segments->count + 1, sizeof(*whole));
		if (err)
			return err;
		segments->list[segments->count++] = (Elf64_Phdr){
			.p_type = PT_LOAD,
			.p_flags = PF_R | PF_W | PF_X,
			.p_offset = whole->p_offset + start - whole->p_vaddr,
			.p_vaddr = start,
			.p_filesz = end - start,
			.p_memsz = end - start,
			.p_align = PAGE,
		};
	}
	return 0;
}

/* The segments' offsets are still those in @from. False with errno set. */
static bool write_core(int from, Elf64_Ehdr header,
		       const struct segments *segments, int to)
{
	uint64_t offset = ROUND_UP(
		sizeof(header) + segments->count * sizeof(Elf64_Phdr), PAGE);

	header.e_phoff = sizeof(header);
	header.e_phnum = segments->count;
	if (pwrite(to, &header, sizeof(header), 0) < 0)
		return false;
	for (size_t i = 0; i < segments->count; i++) {
		Elf64_Phdr segment = segments->list[i];

		if (lseek(to, offset, SEEK_SET) < 0 ||
		    !copy_bytes(from, segment.p_offset, segment.p_filesz, to))
			return false;
		segment.p_offset = offset;
		offset += segment.p_filesz;
		if (pwrite(to, &segment, sizeof(segment),
			   sizeof(header) + i * sizeof(segment)) < 0)
			return false;
	}
	return true;
}

static int copy_code(int from, const struct ranges *ranges, const char *path)
{
	struct segments segments = { 0 };
	Elf64_Ehdr header;
	Elf64_Phdr whole;
	int to, err = 0;

	if (pread(from, &header, sizeof(header), 0) != sizeof(header))
		return hwclock_fail_errno("cannot read " KCORE);
	for (int i = 0; i < header.e_phnum && !err; i++) {
		if (pread(from, &whole, sizeof(whole),
			  header.e_phoff + i * sizeof(whole)) != sizeof(whole))
			err = hwclock_fail_errno("cannot read " KCORE);
		else
			err = select_code(&whole, ranges, &segments);
	}
	to = err ? -1 : create(path);
	if (!err && (to < 0 || !write_core(from, header, &segments, to)))
		err = hwclock_fail_errno("cannot copy " KCORE " to %s", path);
	if (to >= 0)
		close(to);
	free(segments.list);
	return err;
}

int kcore_copy(const char *recording)
{
	struct ranges ranges = { 0 };
	char path[PATH_MAX];
	int from, err;

	if (mkdir(path_in(recording, "", path), 0700))
		return hwclock_fail_errno("cannot make %s", path);
	from = open(KCORE, O_RDONLY | O_CLOEXEC);
	if (from < 0)
		return hwclock_fail_errno("cannot read " KCORE);
	err = copy_from_proc(recording, "modules");
	err = err ? err : copy_from_proc(recording, "kallsyms");
	err = err ? err :
		    find_code(path_in(recording, "kallsyms", path), &ranges);
	if (!err) {
		join_ranges(&ranges);
		err = copy_code(from, &ranges,
				path_in(recording, "kcore", path));
	}
	free(ranges.list);
	close(from);
	return err;
}

void kcore_remove(const char *recording)
{
	static const char *const names[] = { "kcore", "kallsyms", "modules" };
	char path[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		unlink(path_in(recording, names[i], path));
	rmdir(path_in(recording, "", path));
}
