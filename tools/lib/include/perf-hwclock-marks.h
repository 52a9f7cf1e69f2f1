/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Stamp a C or C++ program's own events with the TSC, from any number of
 * threads. There is nothing to link and no other file to copy.
 *
 *	uint64_t begin = hwmark_begin("request");
 *	hwmark("cache miss");
 *	hwmark_span("request", begin);
 *
 * A mark is a few stores into its thread's ring buffer. "perf hwclock record"
 * copies it from there into the recording, and after hwmark_open() it is also
 * copied to a CSV file. None of this is safe in a signal handler.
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

/* With 0 no recorder sees the rings, and there is no memfd_create() or socket(). */
#ifndef HWMARK_SHARE
#define HWMARK_SHARE 1
#endif

/* Names are copied, and cut to this many bytes. */
#define HWMARK_NAME_MAX 255

/* libperf-hwclock defines this, to export the same functions to other languages. */
#ifndef HWMARK__API
#define HWMARK__API static inline __attribute__((always_inline))
#endif

/* The counter. The CPU may move the read past nearby instructions. */
HWMARK__API uint64_t hwmark_now(void);
/* The same, after all that precedes it and before all that follows. */
HWMARK__API uint64_t hwmark_now_ordered(void);

/* An instant: now, or at @tsc. */
HWMARK__API void hwmark(const char *name);
HWMARK__API void hwmark_at(const char *name, uint64_t tsc);

/*
 * Start a span, so that it is seen even if it never ends. End it with the same
 * name, and with the stamp that these return as its @begin.
 */
HWMARK__API uint64_t hwmark_begin(const char *name);
HWMARK__API uint64_t hwmark_begin_id(const char *name, uint64_t id);

/* A span: from @begin, which may be any stamp, until now or until @end. */
HWMARK__API void hwmark_span(const char *name, uint64_t begin);
HWMARK__API void hwmark_span_at(const char *name, uint64_t begin, uint64_t end);

/* The same with an ID other than 0, which ties spans of any threads together. */
HWMARK__API void hwmark_span_id(const char *name, uint64_t begin, uint64_t id);
HWMARK__API void hwmark_span_id_at(const char *name, uint64_t begin,
				   uint64_t end, uint64_t id);

/* A span from here to the end of the block; @name must last until then. */
#define HWMARK_SCOPE(name)                           \
	__attribute__((cleanup(hwmark__end_scope),   \
		       unused)) struct hwmark__scope \
	HWMARK__JOIN(hwmark__scope_, __COUNTER__) = hwmark__begin_scope(name)

/*
 * The CSV file, which has no IDs and no unfinished spans. It is written by these,
 * at exit, and bit by bit by a thread whose ring is full. They give 0, or -1 and
 * errno. After a mark has been lost, flushing and closing fail.
 */
HWMARK__API int hwmark_open(const char *path);
HWMARK__API int hwmark_flush(void);
HWMARK__API int hwmark_close(void);

/*
 * Fault in this thread's ring, so that its next @bytes of marks neither allocate
 * nor fault. Allow 10 bytes a mark, and its name if that is long.
 */
HWMARK__API int hwmark_reserve(size_t bytes);

/* Everything below is private. */

#define HWMARK__PASTE(a, b) a##b
#define HWMARK__JOIN(a, b) HWMARK__PASTE(a, b)
#define HWMARK__COLD static __attribute__((noinline, unused))
#define HWMARK__HOT static inline __attribute__((always_inline))

#if HWMARK_SHARE && defined(__x86_64__) && defined(__LP64__)
#define HWMARK__SHARING 1
#else
#define HWMARK__SHARING 0
#endif

/*
 * A ring is a page with a header, and blocks that are overwritten in turn; nothing
 * waits for the recorder. Documentation/files.md has the format.
 */
#define HWMARK__RING_MAGIC 0x324d5748U
#define HWMARK__BLOCK 4096U
#define HWMARK__BLOCK_HEADER 8U
#define HWMARK__RING_MIN (4 * HWMARK__BLOCK)
#define HWMARK__RING_MAX (4U << 20)
#define HWMARK__MEMORY_MAX (4096 * (uint64_t)(HWMARK__BLOCK + HWMARK__RING_MAX))

/* An entry's first byte has its kind in the high half, and its words in the low. */
#define HWMARK__MARK 0x00U
#define HWMARK__START 0x10U
#define HWMARK__WORDS 0x0fU

struct hwmark__ring {
	uint32_t magic;
	uint32_t head; /* bytes written so far */
	uint32_t size; /* at which it wraps; a power of two */
	uint32_t room; /* for blocks, before the next ring in the shared memory */
	/* The recorder reads no further. */
	uint32_t count; /* of marks so far */
	uint32_t tid;
	uint32_t mapped; /* grows to "size" as the ring first fills */
	uint32_t flushed; /* the CSV file has the entries before this */
	unsigned char *blocks;
	struct hwmark__ring *next;
	int taken, shared;
};

struct hwmark__inode {
	uint64_t device, number;
};

/* A descriptor that the program may close behind our back. */
struct hwmark__descriptor {
	int fd;
	struct hwmark__inode inode; /* zeros if there is none */
};

/* The state that a child process must not inherit. All zeros is a fresh start. */
struct hwmark__own {
	uint64_t generation; /* of this process; 0 before its first mark */
	uint64_t gate; /* the same, but 0 once exit() has begun */
	pthread_mutex_t file_lock; /* is taken first, and held while writing */
	pthread_mutex_t ring_lock; /* over the rest; never held for long */
	struct hwmark__ring *rings;
	uint64_t mapped; /* bytes of blocks in all of them */
	/* Of the shared memory. */
	uint64_t memory_size, memory_used;
	uint32_t room;
	/* Marks that no recorder could see, and how many of those it was told of. */
	uint64_t unshared, reported;
	uint64_t next_try; /* TSC */
	size_t text_len;
};

