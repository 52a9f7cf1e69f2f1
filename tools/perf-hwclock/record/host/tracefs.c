// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <event-parse.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "tracefs.h"

#define ROOT_MAX (PATH_MAX / 2)
#define FORMAT_MAX 8192
#define NO_PRINT "print fmt: \"\"\n"

int mount_privately(const char *type)
{
	int context = syscall(SYS_fsopen, type, FSOPEN_CLOEXEC), fd = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		fd = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return fd;
}

const char *tracefs_root(void)
{
	static const char *const places[] = { "tracing", "debug/tracing" };
	static char root[ROOT_MAX];
	char path[PATH_MAX];
	int fd, first_error = 0;

	if (root[0])
		return root;
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(root, sizeof(root), "%s/kernel/%s",
			 hwclock_sysfs_root(), places[i]);
		snprintf(path, sizeof(path), "%s/events/header_page", root);
		if (!access(path, R_OK))
			return root;
		first_error = first_error ? first_error : errno;
	}
	fd = mount_privately("tracefs");
	if (fd >= 0) {
		snprintf(root, sizeof(root), "/proc/self/fd/%d", fd);
		return root;
	}
	root[0] = '\0';
	if (errno == ENODEV)
		hwclock_set_error(
			"this kernel has no tracepoints; they need CONFIG_EVENT_TRACING");
	else
		hwclock_set_error(
			"tracefs is not %s; run as root, or 'mount -t tracefs -o %sgid=%u,mode=750 none /sys/kernel/tracing' and 'sysctl kernel.perf_event_paranoid=-1'",
			first_error == EACCES ? "readable" : "mounted",
			first_error == EACCES ? "remount," : "", getgid());
	return NULL;
}

int tracefs_find(const char *system, const char *name, glob_t *found)
{
	const char *root = tracefs_root();
	char pattern[PATH_MAX];
	size_t skip;

	if (!root)
		return HWCLOCK_ESYS;
	skip = strlen(root) + strlen("/events/");
	snprintf(pattern, sizeof(pattern), "%s/events/%s/%s/id", root, system,
		 name);
	if (glob(pattern, 0, NULL, found))
		return hwclock_fail(
			HWCLOCK_EARG,
			"there is no such tracepoint; 'perf list tracepoint' shows them");
	for (size_t i = 0; i < found->gl_pathc; i++) {
		char *path = found->gl_pathv[i];
		size_t len = strlen(path) - skip - strlen("/id");

		memmove(path, path + skip, len);
		path[len] = '\0';
	}
	return 0;
}

int tracefs_id(const char *tracepoint, uint64_t *id)
{
	char path[PATH_MAX], text[32];

	snprintf(path, sizeof(path), "%s/events/%s/id", tracefs_root(),
		 tracepoint);
	if (!hwclock_read_text(text, sizeof(text), path))
		return hwclock_fail_errno("cannot read %s", path);
	if (!hwclock_parse_u64(text, id))
		return hwclock_fail(HWCLOCK_EDATA, "%s is not a number", path);
	return 0;
}

/* Its print format has a table of { NUMBER, "NAME" }. */
int tracefs_symbol(const char *tracepoint, const char *name)
{
	char path[PATH_MAX], quoted[128], *entry = NULL;
	int number = -1;
	size_t capacity;
	FILE *file;

	snprintf(path, sizeof(path), "%s/events/%s/format", tracefs_root(),
		 tracepoint);
	snprintf(quoted, sizeof(quoted), ", \"%s\"", name);
	file = fopen(path, "re");
	if (!file)
		return -1;
	while (number < 0 && getdelim(&entry, &capacity, '{', file) > 0) {
		char *end;
		long value = strtol(entry, &end, 0);

		if (!strncmp(end, quoted, strlen(quoted)))
			number = value;
	}
	free(entry);
	fclose(file);
	return number;
}

int tracefs_field(const char *tracepoint, const char *name,
		  struct tracepoint_field *field)
{
	const struct tep_format_field *found = NULL;
	char path[PATH_MAX], text[FORMAT_MAX], *print;
	struct tep_event *event = NULL;
	struct tep_handle *tep;

	snprintf(path, sizeof(path), "%s/events/%s/format", tracefs_root(),
		 tracepoint);
	if (!hwclock_read_text(text, sizeof(text) - sizeof(NO_PRINT), path))
		return hwclock_fail_errno("cannot read %s", path);
	/* libtraceevent complains of many print formats, and we need none. */
	print = strstr(text, "print fmt:");
	if (print)
		memcpy(print, NO_PRINT, sizeof(NO_PRINT));
	tep = tep_alloc();
	if (tep)
		tep_parse_format(tep, &event, text, strlen(text), "");
	if (event)
		found = tep_find_any_field(event, name);
	*field = (struct tracepoint_field){ 0 };
	if (found && found->elementsize <= sizeof(uint64_t))
		*field = (struct tracepoint_field){ found->offset,
						    found->elementsize };
	tep_free(tep);
	if (!field->size)
		return hwclock_fail(HWCLOCK_EUNSUPPORTED,
				    "%s has no number '%s'", tracepoint, name);
	return 0;
}
