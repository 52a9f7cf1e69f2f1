/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Stamp a C or C++ program's own events with the TSC, from any number of
 * threads. There is nothing to link and no other file to copy.
 *
 *	uint64_t begin = hwmark_now();
 *	hwmark("cache miss");
 *	hwmark_span("request", begin);
 *
 * A mark is a few stores into its thread's ring buffer, from which
 * "perf hwclock record" copies it into the recording. After hwmark_open() it
 * also goes into a CSV file. None of this is safe in a signal handler.
 */
#ifndef PERF_HWCLOCK_MARKS_H
#define PERF_HWCLOCK_MARKS_H

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef HWMARK_MAX_BYTES
#define HWMARK_MAX_BYTES (64UL << 20)
#endif

/* With 0 there are no ring buffers, and none of their system calls. */
#ifndef HWMARK_SHARE
#define HWMARK_SHARE 1
#endif

/* Names are copied, and cut to this many bytes. */
#define HWMARK_NAME_MAX 255

/* The counter. The CPU may move the read past nearby instructions. */
static inline uint64_t hwmark_now(void);
/* The same, after all that precedes it and before all that follows. */
static inline uint64_t hwmark_now_ordered(void);

/* An instant: now, or at @tsc. */
static inline void hwmark(const char *name);
static inline void hwmark_at(const char *name, uint64_t tsc);

/* A span: from @begin until now, or until @end. */
static inline void hwmark_span(const char *name, uint64_t begin);
static inline void hwmark_span_at(const char *name, uint64_t begin,
				  uint64_t end);

/* The same with an ID other than 0, which ties spans of any threads together. */
static inline void hwmark_span_id(const char *name, uint64_t begin,
				  uint64_t id);
static inline void hwmark_span_id_at(const char *name, uint64_t begin,
				     uint64_t end, uint64_t id);

/* A span from here to the end of the block; @name must last until then. */
#define HWMARK_SCOPE(name)                           \
	__attribute__((cleanup(hwmark__end_scope),   \
		       unused)) struct hwmark__scope \
	HWMARK__JOIN(hwmark__scope_, __COUNTER__) = { (name), hwmark_now() }

/*
 * The CSV file, which has no IDs. It is written by these, at exit, and bit by bit
 * while more than HWMARK_MAX_BYTES are waiting. They give 0, or -1 and errno.
 * After a mark has been lost, flushing and closing fail.
 */
static inline int hwmark_open(const char *path);
static inline int hwmark_flush(void);
static inline int hwmark_close(void);

/*
 * Fault in a buffer for this thread, so that its next @bytes of marks neither
 * allocate nor fault. Allow 10 bytes a mark, and its name if names vary.
 */
static inline int hwmark_reserve(size_t bytes);

/* Everything below is private. */

#define HWMARK__PASTE(a, b) a##b
#define HWMARK__JOIN(a, b) HWMARK__PASTE(a, b)
#define HWMARK__COLD static __attribute__((noinline, unused))
#define HWMARK__HOT static inline __attribute__((always_inline))

/* A thread's chunks double, so that one with few marks takes little memory. */
#define HWMARK__CHUNK_MIN 1024
#define HWMARK__CHUNK_MAX 16384
#define HWMARK__SLOTS 64
#define HWMARK__NO_SLOT HWMARK__SLOTS
#define HWMARK__SPAN 0x80U
#define HWMARK__WIDE 3
/* Less the name itself. */
#define HWMARK__ENTRY_MAX 20
/* Three numbers, and a name that is all quotes. */
#define HWMARK__ROW_MAX (64 + 2 * HWMARK_NAME_MAX)

/*
 * One thread appends entries, and whoever flushes reads those below "used".
 * Faulting in memory would be most of a mark's cost, so entries are small:
 *
 *	a byte: SPAN, and the slot of a name that the chunk has or else NO_SLOT
 *	a number: the signed distance from the previous entry's stamp
 *	with SPAN, a number: the duration
 *	with NO_SLOT: the name's length in a byte, and the name
 *
 * A number takes 2 to 4 bytes, as its low two bits say, or is WIDE and 8 more.
 */
struct hwmark__chunk {
	size_t size, used, written; /* from the start of this header */
	uint64_t used_tsc, written_tsc; /* of the entries that end there */
	struct hwmark__chunk *next;
	long tid;
	int retired; /* its thread will not touch it again */
	uint32_t slots[HWMARK__SLOTS]; /* where a name is; set once */
};

/* The value of "open" once exit() has begun, when each mark is written at once. */
#define HWMARK__EXITING 2

/* Programs may mix code of any release, so this and the chunks never change. */
struct hwmark__state {
	pthread_mutex_t lock; /* over the file and "seen" */
	struct hwmark__chunk *fresh; /* newest first, pushed without the lock */
	struct hwmark__chunk *seen; /* oldest first */
	size_t waiting; /* bytes in retired chunks */
	pthread_key_t key;
	int ready, open, fd, error;
};

struct hwmark__text {
	size_t len;
	char bytes[4096]; /* as much as a pipe takes in one piece */
};

struct hwmark__inode {
	uint64_t device, number;
};

/* One for the whole process. */
struct hwmark__file {
	struct hwmark__state *state;
	int fd; /* that the rest is true of */
	struct hwmark__inode inode;
	char path[4096];
};

