/* SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause */
/*
 * Stamp a C or C++ program's own events with the TSC, from any number of
 * threads, and write the table that "perf hwclock ... --marks" reads. There is
 * nothing to link and no other file to copy.
 *
 *	hwmark_open("marks.csv");
 *	...
 *	uint64_t begin = hwmark_now();
 *	hwmark("cache miss");
 *	hwmark_span("request", begin);
 *
 * A mark is a few stores into its thread's buffer. The file is written by
 * hwmark_flush(), by hwmark_close() and at exit, and also by the thread that
 * finds more than HWMARK_MAX_BYTES waiting. None of this is safe in a signal
 * handler.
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

/* A span from here to the end of the block; @name must last until then. */
#define HWMARK_SCOPE(name)                           \
	__attribute__((cleanup(hwmark__end_scope),   \
		       unused)) struct hwmark__scope \
	HWMARK__JOIN(hwmark__scope_, __COUNTER__) = { (name), hwmark_now() }

/*
 * These give 0, or -1 and errno. Marks made while no file is open are dropped.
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
#define HWMARK__CHUNK_MAX 65536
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
	char bytes[16384];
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

/* libc hides this from programs that ask for strict ISO C. */
extern long hwmark__syscall(long number, ...) __asm__("syscall");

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

static inline void hwmark__set_error(int error)
{
	__atomic_store_n(&hwmark__state1.error, error, __ATOMIC_RELAXED);
}