/* One for the whole process. A change to it needs a new name for the note below. */
struct hwmark__process {
	union {
		struct hwmark__own own;
		char page[HWMARK__BLOCK]; /* which the kernel wipes in a child */
	} first;
	uint64_t last_generation;
	struct hwmark__descriptor memory, file;
	int open, exiting, error;
	int has_spare_page; /* at HWMARK__COUNT_BASE */
	char path[4096];
	unsigned char block[HWMARK__BLOCK];
	char text[4096]; /* as much as a pipe takes in one piece */
};

/* One for each thread in each module, which is the program or a library. */
struct hwmark__thread {
	struct hwmark__ring *ring;
	uint64_t generation; /* of the process in which "ring" is valid */
	uint64_t gate; /* a mark takes the fast path if this is the process's */
};

struct hwmark__module {
	pthread_key_t key;
	int has_key;
};

struct hwmark__scope {
	const char *name;
	uint64_t begin;
};

#ifdef __cplusplus
extern "C" {
#endif

/* Weak or common, so that all of a module's files share one copy. */
#define HWMARK__HIDDEN __attribute__((visibility("hidden")))
#define HWMARK__WEAK __attribute__((weak)) HWMARK__HIDDEN
extern HWMARK__WEAK struct hwmark__module hwmark__module2;
extern HWMARK__WEAK __thread struct hwmark__thread hwmark__self2;
struct hwmark__module hwmark__module2;
__thread struct hwmark__thread hwmark__self2;

/*
 * -Bsymbolic and version scripts give a library its own copy of every symbol. So each
 * module has a pointer to the first module's state, and an ELF note that leads to it.
 */
extern HWMARK__HIDDEN struct hwmark__process hwmark__storage2;
extern HWMARK__HIDDEN struct hwmark__process *hwmark__process2;
typedef char
	hwmark__storage_fits[sizeof(struct hwmark__process) <= 20480 ? 1 : -1];
__asm__(".hidden hwmark__storage2, hwmark__process2\n"
	".comm hwmark__storage2, 20480, 4096\n"
	".comm hwmark__process2, 8, 8\n"
	".pushsection .note.hwmark, \"a\", %note\n"
	".balign 4\n"
	".long 8, 4, 1\n"
	".asciz \"hwmark2\"\n"
	".long hwmark__process2 - .\n"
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
HWMARK__HOT uint64_t hwmark__now(void)
{
	uint32_t low, high;

	__asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}
#elif defined(__aarch64__)
#define HWMARK__FENCE "isb"
HWMARK__HOT uint64_t hwmark__now(void)
{
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}
#else
#error "perf-hwclock-marks.h does not know this architecture's counter"
#endif

HWMARK__HOT struct hwmark__own *hwmark__own_state(void)
{
	return &hwmark__process2->first.own;
}

/* Locks and descriptors. */

/* Signals wait meanwhile, since a handler that calls exit() needs the locks too. */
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

static inline void hwmark__restore_signals(uint64_t signals)
{
	const long set_mask = 2;

	hwmark__syscall(SYS_rt_sigprocmask, set_mask, &signals, NULL,
			sizeof(signals));
}

static inline void hwmark__unlock(pthread_mutex_t *lock, uint64_t signals)
{
	pthread_mutex_unlock(lock);
	hwmark__restore_signals(signals);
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
static inline int hwmark__is_ours(const struct hwmark__descriptor *descriptor)
{
	struct hwmark__inode inode;

	if (!descriptor->inode.device && !descriptor->inode.number)
		return 0;
	inode = hwmark__inode_of(descriptor->fd);
	return inode.device == descriptor->inode.device &&
	       inode.number == descriptor->inode.number;
}

/* Unlike close(), this is no cancellation point. */
static inline long hwmark__close(long fd)
{
	return hwmark__syscall(SYS_close, fd);
}

/* Move @fd above 2, or a program without a standard output would print into it. */
static inline int hwmark__set_aside(int fd)
{
	const int dupfd_cloexec = 1030;
	int moved;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, dupfd_cloexec, STDERR_FILENO + 1);
	hwmark__close(fd);
	return moved;
}

static inline void hwmark__drop_memory(void)
{
	struct hwmark__descriptor *memory = &hwmark__process2->memory;

	if (hwmark__is_ours(memory))
		hwmark__close(memory->fd);
	memset(memory, 0, sizeof(*memory));
}

/* The soft limit. */
static inline uint64_t hwmark__rlimit(long resource)
{
	uint64_t limit[2] = { UINT64_MAX, UINT64_MAX };

	hwmark__syscall(SYS_prlimit64, 0L, resource, NULL, limit);
	return limit[0];
}

/* The CSV file. The functions in this part need the file's lock. */

/* Three numbers, and a name that is all quotes. */
#define HWMARK__ROW_MAX (64 + 2 * HWMARK_NAME_MAX)

static inline void hwmark__set_error(int error)
{
	__atomic_store_n(&hwmark__process2->error, error, __ATOMIC_RELAXED);
}

static inline int hwmark__open_file(const char *path, int flags)
{
	const int cloexec = 0x80000;
	int fd, cancel;

	/* A thread that was cancelled here would keep the lock. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	fd = open(path, O_WRONLY | O_APPEND | cloexec | flags, 0666);
	pthread_setcancelstate(cancel, &cancel);
	return hwmark__set_aside(fd);
}

/* Open the file again if its descriptor is no longer ours; -1 if that fails. */
static inline void hwmark__check_file(void)
{
	struct hwmark__descriptor *file = &hwmark__process2->file;

	if (hwmark__is_ours(file))
		return;
	file->fd = hwmark__open_file(hwmark__process2->path, O_NONBLOCK);
	if (file->fd >= 0 &&
	    (!hwmark__is_ours(file) || fcntl(file->fd, F_SETFL, O_APPEND))) {
		hwmark__close(file->fd);
		file->fd = -1;
	}
}

/* Gives 0 or an errno value. The signal that goes with it would kill the program. */
static inline int hwmark__write(int fd, const char *bytes, size_t size)
{
	const uint64_t sigpipe = 1ULL << 12, sigxfsz = 1ULL << 24;
	const uint64_t no_wait[2] = { 0, 0 };

	while (size) {
		long done = hwmark__syscall(SYS_write, (long)fd, bytes, size);
		int error = errno;

		if (done >= 0) {
			bytes += done;
			size -= (size_t)done;
			continue;
		}
		if (error == EPIPE || error == EFBIG)
			hwmark__syscall(SYS_rt_sigtimedwait,
					error == EPIPE ? &sigpipe : &sigxfsz,
					NULL, no_wait, sizeof(sigpipe));
		if (error != EINTR)
			return error;
	}
	return 0;
}

/* Only whole rows, so that a forked child can append to the same file. */
static inline void hwmark__write_text(void)
{
	struct hwmark__own *own = hwmark__own_state();
	int error = hwmark__write(hwmark__process2->file.fd,
				  hwmark__process2->text, own->text_len);

	if (error)
		hwmark__set_error(error);
	own->text_len = 0;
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

static inline char *hwmark__put_name(char *out, const unsigned char *name,
				     size_t len)
{
	*out++ = '"';
	for (size_t i = 0; i < len; i++) {
		if (name[i] == '"')
			*out++ = '"';
		*out++ = (char)name[i];
	}
	/* Readers refuse an empty name. */
	if (!len)
		*out++ = '?';
	*out++ = '"';
	return out;
}

/* Where an entry's name starts, given its first byte. */
HWMARK__HOT uint32_t hwmark__name_offset(unsigned int tag)
{
	return 2 + 8 * (tag & HWMARK__WORDS);
}

static inline void hwmark__put_row(const unsigned char *entry, uint32_t tid)
{
	struct hwmark__own *own = hwmark__own_state();
	char *text = hwmark__process2->text, *out;
	uint64_t stamp;

	if (own->text_len > sizeof(hwmark__process2->text) - HWMARK__ROW_MAX)
		hwmark__write_text();
	memcpy(&stamp, entry + 2, sizeof(stamp));
	out = hwmark__put_number(text + own->text_len, stamp);
	*out++ = ',';
	if ((entry[0] & HWMARK__WORDS) > 1) {
		memcpy(&stamp, entry + 2 + sizeof(stamp), sizeof(stamp));
		out = hwmark__put_number(out, stamp);
	}
	*out++ = ',';
	out = hwmark__put_number(out, tid);
	*out++ = ',';
	out = hwmark__put_name(out, entry + hwmark__name_offset(entry[0]),
			       entry[1]);
	*out++ = '\n';
	own->text_len = (size_t)(out - text);
}

HWMARK__HOT unsigned char *hwmark__at(const struct hwmark__ring *ring,
				      uint32_t position)
{
	return ring->blocks + (position & (ring->size - 1));
}

/* Make rows of the ring's oldest unflushed block, but of nothing past @head. */
static inline void hwmark__flush_block(struct hwmark__ring *ring, uint32_t head)
{
	pthread_mutex_t *ring_lock = &hwmark__own_state()->ring_lock;
	unsigned char *block = hwmark__process2->block;
	uint32_t at = ring->flushed % HWMARK__BLOCK, start = ring->flushed - at;
	uint32_t size = head - start, tid;

	if (size > HWMARK__BLOCK)
		size = HWMARK__BLOCK;
	/* A ring may move as it grows, and should not have to wait for the disk. */
	pthread_mutex_lock(ring_lock);
	memcpy(block, hwmark__at(ring, start), size);
	pthread_mutex_unlock(ring_lock);
	__atomic_store_n(&ring->flushed, start + size, __ATOMIC_RELEASE);

	memcpy(&tid, block + 4, sizeof(tid));
	if (!at)
		at = HWMARK__BLOCK_HEADER;
	while (at < size && block[at]) {
		if ((block[at] & ~HWMARK__WORDS) == HWMARK__MARK)
			hwmark__put_row(block + at, tid);
		at += hwmark__name_offset(block[at]) + block[at + 1];
	}
}

static inline void hwmark__flush_ring(struct hwmark__ring *ring,
				      uint32_t max_blocks)
{
	uint32_t head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);

	while (ring->flushed != head && max_blocks--)
		hwmark__flush_block(ring, head);
}

static inline struct hwmark__ring *hwmark__first_ring(void)
{
	return __atomic_load_n(&hwmark__own_state()->rings, __ATOMIC_ACQUIRE);
}

/* By its whole path, since the program may change directory. */
static inline void hwmark__remember_path(const char *path)
{
	const size_t room = sizeof(hwmark__process2->path);
	size_t len = 0, size = strlen(path) + 1;
	char *whole = hwmark__process2->path;

	if (*path != '/' && getcwd(whole, room)) {
		len = strlen(whole);
		whole[len++] = '/';
	}
	if (size <= room - len)
		memcpy(whole + len, path, size);
	else
		whole[0] = '\0';
}

/* Gives 0 or an errno value. */
static inline int hwmark__create_file(const char *path, uint64_t signals)
{
	static const char header[] = "tsc,end,tid,name\n";
	struct hwmark__process *process = hwmark__process2;
	struct hwmark__ring *ring;
	int fd, error;

	/* Opening a FIFO waits for its reader, and signals must work meanwhile. */
	hwmark__restore_signals(signals);
	fd = hwmark__open_file(path, O_CREAT | O_TRUNC);
	error = errno;
	hwmark__block_signals();
	if (fd < 0)
		return error;
	error = hwmark__write(fd, header, sizeof(header) - 1);
	if (error) {
		hwmark__close(fd);
		return error;
	}
	hwmark__set_error(0);
	hwmark__remember_path(path);
	process->file.fd = fd;
	process->file.inode = hwmark__inode_of(fd);

	/* In this order, no thread overwrites what the file should get. */
	__atomic_store_n(&process->open, 1, __ATOMIC_SEQ_CST);
	for (ring = hwmark__first_ring(); ring; ring = ring->next)
		__atomic_store_n(&ring->flushed,
				 __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE),
				 __ATOMIC_RELEASE);
	return 0;
}

/* These take the file's lock themselves. */

static inline int hwmark__file_is_open(void)
{
	return __atomic_load_n(&hwmark__process2->open, __ATOMIC_ACQUIRE);
}

/* Gives 0 or an errno value. */
HWMARK__COLD int hwmark__flush_all(int then_close)
{
	struct hwmark__process *process = hwmark__process2;
	pthread_mutex_t *lock = &hwmark__own_state()->file_lock;
	uint64_t signals = hwmark__lock(lock);
	struct hwmark__ring *ring;
	int error = 0;

	if (process->open) {
		hwmark__check_file();
		for (ring = hwmark__first_ring(); ring; ring = ring->next)
			hwmark__flush_ring(ring, UINT32_MAX);
		hwmark__write_text();
		if (then_close) {
			__atomic_store_n(&process->open, 0, __ATOMIC_RELAXED);
			if (hwmark__close(process->file.fd))
				hwmark__set_error(errno);
		}
		error = __atomic_load_n(&process->error, __ATOMIC_RELAXED);
	}
	hwmark__unlock(lock, signals);
	return error;
}

/* If the block at @start would overwrite marks that the file lacks, write some. */
static inline void hwmark__flush_oldest(struct hwmark__ring *ring,
					uint32_t start)
{
	pthread_mutex_t *lock = &hwmark__own_state()->file_lock;
	uint32_t flushed;
	uint64_t signals;

	if (!hwmark__file_is_open())
		return;
	flushed = __atomic_load_n(&ring->flushed, __ATOMIC_ACQUIRE);
	if (start - (flushed - flushed % HWMARK__BLOCK) < ring->size)
		return;
	signals = hwmark__lock(lock);
	if (hwmark__process2->open) {
		hwmark__check_file();
		hwmark__flush_ring(ring, 2);
		hwmark__write_text();
	}
	hwmark__unlock(lock, signals);
}

/* The rings' memory. The functions in this part need the rings' lock. */

#ifdef SYS_mmap2
#define HWMARK__SYS_MMAP SYS_mmap2 /* whose offset is always 0 here */
#else
#define HWMARK__SYS_MMAP SYS_mmap
#endif

/* Map a part of @fd, or private memory if that is -1. NULL on failure. */
static inline void *hwmark__map(int fd, uint64_t offset, size_t size)
{
	const long read_write = 3, shared = 1, anonymous = 0x22, dontfork = 10;
	long address = hwmark__syscall(HWMARK__SYS_MMAP, NULL, size, read_write,
				       fd < 0 ? anonymous : shared, (long)fd,
				       (long)offset);

	if (address == -1)
		return NULL;
	/* After mlockall(), it would use up the program's own RLIMIT_MEMLOCK. */
	hwmark__syscall(SYS_munlock, address, size);
	hwmark__syscall(SYS_madvise, address, size, dontfork);
	return (void *)address;
}

/* A ring starts small, so that a thread with few marks takes few addresses. */
static inline struct hwmark__ring *hwmark__add_ring(int fd, uint64_t offset,
						    uint32_t room)
{
	struct hwmark__own *own = hwmark__own_state();
	struct hwmark__ring *ring =
		(struct hwmark__ring *)hwmark__map(fd, offset, HWMARK__BLOCK);

	if (!ring)
		return NULL;
	ring->blocks = (unsigned char *)hwmark__map(
		fd, fd < 0 ? 0 : offset + HWMARK__BLOCK, HWMARK__RING_MIN);
	if (!ring->blocks) {
		hwmark__syscall(SYS_munmap, ring, (size_t)HWMARK__BLOCK);
		return NULL;
	}
	ring->size = ring->room = room;
	ring->mapped = HWMARK__RING_MIN;
	ring->shared = fd >= 0;
	ring->next = own->rings;
	__atomic_store_n(&ring->magic, HWMARK__RING_MAGIC, __ATOMIC_RELEASE);
	__atomic_store_n(&own->rings, ring, __ATOMIC_RELEASE);
	own->mapped += ring->mapped;
	return ring;
}

/* Map more of a ring, unless the rings would then have a sixteenth of "ulimit -v". */
static inline int hwmark__grow(struct hwmark__ring *ring)
{
	const long rlimit_as = 9, may_move = 1;
	struct hwmark__own *own = hwmark__own_state();
	uint32_t size = ring->mapped < ring->size / 4 ? 4 * ring->mapped :
							ring->size;
	long address;

	if (own->mapped + size - ring->mapped > hwmark__rlimit(rlimit_as) / 16)
		return 0;
	/* The program may have called mlockall() since the ring was made. */
	hwmark__syscall(SYS_munlock, ring->blocks, (size_t)ring->mapped);
	address = hwmark__syscall(SYS_mremap, ring->blocks,
				  (size_t)ring->mapped, (size_t)size, may_move);
	if (address == -1)
		return 0;
	own->mapped += size - ring->mapped;
	ring->blocks = (unsigned char *)address;
	ring->mapped = size;
	return 1;
}

/* One that a thread has left, or NULL. */
static inline struct hwmark__ring *hwmark__free_ring(int shared)
{
	struct hwmark__ring *ring = hwmark__own_state()->rings;

	while (ring && (ring->shared != shared ||
			__atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE)))
		ring = ring->next;
	return ring;
}

/* For the CSV file alone. */
static inline struct hwmark__ring *hwmark__private_ring(void)
{
	struct hwmark__ring *ring = hwmark__free_ring(0);

	if (!ring)
		ring = hwmark__add_ring(-1, 0, HWMARK__RING_MAX);
	if (!ring)
		hwmark__set_error(ENOMEM);
	return ring;
}

#if HWMARK__SHARING

#define HWMARK__RECORDERS 16

/*
 * Send @fd to the recorder that listens at this number, if it is root's or our
 * user's. False if the program has no descriptor to spare.
 */
static inline int hwmark__offer(int fd, int number)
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
		return errno != EMFILE && errno != ENFILE;
	address[sizeof(address) - 2] = (char)('a' + number);
	if (!hwmark__syscall(SYS_connect, channel, address,
			     sizeof(address) - 1) &&
	    !hwmark__syscall(SYS_getsockopt, channel, sol_socket, so_peercred,
			     peer, &size) &&
	    (!peer[1] || (peer[1] == geteuid() && peer[1] != unmapped_user)))
		hwmark__syscall(SYS_sendmsg, channel, message, no_signal);
	hwmark__close(channel);
	return 1;
}

