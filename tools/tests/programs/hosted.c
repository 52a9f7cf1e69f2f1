// SPDX-License-Identifier: GPL-2.0
/*
 * Both ends of the causes that guest/kvm-host.sh plants on a KVM host.
 *
 * In the guest, for each CAUSE it prints "ready CAUSE", waits for the file go.CAUSE,
 * and serves one request of that name. It then prints "steal CAUSE MS", which is the
 * kernel's count for its CPU, and "bracket N BEFORE AFTER" for a CPUID of its own.
 *
 * Usage: hosted CAUSE...
 *        hosted --neighbour [--bursts]     on the host, until it is killed
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <perf-hwclock-marks.h>

#define FRAME static __attribute__((noinline))
#define MS 1000000ULL
#define REQUEST_NS (2000 * MS)
/* A nap that starts in a pause between the neighbour's bursts ends in the next burst. */
#define NAP_US 70000
#define FRESH_BYTES (6 << 20)
/* The host records this leaf with those of the handshake, but the join ignores it. */
#define BRACKET_LEAF 0x4fffffff

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

static inline __attribute__((always_inline)) void spin(uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end;) {
		for (volatile int i = 0; i < 50000; i++)
			;
	}
}

static inline __attribute__((always_inline)) void cpuid(uint32_t leaf,
							uint32_t index)
{
#ifdef __x86_64__
	__asm__ volatile("cpuid" : "+a"(leaf), "+c"(index) : : "rbx", "rdx");
#else
	errx(1, "no CPUID %x.%x here", leaf, index);
#endif
}

FRAME void compute(void)
{
	spin(REQUEST_NS);
}

FRAME void take_naps(void)
{
	for (uint64_t end = now_ns() + REQUEST_NS; now_ns() < end;)
		usleep(NAP_US);
}

/*
 * It prints "cpuid NS", which is what the fastest one took, and "cpuids COUNT". Each is
 * timed alone, since in the emulator even a few together hardly escape an interrupt.
 */
FRAME void ask_for_cpuid(void)
{
	uint64_t total = 0, least = UINT64_MAX, start = now_ns();

	for (uint64_t end = start + REQUEST_NS / 2; start < end; total++) {
		uint64_t took;

		cpuid(0, 0);
		took = now_ns() - start;
		start += took;
		if (took < least)
			least = took;
	}
	printf("cpuid %" PRIu64 "\ncpuids %" PRIu64 "\n", least, total);
}

/* The monitor emulates a PCI device's configuration space. */
FRAME void read_device(void)
{
	int fd = open("/sys/bus/pci/devices/0000:00:00.0/config", O_RDONLY);
	char bytes[64];

	for (uint64_t end = now_ns() + REQUEST_NS / 3; now_ns() < end;) {
		if (pread(fd, bytes, sizeof(bytes), 0) != sizeof(bytes))
			err(1, "the PCI device");
	}
	close(fd);
}

FRAME void touch_memory(void)
{
	if (mmap(NULL, FRESH_BYTES, PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
		 0) == MAP_FAILED)
		err(1, "mmap");
}

FRAME void serve(const char *cause)
{
	uint64_t start = hwmark_now();

	if (!strcmp(cause, "halt"))
		take_naps();
	else if (!strncmp(cause, "exits", strlen("exits")))
		ask_for_cpuid();
	else if (!strcmp(cause, "device"))
		read_device();
	else if (!strcmp(cause, "memory"))
		touch_memory();
	else
		compute();
	hwmark_span(cause, start);
}

/* It is the eighth number on the CPU's line, in hundredths of a second. */
static uint64_t steal_ms(void)
{
	FILE *file = fopen("/proc/stat", "r");
	char line[256], name[16], *at = NULL;
	uint64_t value = 0;

	snprintf(name, sizeof(name), "cpu%d ", sched_getcpu());
	while (!at && file && fgets(line, sizeof(line), file))
		at = strstr(line, name);
	if (!at)
		errx(1, "no %s in /proc/stat", name);
	at += strlen(name);
	for (int i = 0; i < 8; i++)
		value = strtoull(at, &at, 10);
	fclose(file);
	return value * 10;
}

/* It prints "steal CAUSE STOLEN OVER": the kernel's count, and over how many ms at most that was. */
static inline __attribute__((always_inline)) void count_steal(const char *cause)
{
	uint64_t start = now_ns(), stolen = steal_ms();

	serve(cause);
	stolen = steal_ms() - stolen;
	printf("steal %s %" PRIu64 " %llu\n", cause, stolen,
	       (now_ns() - start) / MS);
}

static void print_bracket(int number)
{
	uint64_t before = hwmark_now_ordered();

	cpuid(BRACKET_LEAF, number);
	printf("bracket %d %" PRIu64 " %" PRIu64 "\n", number, before,
	       hwmark_now_ordered());
}

static void wait_for_host(const char *cause)
{
	char path[64];

	printf("ready %s\n", cause);
	fflush(stdout);
	snprintf(path, sizeof(path), "go.%s", cause);
	while (access(path, F_OK))
		usleep(200000);
}

FRAME void burn_cpu(bool in_bursts)
{
	prctl(PR_SET_NAME, "neighbour");
	for (;;) {
		spin(300 * MS);
		if (in_bursts)
			usleep(NAP_US - 10000);
	}
}

int main(int argc, char **argv)
{
	cpu_set_t last;

	if (argc > 1 && !strcmp(argv[1], "--neighbour"))
		burn_cpu(argc > 2);
	CPU_ZERO(&last);
	CPU_SET(sysconf(_SC_NPROCESSORS_ONLN) - 1, &last);
	if (sched_setaffinity(0, sizeof(last), &last))
		err(1, "sched_setaffinity");
	/* The first of each is slow, and would lie between the readings of steal. */
	hwmark("start");
	steal_ms();
	for (int i = 1; i < argc; i++) {
		wait_for_host(argv[i]);
		count_steal(argv[i]);
		print_bracket(i);
	}
	wait_for_host("end");
	return 0;
}