/* Only whole rows, so that a forked child can append to the same file. */
static inline void hwmark__write(struct hwmark__text *text)
{
	for (size_t done = 0; hwmark__state1.open && done < text->len;) {
		ssize_t n = write(hwmark__state1.fd, text->bytes + done,
				  text->len - done);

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
	struct hwmark__chunk **tail = &hwmark__state1.seen, *chunk, *next;

	while (*tail)
		tail = &(*tail)->next;
	chunk = __atomic_exchange_n(&hwmark__state1.fresh, NULL,
				    __ATOMIC_ACQUIRE);
	for (; chunk; chunk = next) {
		next = chunk->next;
		chunk->next = *tail;
		*tail = chunk;
	}
}

/* Write what is waiting, or drop it if no file is open. Needs the lock. */
HWMARK__COLD void hwmark__drain(void)
{
	static struct hwmark__text text;
	struct hwmark__state *state = &hwmark__state1;
	struct hwmark__chunk **link = &state->seen, *chunk;
	int cancel;

	/* write() is a cancellation point, and the lock would stay held. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	hwmark__collect();
	while ((chunk = *link)) {
		int retired =
			__atomic_load_n(&chunk->retired, __ATOMIC_ACQUIRE);

		hwmark__put_chunk(&text, chunk);
		if (!retired) {
			link = &chunk->next;
			continue;
		}
		*link = chunk->next;
		__atomic_fetch_sub(&state->waiting, chunk->size,
				   __ATOMIC_RELAXED);
		free(chunk);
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
	__atomic_fetch_add(&hwmark__state1.waiting, chunk->size,
			   __ATOMIC_RELAXED);
	__atomic_store_n(&chunk->retired, 1, __ATOMIC_RELEASE);
}

/* Threads that outrun the disk wait, once they are twice over the limit. */
static inline void hwmark__limit_memory(void)
{
	struct hwmark__state *state = &hwmark__state1;
	size_t waiting = __atomic_load_n(&state->waiting, __ATOMIC_RELAXED);

	if (waiting <= HWMARK_MAX_BYTES)
		return;
	if (waiting / 2 > HWMARK_MAX_BYTES)
		pthread_mutex_lock(&state->lock);
	else if (pthread_mutex_trylock(&state->lock))
		return;
	hwmark__drain();
	pthread_mutex_unlock(&state->lock);
}

static inline void hwmark__publish(struct hwmark__chunk *chunk)
{
	struct hwmark__state *state = &hwmark__state1;

	chunk->next = __atomic_load_n(&state->fresh, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&state->fresh, &chunk->next, chunk,
					    1, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	hwmark__chunk1 = chunk;
	/* Any value but NULL has hwmark__retire() run when the thread ends. */
	pthread_setspecific(state->key, state);
}

/* Replace this thread's chunk. NULL and errno on failure. */
static inline struct hwmark__chunk *hwmark__start_chunk(size_t size)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	long tid = chunk ? chunk->tid : hwmark__syscall(SYS_gettid);

	chunk = (struct hwmark__chunk *)malloc(size);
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
	hwmark__limit_memory();
	return chunk;
}

HWMARK__COLD struct hwmark__chunk *hwmark__next_chunk(void)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	size_t size = chunk ? 2 * chunk->size : HWMARK__CHUNK_MIN;
	int saved_errno;

	if (!__atomic_load_n(&hwmark__state1.open, __ATOMIC_ACQUIRE))
		return NULL;
	saved_errno = errno;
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

	if (!__atomic_load_n(&hwmark__state1.open, __ATOMIC_ACQUIRE))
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

HWMARK__HOT void hwmark__add(const char *name, uint64_t tsc, uint64_t duration,
			     int is_span)
{
	struct hwmark__chunk *chunk = hwmark__chunk1;
	size_t len = strlen(name);
	unsigned char *entry, *at;
	uint64_t step;

	if (__builtin_expect(len > HWMARK_NAME_MAX, 0)) {
		/* Not in the middle of a UTF-8 character. */
		for (len = HWMARK_NAME_MAX; len && (name[len] & 0xc0) == 0x80;)
			len--;
	}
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

HWMARK__HOT void hwmark_at(const char *name, uint64_t tsc)
{
	hwmark__add(name, tsc, 0, 0);
}

HWMARK__HOT void hwmark(const char *name)
{
	hwmark_at(name, hwmark_now());
}

HWMARK__HOT void hwmark_span_at(const char *name, uint64_t begin, uint64_t end)
{
	hwmark__add(name, begin, end - begin, 1);
}

HWMARK__HOT void hwmark_span(const char *name, uint64_t begin)
{
	hwmark_span_at(name, begin, hwmark_now());
}

HWMARK__HOT void hwmark__end_scope(const struct hwmark__scope *scope)
{
	hwmark_span(scope->name, scope->begin);
}

HWMARK__COLD int hwmark__finish(int closing)
{
	struct hwmark__state *state = &hwmark__state1;
	int error = 0;

	pthread_mutex_lock(&state->lock);
	hwmark__drain();
	if (state->open) {
		if (closing) {
			__atomic_store_n(&state->open, 0, __ATOMIC_RELAXED);
			if (close(state->fd))
				hwmark__set_error(errno);
		}
		error = __atomic_load_n(&state->error, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&state->lock);
	if (error)
		errno = error;
	return error ? -1 : 0;
}

static inline int hwmark_flush(void)
{
	return hwmark__finish(0);
}

static inline int hwmark_close(void)
{
	return hwmark__finish(1);
}

HWMARK__COLD void hwmark__at_exit(void)
{
	if (hwmark_close())
		perror("hwmark: marks were lost");
}

HWMARK__COLD void hwmark__before_fork(void)
{
	pthread_mutex_lock(&hwmark__state1.lock);
}

HWMARK__COLD void hwmark__in_parent(void)
{
	pthread_mutex_unlock(&hwmark__state1.lock);
}

/*
 * The marks so far are the parent's to write. Freeing them would only make
 * the child copy their pages.
 */
HWMARK__COLD void hwmark__in_child(void)
{
	struct hwmark__state *state = &hwmark__state1;

	state->fresh = state->seen = hwmark__chunk1 = NULL;
	state->waiting = 0;
	pthread_mutex_unlock(&state->lock);
}

/* These two need the lock, and give 0 or an errno value. */
static inline int hwmark__prepare(void)
{
	struct hwmark__state *state = &hwmark__state1;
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

static inline int hwmark__create(const char *path)
{
	static const char header[] = "tsc,end,tid,name\n";
	struct hwmark__state *state = &hwmark__state1;
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0666);

	if (fd < 0)
		return errno;
	if (fcntl(fd, F_SETFD, FD_CLOEXEC) ||
	    write(fd, header, sizeof(header) - 1) < 0) {
		int error = errno;

		close(fd);
		return error;
	}
	hwmark__drain();
	hwmark__set_error(0);
	state->fd = fd;
	__atomic_store_n(&state->open, 1, __ATOMIC_RELEASE);
	return 0;
}

static inline int hwmark_open(const char *path)
{
	int error;

	pthread_mutex_lock(&hwmark__state1.lock);
	if (!path)
		error = EINVAL;
	else
		error = hwmark__state1.open ? EBUSY : hwmark__prepare();
	if (!error)
		error = hwmark__create(path);
	pthread_mutex_unlock(&hwmark__state1.lock);
	if (error)
		errno = error;
	return error ? -1 : 0;
}

#endif /* PERF_HWCLOCK_MARKS_H */
