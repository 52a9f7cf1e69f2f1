// SPDX-License-Identifier: LGPL-2.1 OR BSD-2-Clause
#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/sysfs.h"

const char *hwclock_sysfs_root(void)
{
	const char *root = secure_getenv("SYSFS_PATH");

	return root && *root ? root : "/sys";
}

bool hwclock_read_text(char *text, size_t size, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len;

	text[0] = '\0';
	if (fd < 0)
		return false;
	len = read(fd, text, size - 1);
	close(fd);
	if (len < 0)
		return false;
	while (len && isspace((unsigned char)text[len - 1]))
		len--;
	text[len] = '\0';
	return true;
}

bool hwclock_sysfs_read(char *text, size_t size, const char *fmt, ...)
{
	char name[PATH_MAX / 2], path[PATH_MAX];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(name, sizeof(name), fmt, ap);
	va_end(ap);
	snprintf(path, sizeof(path), "%s/%s", hwclock_sysfs_root(), name);
	return hwclock_read_text(text, size, path);
}

long hwclock_sysctl(const char *name, long fallback)
{
	char path[128], text[32];

	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	if (!hwclock_read_text(text, sizeof(text), path))
		return fallback;
	return strtol(text, NULL, 10);
}
