// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "foreign-memory.h"

/* Half of the default vm.max_map_count, so that malloc() still works. */
#define MAX_HELD 32768

static size_t nr_held;

/* Set while foreign_copy() reads. */
static __thread sigjmp_buf *volatile recovery;

static void on_bus_error(int number)
{
	if (recovery)
		siglongjmp(*recovery, 1);
	signal(number, SIG_DFL);
	raise(number);
}

bool foreign_copy(void *to, const uint8_t *from, size_t size)
{
	sigjmp_buf here;

	if (sigsetjmp(here, 0)) {
		recovery = NULL;
		return false;
	}
	recovery = &here;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	memcpy(to, from, size);
	/* The caller's next copy must not be read before this one. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	recovery = NULL;
	return true;
}

/* With an old size of 0, mremap() makes a second map of the same file. */
const uint8_t *foreign_map(const uint8_t *page, size_t size)
{
	void *bytes = mremap((void *)page, 0, size, MREMAP_MAYMOVE);

	return bytes == MAP_FAILED ? NULL : bytes;
}

void foreign_unmap(const uint8_t *bytes, size_t size)
{
	munmap((void *)bytes, size);
}

const uint8_t *foreign_hold_first(int fd)
{
	const struct sigaction action = { .sa_handler = on_bus_error,
					  .sa_flags = SA_NODEFER };
	void *page;

	if (nr_held == MAX_HELD)
		return NULL;
	if (!nr_held)
		sigaction(SIGBUS, &action, NULL);
	page = mmap(NULL, FOREIGN_PAGE, PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		return NULL;
	nr_held++;
	return page;
}

const uint8_t *foreign_hold_later(const uint8_t *page, size_t distance)
{
	const uint8_t *bytes;

	if (nr_held == MAX_HELD)
		return NULL;
	bytes = foreign_map(page, distance + FOREIGN_PAGE);
	if (!bytes)
		return NULL;
	foreign_unmap(bytes, distance);
	nr_held++;
	return bytes + distance;
}

void foreign_release(const uint8_t *page)
{
	if (!page)
		return;
	foreign_unmap(page, FOREIGN_PAGE);
	nr_held--;
}
