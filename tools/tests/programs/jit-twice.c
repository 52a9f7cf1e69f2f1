// SPDX-License-Identifier: GPL-2.0
/*
 * A JIT that puts two functions at one address, one after the other, and stamps
 * its jitdump with the TSC. Only the stamps can tell their samples apart.
 * Usage: jit-twice [TURNS of each function's loop]
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <x86intrin.h>

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_ARCH_TIMESTAMP 1

struct jit_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

struct jit_load {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t vma, address, code_size, index;
};

static long turns = 50000000;

static void put(int fd, const void *data, size_t size)
{
	if (write(fd, data, size) != (ssize_t)size)
		err(1, "cannot write the jitdump");
}

static void load_and_run(int fd, void *place, const char *name, uint64_t index)
{
	/* 1: dec %rdi; jnz 1b; ret */
	static const uint8_t code[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	struct jit_load load = {
		.size = sizeof(load) + strlen(name) + 1 + sizeof(code),
		.time = __rdtsc(),
		.pid = getpid(),
		.tid = getpid(),
		.vma = (uintptr_t)place,
		.address = (uintptr_t)place,
		.code_size = sizeof(code),
		.index = index,
	};

	memcpy(place, code, sizeof(code));
	put(fd, &load, sizeof(load));
	put(fd, name, strlen(name) + 1);
	put(fd, code, sizeof(code));
	((void (*)(long))place)(turns);
}

int main(int argc, char **argv)
{
	const struct jit_header header = {
		.magic = JITDUMP_MAGIC,
		.version = 1,
		.size = sizeof(header),
		.machine = EM_X86_64,
		.pid = getpid(),
		.time = __rdtsc(),
		.flags = JITDUMP_ARCH_TIMESTAMP,
	};
	void *place = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];
	int fd;

	if (argc > 1)
		turns = strtol(argv[1], NULL, 0);
	snprintf(name, sizeof(name), "jit-%d.dump", getpid());
	fd = open(name, O_CREAT | O_TRUNC | O_RDWR, 0600);
	/* perf finds the dump by this mapping. */
	if (fd < 0 || place == MAP_FAILED ||
	    mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) ==
		    MAP_FAILED)
		err(1, "%s", name);
	put(fd, &header, sizeof(header));
	load_and_run(fd, place, "jitted_first", 0);
	load_and_run(fd, place, "jitted_second", 1);
	return 0;
}