/*
 * Replace the memory that new rings are put in. It is sparse, so only what has been
 * written takes memory, but its size counts for "ulimit -f". False on failure.
 */
static inline int hwmark__create_memory(void)
{
	const long rlimit_fsize = 1, cloexec = 1;
	struct hwmark__own *own = hwmark__own_state();
	uint64_t size = hwmark__rlimit(rlimit_fsize);
	uint32_t room = HWMARK__RING_MAX;
	int fd, works;

	hwmark__drop_memory();
	if (size > HWMARK__MEMORY_MAX)
		size = HWMARK__MEMORY_MAX;
	if (size < HWMARK__BLOCK + HWMARK__RING_MIN)
		return 0;
	while (HWMARK__BLOCK + room > size)
		room /= 2;
	fd = hwmark__set_aside((int)hwmark__syscall(
		SYS_memfd_create, "perf-hwclock-marks", cloexec));
	if (fd < 0)
		return 0;
	works = !hwmark__syscall(SYS_fchmod, (long)fd, 0600L) &&
		!hwmark__syscall(SYS_ftruncate, (long)fd, size);
	for (int i = 0; works && i < HWMARK__RECORDERS; i++)
		works = hwmark__offer(fd, i);
	if (!works) {
		hwmark__close(fd);
		return 0;
	}
	hwmark__process2->memory.fd = fd;
	hwmark__process2->memory.inode = hwmark__inode_of(fd);
	own->memory_size = size;
	own->memory_used = 0;
	own->room = room;
	return 1;
}