/*
 * A ring is a page with this header, and then blocks that are overwritten in turn;
 * nothing waits for the recorder. Documentation/files.md has the format.
 */
#define HWMARK__BLOCK 4096U
#define HWMARK__RING (4U << 20)
#define HWMARK__MAX_RINGS 4096
#define HWMARK__RING_MAGIC 0x314d5748U
/* Less the name, but with the byte that ends a block. */
#define HWMARK__RING_ENTRY_MAX 27
#define HWMARK__RECORDERS 16

struct hwmark__ring {
	uint32_t magic, head;
	/* The recorder reads no further. */
	uint32_t count, tid;
	struct hwmark__ring *next;
	int taken;
};

/* One for the program, and one for each library. */
struct hwmark__module {
	pthread_mutex_t lock;
	pthread_key_t key;
	int ready, cannot_share;
	int fd; /* of the memory that has the rings */
	long nr_rings;
	struct hwmark__inode inode;
	struct hwmark__ring *rings;
};

struct hwmark__scope {
	const char *name;
	uint64_t begin;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Weak, so that all of a program's files share one copy. */
#define HWMARK__SHARED __attribute__((weak, visibility("default")))
extern struct hwmark__state hwmark__state1;
extern __thread struct hwmark__chunk *hwmark__chunk1;
HWMARK__SHARED struct hwmark__state hwmark__state1 = {
	PTHREAD_MUTEX_INITIALIZER, NULL, NULL, 0, 0, 0, 0, 0, 0
};
HWMARK__SHARED __thread struct hwmark__chunk *hwmark__chunk1;

#define HWMARK__OWN __attribute__((weak, visibility("hidden")))
extern HWMARK__OWN struct hwmark__module hwmark__module1;
extern HWMARK__OWN struct hwmark__file hwmark__file1;
extern HWMARK__OWN __thread struct hwmark__ring *hwmark__ring1;
struct hwmark__module hwmark__module1 = {
	PTHREAD_MUTEX_INITIALIZER, 0, 0, 0, 0, 0, { 0, 0 }, NULL
};
struct hwmark__file hwmark__file1;
__thread struct hwmark__ring *hwmark__ring1;

/*
 * -Bsymbolic and version scripts give a library its own copy of every symbol. So each
 * module has a pointer to the process's file, and an ELF note that leads to the pointer.
 */
extern struct hwmark__file *hwmark__anchor1
	__attribute__((visibility("hidden")));
__asm__(".hidden hwmark__anchor1\n"
	".comm hwmark__anchor1, 8, 8\n"
	".pushsection .note.hwmark, \"a\", %note\n"
	".balign 4\n"
	".long 8, 4, 1\n"
	".asciz \"hwmark1\"\n"
	".long hwmark__anchor1 - .\n"
	".popsection");

struct hwmark__loaded {
	uintptr_t base;
	const char *path;
	const uintptr_t *segments;
	uint16_t nr_segments;
};

/* libc hides these from strict ISO C, and its headers would take common names from the program. */
extern long hwmark__syscall(long number, ...) __asm__("syscall");
extern int hwmark__each_loaded(int (*visit)(struct hwmark__loaded *, size_t,
					    void *),
			       void *context) __asm__("dl_iterate_phdr");
#if defined(__PIC__) && !defined(__PIE__)
extern void *hwmark__dlopen(const char *path, int flags) __asm__("dlopen")
	__attribute__((weak));
#endif

#ifdef __cplusplus
}
#endif

