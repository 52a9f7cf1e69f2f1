// SPDX-License-Identifier: GPL-2.0
/*
 * Run a loop in anonymous memory, and name it as a JIT compiler does. With jitdump it
 * then runs again under another name. With "unwind" the code has an unwind table and no
 * frame pointer, and calls a function. Prints its process ID.
 * Usage: jit-symbols map|monotonic|tsc|unwind
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define JITDUMP_MAGIC 0x4a695444
#define JIT_CODE_UNWINDING_INFO 4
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

/* sub $24, %rsp; call *%rdi; add $24, %rsp; ret */
static const uint8_t caller[] = { 0x48, 0x83, 0xec, 0x18, 0xff, 0xd7,
				  0x48, 0x83, 0xc4, 0x18, 0xc3 };

struct unwind_table {
	uint32_t type, size;
	uint64_t time, tables_size, header_size, mapped_size;
	/* An .eh_frame, which is taken to start 16 bytes after the code does. */
	uint32_t cie_size, cie_id;
	uint8_t cie[16];
	uint32_t fde_size, cie_distance;
	int32_t code_distance, code_size;
	uint8_t rules[8];
	uint64_t end;
};

static uint64_t now(bool tsc)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return tsc ? __builtin_ia32_rdtsc() :
		     time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void dump_code(FILE *dump, void *code, size_t size, const char *name,
		      bool tsc)
{
	struct code_load load = {
		.size = sizeof(load) + strlen(name) + 1 + size,
		.time = now(tsc),
		.pid = getpid(),
		.tid = getpid(),
		.address = (uintptr_t)code,
		.code = (uintptr_t)code,
		.code_size = size,
	};

	fwrite(&load, sizeof(load), 1, dump);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, size, 1, dump);
}

static void run_dumped(FILE *dump, void *code, const char *name, bool tsc)
{
	dump_code(dump, code, sizeof(loop), name, tsc);
	((void (*)(long))code)(ROUNDS);
}

static void spin(void)
{
	for (volatile int i = 0; i < ROUNDS; i++)
		continue;
}

static void run_caller(FILE *dump, void *code)
{
	const size_t head = offsetof(struct unwind_table, cie_size);
	const struct unwind_table table = {
		.type = JIT_CODE_UNWINDING_INFO,
		.size = sizeof(table),
		.time = now(false),
		.tables_size = sizeof(table) - head,
		/* On entry the frame is at %rsp + 8, with the return address below it. */
		.cie_size = 20,
		.cie = "\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1",
		.fde_size = 20,
		.cie_distance = 28,
		.code_distance = -(16 + 32),
		.code_size = sizeof(caller),
		/* After 4 bytes it is at %rsp + 32, and after 6 more at %rsp + 8 again. */
		.rules = "\0\x44\x0e\x20\x46\x0e\x08",
	};

	memcpy(code, caller, sizeof(caller));
	fwrite(&table, sizeof(table), 1, dump);
	dump_code(dump, code, sizeof(caller), "jitted_caller", false);
	((void (*)(void (*)(void)))code)(spin);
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
	if (argc == 2 && !strcmp(argv[1], "unwind")) {
		run_caller(file, code);
		return fclose(file);
	}
	run_dumped(file, code, "jitted_first", tsc);
	run_dumped(file, code, "jitted_second", tsc);
	return fclose(file);
}