/*
 * Map one executable page for a moment, and give its address or -1. The kernel tells
 * perf of each such map, with the thread's ID as the recorder knows it. So the page's
 * offset or address can carry a number to the recorder, with no descriptor.
 */
static inline long hwmark__flash_page(long hint, int fd, uint64_t offset)
{
	const long size = HWMARK__BLOCK, executable = 4, unshared = 2,
		   anonymous = 0x22;
	long address = hwmark__syscall(SYS_mmap, hint, size, executable,
				       fd < 0 ? anonymous : unshared, (long)fd,
				       offset);

	if (address != -1)
		hwmark__syscall(SYS_munmap, address, size);
	return address;
}

/* A ring that recorders can read, for the thread @tid; or NULL. */
static inline struct hwmark__ring *hwmark__shared_ring(uint32_t tid)
{
	struct hwmark__descriptor *memory = &hwmark__process2->memory;
	struct hwmark__own *own = hwmark__own_state();
	struct hwmark__ring *ring = hwmark__free_ring(1);
	int is_full = own->memory_size - own->memory_used <
		      HWMARK__BLOCK + own->room;

	if ((!hwmark__is_ours(memory) || (!ring && is_full)) &&
	    !hwmark__create_memory())
		return ring;
	if (!ring) {
		ring = hwmark__add_ring(memory->fd, own->memory_used,
					own->room);
		if (!ring)
			return NULL;
		own->memory_used += HWMARK__BLOCK + own->room;
	}
	/* Tell the recorder what this thread's ID is in our own PID namespace. */
	hwmark__flash_page(0, memory->fd,
			   HWMARK__MEMORY_MAX + tid * (uint64_t)HWMARK__BLOCK);
	return ring;
}