#if defined(__x86_64__) || defined(__i386__)
#define HWMARK__FENCE "lfence"
HWMARK__HOT uint64_t hwmark_now(void)
{
	uint32_t low, high;

	__asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define HWMARK__FENCE "isb"
HWMARK__HOT uint64_t hwmark_now(void)
{
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}
#else
#error "perf-hwclock-marks.h does not know this architecture's counter"
#endif

HWMARK__HOT uint64_t hwmark_now_ordered(void)
{
	uint64_t ticks;

	__asm__ __volatile__(HWMARK__FENCE : : : "memory");
	ticks = hwmark_now();
	__asm__ __volatile__(HWMARK__FENCE : : : "memory");
	return ticks;
}

/* The pointer of a module that has our note, or NULL. */
static inline struct hwmark__file **
hwmark__anchor_of(const struct hwmark__loaded *module)
{
	/* The words of an Elf64_Phdr or an Elf32_Phdr, and of our note. */
	const size_t words = sizeof(uintptr_t) == 8 ? 7 : 8, address = 2,
		     size = 5, note_type = 4;
	static const struct {
		uint32_t sizes_and_type[3];
		char name[8];
	} ours = { { 8, 4, 1 }, "hwmark1" };

	for (size_t i = 0; i < module->nr_segments; i++) {
		const uintptr_t *segment = module->segments + i * words;
		const char *at =
			(const char *)(module->base + segment[address]);
		const char *end = at + segment[size];
		int32_t distance;

		for (; (uint32_t)segment[0] == note_type &&
		       at + sizeof(ours) < end;
		     at += 4) {
			if (memcmp(at, &ours, sizeof(ours)) != 0)
				continue;
			memcpy(&distance, at + sizeof(ours), sizeof(distance));
			return (struct hwmark__file **)((uintptr_t)at +
							sizeof(ours) +
							(uintptr_t)(intptr_t)
								distance);
		}
	}
	return NULL;
}

HWMARK__COLD int hwmark__visit_module(struct hwmark__loaded *module,
				      size_t size __attribute__((unused)),
				      void *own_path)
{
	struct hwmark__file **anchor = hwmark__anchor_of(module);

	if (anchor == &hwmark__anchor1)
		*(const char **)own_path = module->path;
	else if (anchor && *anchor && !hwmark__anchor1)
		hwmark__anchor1 = *anchor;
	return 0;
}

/* As the module loads, or at a mark of an earlier constructor; so one thread at a time. */
HWMARK__COLD __attribute__((constructor)) void hwmark__join(void)
{
	const char *path = "";

	if (hwmark__anchor1)
		return;
	hwmark__each_loaded(hwmark__visit_module, (void *)&path);
	if (!hwmark__anchor1) {
		hwmark__file1.state = &hwmark__state1;
		hwmark__file1.fd = -1;
		hwmark__anchor1 = &hwmark__file1;
	}
#if defined(__PIC__) && !defined(__PIE__)
	/* Threads call into it when they end: RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE. */
	if (*path && hwmark__dlopen)
		hwmark__dlopen(path, 0x1005);
#endif
}

HWMARK__HOT struct hwmark__state *hwmark__process(void)
{
	if (__builtin_expect(!hwmark__anchor1, 0))
		hwmark__join();
	return hwmark__anchor1->state;
}

/* Signals wait meanwhile, since a handler that calls exit() needs the lock too. */
static inline uint64_t hwmark__block_signals(void)
{
	const uint64_t all_but_libcs = ~(3ULL << 31);
	uint64_t old = 0;

	hwmark__syscall(SYS_rt_sigprocmask, 0L, &all_but_libcs, &old,
			sizeof(old));
	return old;
}

static inline uint64_t hwmark__lock(pthread_mutex_t *lock)
{
	uint64_t signals = hwmark__block_signals();

	pthread_mutex_lock(lock);
	return signals;
}

static inline void hwmark__unlock(pthread_mutex_t *lock, uint64_t signals)
{
	const long set_mask = 2;

	if (lock)
		pthread_mutex_unlock(lock);
	hwmark__syscall(SYS_rt_sigprocmask, set_mask, &signals, NULL,
			sizeof(signals));
}

/* Zeros if @fd is closed. */
static inline struct hwmark__inode hwmark__inode_of(int fd)
{
	const long empty_path = 0x1000, wants_inode = 0x100;
	uint64_t status[32] = { 0 }; /* a struct statx */
	struct hwmark__inode inode;

	hwmark__syscall(SYS_statx, (long)fd, "", empty_path, wants_inode,
			status);
	inode.device = status[17];
	inode.number = status[4];
	return inode;
}

/* A daemon closes every descriptor, and its next file may get the number of ours. */
static inline int hwmark__still_is(int fd, struct hwmark__inode was)
{
	struct hwmark__inode is = hwmark__inode_of(fd);

	return is.device == was.device && is.number == was.number;
}

static inline void hwmark__set_error(int error)
{
	__atomic_store_n(&hwmark__process()->error, error, __ATOMIC_RELAXED);
}

static inline int hwmark__open_file(const char *path, int flags)
{
	int fd = open(path, O_WRONLY | O_APPEND | flags, 0666);

	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

/* Open the file again if its descriptor is no longer ours; -1 if that fails. */
static inline void hwmark__check_file(void)
{
	struct hwmark__state *state = hwmark__process();
	struct hwmark__file *file = hwmark__anchor1;
	int fd;

	if (!state->open || state->fd != file->fd ||
	    hwmark__still_is(file->fd, file->inode))
		return;
	fd = hwmark__open_file(file->path, O_NONBLOCK);
	if (fd >= 0 && (!hwmark__still_is(fd, file->inode) ||
			fcntl(fd, F_SETFL, O_APPEND))) {
		close(fd);
		fd = -1;
	}
	state->fd = file->fd = fd;
}

/* Only whole rows, so that a forked child can append to the same file. */
static inline void hwmark__write(struct hwmark__text *text)
{
	const struct hwmark__state *state = hwmark__process();

	for (size_t done = 0; state->open && done < text->len;) {
		ssize_t n =
			write(state->fd, text->bytes + done, text->len - done);

		if (n >= 0) {
			done += (size_t)n;
		} else if (errno != EINTR) {
			hwmark__set_error(errno);
			break;
		}
	}
	text->len = 0;
}

static inline char *hwmark__put_number(char *out, uint64_t value)
{
	char digits[20];
	size_t n = sizeof(digits);

	do {
		digits[--n] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	memcpy(out, digits + n, sizeof(digits) - n);
	return out + sizeof(digits) - n;
}

static inline char *hwmark__put_name(char *out, const unsigned char *name)
{
	*out++ = '"';
	for (size_t i = 1; i <= name[0]; i++) {
		if (name[i] == '"')
			*out++ = '"';
		*out++ = (char)name[i];
	}
	/* Readers refuse an empty name. */
	if (!name[0])
		*out++ = '?';
	*out++ = '"';
	return out;
}

static inline uint64_t hwmark__unpack(const unsigned char **at)
{
	int wide = **at == HWMARK__WIDE;
	size_t len = wide ? 8 : 2 + (**at & 3U);
	uint64_t value = 0;

	*at += wide;
	for (size_t i = 0; i < len; i++)
		value |= (uint64_t)(*at)[i] << 8 * i;
	*at += len;
	return wide ? value : value >> 2;
}

/* Take the chunk's next entry. */
static inline void hwmark__put_row(struct hwmark__text *text,
				   struct hwmark__chunk *chunk)
{
	const unsigned char *base = (const unsigned char *)chunk;
	const unsigned char *at = base + chunk->written;
	unsigned int head = *at++, slot = head & ~HWMARK__SPAN;
	uint64_t step = hwmark__unpack(&at);
	uint64_t duration = head & HWMARK__SPAN ? hwmark__unpack(&at) : 0;
	const unsigned char *name = at;
	char *out = text->bytes + text->len;

	if (slot == HWMARK__NO_SLOT)
		at += 1 + name[0];
	else
		name = base + chunk->slots[slot];
	chunk->written = (size_t)(at - base);
	chunk->written_tsc += step >> 1 ^ -(step & 1);

	out = hwmark__put_number(out, chunk->written_tsc);
	*out++ = ',';
	if (head & HWMARK__SPAN)
		out = hwmark__put_number(out, chunk->written_tsc + duration);
	*out++ = ',';
	out = hwmark__put_number(out, (uint64_t)chunk->tid);
	*out++ = ',';
	out = hwmark__put_name(out, name);
	*out++ = '\n';
	text->len = (size_t)(out - text->bytes);
}

static inline void hwmark__put_chunk(struct hwmark__text *text,
				     struct hwmark__chunk *chunk)
{
	size_t used = __atomic_load_n(&chunk->used, __ATOMIC_ACQUIRE);

	while (chunk->written < used) {
		if (text->len > sizeof(text->bytes) - HWMARK__ROW_MAX)
			hwmark__write(text);
		hwmark__put_row(text, chunk);
	}
}

static inline void hwmark__collect(void)
{
	struct hwmark__chunk **tail = &hwmark__process()->seen, *chunk, *next;

	while (*tail)
		tail = &(*tail)->next;
	chunk = __atomic_exchange_n(&hwmark__process()->fresh, NULL,
				    __ATOMIC_ACQUIRE);
	for (; chunk; chunk = next) {
		next = chunk->next;
		chunk->next = *tail;
		*tail = chunk;
	}
}

/* Gives how much of @bytes is still to be freed. */
static inline size_t hwmark__put_chunks(struct hwmark__text *text, size_t bytes)
{
	struct hwmark__state *state = hwmark__process();
	struct hwmark__chunk **link = &state->seen, *chunk;

	while (bytes && (chunk = *link)) {
		int retired =
			__atomic_load_n(&chunk->retired, __ATOMIC_ACQUIRE);

		hwmark__put_chunk(text, chunk);
		if (!retired) {
			link = &chunk->next;
			continue;
		}
		*link = chunk->next;
		bytes -= chunk->size < bytes ? chunk->size : bytes;
		__atomic_fetch_sub(&state->waiting, chunk->size,
				   __ATOMIC_RELAXED);
		/* The signal whose handler exits may have come inside malloc(). */
		if (state->open != HWMARK__EXITING)
			free(chunk);
	}
	return bytes;
}

/* Write until @bytes are freed, or drop the marks if no file is open. Needs the lock. */
HWMARK__COLD void hwmark__drain(size_t bytes)
{
	static struct hwmark__text text;
	int cancel;

	/* write() is a cancellation point, and the lock would stay held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	hwmark__check_file();
	bytes = hwmark__put_chunks(&text, bytes);
	if (bytes) {
		hwmark__collect();
		hwmark__put_chunks(&text, bytes);
	}
	hwmark__write(&text);
	pthread_setcancelstate(cancel, &cancel);
}

HWMARK__COLD void hwmark__retire(void *unused __attribute__((unused)))
{
	struct hwmark__chunk *chunk = hwmark__chunk1;

	if (!chunk)
		return;
	hwmark__chunk1 = NULL;
	__atomic_fetch_add(&hwmark__process()->waiting, chunk->size,
			   __ATOMIC_RELAXED);
	__atomic_store_n(&chunk->retired, 1, __ATOMIC_RELEASE);
}

HWMARK__COLD void hwmark__end_thread(void *unused)
{
	if (hwmark__ring1)
		__atomic_store_n(&hwmark__ring1->taken, 0, __ATOMIC_RELEASE);
	hwmark__ring1 = NULL;
	hwmark__retire(unused);
}

/* The parent's rings and chunks are not the child's to write. */
HWMARK__COLD void hwmark__forget_parent(void)
{
	struct hwmark__module *module = &hwmark__module1;
	struct hwmark__ring *next;

	for (; module->rings; module->rings = next) {
		next = module->rings->next;
		hwmark__syscall(SYS_munmap, module->rings,
				(size_t)HWMARK__BLOCK + HWMARK__RING);
	}
	if (module->nr_rings && hwmark__still_is(module->fd, module->inode))
		close(module->fd);
	module->nr_rings = 0;
	hwmark__ring1 = NULL;
	hwmark__chunk1 = NULL;
	pthread_mutex_init(&module->lock, NULL);
}

/* Have hwmark__end_thread() run when this thread ends. False on failure. */
static inline int hwmark__watch_thread(void)
{
	struct hwmark__module *module = &hwmark__module1;

	if (!__atomic_load_n(&module->ready, __ATOMIC_ACQUIRE)) {
		uint64_t signals = hwmark__lock(&module->lock);

		if (!module->ready &&
		    !pthread_key_create(&module->key, hwmark__end_thread) &&
		    !pthread_atfork(NULL, NULL, hwmark__forget_parent))
			__atomic_store_n(&module->ready, 1, __ATOMIC_RELEASE);
		hwmark__unlock(&module->lock, signals);
	}
	return module->ready && !pthread_setspecific(module->key, module);
}

#if HWMARK_SHARE && defined(__x86_64__) && defined(__LP64__)

/* Send @fd to the recorder that listens at this number, if it is root's or our user's. */
static inline void hwmark__offer(int fd, int number)
{
	const long af_unix = 1, seqpacket_nonblock_cloexec = 0x80805,
		   sol_socket = 1, so_peercred = 17, no_signal = 0x4000;
	const uint32_t unmapped_user = 65534;
	char address[] = "\1\0\0perf-hwclock-marks-?";
	struct {
		size_t size;
		int level, scm_rights, fd, padding;
	} control = { 20, 1, 1, fd, 0 };
	const uintptr_t byte[] = { (uintptr_t)address, 1 };
	const uintptr_t message[] = {
		0, 0, (uintptr_t)byte, 1, (uintptr_t)&control, sizeof(control),
		0
	};
	long channel = hwmark__syscall(SYS_socket, af_unix,
				       seqpacket_nonblock_cloexec, 0L);
	uint32_t peer[3], size = sizeof(peer); /* pid, uid, gid */

	if (channel < 0)
		return;
	address[sizeof(address) - 2] = (char)('a' + number);
	if (!hwmark__syscall(SYS_connect, channel, address,
			     sizeof(address) - 1) &&
	    !hwmark__syscall(SYS_getsockopt, channel, sol_socket, so_peercred,
			     peer, &size) &&
	    (!peer[1] || (peer[1] == geteuid() && peer[1] != unmapped_user)))
		hwmark__syscall(SYS_sendmsg, channel, message, no_signal);
	hwmark__syscall(SYS_close, channel);
}

/* The file is sparse: only what has been written takes memory. */
static inline int hwmark__create_memory(struct hwmark__module *module)
{
	const uint64_t size =
		HWMARK__MAX_RINGS * (uint64_t)(HWMARK__BLOCK + HWMARK__RING);
	const long rlimit_fsize = 1, cloexec = 1;
	uint64_t limit[2] = { 0, 0 };
	long fd;

	hwmark__syscall(SYS_getrlimit, rlimit_fsize, limit);
	fd = limit[0] < size ? -1 :
			       hwmark__syscall(SYS_memfd_create,
					       "perf-hwclock-marks", cloexec);
	if (fd < 0)
		return 0;
	if (hwmark__syscall(SYS_fchmod, fd, 0600L) ||
	    hwmark__syscall(SYS_ftruncate, fd, size)) {
		hwmark__syscall(SYS_close, fd);
		return 0;
	}
	module->fd = (int)fd;
	module->inode = hwmark__inode_of(module->fd);
	module->nr_rings = 0;
	for (int i = 0; i < HWMARK__RECORDERS; i++)
		hwmark__offer(module->fd, i);
	return 1;
}

/* One that a thread has left, or a new one. Needs the module's lock. */
static inline struct hwmark__ring *
hwmark__find_ring(struct hwmark__module *module)
{
	const long size = HWMARK__BLOCK + HWMARK__RING, read_write = 3,
		   shared = 1;
	struct hwmark__ring *ring = module->rings;
	long address;

	if ((!module->nr_rings ||
	     !hwmark__still_is(module->fd, module->inode)) &&
	    !hwmark__create_memory(module))
		return NULL;
	while (ring && __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE))
		ring = ring->next;
	if (ring || module->nr_rings == HWMARK__MAX_RINGS)
		return ring;
	address = hwmark__syscall(SYS_mmap, NULL, size, read_write, shared,
				  (long)module->fd, module->nr_rings * size);
	if (address == -1)
		return NULL;
	module->nr_rings++;
	ring = (struct hwmark__ring *)address;
	ring->magic = HWMARK__RING_MAGIC;
	ring->next = module->rings;
	return module->rings = ring;
}

/*
 * The kernel tells perf of each executable map, with the thread's ID as the recorder
 * knows it. The map's offset says what that ID is in our own PID namespace.
 */
static inline void hwmark__introduce(int fd, long tid)
{
	const long size = HWMARK__BLOCK, executable = 4, unshared = 2;
	long address = hwmark__syscall(
		SYS_mmap, NULL, size, executable, unshared, (long)fd,
		(HWMARK__MAX_RINGS * (long)(HWMARK__RING / size + 1) + tid) *
			size);

	if (address != -1)
		hwmark__syscall(SYS_munmap, address, size);
}

static inline struct hwmark__ring *hwmark__take_ring(void)
{
	struct hwmark__module *module = &hwmark__module1;
	struct hwmark__ring *ring = NULL;
	int saved_errno = errno;

	if (hwmark__watch_thread()) {
		uint64_t signals = hwmark__lock(&module->lock);

		ring = hwmark__find_ring(module);
		if (ring) {
			ring->taken = 1;
			ring->tid = (uint32_t)hwmark__syscall(SYS_gettid);
			hwmark__introduce(module->fd, ring->tid);
		}
		hwmark__unlock(&module->lock, signals);
	}
	__atomic_store_n(&module->cannot_share, !ring, __ATOMIC_RELAXED);
	errno = saved_errno;
	return hwmark__ring1 = ring;
}

HWMARK__HOT unsigned char *hwmark__ring_at(struct hwmark__ring *ring,
					   uint32_t position)
{
	return (unsigned char *)ring + HWMARK__BLOCK + position % HWMARK__RING;
}

/* NULL if this thread can have no ring. */
HWMARK__COLD struct hwmark__ring *hwmark__next_block(void)
{
	struct hwmark__ring *ring = hwmark__ring1;
	uint32_t start;

	if (!ring &&
	    !__atomic_load_n(&hwmark__module1.cannot_share, __ATOMIC_RELAXED))
		ring = hwmark__take_ring();
	if (!ring)
		return NULL;
	start = (ring->head + HWMARK__BLOCK - 1) & ~(HWMARK__BLOCK - 1);
	*hwmark__ring_at(ring, ring->head) = 0;
	memcpy(hwmark__ring_at(ring, start), &ring->count, 4);
	memcpy(hwmark__ring_at(ring, start + 4), &ring->tid, 4);
	__atomic_store_n(&ring->head, start + 8, __ATOMIC_RELEASE);
	return ring;
}

/* @words are the stamp, and perhaps an end, and after that perhaps an ID. */
HWMARK__HOT void hwmark__share(const char *name, size_t len,
			       const uint64_t *words, size_t nr_words)
{
	struct hwmark__ring *ring = hwmark__ring1;
	unsigned char *entry;
	uint32_t head;

	if (__builtin_expect(!ring || ring->head % HWMARK__BLOCK +
						      HWMARK__RING_ENTRY_MAX +
						      len >
					      HWMARK__BLOCK,
			     0)) {
		ring = hwmark__next_block();
		if (!ring)
			return;
	}
	head = ring->head;
	entry = hwmark__ring_at(ring, head);
	entry[0] = (unsigned char)nr_words;
	entry[1] = (unsigned char)len;
	for (size_t i = 0; i < nr_words; i++)
		memcpy(entry + 2 + 8 * i, &words[i], 8);
	memcpy(entry + 2 + 8 * nr_words, name, len);
	ring->count++;
	__atomic_store_n(&ring->head, head + (uint32_t)(2 + 8 * nr_words + len),
			 __ATOMIC_RELEASE);
}

static inline void hwmark__fault_in_ring(size_t bytes)
{
	/* Entries take more room here than in a chunk. */
	const size_t size = bytes < HWMARK__RING / 4 ? 4 * bytes : HWMARK__RING;
	struct hwmark__ring *ring = hwmark__next_block();

	for (uint32_t i = 0; ring && i < size; i += HWMARK__BLOCK)
		__atomic_fetch_add((volatile unsigned char *)hwmark__ring_at(
					   ring, ring->head + i),
				   0, __ATOMIC_RELAXED);
}

#else
#define hwmark__share(name, len, words, nr_words) ((void)0)
#define hwmark__fault_in_ring(bytes) ((void)0)
#endif

/* Write as much as has been added. Threads that outrun the disk wait, once they are twice over the limit. */
static inline void hwmark__limit_memory(size_t added)
{
	struct hwmark__state *state = hwmark__process();
	size_t waiting = __atomic_load_n(&state->waiting, __ATOMIC_RELAXED);
	uint64_t signals;
	int busy;

	if (waiting <= HWMARK_MAX_BYTES)
		return;
	signals = hwmark__block_signals();
	busy = waiting / 2 > HWMARK_MAX_BYTES ?
		       pthread_mutex_lock(&state->lock) :
		       pthread_mutex_trylock(&state->lock);
	if (!busy)
		hwmark__drain(added);
	hwmark__unlock(busy ? NULL : &state->lock, signals);
}

static inline void hwmark__publish(struct hwmark__chunk *chunk)
{
	struct hwmark__state *state = hwmark__process();

	chunk->next = __atomic_load_n(&state->fresh, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&state->fresh, &chunk->next, chunk,
					    1, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	hwmark__chunk1 = chunk;
}

/* Replace this thread's chunk. NULL and errno on failure. */
static inline struct hwmark__chunk *hwmark__start_chunk(size_t size)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	long tid = chunk ? chunk->tid : hwmark__syscall(SYS_gettid);

	chunk = hwmark__watch_thread() ? (struct hwmark__chunk *)malloc(size) :
					 NULL;
	if (!chunk) {
		errno = ENOMEM;
		return NULL;
	}
	memset(chunk, 0, sizeof(*chunk));
	chunk->size = size;
	chunk->used = chunk->written = sizeof(*chunk);
	chunk->tid = tid;
	hwmark__retire(NULL);
	hwmark__publish(chunk);
	hwmark__limit_memory(size);
	return chunk;
}

HWMARK__COLD struct hwmark__chunk *hwmark__next_chunk(void)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	size_t size = chunk ? 2 * chunk->size : HWMARK__CHUNK_MIN;
	int saved_errno = errno;

	chunk = hwmark__start_chunk(
		size < HWMARK__CHUNK_MAX ? size : HWMARK__CHUNK_MAX);
	if (!chunk)
		hwmark__set_error(errno);
	errno = saved_errno;
	return chunk;
}

static inline int hwmark_reserve(size_t bytes)
{
	struct hwmark__chunk *chunk;

	hwmark__fault_in_ring(bytes);
	if (!__atomic_load_n(&hwmark__process()->open, __ATOMIC_ACQUIRE))
		return 0;
	if (bytes > INT32_MAX) {
		errno = ENOMEM;
		return -1;
	}
	chunk = hwmark__start_chunk(bytes + HWMARK__CHUNK_MIN);
	if (!chunk)
		return -1;
	memset(chunk + 1, 0, chunk->size - sizeof(*chunk));
	return 0;
}

/* The CPUs above are little-endian. */
HWMARK__HOT unsigned char *hwmark__pack(unsigned char *at, uint64_t value)
{
	uint32_t word = (uint32_t)value << 2, extra = 0;

	if (__builtin_expect(value >= 1 << 14, 0)) {
		if (value >= 1 << 30) {
			*at = HWMARK__WIDE;
			memcpy(at + 1, &value, sizeof(value));
			return at + 1 + sizeof(value);
		}
		extra = value >= 1 << 22 ? 2 : 1;
		word |= extra;
	}
	memcpy(at, &word, sizeof(word));
	return at + 2 + extra;
}

/* A call would take longer than comparing a short name does. */
HWMARK__HOT int hwmark__same(const unsigned char *a, const char *b, size_t len)
{
	if (__builtin_constant_p(len))
		return !memcmp(a, b, len);
	/* Or gcc -O0 warns that a short literal is overread. */
	__asm__("" : "+r"(b));
	if (len >= 4 && len <= 8)
		return !memcmp(a, b, 4) && !memcmp(a + len - 4, b + len - 4, 4);
	if (len > 8 && len <= 16)
		return !memcmp(a, b, 8) && !memcmp(a + len - 8, b + len - 8, 8);
	return !memcmp(a, b, len);
}

/* For a literal, the compiler works out the slot and inlines the compare. */
HWMARK__HOT unsigned char *hwmark__pack_name(struct hwmark__chunk *chunk,
					     unsigned char *entry,
					     unsigned char *at,
					     const char *name, size_t len)
{
	const unsigned char *text = (const unsigned char *)name;
	unsigned char *base = (unsigned char *)chunk;
	size_t hash = text[0] + 3U * text[len / 2] + 9U * text[len - !!len];
	size_t slot = (hash + 5 * len) % HWMARK__SLOTS;
	const unsigned char *known = base + chunk->slots[slot];

	if (known == base) {
		chunk->slots[slot] = (uint32_t)(at - base);
	} else if (known[0] == len && hwmark__same(known + 1, name, len)) {
		*entry |= (unsigned char)slot;
		return at;
	}
	*entry |= HWMARK__NO_SLOT;
	at[0] = (unsigned char)len;
	memcpy(at + 1, name, len);
	return at + 1 + len;
}

HWMARK__HOT void hwmark__add_row(const char *name, size_t len, uint64_t tsc,
				 uint64_t duration, int is_span)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	unsigned char *entry, *at;
	uint64_t step;

	if (!chunk || chunk->size - chunk->used < HWMARK__ENTRY_MAX + len) {
		chunk = hwmark__next_chunk();
		if (!chunk)
			return;
	}

	step = tsc - chunk->used_tsc;
	chunk->used_tsc = tsc;
	entry = (unsigned char *)chunk + chunk->used;
	*entry = is_span ? HWMARK__SPAN : 0;
	at = hwmark__pack(entry + 1, step << 1 ^ -(step >> 63));
	if (is_span)
		at = hwmark__pack(at, duration);
	at = hwmark__pack_name(chunk, entry, at, name, len);
	__atomic_store_n(&chunk->used, (size_t)(at - (unsigned char *)chunk),
			 __ATOMIC_RELEASE);
}

HWMARK__HOT void hwmark__add(const char *name, const uint64_t *words,
			     size_t nr_words)
{
	int file = __atomic_load_n(&hwmark__process()->open, __ATOMIC_ACQUIRE);
	size_t len = strlen(name);

	if (__builtin_expect(len > HWMARK_NAME_MAX, 0)) {
		/* Not in the middle of a UTF-8 character. */
		for (len = HWMARK_NAME_MAX; len && (name[len] & 0xc0) == 0x80;)
			len--;
	}
	hwmark__share(name, len, words, nr_words);
	if (!file)
		return;
	hwmark__add_row(name, len, words[0], words[nr_words > 1] - words[0],
			nr_words > 1);
	if (__builtin_expect(file == HWMARK__EXITING, 0))
		hwmark_flush();
}

HWMARK__HOT void hwmark_at(const char *name, uint64_t tsc)
{
	hwmark__add(name, &tsc, 1);
}

HWMARK__HOT void hwmark(const char *name)
{
	hwmark_at(name, hwmark_now());
}

HWMARK__HOT void hwmark_span_at(const char *name, uint64_t begin, uint64_t end)
{
	const uint64_t words[] = { begin, end };

	hwmark__add(name, words, 2);
}

HWMARK__HOT void hwmark_span_id_at(const char *name, uint64_t begin,
				   uint64_t end, uint64_t id)
{
	const uint64_t words[] = { begin, end, id };

	hwmark__add(name, words, 3);
}

HWMARK__HOT void hwmark_span_id(const char *name, uint64_t begin, uint64_t id)
{
	hwmark_span_id_at(name, begin, hwmark_now(), id);
}

HWMARK__HOT void hwmark_span(const char *name, uint64_t begin)
{
	hwmark_span_at(name, begin, hwmark_now());
}

HWMARK__HOT void hwmark__end_scope(const struct hwmark__scope *scope)
{
	hwmark_span(scope->name, scope->begin);
}

/* Write all that is waiting. An open file's "open" becomes @then, unless that is negative. */
HWMARK__COLD int hwmark__finish(int then)
{
	struct hwmark__state *state = hwmark__process();
	uint64_t signals = hwmark__lock(&state->lock);
	int error = 0;

	if (state->open && then > 0)
		__atomic_store_n(&state->open, then, __ATOMIC_RELAXED);
	hwmark__drain(SIZE_MAX);
	if (state->open) {
		if (!then) {
			__atomic_store_n(&state->open, 0, __ATOMIC_RELAXED);
			hwmark__anchor1->fd = -1;
			if (close(state->fd))
				hwmark__set_error(errno);
		}
		error = __atomic_load_n(&state->error, __ATOMIC_RELAXED);
	}
	hwmark__unlock(&state->lock, signals);
	if (error)
		errno = error;
	return error ? -1 : 0;
}

static inline int hwmark_flush(void)
{
	return hwmark__finish(-1);
}

static inline int hwmark_close(void)
{
	return hwmark__finish(0);
}

/* The file stays open, for the marks of destructors. */
HWMARK__COLD void hwmark__at_exit(void)
{
	if (__atomic_load_n(&hwmark__process()->open, __ATOMIC_RELAXED) &&
	    hwmark__finish(HWMARK__EXITING))
		perror("hwmark: marks were lost");
}

HWMARK__COLD void hwmark__before_fork(void)
{
	pthread_mutex_lock(&hwmark__process()->lock);
}

HWMARK__COLD void hwmark__in_parent(void)
{
	pthread_mutex_unlock(&hwmark__process()->lock);
}

/*
 * The marks so far are the parent's to write. Freeing them would only make
 * the child copy their pages.
 */
HWMARK__COLD void hwmark__in_child(void)
{
	struct hwmark__state *state = hwmark__process();

	state->fresh = state->seen = hwmark__chunk1 = NULL;
	state->waiting = 0;
	pthread_mutex_unlock(&state->lock);
}

/* These two need the lock, and give 0 or an errno value. */
static inline int hwmark__prepare(void)
{
	struct hwmark__state *state = hwmark__process();
	int error;

	if (state->ready)
		return 0;
	error = pthread_key_create(&state->key, hwmark__retire);
	if (error)
		return error;
	if (atexit(hwmark__at_exit) ||
	    pthread_atfork(hwmark__before_fork, hwmark__in_parent,
			   hwmark__in_child))
		return ENOMEM;
	state->ready = 1;
	return 0;
}

/* By its whole path, since the program may change directory. */
static inline void hwmark__remember(struct hwmark__file *file, int fd,
				    const char *path)
{
	size_t len = 0, size = strlen(path) + 1;

	if (*path != '/' && getcwd(file->path, sizeof(file->path))) {
		len = strlen(file->path);
		file->path[len++] = '/';
	}
	if (size <= sizeof(file->path) - len)
		memcpy(file->path + len, path, size);
	else
		file->path[0] = '\0';
	file->fd = fd;
	file->inode = hwmark__inode_of(fd);
}

static inline int hwmark__create(const char *path, uint64_t signals)
{
	static const char header[] = "tsc,end,tid,name\n";
	struct hwmark__state *state = hwmark__process();
	int fd, error;

	/* Opening a FIFO waits for its reader, and signals must work meanwhile. */
	hwmark__unlock(NULL, signals);
	fd = hwmark__open_file(path, O_CREAT | O_TRUNC);
	error = fd < 0 || write(fd, header, sizeof(header) - 1) < 0 ? errno : 0;
	hwmark__block_signals();
	if (error) {
		if (fd >= 0)
			close(fd);
		return error;
	}
	hwmark__drain(SIZE_MAX);
	hwmark__set_error(0);
	hwmark__remember(hwmark__anchor1, fd, path);
	state->fd = fd;
	__atomic_store_n(&state->open, 1, __ATOMIC_RELEASE);
	return 0;
}

static inline int hwmark_open(const char *path)
{
	struct hwmark__state *state = hwmark__process();
	uint64_t signals = hwmark__lock(&state->lock);
	int error;

	if (!path)
		error = EINVAL;
	else
		error = state->open ? EBUSY : hwmark__prepare();
	if (!error)
		error = hwmark__create(path, signals);
	hwmark__unlock(&state->lock, signals);
	if (error)
		errno = error;
	return error ? -1 : 0;
}

#endif /* PERF_HWCLOCK_MARKS_H */
