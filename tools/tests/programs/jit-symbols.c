// SPDX-License-Identifier: GPL-2.0
// SPDX-License-Identifier: GPL-2.0
/*
 * Run a loop in anonymous memory, and name it as a JIT compiler does. With jitdump it
 * then runs again under another name. Prints its process ID.
 * Usage: jit-symbols map|monotonic|tsc
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define JITDUMP_MAGIC 0x4a695444
#define ROUNDS 100000000

/* 1: dec %rdi; jnz 1b; ret */
static const uint8_t loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

struct dump_header {
	uint32_t magic, version, size, machine, unused, pid;
	uint64_t time, uses_tsc;
};

struct code_load {
	uint32_t type, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t address, code, code_size, index;
};

static uint64_t now(bool tsc)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return tsc ? __builtin_ia32_rdtsc() :
		     time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void run_dumped(FILE *dump, void *code, const char *name, bool tsc)
{
	struct code_load load = {
		.size = sizeof(load) + strlen(name) + 1 + sizeof(loop),
		.time = now(tsc),
		.pid = getpid(),
		.tid = getpid(),
		.address = (uintptr_t)code,
		.code = (uintptr_t)code,
		.code_size = sizeof(loop),
	};

	fwrite(&load, sizeof(load), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(loop, sizeof(loop), 1, dump);
	((void (*)(long))code)(ROUNDS);
}

int main(int argc, char **argv)
{
	void *code = mmap(NULL, sizeof(loop),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	bool map = argc == 2 && !strcmp(argv[1], "map"),
	     tsc = argc == 2 && !strcmp(argv[1], "tsc");
	struct dump_header header = { JITDUMP_MAGIC, 1,	 sizeof(header),
				      EM_X86_64,     0,	 getpid(),
				      now(tsc),	     tsc };
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), map ? "/tmp/perf-%d.map" : "jit-%d.dump",
		 getpid());
	file = fopen(path, "w+");
	if (!file || code == MAP_FAILED)
		err(1, "%s", path);
	memcpy(code, loop, sizeof(loop));
	printf("%d\n", getpid());
	if (map) {
		fprintf(file, "%" PRIxPTR " %zx jitted_first\n",
			(uintptr_t)code, sizeof(loop));
		((void (*)(long))code)(ROUNDS);
		return fclose(file);
	}
	fwrite(&header, sizeof(header), 1, file);
	/* This is how the recording learns of the file. */
	if (mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fileno(file), 0) ==
	    MAP_FAILED)
		err(1, "mmap");
	run_dumped(file, code, "jitted_first", tsc);
	run_dumped(file, code, "jitted_second", tsc);
	return fclose(file);
}