/* A page that is so many pages past this address stands for so many unshared marks. */
#define HWMARK__COUNT_BASE 0x484d00000000L

/* The page at the base itself stands for one, and works when no more can be mapped. */
static inline void hwmark__map_spare_page(void)
{
	const long size = HWMARK__BLOCK, no_access = 0, anonymous = 0x22;
	long address = hwmark__syscall(SYS_mmap, HWMARK__COUNT_BASE, size,
				       no_access, anonymous, -1L, 0L);

	hwmark__process2->has_spare_page = address == HWMARK__COUNT_BASE;
	if (address != HWMARK__COUNT_BASE && address != -1)
		hwmark__syscall(SYS_munmap, address, size);
}

static inline int hwmark__flash_spare_page(void)
{
	const long size = HWMARK__BLOCK, no_access = 0, executable = 4;

	return hwmark__process2->has_spare_page &&
	       !hwmark__syscall(SYS_mprotect, HWMARK__COUNT_BASE, size,
				executable) &&
	       !hwmark__syscall(SYS_mprotect, HWMARK__COUNT_BASE, size,
				no_access);
}

/* Tell the recorder how many more marks it could not see. */
static inline void hwmark__report_unshared(void)
{
	const uint64_t max_count = (1 << 20) - 1;
	struct hwmark__own *own = hwmark__own_state();
	uint64_t total = __atomic_load_n(&own->unshared, __ATOMIC_RELAXED);
	int steps =
		1000; /* so that counting one by one does not stall the program */

	while (own->reported < total && steps--) {
		uint64_t count = total - own->reported;
		long address;

		if (count > max_count)
			count = max_count;
		address = HWMARK__COUNT_BASE + (long)count * HWMARK__BLOCK;
		if (hwmark__flash_page(address, -1, 0) == address)
			own->reported += count;
		else if (hwmark__flash_spare_page())
			own->reported++;
		else
			return;
	}
}

