// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
/*
 * libdebuginfod is loaded on first use, as libdw does it. It brings in curl and a TLS
 * library, which take longer to load than a small recording takes to read.
 */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "symbols/debuginfod.h"

#define FIRST_NEWS_MS 300
#define NEWS_INTERVAL_MS 3000
/* How long a server may send nothing, unless $DEBUGINFOD_TIMEOUT leaves that to the library. */
#define PATIENCE_MS 10000

typedef int progress_fn(void *client, long done, long total);

/* The functions of <elfutils/debuginfod.h> that are used here. */
struct client_library {
	void *(*begin)(void);
	void (*end)(void *client);
	void (*set_progressfn)(void *client, progress_fn *progress);
	void (*set_user_data)(void *client, void *data);
	const char *(*get_url)(void *client);
	int (*find[2])(void *client, const unsigned char *id, int size,
		       char **path);
};

struct debuginfod {
	hwclock_warn_fn *tell;
	void *context;
	struct client_library library;
	void *client;
	bool gave_up;

	/* Of the present download. */
	const char *what, *name;
	long done;
	uint64_t last_data_ms, next_news_ms;
};

/* The callback gets only the client, and this leads from there to its download. */
static void *(*get_user_data)(void *client);

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

/* The library calls this at least once a second. A result of 1 cancels the download. */
static int note_progress(void *client, long done, long total __maybe_unused)
{
	struct debuginfod *servers = get_user_data(client);
	uint64_t now = now_ms();

	/* Until a server sends data there is no URL, and the library counts its own calls in @done. */
	if (servers->library.get_url(client) && done != servers->done) {
		servers->done = done;
		servers->last_data_ms = now;
	}
	if (now - servers->last_data_ms >= PATIENCE_MS &&
	    !getenv("DEBUGINFOD_TIMEOUT")) {
		servers->gave_up = true;
		return 1;
	}
	if (now >= servers->next_news_ms) {
		servers->next_news_ms = now + NEWS_INTERVAL_MS;
		hwclock_warn(
			servers->tell, servers->context,
			"downloading %s%s from debuginfod, %.1f MB so far; an empty DEBUGINFOD_URLS turns this off",
			servers->what, servers->name, servers->done / 1e6);
	}
	return 0;
}

static bool connect_client(struct debuginfod *servers)
{
	void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
	struct client_library *library = &servers->library;

	if (!handle) {
		hwclock_warn(servers->tell, servers->context,
			     "DEBUGINFOD_URLS is ignored: %s", dlerror());
		return false;
	}
	*library = (struct client_library){
		.begin = dlsym(handle, "debuginfod_begin"),
		.end = dlsym(handle, "debuginfod_end"),
		.set_progressfn = dlsym(handle, "debuginfod_set_progressfn"),
		.set_user_data = dlsym(handle, "debuginfod_set_user_data"),
		.get_url = dlsym(handle, "debuginfod_get_url"),
		.find = { [DOWNLOAD_PROGRAM] =
				  dlsym(handle, "debuginfod_find_executable"),
			  [DOWNLOAD_DEBUG_FILE] =
				  dlsym(handle, "debuginfod_find_debuginfo") },
	};
	get_user_data = dlsym(handle, "debuginfod_get_user_data");
	dlclose(handle);
	servers->client = library->begin();
	if (!servers->client)
		return false;
	library->set_user_data(servers->client, servers);
	library->set_progressfn(servers->client, note_progress);
	return true;
}

struct debuginfod *hwclock_debuginfod_open(hwclock_warn_fn *tell, void *context)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	struct debuginfod *servers;

	if (!urls || !*urls || hwclock_calloc(&servers, 0, sizeof(*servers)))
		return NULL;
	servers->tell = tell;
	servers->context = context;
	return servers;
}

void hwclock_debuginfod_close(struct debuginfod *servers)
{
	if (servers && servers->client)
		servers->library.end(servers->client);
	free(servers);
}

char *hwclock_debuginfod_get(struct debuginfod *servers,
			     enum download_kind kind, const struct build_id *id,
			     const char *name)
{
	char *path = NULL;
	int fd;

	if (!servers || servers->gave_up || id->size < 2)
		return NULL;
	if (!servers->client && !connect_client(servers)) {
		servers->gave_up = true;
		return NULL;
	}
	servers->what = kind == DOWNLOAD_DEBUG_FILE ? "the debug file of " : "";
	servers->name = name;
	servers->done = 0;
	servers->last_data_ms = now_ms();
	/* Many short requests in a row are a long wait too, so only the first sets this. */
	if (!servers->next_news_ms)
		servers->next_news_ms = servers->last_data_ms + FIRST_NEWS_MS;
	fd = servers->library.find[kind](servers->client, id->bytes, id->size,
					 &path);
	if (fd >= 0) {
		close(fd);
		return path;
	}
	if (now_ms() - servers->last_data_ms >= PATIENCE_MS || fd == -ETIME) {
		servers->gave_up = true;
		hwclock_warn(servers->tell, servers->context,
			     "debuginfod does not answer; going on without it");
	}
	return NULL;
}