#else
#define hwmark__shared_ring(tid) NULL
#define hwmark__map_spare_page() ((void)0)
#define hwmark__report_unshared() ((void)0)
#endif

/* The life of the process, and of its threads. */

/* Whether the thread's ring is of this process, and not of its parent. */
static inline int hwmark__thread_is_current(void)
{
	return hwmark__self2.generation &&
	       hwmark__self2.generation ==
		       __atomic_load_n(&hwmark__own_state()->generation,
				       __ATOMIC_RELAXED);
}

HWMARK__COLD void hwmark__report_now(void)
{
	struct hwmark__own *own = hwmark__own_state();
	uint64_t signals;

	if (!__atomic_load_n(&own->unshared, __ATOMIC_RELAXED))
		return;
	signals = hwmark__lock(&own->ring_lock);
	hwmark__report_unshared();
	hwmark__unlock(&own->ring_lock, signals);
}

HWMARK__COLD void hwmark__end_thread(void *unused __attribute__((unused)))
{
	struct hwmark__thread *self = &hwmark__self2;

	if (self->ring && hwmark__thread_is_current())
		__atomic_store_n(&self->ring->taken, 0, __ATOMIC_RELEASE);
	memset(self, 0, sizeof(*self));
	hwmark__report_now();
}

/* Have hwmark__end_thread() run when this thread ends. Needs the rings' lock. */
static inline void hwmark__watch_thread(void)
{
	struct hwmark__module *module = &hwmark__module2;

	if (!module->has_key)
		module->has_key =
			!pthread_key_create(&module->key, hwmark__end_thread);
	if (module->has_key)
		pthread_setspecific(module->key, module);
}

/* At a process's first mark, however it was made. Needs the rings' lock. */
static inline void hwmark__start_generation(void)
{
	struct hwmark__own *own = hwmark__own_state();
	uint64_t generation = ++hwmark__process2->last_generation;

	hwmark__drop_memory();
	__atomic_store_n(&own->generation, generation, __ATOMIC_RELAXED);
	if (!hwmark__process2->exiting)
		__atomic_store_n(&own->gate, generation, __ATOMIC_RELAXED);
}

/* After fork(). The kernel wipes the same state after _Fork() and clone() too. */
HWMARK__COLD void hwmark__in_child(void)
{
	int saved_errno = errno;

	memset(hwmark__own_state(), 0, sizeof(struct hwmark__own));
	hwmark__drop_memory();
	errno = saved_errno;
}

/* The file stays open, and each later mark of a destructor is written at once. */
HWMARK__COLD void hwmark__at_exit(void)
{
	int error;

	__atomic_store_n(&hwmark__process2->exiting, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&hwmark__own_state()->gate, 0, __ATOMIC_RELAXED);
	hwmark__report_now();
	error = hwmark__file_is_open() ? hwmark__flush_all(0) : 0;
	if (error)
		fprintf(stderr, "hwmark: marks were lost: %s\n",
			strerror(error));
}

/* The pointer of a module that has our note, or NULL. */
static inline struct hwmark__process **
hwmark__anchor_of(const struct hwmark__loaded *module)
{
	/* The words of an Elf64_Phdr or an Elf32_Phdr, and of our note. */
	const size_t words = sizeof(uintptr_t) == 8 ? 7 : 8, address = 2,
		     size = 5, note_type = 4;
	static const struct {
		uint32_t sizes_and_type[3];
		char name[8];
	} ours = { { 8, 4, 1 }, "hwmark2" };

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
			return (struct hwmark__process **)((uintptr_t)at +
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
	struct hwmark__process **anchor = hwmark__anchor_of(module);

	if (anchor == &hwmark__process2)
		*(const char **)own_path = module->path;
	else if (anchor && *anchor && !hwmark__process2)
		hwmark__process2 = *anchor;
	return 0;
}

/* As the module loads, or at a mark of an earlier constructor; so one thread at a time. */
HWMARK__COLD __attribute__((constructor)) void hwmark__join(void)
{
	const long wipeonfork = 18;
	int saved_errno = errno;
	const char *path = "";

	if (hwmark__process2)
		return;
	hwmark__each_loaded(hwmark__visit_module, (void *)&path);
	if (!hwmark__process2) {
		hwmark__process2 = &hwmark__storage2;
		if (sysconf(_SC_PAGESIZE) == HWMARK__BLOCK)
			hwmark__syscall(SYS_madvise, hwmark__process2,
					(size_t)HWMARK__BLOCK, wipeonfork);
		hwmark__map_spare_page();
		pthread_atfork(NULL, NULL, hwmark__in_child);
		atexit(hwmark__at_exit);
	}
#if defined(__PIC__) && !defined(__PIE__)
	/* Threads call into it when they end: RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE. */
	if (*path && hwmark__dlopen)
		hwmark__dlopen(path, 0x1005);
#endif
	errno = saved_errno;
}

/* Making marks. */

/* Map the first @size bytes of the ring, as far as that is allowed. */
static inline void hwmark__extend(struct hwmark__ring *ring, uint32_t size)
{
	pthread_mutex_t *lock = &hwmark__own_state()->ring_lock;
	uint64_t signals;

	if (ring->mapped >= size || ring->mapped == ring->size)
		return;
	signals = hwmark__lock(lock);
	while (ring->mapped < size && ring->mapped < ring->size) {
		/* The ring has not wrapped yet, so its size may still change. */
		if (!hwmark__grow(ring))
			__atomic_store_n(&ring->size, ring->mapped,
					 __ATOMIC_RELAXED);
	}
	hwmark__unlock(lock, signals);
}

static inline void hwmark__next_block(struct hwmark__ring *ring)
{
	uint32_t start = (ring->head + HWMARK__BLOCK - 1) &
			 ~(HWMARK__BLOCK - 1);

	*hwmark__at(ring, ring->head) = 0;
	hwmark__extend(ring, start + HWMARK__BLOCK);
	hwmark__flush_oldest(ring, start);
	memcpy(hwmark__at(ring, start), &ring->count, 4);
	memcpy(hwmark__at(ring, start + 4), &ring->tid, 4);
	__atomic_store_n(&ring->head, start + HWMARK__BLOCK_HEADER,
			 __ATOMIC_RELEASE);
}

/* Give the thread a shared ring if @share and that works, or else one for the file. */
static inline void hwmark__take_ring(int share)
{
	struct hwmark__thread *self = &hwmark__self2;
	struct hwmark__own *own = hwmark__own_state();
	uint32_t tid = (uint32_t)hwmark__syscall(SYS_gettid);
	uint64_t signals = hwmark__lock(&own->ring_lock);
	struct hwmark__ring *ring = NULL;

	if (!own->generation)
		hwmark__start_generation();
	self->generation = own->generation;
	hwmark__watch_thread();
	if (share)
		ring = hwmark__shared_ring(tid);
	/* The way is clear again, so other threads need not wait to try. */
	if (ring)
		__atomic_store_n(&own->next_try, 0, __ATOMIC_RELAXED);
	if (!ring && !self->ring && hwmark__file_is_open())
		ring = hwmark__private_ring();
	if (ring) {
		if (self->ring)
			__atomic_store_n(&self->ring->taken, 0,
					 __ATOMIC_RELEASE);
		ring->taken = 1;
		ring->tid = tid;
		self->ring = ring;
		/* Marks that a recorder misses are counted on the slow path. */
		self->gate = ring->shared || !HWMARK__SHARING ?
				     own->generation :
				     UINT64_MAX;
	}
	/* A handler that exits must not find the ring without its thread's block. */
	pthread_mutex_unlock(&own->ring_lock);
	if (ring)
		hwmark__next_block(ring);
	hwmark__restore_signals(signals);
}

/* Whether the thread's marks should reach a recorder, but cannot. */
static inline int hwmark__is_unshared(void)
{
	return HWMARK__SHARING &&
	       !(hwmark__self2.ring && hwmark__self2.ring->shared);
}

/*
 * Without a shared ring, a thread tries again and reports its losses at each of the
 * process's first thousand such marks, and then only about every 10 ms.
 */
static inline int hwmark__retry_is_due(void)
{
	const uint64_t prompt_marks = 1000, interval = 1 << 25;
	struct hwmark__own *own = hwmark__own_state();
	uint64_t now = hwmark__now();

	if (__atomic_load_n(&own->unshared, __ATOMIC_RELAXED) >= prompt_marks &&
	    now < __atomic_load_n(&own->next_try, __ATOMIC_RELAXED) &&
	    !__atomic_load_n(&hwmark__process2->exiting, __ATOMIC_RELAXED))
		return 0;
	__atomic_store_n(&own->next_try, now + interval, __ATOMIC_RELAXED);
	return 1;
}

/* Set up what is missing of the thread's ring. True if it tried to share one. */
static inline int hwmark__prepare_thread(void)
{
	struct hwmark__thread *self = &hwmark__self2;
	int is_new, share;

	if (!hwmark__process2)
		hwmark__join();
	is_new = !hwmark__thread_is_current();
	if (is_new)
		memset(self, 0, sizeof(*self));
	share = hwmark__is_unshared() && (is_new || hwmark__retry_is_due());
	if (share || (!self->ring && hwmark__file_is_open()))
		hwmark__take_ring(share);
	return share;
}

/* A block ends with a zero byte, so an entry must leave room for that. */
HWMARK__HOT int hwmark__fits(const struct hwmark__ring *ring, unsigned int tag,
			     size_t len)
{
	return ring->head % HWMARK__BLOCK + hwmark__name_offset(tag) + len <
	       HWMARK__BLOCK;
}

/* A start is stamped last, so that making room for it is no part of its span. */
HWMARK__HOT uint64_t hwmark__stamp(unsigned int tag, uint64_t tsc)
{
	return tag & HWMARK__START ? hwmark__now() : tsc;
}

HWMARK__HOT void hwmark__put_entry(struct hwmark__ring *ring, unsigned int tag,
				   const char *name, size_t len, uint64_t tsc,
				   uint64_t second, uint64_t third)
{
	uint32_t head = ring->head, name_offset = hwmark__name_offset(tag);
	unsigned char *entry = hwmark__at(ring, head);

	entry[0] = (unsigned char)tag;
	entry[1] = (unsigned char)len;
	memcpy(entry + 2, &tsc, 8);
	if ((tag & HWMARK__WORDS) > 1)
		memcpy(entry + 10, &second, 8);
	if ((tag & HWMARK__WORDS) > 2)
		memcpy(entry + 18, &third, 8);
	memcpy(entry + name_offset, name, len);
	if (!(tag & HWMARK__START))
		ring->count++;
	__atomic_store_n(&ring->head, head + name_offset + (uint32_t)len,
			 __ATOMIC_RELEASE);
}

HWMARK__COLD uint64_t hwmark__add_slowly(unsigned int tag, const char *name,
					 size_t len, uint64_t tsc,
					 uint64_t second, uint64_t third)
{
	int saved_errno = errno;
	int tried = hwmark__prepare_thread();
	struct hwmark__ring *ring = hwmark__self2.ring;

	if (hwmark__is_unshared()) {
		if (!(tag & HWMARK__START))
			__atomic_fetch_add(&hwmark__own_state()->unshared, 1,
					   __ATOMIC_RELAXED);
		if (tried)
			hwmark__report_now();
	}
	if (ring && !hwmark__fits(ring, tag, len))
		hwmark__next_block(ring);
	tsc = hwmark__stamp(tag, tsc);
	if (ring)
		hwmark__put_entry(ring, tag, name, len, tsc, second, third);
	if (__atomic_load_n(&hwmark__process2->exiting, __ATOMIC_RELAXED) &&
	    hwmark__file_is_open())
		hwmark__flush_all(0);
	errno = saved_errno;
	return tsc;
}

/* Add an entry with as many of the three words as @tag says, and give its stamp. */
HWMARK__HOT uint64_t hwmark__add(unsigned int tag, const char *name,
				 uint64_t tsc, uint64_t second, uint64_t third)
{
	const struct hwmark__thread *self = &hwmark__self2;
	struct hwmark__ring *ring = self->ring;
	size_t len = strlen(name);
	int is_fast;

	if (__builtin_expect(len > HWMARK_NAME_MAX, 0)) {
		/* Not in the middle of a UTF-8 character. */
		for (len = HWMARK_NAME_MAX; len && (name[len] & 0xc0) == 0x80;)
			len--;
	}
	is_fast = ring &&
		  self->gate == __atomic_load_n(&hwmark__own_state()->gate,
						__ATOMIC_RELAXED) &&
		  hwmark__fits(ring, tag, len);
	if (__builtin_expect(!is_fast, 0))
		return hwmark__add_slowly(tag, name, len, tsc, second, third);
	tsc = hwmark__stamp(tag, tsc);
	hwmark__put_entry(ring, tag, name, len, tsc, second, third);
	return tsc;
}

HWMARK__API uint64_t hwmark_now(void)
{
	return hwmark__now();
}

HWMARK__API uint64_t hwmark_now_ordered(void)
{
	uint64_t ticks;

	__asm__ __volatile__(HWMARK__FENCE : : : "memory");
	ticks = hwmark__now();
	__asm__ __volatile__(HWMARK__FENCE : : : "memory");
	return ticks;
}

HWMARK__API void hwmark(const char *name)
{
	hwmark__add(HWMARK__MARK | 1, name, hwmark__now(), 0, 0);
}

HWMARK__API void hwmark_at(const char *name, uint64_t tsc)
{
	hwmark__add(HWMARK__MARK | 1, name, tsc, 0, 0);
}

HWMARK__API uint64_t hwmark_begin(const char *name)
{
	return hwmark__add(HWMARK__START | 1, name, 0, 0, 0);
}

HWMARK__API uint64_t hwmark_begin_id(const char *name, uint64_t id)
{
	return hwmark__add(HWMARK__START | 2, name, 0, id, 0);
}

HWMARK__API void hwmark_span(const char *name, uint64_t begin)
{
	hwmark__add(HWMARK__MARK | 2, name, begin, hwmark__now(), 0);
}

HWMARK__API void hwmark_span_at(const char *name, uint64_t begin, uint64_t end)
{
	hwmark__add(HWMARK__MARK | 2, name, begin, end, 0);
}

HWMARK__API void hwmark_span_id(const char *name, uint64_t begin, uint64_t id)
{
	hwmark__add(HWMARK__MARK | 3, name, begin, hwmark__now(), id);
}

HWMARK__API void hwmark_span_id_at(const char *name, uint64_t begin,
				   uint64_t end, uint64_t id)
{
	hwmark__add(HWMARK__MARK | 3, name, begin, end, id);
}

HWMARK__HOT struct hwmark__scope hwmark__begin_scope(const char *name)
{
	struct hwmark__scope scope = { name, hwmark_begin(name) };

	return scope;
}

HWMARK__HOT void hwmark__end_scope(const struct hwmark__scope *scope)
{
	hwmark_span(scope->name, scope->begin);
}

/* From 0 or an errno value, to 0 or -1 and errno. */
static inline int hwmark__result(int error)
{
	if (!error)
		return 0;
	errno = error;
	return -1;
}

HWMARK__API int hwmark_reserve(size_t bytes)
{
	struct hwmark__ring *ring;
	uint32_t size;

	hwmark__prepare_thread();
	ring = hwmark__self2.ring;
	if (!ring)
		return hwmark__result(hwmark__file_is_open() ? ENOMEM : 0);
	/* The 10 bytes that the caller allows for a mark cover an entry of 40. */
	size = bytes < ring->size / 4 ? 4 * (uint32_t)bytes : ring->size;
	hwmark__extend(ring, ring->head + size + 2 * HWMARK__BLOCK);
	for (uint32_t i = 0; i <= size + HWMARK__BLOCK; i += HWMARK__BLOCK)
		__atomic_fetch_add((volatile unsigned char *)hwmark__at(
					   ring, ring->head + i),
				   0, __ATOMIC_RELAXED);
	return 0;
}

HWMARK__API int hwmark_open(const char *path)
{
	pthread_mutex_t *lock;
	uint64_t signals;
	int error;

	if (!path)
		return hwmark__result(EINVAL);
	hwmark__join();
	lock = &hwmark__own_state()->file_lock;
	signals = hwmark__lock(lock);
	error = hwmark__process2->open ? EBUSY :
					 hwmark__create_file(path, signals);
	hwmark__unlock(lock, signals);
	return hwmark__result(error);
}

HWMARK__API int hwmark_flush(void)
{
	hwmark__join();
	return hwmark__result(hwmark__flush_all(0));
}

HWMARK__API int hwmark_close(void)
{
	hwmark__join();
	return hwmark__result(hwmark__flush_all(1));
}

#endif /* PERF_HWCLOCK_MARKS_H */
